"""examples/link.py: a word too wide for the link stalls its writer, and the kernel before that."""

import cocotb
import numpy as np

from regressions.rig.findings import Topic, record
from regressions.rig.host import Host

# 40 Gbit/s is 156.25 million 256-bit words a second.
STALL_PCT = {"float4": 0, "float8": 100 * (1 - 156.25 / 294.55), "float4-padded": 100 * (1 - 156.25 / 308)}
MB_PER_S = {"float4": 16 * 308, "float8": 5000, "float4-padded": 2500}
CHECKED_WORDS = 16


@cocotb.test()
async def the_link_sets_the_stall_and_it_spreads_upstream(dut):
    host = await Host.power_up(dut)
    name, lanes, mhz, words = host.bench.name, *(host.bench.parameters[key] for key in ("lanes", "mhz", "n"))
    for kernel in ("generate", "send", "receive"):
        await host.launch(kernel)
    assert await host.run() == "finished"

    wire, upstream = host.tallies["wire"].write, host.tallies["samples"].write
    mb_per_s = wire.occupancy_pct / 100 * mhz * 4 * lanes
    figures = f"{wire.stall_pct:.1f}", f"{wire.occupancy_pct:.1f}", f"{mb_per_s:.0f}", f"{upstream.stall_pct:.1f}"
    record(Topic.LINK, name, mhz, *figures)
    assert wire.transfers == upstream.transfers == words
    assert abs(wire.stall_pct - STALL_PCT[name]) < 0.1
    assert abs(wire.occupancy_pct + wire.stall_pct - 100) < 1e-9
    assert abs(mb_per_s - MB_PER_S[name]) < 10
    # `generate` runs freely until the channel and the pipeline of `send` have filled.
    assert 0 <= wire.stall_pct - upstream.stall_pct < 1
    # `send` waits at its write, so its read is idle rather than stalled.
    assert host.tallies["samples"].read.stalled_between == 0

    first = words - CHECKED_WORDS
    received = await host.read_buffer("received", np.float32, CHECKED_WORDS * lanes, first=first * lanes)
    assert (received == np.repeat(2 * np.arange(first, words), lanes)).all()
