"""examples/producer_consumer.py: kernels that run one after the other hang once the items outnumber the depth."""

import cocotb
import numpy as np

from regressions.rig.findings import Topic, record
from regressions.rig.host import Host

DEPTH = 8


@cocotb.test()
@cocotb.parametrize(together=(True, False), items=(DEPTH - 1, DEPTH, DEPTH + 1, 4 * DEPTH))
async def hangs_only_in_turn_and_above_the_depth(dut, together, items):
    host = await Host.power_up(dut)
    # A reset leaves the buffers as they were, so each test has numbers of its own.
    numbers = np.arange(items, dtype=np.int32) + 1000 * items + 100 * together
    await host.write_buffer("numbers", numbers)

    await host.launch("producer", host.buffers["numbers"], items=items)
    verdict = "finished" if together else await host.run()
    if verdict == "finished":
        await host.launch("consumer", host.buffers["doubled"], items=items)
        verdict = await host.run()
    design = f"producer {'with' if together else 'then'} consumer"
    record(Topic.VERDICTS, design, items, verdict, ", ".join(host.waiting()))

    if together or items <= DEPTH:
        assert verdict == "finished"
    else:
        assert (verdict, host.waiting(), host.tallies["handoff"].fill) == ("deadlock", ["write handoff"], DEPTH)
        # Nothing but the missing consumer was wrong.
        await host.launch("consumer", host.buffers["doubled"], items=items)
        assert await host.run() == "finished"
    assert (await host.read_buffer("doubled", np.int32, items) == 2 * numbers).all()
