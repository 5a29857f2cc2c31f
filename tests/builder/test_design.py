import subprocess
import sys

import numpy as np
import pytest
from amaranth.hdl import Fragment
from amaranth.lib import wiring

import stallscope as ss
from stallscope.builder import finalize, resolve
from stallscope.builder.boards import board_named
from stallscope.design.resources import Banks, Link
from stallscope.schedule.layout import plan_memory
from tests.frontend.python.kernels import assert_design_refused


def with_idle_kernel(d):
    @d.kernel
    def idle():
        pass

    return d


def test_the_network_holds_what_was_declared():
    d = ss.Design(clock_mhz=294.55)
    hop = d.channel("hop", ss.u8, depth=np.int64(3))
    rx = d.link("rx", ss.u8, gbit_per_s=40, latency_ns=520, pad_to_bits=256, data=[1, 2])

    @d.kernel(name="first", autorun=True)
    def forward():
        hop.write(rx.read())

    @d.kernel
    def hop_reader(out: ss.Global[ss.u8], scale: ss.u8):
        out[0] = hop.read() * scale

    @d.host
    def main(h):
        pass

    program = finalize(d)
    network = program.network
    assert network.channels == (resolve(hop), resolve(rx))
    assert network.kernels == (resolve(forward), resolve(hop_reader))
    assert [(kernel.name, kernel.autorun) for kernel in network.kernels] == [("first", True), ("hop_reader", False)]
    assert (network.clock_mhz, resolve(hop).depth, resolve(rx).link) == (294.55, 3, Link(40, 520, 256))
    assert resolve(rx).data.tolist() == [[1], [2]]
    assert program.hosts == (main,) and finalize(d).network.kernels == network.kernels
    assert resolve("hop") is None


def test_buffers_take_the_banks_in_turn_unless_they_name_one():
    d = ss.Design()
    for k, bank in enumerate([None, 0, None, None, "QDR", "DDR"]):
        d.buffer(f"b{k}", ss.i32, 1, bank=bank)
    d.host(lambda h: None)
    assert [place.bank for place in plan_memory(finalize(d).network).placements.values()] == [0, 0, 1, 0, 2, 1]


def test_the_runtime_is_the_one_given_else_the_boards_else_the_default():
    own, board = ss.Runtime(launch_us=1), board_named("bittware-385a")
    plain = finalize(with_idle_kernel(ss.Design()))
    preset = finalize(with_idle_kernel(ss.Design(board="bittware-385a")))
    assert (plain.runtime, plain.network.banks) == (ss.Runtime(), Banks())
    assert (preset.runtime, preset.network.banks) == (board.runtime, board.banks)
    assert finalize(with_idle_kernel(ss.Design(board="bittware-385a", runtime=own))).runtime is own


def test_unused_channels_are_dropped_with_a_warning_unless_they_have_company():
    d = ss.Design()
    d.channels("array", ss.i32, 2)
    d.channel("forgotten", ss.i32)
    mesh = [[d.channel(f"mesh{row}{column}", ss.i32, depth=1) for column in range(2)] for row in range(2)]

    @d.kernel
    def loop_back():
        mesh[0][1].write(1)
        mesh[0][1].read()

    network = finalize(d).network
    assert [channel.name for channel in network.channels] == ["mesh01"]
    assert [(notice.code, "'forgotten'" in notice.message) for notice in network.notices] == [("unused-channel", True)]


def test_to_amaranth_gives_a_component_with_the_open_ports():
    d = ss.Design()
    rx, tx = d.link("rx", ss.u8), d.link("tx", ss.u8)

    @d.kernel(autorun=True)
    def forward():
        tx.write(rx.read())

    component = ss.to_amaranth(d)
    assert isinstance(component, wiring.Component)
    assert {"rx", "tx"} <= set(component.signature.members)
    Fragment.get(component, None)


def test_importing_the_package_leaves_out_the_slow_libraries():
    code = "import sys, stallscope; print([name for name in ('amaranth', 'llvmlite') if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def kernel(name, statement, options=""):
    return f"@d.kernel({options})\ndef {name}():\n    {statement}\n"


CHANNEL, MARKED_CHANNEL = "c = d.channel('c', ss.i32)\n", "c = d.channel('c', ss.i32)  # here\n"


