# amaranth: UnusedElaboratable=no
"""Designs with blocks on the RTL engines. Most use Icarus, which builds fastest."""

from dataclasses import replace
from functools import partial

import pytest
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.sim import Simulator

import stallscope as ss
import stallscope_sim as sim
from stallscope.builder import finalize
from stallscope.schedule import build_schedule
from stallscope.toolchain.export import export
from stallscope_sim.analysis.run import run_and_analyse
from stallscope_sim.report.hang_text import cause_text
from stallscope_sim.report.html import RunReport
from stallscope_sim.report.html.document import Heading
from stallscope_sim.simulation import Simulation
from tests.blocks.parts import BEAT, Fork, Gather, Increment, Sum, between_ports, slow, system_verilog

run = partial(sim.run, engine="cocotb-icarus")


def messages(result, code):
    return [each.message for each in result.warnings if each.code == code]


def test_pauses_and_engines_change_no_figure_and_the_run_waits_for_the_last_word():
    d = ss.Design()
    plain, raised, tx = d.channel("plain", ss.u8, 2), d.channel("raised", ss.u8), d.link("tx", ss.u8)
    d.rtl("increment", Increment(), {"i": plain}, {"o": raised}, quiet_cycles=1)
    d.rtl("slow", slow(DELAY=3), {"s_axis": raised}, {"m_axis": tx}, quiet_cycles=3)

    @d.kernel
    def source():
        for i in range(20):
            plain.write(i)

    result = sim.run(d)
    assert (result.engine, result.verdict, result.warnings) == ("verilator", "finished", ())
    assert result.data["tx"].tolist() == [2 * (i + 1) for i in range(20)]
    assert (result.bottleneck.name, "every 5.00 cycles" in result.bottleneck.reason) == ("slow", True)
    assert result.cycles == max(site.last_cycle for site in result.sites) + 2

    # Each sample for the page's history pauses the design.
    simulation = Simulation(finalize(d), values=False, keeps_blocks=True)
    paused = run_and_analyse(simulation, engine="cocotb-icarus", keep_history=True)
    assert replace(paused, engine="verilator") == result
    assert "increment" in RunReport(simulation.schedule, Heading("blocks", "")).text(paused)


def test_system_verilog_with_sidebands_includes_and_a_table():
    d = ss.Design()
    rx, tx = d.link("rx", BEAT, data=[(0x101, 3, 0), (0x202, 1, 1)]), d.link("tx", BEAT)

    def model():
        beat = rx.read()
        tx.write(BEAT(data=beat.data + 19, keep=beat.keep, last=beat.last))

    d.rtl("add", system_verilog(), {"in": rx}, {"out": tx}, model=model, quiet_cycles=1)
    result = run(d)
    assert result.data["tx"].tolist() == [(0x101 + 19, 3, 0), (0x002 + 19, 1, 1)]
    assert [each.code for each in result.warnings] == ["tied-input", "lost-sideband"]
    assert "unused" in result.warnings[0].message and "out_TUSER" in result.warnings[1].message

    files = export(build_schedule(finalize(d).network)).files
    assert files["entries.hex"] == "00\n10\n" and "systemVerilogSource" in files["top.core"]
    assert "module top_block" in files["top.v"] and "`define LANES" in files["top.v"]
    assert not any(word in files["top.v"] for word in ("`include", "stallscope_gate", "stallscope_tap", "tests/blocks"))


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ("withdraws", "m_axis in cycle 8: valid fell"),
        ("changes", "m_axis in cycle 8: the data changed"),
        ("x-valid", "m_axis in cycle 7: valid is X"),
        ("x-data", "m_axis in cycle 7: the data has X"),
        ("x-ready", "s_axis in cycle 5: ready is X"),
    ],
)
def test_a_broken_handshake_has_its_cycle(flaw, message):
    """Word k is taken in cycle 2k and offered in the next. The sink is not ready in cycle 7."""
    with pytest.raises(ss.StallscopeError, match=f"block 'block' broke the handshake of {message}"):
        run(between_ports(slow(FLAW=flaw), ready=[1] * 7 + [0] * 3))


def test_a_block_is_not_blamed_for_passing_on_a_lossy_source():
    d = ss.Design()
    rx, tx = d.link("rx", ss.u8, data=range(12), lossy=True), d.link("tx", ss.u8, ready=[1, 0, 0])
    d.rtl("increment", Increment(), {"i": rx}, {"o": tx}, quiet_cycles=1)
    result = run(d)
    assert (result.data["tx"].tolist(), result.channels[0].dropped) == ([1, 4, 7, 10], 8)


