"""Letting units sleep changes nothing but the speed."""

import random
from contextlib import closing

import pytest

from stallscope.schedule import launch_arguments
from stallscope_sim.model import Model, ModelCode
from stallscope_sim.model.emit.numbers import NEVER
from tests.properties.claims import _banks, _launches
from tests.support.generator import random_program
from tests.support.observing import Launch, schedule_of
from tests.support.rendering import design_of


def staggered(schedule, launches, seed, **options):
    """Launches the kernels one by one, so that each finds the others asleep."""
    rng, seen = random.Random(seed), []
    with closing(Model(schedule, code=ModelCode(schedule, **options))) as model:

        def go_on(cycles):
            until = model.cycle + cycles
            while model.cycle < until and not (seen and seen[-1][0].fault):
                seen.append((model.advance(until, stop_when_quiet=False), model.counters()))

        for number, plan in rng.sample(list(enumerate(schedule.kernels)), len(schedule.kernels)):
            go_on(rng.choice([0, 1, 3, 40]))
            if not plan.kernel.autorun:
                launch = launches.get(plan.kernel.name, Launch())
                model.start(
                    number, launch_arguments(schedule, number, (), launch.local_size, launch.groups), launch.groups
                )
        go_on(3000)
        return seen, [model.read_memory(bank, 0, size) for bank, size in enumerate(schedule.memory.bank_bytes)]


@pytest.mark.parametrize("seed", range(20))
def test_on_random_designs(seed):
    program = random_program(seed, steps=1 + seed % 8, non_blocking=seed % 3 == 0)
    schedule, launches = schedule_of(design_of(program), banks=_banks(program)), _launches(program)
    straight = staggered(schedule, launches, seed, most_straight=NEVER)
    stations = sum(len(pipeline.stations) for unit in schedule.units for pipeline in unit.pipelines)
    most = [0, stations // 2, stations - 1][seed // 3 % 3]
    assert staggered(schedule, launches, seed, most_straight=most) == straight
