"""The exported ports, between cocotbext-axi's streams and a source that takes no notice of `tready`."""

import logging
import random

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from regressions.rig.ports import DEPTH, ports_schedule
from regressions.rig.signals import reset, start_clock
from stallscope.gateware.register_map import STARTUP_CLOCKS, Control, RegisterMap

REGISTERS = RegisterMap(ports_schedule(), counters=False)
(DROPPED,) = REGISTERS.dropped.values()


class Rig:
    def __init__(self, dut):
        self.dut, self.sent = dut, 0
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        self.host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        self.rx = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_rx"), dut.clk, dut.rst)
        self.tx = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis_tx"), dut.clk, dut.rst)
        self.dac = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis_dac"), dut.clk, dut.rst, byte_size=16)
        dut.s_axis_adc_tvalid.value = 0
        start_clock(dut.clk, 250)

    async def convert(self, cycles):
        """Sends the next number in each cycle that is true."""
        for sends in cycles:
            self.dut.s_axis_adc_tvalid.value, self.dut.s_axis_adc_tdata.value = int(sends), self.sent
            self.sent += sends
            await RisingEdge(self.dut.clk)
            assert self.dut.s_axis_adc_tready.value
        self.dut.s_axis_adc_tvalid.value = 0

    async def outcome(self):
        """The samples that came through, and the count of the others."""
        self.dac.clear_pause_generator()
        self.dac.pause = False
        await ClockCycles(self.dut.clk, 2 * (DEPTH + STARTUP_CLOCKS))
        samples, dropped = self.dac.read_nowait(), await self.host.read_qword(DROPPED.address)
        assert len(samples) + dropped == self.sent and samples == sorted(set(samples))
        return samples, dropped


def chances(seed, odds):
    rng = random.Random(seed)
    while True:
        yield rng.random() < odds


@cocotb.test(timeout_time=100, timeout_unit="us")
async def frames_keep_their_sidebands_under_back_pressure(dut):
    rig, rng = Rig(dut), random.Random(1)
    rig.rx.set_pause_generator(chances(2, 0.3))
    rig.tx.set_pause_generator(chances(3, 0.4))
    await reset(dut)
    for length in (1, 2, 3, 4, 5, 8, 63):
        data, tid, tuser = rng.randbytes(length), rng.randrange(8), rng.randrange(31)
        await rig.rx.send(AxiStreamFrame(data, tid=tid, tuser=tuser, tdest=0))
        frame, whole = await rig.tx.recv(compact=False), data + bytes(-length % 4)
        assert bytes(frame.tdata) == bytes(whole[at ^ 2] for at in range(len(whole)))
        assert frame.tkeep == [at < length for at in range(len(whole))]
        assert [*map(set, (frame.tid, frame.tuser, frame.tdest))] == [{tid}, {tuser + 1}, {tid % 4}]


@cocotb.test()
async def a_burst_from_reset_on_and_above_the_rate_loses_nothing(dut):
    rig = Rig(dut)
    await reset(dut)
    await rig.convert([True] * 100)
    assert await rig.outcome() == (list(range(100)), 0)


@cocotb.test()
async def every_word_that_a_slow_sink_costs_is_counted(dut):
    rig = Rig(dut)
    rig.dac.set_pause_generator(chances(4, 0.7))
    await reset(dut)
    await ClockCycles(dut.clk, 2 * STARTUP_CLOCKS)
    await rig.convert([True, False] * 200)
    samples, dropped = await rig.outcome()
    assert samples[:DEPTH] == list(range(DEPTH)) and 40 < dropped < 100


@cocotb.test()
async def a_paused_design_keeps_some_words_and_counts_the_rest(dut):
    rig = Rig(dut)
    await reset(dut)
    await rig.host.write_dword(REGISTERS.control.address, 0)
    await rig.convert([True] * 50)
    await rig.host.write_dword(REGISTERS.control.address, Control.RUN)
    assert await rig.outcome() == (list(range(STARTUP_CLOCKS)), 50 - STARTUP_CLOCKS)