@pytest.mark.parametrize(
    "case",
    [
        (CHANNEL + kernel("a", "c.write(1)") + kernel("b", "c.write(2)  # here"), "two writers", "'a'", "'b'"),
        (CHANNEL + kernel("a", "c.read()") + kernel("b", "c.try_read()  # here"), "two readers", "its own"),
        (CHANNEL + kernel("a", "c.write(1)  # here", "units=2"), "two writers", "ss.compute_id()"),
        (MARKED_CHANNEL + kernel("a", "c.write(1)"), "no kernel reads", "d.link"),
        (MARKED_CHANNEL + kernel("a", "c.read()"), "no kernel writes", "d.link"),
        ("d.link('l', ss.i32)  # here\n" + kernel("a", "pass"), "no kernel uses link 'l'"),
        ("l = d.link('l', ss.i32, data=[1])  # here\n" + kernel("a", "l.write(1)"), "has data", "input port"),
        ("c = ss.Design().link('c', ss.i32)\n" + kernel("a", "c.read()  # here"), "another design"),
        ("b = ss.Design().buffer('b', ss.i32, 1)\n" + kernel("a", "b[0] = 1  # here"), "another design"),
        ("d = ss.Design()  # here", "no kernel", "@d.kernel"),
        (CHANNEL + "d.buffer('c', ss.i32, 1)  # here", "duplicate", "design.py:4"),
        (CHANNEL + "d.channels('c', ss.i32, 0)  # here", "duplicate"),
        (kernel("a", "pass") + "@d.kernel  # here\ndef a(): pass", "duplicate", "name="),
        ("d.channel('a b', ss.i32)  # here", "'a b'", "letters"),
        ("d.buffer('../up', ss.i32, 1)  # here", "letters"),
        ("d.link('l\\n', ss.i32)  # here", "letters"),
        ("d.channel(ss.i32, 'c')  # here", "string"),
        ("d.channel('c', int)  # here", "int is not a type", "ss.i32"),
        ("d.channel('c', ss.i32, depth=-1)  # here", "depth", "-1", "from 0"),
        ("d.channel('c', ss.i32, depth=2.5)  # here", "depth", "whole number"),
        ("d.channel('c', ss.i32, depth=True)  # here", "depth", "whole number"),
        ("d.channels('c', ss.i32, 10**9)  # here", "count", "65,536"),
        ("d.link('l', ss.i32, gbit_per_s=0)  # here", "gbit_per_s", "above 0"),
        ("d.link('l', ss.i32, gbit_per_s=float('nan'))  # here", "gbit_per_s", "above 0"),
        ("d.link('l', ss.i32, latency_ns=-1)  # here", "latency_ns", "0 or more"),
        ("d.link('l', ss.i32, latency_ns=1e30)  # here", "latency_ns", "at most"),
        ("d.link('l', ss.i32, 1, pad_to_bits=0)  # here", "pad_to_bits", "from 1"),
        ("d.link('l', ss.i32, data=[0.5])  # here", "link 'l'", "floats"),
        ("d.buffer('b', ss.i32, 0)  # here", "count", "from 1"),
        ("d.buffer('huge', ss.i32, 10**15)  # here", "'huge'"),
        ("d.buffer('b', ss.i32, 3, data=[1, 2])  # here", "2 elements", "3"),
        ("d.buffer('b', ss.i32, 1, bank=2)  # here", "bank", "0 to 1"),
        ("ss.Design(clock_mhz='fast')  # here", "clock_mhz", "above 0"),
        ("ss.Design(board='bittware-385')  # here", "bittware-385a"),
        ("ss.Design(runtime=3)  # here", "ss.Runtime"),
        ("d.kernel(units=0)  # here", "units", "from 1"),
        ("d.kernel(autorun='no')  # here", "True or False"),
        ("d.kernel('send')  # here", "name="),
        ("d.kernel(autorun=True)  # here", "`@`"),
        ("@d.host  # here\ndef main(): pass", "one parameter"),
        ("@d.host  # here\nasync def main(h): pass", "`async`"),
        ("ss.vector(ss.f32, 0)  # here", "lanes"),
        ("ss.vector(ss.vector(ss.f32, 2), 2)  # here", "scalar"),
        ("ss.struct()  # here", "no field"),
        ("ss.sint(10**6)  # here", "4,096"),
        ("d.buffer('b', ss.i32, 10**5000)  # here", "a huge number"),
        ("d.buffer('b', ss.i32, np.arange(999))  # here", "...: give a whole number"),
        ("d.link('l', ss.i32, data=range(10**30))  # here", "too many elements"),
        ("d.channel('c', ss.i32, dept=3)  # here", "'dept'", "did you mean 'depth'?"),
        ("d.buffer('b', ss.i32, cuont=3)  # here", "did you mean 'count'?"),
        ("d.link('l', ss.i32, size=3)  # here", "'size'", "it takes name, type, gbit_per_s"),
        ("d.buffer('b', ss.i32, data=[1])  # here", "'count'", "it takes name, type, count"),
        ("d.kernel(unit=2)  # here", "did you mean 'units'?"),
        ("ss.Design(clock=3)  # here", "Design has no", "did you mean 'clock_mhz'?"),
        ("ss.Runtime(quirk=[])  # here", "did you mean 'quirks'?"),
        ("ss.struct({'a': ss.i32})  # here", "struct", "it takes fields"),
    ],
    ids=lambda case: case[1],
)
def test_mistakes(case, tmp_path):
    assert_design_refused(tmp_path, *case)


@pytest.mark.parametrize(("data", "warnings"), [(None, [("unfed-port", True)]), ([], []), ([1], [])])
def test_an_input_port_without_data_is_warned_of(data, warnings):
    d = ss.Design()
    rx, tx = d.link("rx", ss.u8, data=data), d.link("tx", ss.u8)

    @d.kernel(autorun=True)
    def forward():
        tx.write(rx.read())

    assert [(notice.code, "'rx'" in notice.message) for notice in finalize(d).network.notices] == warnings
