"""examples/replication.py: autorun units that are fed in turn divide the time."""

import cocotb
import numpy as np

from examples.replication import CYCLES_PER_ITEM
from regressions.rig.findings import Topic, record
from regressions.rig.host import Host

MOST_FILL_AND_DRAIN_CYCLES = 32


@cocotb.test()
async def time_falls_with_the_number_of_units(dut):
    host = await Host.power_up(dut)
    units, items = host.bench.parameters["units"], host.bench.parameters["items"]
    share = items // units
    await host.launch("feed", share)
    await host.launch("gather", share)
    assert await host.run() == "finished"

    results = [host.tallies[f"results[{unit}]"].read for unit in range(units)]
    cycles = max(end.last_cycle for end in results) + 1
    record(Topic.UNITS, f"{units} autorun", items, cycles, f"{cycles / items:.2f}")
    assert [end.transfers for end in results] == [share] * units
    assert 0 < cycles - (share - 1) * CYCLES_PER_ITEM <= MOST_FILL_AND_DRAIN_CYCLES
    assert (await host.read_buffer("squares", np.uint32, items) == np.arange(items) ** 2).all()
