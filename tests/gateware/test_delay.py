# amaranth: UnusedElaboratable=no

import random

import pytest
from amaranth import Module, Signal, signed

from stallscope.gateware.delay import PulseDelay, delayed
from tests.gateware.bench import simulate, with_controls


def test_delayed_keeps_the_sign_and_starts_at_zero():
    m = Module()
    value = Signal(signed(4))
    late = delayed(m, value, 3)
    seen = []

    async def testbench(ctx):
        for number in range(-1, -7, -1):
            ctx.set(value, number)
            seen.append(ctx.get(late))
            await ctx.tick()

    simulate(m, testbench)
    assert seen == [0, 0, 0, -1, -2, -3]
    assert delayed(m, value, 0) is value


@pytest.mark.parametrize("cycles", [1, 2, 5, 128, 129, 160, 191])
def test_pulses_leave_on_time_and_a_reset_drops_them(cycles):
    delay = PulseDelay(cycles)
    top, enable, reset = with_controls(delay)
    rng = random.Random(cycles)

    def burst():
        return [rng.getrandbits(1) for _ in range(cycles + 9)]

    async def testbench(ctx):
        for pulses in burst() + [0] * (cycles + 2) + burst(), burst():
            for now, pulse in enumerate(pulses):
                ctx.set(delay.i, pulse)
                if now % 11 == 0:
                    ctx.set(enable, 0)
                    await ctx.tick()
                    ctx.set(enable, 1)
                assert ctx.get(delay.o) == (now >= cycles and pulses[now - cycles])
                assert ctx.get(delay.busy) == any(pulses[max(now - cycles + 1, 0) : now])
                await ctx.tick()
            ctx.set(reset, 1)
            await ctx.tick()
            ctx.set(reset, 0)

    simulate(top, testbench)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="PulseDelay cycles must be at least 1, not 0"):
        PulseDelay(0)
    with pytest.raises(ValueError, match="Delay in cycles must be at least 0, not -1"):
        delayed(Module(), Signal(), -1)
