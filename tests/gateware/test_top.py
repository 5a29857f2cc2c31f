# amaranth: UnusedElaboratable=no
import random

import numpy as np
import pytest
from amaranth.lib.wiring import In, Out

import stallscope as ss
from stallscope.gateware.pins import Pins
from stallscope.gateware.register_map import IDENTITY, STARTUP_CLOCKS, Control, RegisterMap, Status
from stallscope.gateware.top import Top
from tests.gateware.axi_master import Master
from tests.gateware.bench import simulate
from tests.support.observing import schedule_of

TABLE = np.arange(100, 140, dtype=np.uint32)
CONTROL = 0x04


def relay(blocking=True):
    d = ss.Design()
    rx, tx = d.link("rx", ss.uint(12)), d.link("tx", ss.uint(12))

    @d.kernel(autorun=True)
    def forward():
        if blocking:
            tx.write(rx.read())
        else:
            _ = tx.try_write(rx.read())

    return d


def summing():
    d = ss.Design()
    table = d.buffer("table", ss.u32, len(TABLE), data=TABLE, bank=0)
    total = d.buffer("total", ss.u32, 1, bank=1)

    @d.kernel
    def add_up(count: ss.i32):
        so_far = ss.u32(0)
        for i in range(count):
            so_far += table[i]
        total[0] = so_far

    return d


def on_bus(top, design, scenario):
    async def testbench(ctx):
        await scenario(ctx, Master(ctx, top.axil), RegisterMap(schedule_of(design)))

    simulate(top, testbench)


async def wait_until_idle(host, layout):
    for _ in range(200):
        if Status.BUSY not in (status := Status(await host.read(layout.status))):
            return status
    raise AssertionError("the launch never ended")


def test_a_launch_needs_only_its_arguments_and_survives_reads_of_its_buffer():
    top = ss.to_amaranth(summing())

    async def scenario(ctx, host, layout):
        (kernel,) = layout.kernels.values()
        assert await host.read(layout.identity) == IDENTITY
        assert await host.write(kernel.arguments[0], len(TABLE)) and await host.write(kernel.start, 1)
        assert await host.read(kernel.start) == 1
        for register in (kernel.start, kernel.groups, kernel.arguments[0]):
            assert not await host.write(register, 1)
        for n in reversed(range(len(TABLE))):
            assert await host.read_word(layout.banks[0].address + 4 * n) == TABLE[n]
        await wait_until_idle(host, layout)
        assert await host.read_word(layout.banks[1].address) == TABLE.sum()
        assert await host.read(layout.status) == Status.RUNNING | Status.QUIET
        assert await host.read_word(layout.banks[1].address + layout.banks[1].size) is None

    on_bus(top, summing(), scenario)


def test_status_shows_a_fault():
    schedule = schedule_of(summing())

    async def scenario(ctx, host, layout):
        (kernel,) = layout.kernels.values()
        await host.write(kernel.arguments[0], len(TABLE) + 1)
        await host.write(kernel.start, 1)
        await ctx.tick().repeat(200)
        assert Status.FAULT in Status(await host.read(layout.status))
        assert "table" in schedule.faults[await host.read(layout.fault_check)].message
        assert await host.read(layout.fault_value) == len(TABLE)

    on_bus(Top(schedule, counters=False), summing(), scenario)


@pytest.mark.parametrize("held", [False, True])
def test_autorun_starts_by_itself_unless_held_in_time(held):
    top = ss.to_amaranth(relay())

    async def scenario(ctx, host, layout):
        ctx.set(top.rx.valid, 1)
        await ctx.tick().repeat(STARTUP_CLOCKS - 5)
        await host.write(layout.control, 0 if held else Control.RUN)
        await ctx.tick().repeat(10)
        assert (await host.read(layout.cycle) == 0) == held
        assert ctx.get(top.tx.valid) != held

    on_bus(top, relay(), scenario)


