"""The credit counter of a `Link` stalls its writer as much as a real second clock would."""

import cocotb
from cocotb.triggers import RisingEdge

from regressions.rig.blocks import KERNEL_MHZ, WIRE_MHZ
from regressions.rig.findings import Topic, record
from regressions.rig.signals import Stream, reset, start_clock

# The crossing's FIFOs take words at full rate until they are full.
WARM_UP_CYCLES = 100
CYCLES = 2000


async def occupancy_pct(dut, name: str) -> float:
    """Of a writer that always has a word, before a reader that is always ready."""
    i, o = Stream(dut, f"{name}_i"), Stream(dut, f"{name}_o")
    i.valid.value = o.ready.value = 1
    written = read = written_in_warm_up = 0
    for cycle in range(WARM_UP_CYCLES + CYCLES):
        if cycle == WARM_UP_CYCLES:
            written_in_warm_up = written
        i.payload.value = written
        await RisingEdge(dut.clk)
        written += i.transferred()
        if o.transferred():
            assert int(o.payload.value) == read
            read += 1
    assert written - read < 40
    return 100 * (written - written_in_warm_up) / CYCLES


@cocotb.test()
@cocotb.parametrize(mhz=KERNEL_MHZ)
async def a_second_clock_gives_the_same_occupancy(dut, mhz):
    names = ("crossing", f"metered{KERNEL_MHZ.index(mhz)}")
    for name in names:
        Stream(dut, f"{name}_i").valid.value = Stream(dut, f"{name}_o").ready.value = 0
    start_clock(dut.clk, mhz)
    start_clock(dut.wire_clock, WIRE_MHZ)
    await reset(dut)
    tasks = [cocotb.start_soon(occupancy_pct(dut, name)) for name in names]
    crossing, metered = [await task for task in tasks]
    record(Topic.CLOCKS, f"{mhz} MHz", f"{crossing:.2f}%", f"{metered:.2f}%")
    assert abs(crossing - metered) <= 0.5
    assert abs(crossing - 100 * WIRE_MHZ / mhz) <= 0.5
