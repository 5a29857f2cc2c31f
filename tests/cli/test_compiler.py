import json
from dataclasses import replace

import pytest

import stallscope as ss
from stallscope.builder.program import finalize, gateware_network
from stallscope.design.compiler import NATIVE, Operator
from stallscope_sim.cli import options

SQUARES = """
def design(n=4):
    d = ss.Design(compiler="native")
    tx = d.link("tx", ss.i32)
    @d.kernel
    def squares():
        for i in range(n):
            tx.write(i * i)
    return d
"""


def test_the_option_overrides_the_designs_compiler(cli, run_json, design_file, monkeypatch):
    slow = replace(NATIVE, name="slow", operators={**NATIVE.operators, "multiply": Operator(13, 6)})
    monkeypatch.setattr(options, "compiler_named", {"slow": slow}.get)
    file = design_file(SQUARES)
    other, own = run_json(file, "--compiler", "slow"), run_json(file)
    assert (own["compiler"], other["compiler"], other["cycles"] - own["cycles"]) == ("native", "slow", 10)
    (point,) = json.loads(cli("sweep", file, "-D", "n=4", "--compiler", "slow", "--json", "-").out)["points"]
    assert (point["result"]["compiler"], point["result"]["cycles"]) == ("slow", other["cycles"])


@pytest.mark.parametrize("command", ["run", "check", "size", "sweep", "verilog"])
def test_an_unknown_compiler_is_refused(cli, command):
    done = cli(command, "link", "--compiler", "quartus")
    assert done.status == 2 and "there is no compiler 'quartus'; choose from intel-arria-10, " in done.err


COPY = "kernel void copy(global const int *restrict a, global int *restrict b) { b[0] = a[0]; }"
BUFFERS = ("--arg", "a=1", "--arg", "b=1")


@pytest.fixture
def copy(tmp_path):
    (tmp_path / "copy.cl").write_text(COPY)
    return str(tmp_path / "copy.cl")


@pytest.mark.parametrize(
    ("command", "options", "name"),
    [
        ("run", (), "intel-arria-10"),
        ("run", ("--board", "bittware-520n"), "intel-stratix-10"),
        ("run", ("--board", "bittware-520n", "--compiler", "native"), "native"),
        ("check", (), "intel-arria-10"),
        ("size", ("--compiler", "intel-stratix-v"), "intel-stratix-v"),
        ("sweep", ("-D", "N=1"), "intel-arria-10"),
    ],
)
def test_opencl_takes_intels_compiler_for_the_boards_family(cli, copy, command, options, name):
    assert json.loads(cli(command, copy, *BUFFERS, *options, "--json", "-").out)["compiler"] == name


def test_each_kernel_follows_its_source(cli, copy, design_file):
    file = design_file(SQUARES.replace('compiler="native")', f")\n    d.opencl({copy!r})"))
    assert json.loads(cli("loops", file, "--json", "-").out)["compiler"] == "intel-arria-10+native"


def test_gateware_is_native_unless_a_compiler_is_named(cli, copy, tmp_path):
    def exported(*options):
        done = cli("verilog", copy, *BUFFERS, *options, "-o", str(tmp_path / "rtl"), "--json", "-")
        return (tmp_path / "rtl/top.v").read_text(), [each["code"] for each in json.loads(done.out)["warnings"]]

    (default, warned), (native, silent) = exported(), exported("--compiler", "native")
    assert (default, warned, silent) == (native, ["native-timing"], [])


def test_so_is_the_amaranth_component(copy):
    d = ss.Design()
    d.opencl(copy)
    with pytest.warns(UserWarning, match="`run` times OpenCL C by 'intel-arria-10'"):
        assert gateware_network(d).compiler_names == "native"
    assert finalize(d).network.compiler_names == "intel-arria-10"