def test_a_block_that_stops_is_the_cause_on_the_condition_of_its_promise():
    result = run(between_ports(slow(FLAW="stops")))
    (cause,) = (wait for wait in result.hang.chain if wait.at_fault)
    assert (result.verdict, cause.who.name, result.cycles) == ("deadlock", "block", 8)
    assert "does not take the one that waits in rx" in cause.reason and "a block has stopped" in cause_text(result.hang)
    assert "quiet_cycles with no handshake (block 20)" in result.hang.notes[-1]


def test_a_design_of_blocks_alone_hangs_and_gets_a_depth_that_holds_for_the_rtl():
    """One branch holds its words back until it has four."""
    d = ss.Design()
    rx, tx = d.link("rx", ss.u8, data=range(8)), d.link("tx", ss.u8)
    bypass, long, late = d.channel("bypass", ss.u8, 2), d.channel("long", ss.u8, 1), d.channel("late", ss.u8, 1)

    def fork():
        word = rx.read()
        bypass.write(word)
        long.write(word)

    @d.kernel
    def add():
        tx.write(bypass.read() + late.read())

    def gather():
        words = ss.local(ss.u8, 4)
        for i in range(4):
            words[i] = long.read()
        for i in range(4):
            late.write(words[i])

    d.rtl("fork", Fork(), {"i": rx}, {"o": [bypass, long]}, model=fork, quiet_cycles=1)
    d.rtl("gather", Gather(), {"i": long}, {"o": late}, model=gather, quiet_cycles=2)
    d.rtl("add", Sum(), {"a": bypass, "b": late}, {"o": tx}, model=add, quiet_cycles=1)
    hang = run(d).hang
    assert hang.cause == "depth"
    assert {wait.who.name for wait in hang.chain if wait.at_fault} >= {"fork", "bypass", "add", "late", "gather"}
    # Each of the stand-ins `fork` and `add` holds a word, so they need less than the RTL, which holds none.
    sizing = sim.size(d, engine="model")
    assert sizing.depths["bypass"] < 4 and "Stand-ins took the place" in sizing.note
    assert hang.fix is None and "With --depth bypass=5 it finishes on the RTL" in hang.notes[0]


def test_a_run_says_where_each_block_and_its_model_differ():
    d = ss.Design()
    rx, tx = d.link("rx", ss.u8, data=range(30)), d.link("tx", ss.u8)
    a, b, c = d.channels("c", ss.u8, 3, depth=2)

    def wrong():
        word = rx.read()
        a.write(0 if word == 4 else word + 1)

    def right():
        b.write(a.read())

    def hasty():
        c.write(2 * b.read())

    def drops():
        word = c.read()
        if word != 60:
            tx.write(word + 1)

    d.rtl("wrong", Increment(), {"i": rx}, {"o": a}, wrong, 1)
    d.rtl("right", SyncFIFOBuffered(width=8, depth=4), {"w_stream": a}, {"r_stream": b}, right, 2)
    d.rtl("hasty", slow(DELAY=3), {"s_axis": b}, {"m_axis": c}, hasty, 3)
    d.rtl("drops", Increment(), {"i": c}, {"o": tx}, drops, 1)
    first, second, third = messages(run(d), "model-differs")
    assert (
        first
        == "block 'wrong' differs from its model: word 4 of c[0], in cycle 4, is 5 from the RTL and 0 from the model"
    )
    assert second.startswith("block 'hasty' differs from its model: the RTL took 150 cycles for its words")
    assert third.endswith("the RTL gives tx 30 words and the model 29")


def test_a_block_that_starves_with_no_stall_is_not_the_bottleneck_and_a_silent_one_is_named():
    d = ss.Design()
    fast, rare = d.link("fast", ss.u8, data=range(20)), d.channel("rare", ss.u8, 2)
    d.rtl("add", Sum(), {"a": fast, "b": rare}, {"o": d.link("tx", ss.u8)}, quiet_cycles=1)
    d.rtl("gather", Gather(), {"i": d.link("few", ss.u8, data=range(3))}, {"o": d.link("none", ss.u8)}, quiet_cycles=1)

    @d.kernel
    def source():
        for i in ss.loop(20, ii=5):
            rare.write(i)

    result = run(d)
    assert (result.sites[1].stall_cycles, result.bottleneck.name) == (0, "source")
    assert messages(result, "leftover")[0].startswith("block 'gather' took 3 words and gave none")


def test_a_component_stays_one_for_amaranths_simulator():
    top = ss.to_amaranth(between_ports(Increment(), ports="io"))

    async def bench(context):
        context.set(top.rx.payload, 41)
        context.set(top.rx.valid, 1)
        await context.tick().repeat(20)
        assert (context.get(top.tx.valid), context.get(top.tx.payload)) == (1, 42)

    simulator = Simulator(top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
