"""examples/replication.py with `task`: one work-group keeps one unit busy, however many there are."""

import cocotb
import numpy as np

from examples.replication import CYCLES_PER_ITEM
from regressions.rig.findings import Topic, record
from regressions.rig.host import Host


@cocotb.test()
async def a_task_drives_one_unit(dut):
    host = await Host.power_up(dut)
    units, items = host.bench.parameters["units"], host.bench.parameters["items"]
    await host.launch("square", items)
    assert await host.run() == "finished"

    *others, busiest = sorted(await host.busy_cycles("square"))
    record(Topic.UNITS, f"{units} of a task", items, busiest, f"{busiest / items:.2f}")
    assert others == [0] * (units - 1)
    assert busiest > (items - 1) * CYCLES_PER_ITEM
    assert (await host.read_buffer("squares", np.uint32, items) == np.arange(items) ** 2).all()