def stream_through(top, *, ready, pausing, cycles=400):
    """Returns the (cycle, value) of each transfer at the input and the output. Checks that `tx` holds its word."""
    dice = random.Random(2)
    sent, received = [], []

    async def testbench(ctx):
        ctx.set(top.axil.awaddr, CONTROL)
        for signal, value in ((top.axil.wstrb, 1), (top.axil.awvalid, 1), (top.axil.wvalid, 1), (top.axil.bready, 1)):
            ctx.set(signal, value)
        waiting = None
        for cycle in range(cycles):
            draining = cycle > cycles - 30
            ctx.set(top.axil.wdata, draining or dice.random() >= pausing)
            ctx.set(top.rx.valid, not draining)
            ctx.set(top.rx.payload, len(sent))
            ctx.set(top.tx.ready, draining or dice.random() < ready)
            shown = ctx.get(top.tx.payload) if ctx.get(top.tx.valid) else None
            assert waiting in (None, shown)
            waiting = None if ctx.get(top.tx.ready) else shown
            if shown is not None and ctx.get(top.tx.ready):
                received.append((cycle, shown))
            if ctx.get(top.rx.valid & top.rx.ready):
                sent.append((cycle, len(sent)))
            await ctx.tick()

    simulate(top, testbench)
    return sent, received


def test_streams_run_at_full_rate_and_add_no_latency():
    schedule = schedule_of(relay())
    sent, received = stream_through(Top(schedule), ready=1, pausing=0, cycles=100)
    first = sent[0][0]
    assert sent == [(first + n, n) for n in range(len(sent))] and len(sent) > 45
    # A write comes a cycle after the read that it depends on.
    assert received == [(cycle + 1, value) for cycle, value in sent]


def test_an_output_holds_one_word_beyond_its_link():
    (pipeline,) = schedule_of(relay()).units[0].pipelines
    sent, received = stream_through(ss.to_amaranth(relay()), ready=0, pausing=0, cycles=80)
    assert sum(cycle < received[0][0] for cycle, _ in sent) == pipeline.stations[0].capacity + 1


def test_pauses_and_back_pressure_lose_and_repeat_nothing():
    sent, received = stream_through(ss.to_amaranth(relay()), ready=0.5, pausing=0.4)
    assert [value for _, value in received] == list(range(len(sent))) and len(sent) > 80


def test_a_non_blocking_writer_cannot_withdraw_a_word():
    sent, received = stream_through(ss.to_amaranth(relay(blocking=False)), ready=0.3, pausing=0.2)
    values = [value for _, value in received]
    assert values == sorted(set(values)) and 50 < len(values) < len(sent)


def test_pins_have_axi_names_and_whole_bytes():
    members = Pins(schedule_of(relay())).signature.members
    assert {name: member for name, member in members.items() if "axis" in name} == {
        "s_axis_rx_tdata": In(16),
        "s_axis_rx_tvalid": In(1),
        "s_axis_rx_tready": Out(1),
        "m_axis_tx_tdata": Out(16),
        "m_axis_tx_tvalid": Out(1),
        "m_axis_tx_tready": In(1),
    }
    assert (members["s_axil_araddr"], members["s_axil_rdata"]) == (In(32), Out(32))


def test_a_bottomless_channel_is_refused_by_name():
    with pytest.raises(ss.StallscopeError, match="channel 'tx' holds 50,000,000 values"):
        Top(schedule_of(relay(), depths={"tx": 50_000_000}))


def test_words_that_are_too_wide_for_amaranth_are_refused_by_line():
    def design(port_lanes, buffer_lanes):
        d = ss.Design()
        rx = d.link("rx", ss.vector(ss.u32, port_lanes))
        kept = d.buffer("kept", ss.vector(ss.u32, buffer_lanes), 1)

        @d.kernel
        def keep():
            kept[0] = ss.vector(ss.u32, buffer_lanes)(rx.read()[0])

        return schedule_of(d)

    with pytest.raises(ss.StallscopeError, match=r"test_top\.py:\d+: the top level would have 65,616 bits of input"):
        Pins(design(2047, 2))
    with pytest.raises(ss.StallscopeError, match=r"test_top\.py:\d+: buffer 'kept' has elements of 32,800 bits"):
        Pins(design(2, 1025))
    with pytest.raises(ss.StallscopeError, match=r"test_top\.py:\d+: a word of channel 'rx' has 65,536 bits"):
        Pins(design(2048, 2))


def test_a_value_within_a_kernel_that_is_too_wide_is_refused_by_line():
    d = ss.Design()
    rx, tx = d.link("rx", ss.u8), d.link("tx", ss.u64)
    row = ss.vector(ss.u64, 1024)

    @d.kernel
    def look_up():
        rows = ss.local(row, 2)
        rows[rx.read()] = row(1)
        tx.write(rows[rx.read()][3])

    with pytest.raises(ss.StallscopeError, match=r"test_top\.py:\d+: a value in kernel 'look_up' has 65,536 bits"):
        Top(schedule_of(d))
