"""Drives a stream block cycle by cycle, and states the rules it should follow in plain Python."""

import math
import random
from collections import deque
from fractions import Fraction
from operator import attrgetter
from typing import NamedTuple

from amaranth import ClockDomain, EnableInserter, Module, Signal
from amaranth.sim import Simulator


class Cycle(NamedTuple):
    written: bool
    read: int | None
    i_ready: bool
    offered: int | None
    level: int
    busy: bool


def simulate(top, testbench):
    sim = Simulator(top)
    sim.add_clock(1e-6, if_exists=True)
    sim.add_testbench(testbench)
    sim.run()


def trace(block, inputs, outputs):
    """Gives each input its list of values, one a cycle, and returns such a list for each output. Names are dotted."""
    seen = {name: [] for name in outputs}

    async def testbench(ctx):
        for values in zip(*inputs.values(), strict=True):
            for name, value in zip(inputs, values, strict=True):
                ctx.set(attrgetter(name)(block), value)
            for name, history in seen.items():
                history.append(ctx.get(attrgetter(name)(block)))
            await ctx.tick()

    simulate(block, testbench)
    return seen


def with_controls(block):
    """Returns a top level around `block`, its clock enable and its reset."""
    m = Module()
    m.domains.sync = sync = ClockDomain()
    enable = Signal(init=1)
    m.submodules.block = EnableInserter(enable)(block)
    return m, enable, sync.rst


def drive(block, requests, *, pause_every=None):
    """Applies one (valid, ready) pair a cycle, with the cycle's number as the payload, and returns what it saw.

    With `pause_every`, cycles in which the clock enable is off and both sides are eager are slipped in, unrecorded.
    """
    top, enable, _ = with_controls(block)
    seen = []

    async def testbench(ctx):
        watched = block.i.ready, block.o.valid, block.o.payload, block.level, getattr(block, "busy", 0)
        for now, (valid, ready) in enumerate(requests):
            if pause_every and now % pause_every == 0:
                for signal, value in (enable, 0), (block.i.valid, 1), (block.o.ready, 1), (block.i.payload, -1):
                    ctx.set(signal, value)
                await ctx.tick()
                ctx.set(enable, 1)
            ctx.set(block.i.payload, now)
            ctx.set(block.i.valid, valid)
            ctx.set(block.o.ready, ready)
            _, _, i_ready, o_valid, payload, level, busy = await ctx.tick().sample(*watched)
            offered = payload if o_valid else None
            seen.append(Cycle(valid and i_ready, offered if ready else None, i_ready, offered, level, busy))

    simulate(top, testbench)
    return seen


def by_the_rules(requests, *, capacity, latency, rate=Fraction(1)):
    """What `drive` should see. A channel is a link of latency 0 and rate 1, and a queue one of latency 1."""
    p, q = rate.numerator, rate.denominator
    credit, held, last_write = q + p - 1, deque(), -math.inf
    expected = []
    for now, (valid, ready) in enumerate(requests):
        level, paid = len(held), credit >= q
        busy = not paid or now < last_write + latency
        if held:
            offered = held[0] if held[0] + latency <= now else None
        else:
            offered = now if latency == 0 and valid and paid else None
        i_ready = paid and (level < capacity or (ready and (latency == 0 or offered is not None)))
        written, read = valid and i_ready, offered if ready else None
        if written:
            held.append(now)
            last_write = now
        if read is not None:
            held.popleft()
        credit = min(q + p - 1, credit + p - q * written)
        expected.append(Cycle(written, read, i_ready, offered, level, busy))
    return expected


def random_requests(seed, phase_cycles):
    """Phases that fill, drain and hover, from sides that withdraw their requests at will."""
    rng = random.Random(seed)
    odds = [(0.95, 0.1), (0.9, 0.9), (0.1, 0.95), (0.5, 0.5), (1, 0), (1, 0.6), (0, 1), (0.6, 1)]
    return [(rng.random() < valid, rng.random() < ready) for valid, ready in odds for _ in range(phase_cycles)]
