"""An export with `--memory axi`, on cocotbext-axi's memory with random pauses on all five channels."""

import functools
import json
import logging
import random
from pathlib import Path

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AddressSpace, AxiBus, AxiLiteBus, AxiLiteMaster, AxiSlave, MemoryRegion

from examples.integration.driver import DesignError, Driver
from regressions.rig.memory_design import RECORDS, WORDS
from regressions.rig.memory_design import design as memory_design
from regressions.rig.signals import reset, start_clock
from stallscope.builder import finalize
from stallscope.gateware.register_map import RegisterMap
from stallscope.schedule.exporting import export_schedule
from stallscope.toolchain.register_json import describe_registers

BASE, SIZE = 0x8_0000_3000, 1 << 14
PORT = "m_axi_bank0"


@functools.cache
def description():
    schedule, path = export_schedule(finalize(memory_design()).network, "axi"), Path("registers.json")
    path.write_text(json.dumps(describe_registers(schedule, RegisterMap(schedule), "top")), encoding="utf-8")
    return path


async def power_up(dut):
    """The memory holds noise, and answers with an error outside its SIZE."""
    for name in ("s_axil", PORT):
        logging.getLogger(f"cocotb.{dut._name}.{name}").setLevel(logging.ERROR)
    dice, space, memory = random.Random(1), AddressSpace(2**64), MemoryRegion(SIZE)
    memory[:] = dice.randbytes(SIZE)
    space.register_region(memory, BASE)
    dut.rst.value = 1
    start_clock(dut.clk, 100)
    slave = AxiSlave(AxiBus.from_prefix(dut, PORT), dut.clk, dut.rst, target=space)
    reads, writes = slave.read_if, slave.write_if
    for lane in (reads.ar_channel, reads.r_channel, writes.aw_channel, writes.w_channel, writes.b_channel):
        lane.set_pause_generator(iter(lambda: dice.random() < 0.4, None))
    bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
    design = Driver(bus, description(), memories={PORT: memory})
    await reset(dut)
    await design.write(design.described["memories"][0]["page"], BASE >> 12)
    return design, memory


async def note_bursts(dut, channel, lengths):
    valid, ready, length = (dut[f"{PORT}_{channel}{wire}"] for wire in ("valid", "ready", "len"))
    while True:
        await RisingEdge(dut.clk)
        if valid.value and ready.value:
            lengths.add(int(length.value) + 1)


@cocotb.test(timeout_time=100, timeout_unit="us")
async def kernels_share_a_bank_and_change_only_what_they_store(dut):
    design, memory = await power_up(dut)
    lengths = {"ar": set(), "aw": set()}
    for channel, seen in lengths.items():
        cocotb.start_soon(note_bursts(dut, channel, seen))
    # A pointer may be moved: this one then starts off a burst's bounds, and crosses 4 KiB.
    design.buffers["to"] |= {"address": 3 * 4096 - 3 * 64}
    design.buffers["to"]["pointer"]["first"] = design.buffers["to"]["address"] // 64
    expected = np.frombuffer(bytes(memory[:]), np.uint8).copy()

    def view(name, dtype):
        buffer = design.buffers[name]
        return expected[buffer["address"] :][: buffer["count"] * buffer["stride"]].view(dtype)

    view("to", np.uint32)[:] = view("from", np.uint32) + 1
    view("tags", np.uint8)[:RECORDS] = view("records", np.uint8)[::8]
    view("records", np.uint16)[1::4] = range(RECORDS)
    view("bins", np.uint32)[:2] += np.uint32([0 + 3, 1 + 2 + 4])
    view("total", np.uint32)[:] += sum(range(8))

    await design.write("control", 0)
    await design.launch("histogram", bins="bins", n=5)
    await design.launch("count", total="total", groups=(4, 1, 1), local_size=(2, 1, 1))
    await design.launch("label", records="records", tags="tags", n=RECORDS)
    await design.launch("bump", **{"from": "from", "to": "to"}, n=WORDS)
    # The design is paused with reads under way, and the bus goes on.
    for _ in range(3):
        await design.write("control", 1)
        await ClockCycles(dut.clk, 20)
        await design.write("control", 0)
        await ClockCycles(dut.clk, 40)
    await design.write("control", 1)
    for kernel in design.kernels:
        await design.wait(kernel)
    assert bytes(memory[:]) == expected.tobytes()
    assert await design.read_buffer("bins") == view("bins", np.uint32).tolist()
    assert all(max(seen) > 4 for seen in lengths.values()), lengths


@cocotb.test(timeout_time=100, timeout_unit="us")
@cocotb.parametrize((("pointer", "access"), [("from", "a load from"), ("to", "a store to")]))
async def an_error_response_is_a_fault_at_the_line_that_caused_it(dut, pointer, access):
    design, memory = await power_up(dut)
    before = bytes(memory[:])
    design.buffers[pointer]["pointer"]["first"] = SIZE // 64 + 1
    await design.launch("bump", **{"from": "from", "to": "to"}, n=2)
    message = None
    try:
        await design.wait("bump")
    except DesignError as error:
        message = str(error)
    assert message == (
        f"memory_design.cl:5: {PORT} answered {access} '{pointer}' with an error, in the burst at address "
        f"{BASE + SIZE + 64}"
    )
    await ClockCycles(dut.clk, 200)
    assert {"fault", "busy"} <= await design.status() and bytes(memory[:]) == before
