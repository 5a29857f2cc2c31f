"""Compares skipping with stepping. To try many more designs than the tests do:

python -m tests.model.skipping.comparing FIRST_SEED COUNT
"""

import itertools
import random
import sys
from contextlib import closing

from stallscope.schedule import launch_arguments
from stallscope_sim.model import Model, ModelCode
from stallscope_sim.model.budget import Budget
from stallscope_sim.model.emit.numbers import NEVER
from tests.model.skipping.steady_designs import random_arithmetic, random_network, random_schedule
from tests.support.observing import Launch


def eager(rng):
    """Jumps however little that gains."""
    return Budget(
        credit=60_000,
        wait=0,
        least_gain=rng.choice([4, 30, 200]),
        first_look=rng.choice([4, 16]),
        overhead=rng.choice([10, 40]),
        islands_after=rng.choice([2000, 20_000]),
        payback=rng.choice([1, 4]),
        least_interval=rng.choice([16, 1024]),
    )


def never():
    return Budget(wait=NEVER)


def watch(schedule, launches, stops, **options):
    """Every stop with its counters, and how many cycles were stepped through."""
    seen = []
    with closing(Model(schedule, code=ModelCode(schedule, values=False, **options))) as model:
        for number, plan in enumerate(schedule.kernels):
            if not plan.kernel.autorun:
                launch = launches.get(plan.kernel.name, Launch())
                arguments = launch_arguments(schedule, number, launch.values, launch.local_size, launch.groups)
                model.start(number, arguments, launch.groups)
        for until in stops:
            while model.cycle < until:
                stop = model.advance(until, stop_when_quiet=True)
                if stop.livelock:
                    stop = model.advance(until, stop_when_quiet=False)
                seen.append((stop.cycle, sorted(stop.ended), stop.quiet, stop.fault, model.counters()))
                if stop.quiet or stop.fault:
                    return seen, model._stepper.stepped
        return seen, model._stepper.stepped


def compare(write, seed):
    """Returns the share of the cycles that were jumped over."""
    rng = random.Random(seed)
    schedule, launches = random_schedule(write, rng)
    stops = [*sorted(rng.sample(range(1, 60_000), rng.choice([0, 2, 10]))), 400_000]
    stepping, all_cycles = watch(schedule, launches, stops, budget=never(), most_straight=NEVER)
    skipping, some_cycles = watch(
        schedule, launches, stops, budget=eager(rng), most_straight=[0, NEVER, 6, NEVER][seed % 4]
    )
    assert skipping == stepping
    return max(0, 1 - some_cycles / all_cycles)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    shares, failed = [], 0
    for seed, write in itertools.product(range(first, first + count), (random_network, random_arithmetic)):
        try:
            shares.append(compare(write, seed))
        except Exception as error:
            failed += 1
            print(f"compare({write.__name__}, {seed}): {type(error).__name__} {error}", flush=True)
    print(f"{len(shares)} agreed, {sum(share > 0.5 for share in shares)} of them mostly jumped over; {failed} failed")
    sys.exit(bool(failed))
