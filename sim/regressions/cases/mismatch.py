"""examples/replication.py with `blocks`: feeding unit by unit, but gathering in turn, passes only with few items."""

import cocotb
import numpy as np

from regressions.rig.findings import Topic, record
from regressions.rig.host import Host


async def feed_and_gather(dut, share: int) -> tuple[Host, str]:
    host = await Host.power_up(dut)
    await host.launch("feed", share)
    await host.launch("gather", share)
    verdict = await host.run()
    # Autorun units wait for a job even after a clean finish.
    stuck = [access for access in host.waiting() if not access.startswith("read jobs")]
    items = share * host.bench.parameters["units"]
    record(Topic.VERDICTS, "feed/gather mismatch", items, verdict, "\n".join(stuck))
    return host, verdict


@cocotb.test()
async def few_items_fit_in_the_channels(dut):
    host, verdict = await feed_and_gather(dut, share=4)
    items = 4 * host.bench.parameters["units"]
    assert verdict == "finished"
    assert (await host.read_buffer("squares", np.uint32, items) == np.arange(items) ** 2).all()


@cocotb.test()
async def many_items_hang(dut):
    host, verdict = await feed_and_gather(dut, share=64)
    assert verdict == "deadlock"
    # The feeder waits for unit 0, that for the gatherer, and that for unit 1, which the feeder never reached.
    assert {"write jobs[0]", "write results[0]", "read results[1]", "read jobs[1]"} <= set(host.waiting())
    assert host.tallies["jobs[1]"].write.transfers == 0
