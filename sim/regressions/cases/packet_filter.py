"""The export of examples/packet_filter.py, between a MAC, a memory and a sink that are not our own."""

import logging
import random

import cocotb
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam, AxiStreamBus, AxiStreamSink, AxiStreamSource

from examples.packet_filter import MHZ, NETWORK, blocked_networks, frames
from regressions.benches import PACKET_FILTER
from regressions.rig.signals import reset, start_clock
from stallscope.gateware.register_map import RegisterMap


@cocotb.test(timeout_time=50, timeout_unit="us")
async def only_packets_for_blocked_networks_are_missing(dut):
    rng, table, sent = random.Random(1), blocked_networks().tobytes(), [frame.tobytes() for frame in frames(16)]
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
    memory = AxiRam(AxiBus.from_prefix(dut, "m_axi_bank0"), dut.clk, dut.rst, size=len(table))
    mac = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_rx"), dut.clk, dut.rst)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis_tx"), dut.clk, dut.rst)
    for each, odds in (mac, 0.4), (sink, 0.3), (memory.read_if.ar_channel, 0.5), (memory.read_if.r_channel, 0.5):
        each.set_pause_generator(iter(lambda odds=odds: rng.random() < odds, None))
    memory.write(0, table)
    start_clock(dut.clk, MHZ)
    await reset(dut)

    for frame in sent:
        await mac.send(frame)
    passed = [frame for frame in sent if not table[int.from_bytes(frame[NETWORK : NETWORK + 2], "big")]]
    assert 0 < len(passed) < len(sent)
    assert [bytes((await sink.recv()).tdata) for _ in passed] == passed
    await ClockCycles(dut.clk, 100)
    (dropped,) = RegisterMap(PACKET_FILTER.schedule()).dropped.values()
    assert sink.empty() and await host.read_qword(dropped.address) == 0
