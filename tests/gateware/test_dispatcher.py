# amaranth: UnusedElaboratable=no

import itertools
import random

import pytest

from stallscope.gateware import Dispatcher
from stallscope.schedule.layout import group_bits
from tests.gateware.bench import simulate


def dispatch(units, groups, asks, launches=1):
    """The (cycle, unit, group) of each hand-over, with `start` in cycle 0 of each launch."""
    dut, given = Dispatcher(units), []

    async def testbench(ctx):
        ctx.set(dut.groups, group_bits(groups))
        for _ in range(launches):
            for cycle in itertools.count():
                ctx.set(dut.start, cycle == 0)
                for number, unit in enumerate(dut.o):
                    ctx.set(unit.ready, asks(number))
                if cycle and not ctx.get(dut.pending):
                    break
                given.extend((cycle, n, ctx.get(unit.payload)) for n, unit in enumerate(dut.o) if ctx.get(unit.valid))
                await ctx.tick()

    simulate(dut, testbench)
    return given


def test_units_take_turns_at_one_group_a_cycle_from_unit_0_in_each_launch():
    assert dispatch(3, (5, 1, 1), lambda _: True, launches=2) == [(n + 1, n % 3, n) for n in range(5)] * 2


@pytest.mark.parametrize("units", [1, 2, 5])
def test_each_group_goes_out_once_with_x_fastest(units):
    rng = random.Random(units)
    given = dispatch(units, (3, 2, 2), lambda _: rng.random() < 0.3)
    assert [group for *_, group in given] == [
        group_bits((x, y, z)) for z in range(2) for y in range(2) for x in range(3)
    ]
