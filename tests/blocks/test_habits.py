"""What real modules do, whether or not AXI4-Stream allows it."""

import subprocess

import pytest

import stallscope as ss
import stallscope_sim as sim
from stallscope.builder import finalize
from stallscope.schedule import build_schedule
from stallscope.toolchain.export import export
from stallscope.toolchain.tools import find_icarus
from tests.blocks.parts import RTL, between_ports

KEPT = ss.struct(data=ss.u16, keep=ss.uint(2))
KEEPS = [3, 1, 2, 0] * 5


def before_a_slow_port():
    words = [(0, keep) for keep in KEEPS]
    return between_ports(ss.Verilog(RTL / "eager.v"), words, KEPT, ready=[1, 0, 0, 0], ports="sm")


@pytest.fixture(scope="module")
def result():
    return sim.run(before_a_slow_port(), engine="cocotb-icarus")


def test_a_block_whose_valid_waits_for_ready_is_not_blamed_for_a_slow_port(result):
    assert result.bottleneck.name == "tx" and "valid does not wait for ready" in result.bottleneck.reason


@pytest.mark.parametrize("depth", [0, 2])
def test_nor_is_it_blamed_for_a_slow_kernel(depth):
    d = ss.Design()
    rx, between = d.link("rx", KEPT, data=[(0, 3)] * 40), d.channel("between", KEPT, depth)
    d.rtl("block", ss.Verilog(RTL / "eager.v"), {"s": rx}, {"m": between}, quiet_cycles=1)

    @d.kernel(autorun=True)
    def sink():
        for _ in ss.loop(1 << 30, ii=5):
            between.read()

    assert sim.run(d, engine="cocotb-icarus").bottleneck.name == "sink"


def test_a_missing_tstrb_is_tkeep_on_inputs_and_outputs(result):
    assert result.data["tx"].tolist() == [(keep, keep) for keep in KEEPS]
    assert "lost-sideband" not in [each.code for each in result.warnings]


def test_a_warning_of_icarus_has_its_line_even_from_the_cache(result):
    (warning,) = result.warnings
    assert (warning.code, warning.where.file, warning.where.line) == ("icarus-warning", str(RTL / "eager.v"), 9)
    assert "no sensitivities" in warning.message
    assert sim.run(before_a_slow_port(), engine="cocotb-icarus").warnings == (warning,)


def test_an_export_leaves_implicit_nets_to_the_files_after_it(tmp_path):
    (tmp_path / "top.v").write_text(export(build_schedule(finalize(before_a_slow_port()).network)).files["top.v"])
    (tmp_path / "later.v").write_text("module later(input a); assign implicit = a; endmodule\n")
    done = subprocess.run([find_icarus().path, "-o", "out", "top.v", "later.v"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
