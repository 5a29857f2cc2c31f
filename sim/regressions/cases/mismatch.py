"""examples/replication.py with `blocks`: feeding unit by unit, but gathering in turn, passes only with few items."""

import cocotb
import numpy as np

from regressions.rig.board import Board
from regressions.rig.findings import Topic, record


async def feed_and_gather(dut, share: int) -> tuple[Board, str]:
    board = await Board.power_up(dut)
    await board.launch("feed", share)
    await board.launch("gather", share)
    verdict = await board.run()
    # Autorun units wait for a job even after a clean finish.
    stuck = [access for access in board.waiting() if not access.startswith("read jobs")]
    items = share * board.bench.parameters["units"]
    record(Topic.VERDICTS, "feed/gather mismatch", items, verdict, "\n".join(stuck))
    return board, verdict


@cocotb.test()
async def few_items_fit_in_the_channels(dut):
    board, verdict = await feed_and_gather(dut, share=4)
    items = 4 * board.bench.parameters["units"]
    assert verdict == "finished"
    assert (await board.read_buffer("squares", np.uint32, items) == np.arange(items) ** 2).all()


@cocotb.test()
async def many_items_hang(dut):
    board, verdict = await feed_and_gather(dut, share=64)
    assert verdict == "deadlock"
    # The feeder waits for unit 0, that for the gatherer, and that for unit 1, which the feeder never reached.
    assert {"write jobs[0]", "write results[0]", "read results[1]", "read jobs[1]"} <= set(board.waiting())
    assert board.tallies["jobs[1]"].write.transfers == 0
