"""docs/limits.md gives the limits of the code, and one more than each is refused by every way in."""

import re
import textwrap

import pytest

import stallscope as ss
import stallscope_sim
from examples import link
from stallscope.design import limits
from stallscope.frontend.c.clang import child
from stallscope.gateware import pins, register_map, system
from stallscope_sim.analysis.sweeps import grid
from stallscope_sim.engine import records
from stallscope_sim.host import work_sizes
from tests.docs.pages import rows

STATED = {
    "kernels": limits.KERNELS,
    "compute units of one kernel": limits.UNITS,
    "channels and links": limits.CHANNELS,
    "buffers": limits.BUFFERS,
    "memories that buffers name": limits.MEMORIES,
    "a channel's depth, or a link's latency in cycles": limits.DEPTH,
    "arrival times of an input": limits.ARRIVALS,
    "the cycle of an arrival": limits.LAST_ARRIVAL,
    "cycles of an output's `ready` pattern": limits.READY_CYCLES,
    "bits of an integer": limits.INTEGER_BITS,
    "bits of a channel's word or a buffer's element": limits.WORD_BITS,
    "bytes of a buffer": limits.BUFFER_BYTES,
    "bytes of an on-chip array or a ROM": limits.ARRAY_BYTES,
    "copies of one unrolled loop": limits.UNROLLED_COPIES,
    "statements of a Python kernel, or accesses of an OpenCL one, once unrolled and inlined": (
        limits.UNROLLED_STATEMENTS
    ),
    "a loop's `ii` or `latency`": limits.LOOP_HINT,
    "characters of a name": limits.NAME_LENGTH,
    "a clock, a rate or a time, in its own unit": limits.MOST_QUANTITY,
    "work-items of a launch, in each dimension": work_sizes._LARGEST_SIZE,
    "compute units of all kernels": limits.TOTAL_UNITS,
    "operations of all compute units": limits.TOTAL_OPERATIONS,
    "bytes of the on-chip arrays and ROMs of all compute units": limits.TOTAL_ARRAY_BYTES,
    "bytes of all channels and links": limits.TOTAL_CHANNEL_BYTES,
    "bytes of all buffers": limits.TOTAL_BUFFER_BYTES,
    "bytes recorded from all output ports": records.MOST_BYTES,
    "points of a sweep": grid.MOST_POINTS,
    "seconds for each call of clang": child.MOST_SECONDS,
    "bytes of memory for each call of clang": child.MOST_BYTES,
    "bytes of all buffers together, unless they are [external](external-memory.md)": register_map.MOST_RAM_BYTES,
    "values that one channel holds": register_map.MOST_RAM_BYTES // system._LEAST_ROW_BYTES,
    "bytes that one channel holds": register_map.MOST_RAM_BYTES,
    "bits of a channel's word, or of any other value": register_map.MOST_SIGNAL_BITS,
    "bits of a buffer's element": register_map.MOST_ELEMENT_BITS,
    "bits of all the top level's inputs, of which AXI4-Lite takes 111": pins._MOST_INPUT_BITS,
}


def number(text):
    base, power, less = re.fullmatch(r"([\d,]+)(?:\^(\d+))?(?: \W (\d+))?", text).groups()
    return int(base.replace(",", "")) ** int(power or 1) - int(less or 0)


def test_the_page_gives_the_limits_of_the_code():
    assert {what: number(most) for what, most in rows("docs/limits.md") if what != "what"} == STATED
    bounds = {bound for name, bound in vars(limits).items() if name.isupper() and not name.startswith("_")}
    assert bounds - set(STATED.values()) == {limits.LEAST_QUANTITY} == {1e-9}


