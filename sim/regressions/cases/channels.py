"""A channel of depth N holds exactly N values, adds no latency, and keeps its order under any idling."""

import random
from collections import deque
from collections.abc import Iterable

import cocotb
from cocotb.triggers import RisingEdge

from regressions.rig.blocks import DEPTHS
from regressions.rig.signals import Stream, reset, start_clock


async def exercise(dut, depth: int, wishes: Iterable[tuple[bool, bool]]) -> tuple[int, int, int]:
    """Offers a write and a read as `wishes` say, and checks every cycle against a list of at most `depth` values.

    Returns the values delivered, the writer's stalls and the highest fill.
    """
    i, o, level = Stream(dut, f"depth{depth}_i"), Stream(dut, f"depth{depth}_o"), dut[f"depth{depth}_level"]
    i.valid.value = o.ready.value = i.payload.value = 0
    start_clock(dut.clk, 300)
    await reset(dut)
    payloads = random.Random(depth)
    held: deque[int] = deque()
    delivered = stalls = highest = 0
    for writes, reads in wishes:
        i.valid.value, o.ready.value = writes, reads
        i.payload.value = value = payloads.getrandbits(len(i.payload))
        await RisingEdge(dut.clk)
        assert int(level.value) == len(held)
        assert bool(i.ready.value) == (len(held) < depth or reads)
        assert bool(o.valid.value) == (bool(held) or writes)
        stalls += writes and not i.ready.value
        if i.transferred():
            held.append(value)
        if o.transferred():
            assert int(o.payload.value) == held.popleft()
            delivered += 1
        highest = max(highest, len(held))
    return delivered, stalls, highest


@cocotb.test()
@cocotb.parametrize(depth=DEPTHS)
async def fills_to_its_depth_and_then_runs_at_full_rate(dut, depth):
    wishes = [(True, False)] * (depth + 5) + [(True, True)] * 20 + [(False, True)] * (depth + 5)
    assert await exercise(dut, depth, wishes) == (depth + 20, 5, depth)


@cocotb.test()
@cocotb.parametrize(depth=DEPTHS, seed=(1, 2))
async def keeps_order_under_idling_and_back_pressure(dut, depth, seed):
    dice = random.Random(seed)
    # It fills, churns while full, drains, and churns while empty.
    phases = [(0.9, 0.2, 2 * depth + 40), (0.7, 0.6, 100), (0.2, 0.9, 2 * depth + 40), (0.5, 0.5, 100)]
    wishes = [(dice.random() < w, dice.random() < r) for w, r, cycles in phases for _ in range(cycles)]
    delivered, stalls, highest = await exercise(dut, depth, wishes)
    assert delivered > 50 and stalls and highest == depth
