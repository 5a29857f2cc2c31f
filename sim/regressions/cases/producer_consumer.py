"""examples/producer_consumer.py: kernels that run one after the other hang once the items outnumber the depth."""

import cocotb
import numpy as np

from regressions.rig.board import Board
from regressions.rig.findings import Topic, record

DEPTH = 8


@cocotb.test()
@cocotb.parametrize(together=(True, False), items=(DEPTH - 1, DEPTH, DEPTH + 1, 4 * DEPTH))
async def hangs_only_in_turn_and_above_the_depth(dut, together, items):
    board = await Board.power_up(dut)
    # A reset leaves the buffers as they were, so each test has numbers of its own.
    numbers = np.arange(items, dtype=np.int32) + 1000 * items + 100 * together
    await board.write_buffer("numbers", numbers)

    await board.launch("producer", board.buffers["numbers"], items=items)
    verdict = "finished" if together else await board.run()
    if verdict == "finished":
        await board.launch("consumer", board.buffers["doubled"], items=items)
        verdict = await board.run()
    design = f"producer {'with' if together else 'then'} consumer"
    record(Topic.VERDICTS, design, items, verdict, ", ".join(board.waiting()))

    if together or items <= DEPTH:
        assert verdict == "finished"
    else:
        assert (verdict, board.waiting(), board.tallies["handoff"].fill) == ("deadlock", ["write handoff"], DEPTH)
        # Nothing but the missing consumer was wrong.
        await board.launch("consumer", board.buffers["doubled"], items=items)
        assert await board.run() == "finished"
    assert (await board.read_buffer("doubled", np.int32, items) == 2 * numbers).all()
