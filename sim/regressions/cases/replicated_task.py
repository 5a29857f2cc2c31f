"""examples/replication.py with `task`: one work-group keeps one unit busy, however many there are."""

import cocotb
import numpy as np

from examples.replication import CYCLES_PER_ITEM
from regressions.rig.board import Board
from regressions.rig.findings import Topic, record


@cocotb.test()
async def a_task_drives_one_unit(dut):
    board = await Board.power_up(dut)
    units, items = board.bench.parameters["units"], board.bench.parameters["items"]
    await board.launch("square", items)
    assert await board.run() == "finished"

    *others, busiest = sorted(await board.busy_cycles("square"))
    record(Topic.UNITS, f"{units} of a task", items, busiest, f"{busiest / items:.2f}")
    assert others == [0] * (units - 1)
    assert busiest > (items - 1) * CYCLES_PER_ITEM
    assert (await board.read_buffer("squares", np.uint32, items) == np.arange(items) ** 2).all()