def in_kernel(body):
    return "@d.kernel\ndef k():\n" + textwrap.indent(body, "    ")


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("d.kernel(units=1025)", "1,024"),
        ("d.channels('c', ss.u8, 65537)", "65,536"),
        ("d.channels('c', ss.u8, 65536)\nd.link('l', ss.u8)", "65,536 channels"),
        ("d.channel('c', ss.u8, depth=2**26 + 1)", "67,108,864"),
        ("d.link('l', ss.u8, latency_ns=2**26 * 10 / 3 + 1)", "223,696,213"),
        ("ss.uint(4097)", "4,096"),
        ("ss.vector(ss.u64, 1025)", "1,024"),
        ("ss.struct(a=ss.vector(ss.u64, 1024), b=ss.uint(1))", "65,536"),
        ("d.buffer('b', ss.u32, 2**38 + 1)", "274,877,906,944"),
        ("d.buffer('b', ss.u32, 2**38 + 1, data=range(2**38 + 1))", "274,877,906,944"),
        ("d.link('l', ss.u32, data=range(2**38 + 1))", "1,099,511,627,776"),
        (in_kernel("a = ss.local(ss.u32, 2**26 + 1)"), "67,108,864"),
        ("t = np.broadcast_to(np.uint8(1), 2**28 + 1)\n" + in_kernel("x = t[ss.global_id()]"), "268,435,456"),
        (in_kernel("for i in ss.unroll(65537):\n    pass"), "65,536"),
        (in_kernel("for i in ss.unroll(60000):\n    for j in ss.unroll(60000):\n        pass"), "200,000"),
        (in_kernel("for i in ss.loop(1, ii=2**20 + 1):\n    pass"), "1,048,576"),
        (in_kernel("for i in ss.loop(1, latency=2**20 + 1):\n    pass"), "1,048,576"),
        ("d.channel('c' * 101, ss.u8)", "at most 100"),
        ("ss.Design(clock_mhz=10**400)", "at most 1e+15"),
        ("ss.Design(clock_mhz=1e-308)", "at least 1e-09"),
        ("ss.Runtime(launch_us=1e308)", "at most 1e+15"),
    ],
)
def test_python(run_json, design_file, code, said):
    text = f"\nimport numpy as np\ndef design():\n    d = ss.Design()\n{textwrap.indent(code, '    ')}\n    return d\n"
    result = run_json(design_file(text))
    assert result["status"] == 2 and said in result["error"]["message"] and result["error"]["line"] >= 5


def test_the_last_kernel_and_buffer_are_taken_and_the_next_refused(monkeypatch):
    monkeypatch.setattr(limits, "KERNELS", 1)
    monkeypatch.setattr(limits, "BUFFERS", 1)

    def nothing():
        pass

    d = ss.Design()
    d.kernel(nothing), d.buffer("first", ss.u8, 1)
    with pytest.raises(ss.StallscopeError, match="at most 1 kernels"):
        d.kernel(nothing, name="second")
    with pytest.raises(ss.StallscopeError, match="at most 1 buffers"):
        d.buffer("second", ss.u8, 1)


def unrolled(count, body):
    return f"\n#pragma unroll\nfor (int i = 0; i < {count}; i++) {body}"


@pytest.mark.parametrize(
    ("code", "options", "said"),
    [
        ("channel int c[257][256]; kernel void k() {}", "", "65,536 channels"),
        ("channel int c __attribute__((depth(67108865))); kernel void k() {}", "", "67,108,864"),
        ("__attribute__((num_compute_units(32, 33))) __attribute__((autorun)) kernel void k() {}", "", "1,024"),
        ("typedef struct { int a[2049]; } T; channel T c; kernel void k() {}", "", "65,536"),
        ("kernel void k(global int *p) { int a[(1 << 26) + 1]; a[*p] = 1; *p = a[p[1]]; }", "", "268,435,456"),
        ("constant int t[(1 << 26) + 1] = {1}; kernel void k(global int *p) { *p = t[*p]; }", "", "268,435,456"),
        (f"kernel void k(global int *p) {{ {unrolled(65537, 'p[i] = 0;')} }}", "", "65,536 copies"),
        (f"kernel void k(global int *p) {{ {unrolled(60000, unrolled(60000, '*p += i;'))} }}", "", "unroll"),
        ("kernel void k(global int *p) {\n#pragma ii 1048577\nwhile (*p) {} }", "", "1,048,576"),
        (f"kernel void {'k' * 101}() {{}}", "", "at most 100"),
        ("kernel void k(global int *p) {}", f"--arg p={2**38 + 1}", "274,877,906,944"),
        ('kernel void k() { if (get_global_id(0)) printf("x"); }', f"--global-size {2**31}", "2147483647"),
        ("kernel void k() {}", "--clock 1e16", "at most 1e+15"),
    ],
)
def test_opencl(run_json, tmp_path, code, options, said):
    (tmp_path / "k.cl").write_text(code)
    result = run_json("k.cl", *options.split())
    assert result["status"] == 2 and said in result["error"]["message"]


@pytest.mark.parametrize("command", ["run", "check", "size", "sweep", "verilog -o out"])
def test_the_depth_option(cli, command):
    done = cli(*command.split(), "link", "-Dn=4", "--depth", f"samples={limits.DEPTH + 1}")
    assert done.status == 2 and "67,108,864" in done.err


@pytest.mark.parametrize("function", [stallscope_sim.run, stallscope_sim.check, stallscope_sim.size])
def test_depths_from_python(function):
    with pytest.raises(ss.StallscopeError, match="67,108,864"):
        function(link.design(n=4), depths={"samples": limits.DEPTH + 1})


def test_the_greatest_depth_and_buffer_cost_no_memory(run_json, design_file):
    text = """
    from examples import link
    def design():
        d = link.design(n=4)
        d.buffer("vast", ss.u8, 2**40)
        return d
    """
    assert run_json(design_file(text), "--depth", f"samples={limits.DEPTH}")["verdict"] == "finished"
