"""How the model's costs grow with the kernels. Each size is a process of its own, with an empty cache."""

import gc
import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

from stallscope_sim.model import Model, ModelCode

from .commands import BYTES_PER_RSS_UNIT
from .rows import Row
from .stepping import schedule_of, timer

SIZES, TURNS = (10, 100, 1000), 7


@dataclass(frozen=True)
class Costs:
    build_seconds: float
    """From the design file to code that runs."""
    megabytes: float
    cycle_seconds: float
    """Seconds a cycle, with the optimised code."""


def _measure(busy: int, idle: int) -> Costs:
    gc.set_threshold(200_000)  # As the command does.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["STALLSCOPE_CACHE"] = cache
        began = time.perf_counter()
        schedule = schedule_of("chain", stages=busy - 2, idle=idle)
        Model(schedule).close()
        seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        model = Model(schedule, code=ModelCode(schedule, optimize_after=0))
    # The first turn fills the chain, and is not counted.
    turn = timer(model, schedule, max(10**7 // busy, 100 * busy))
    turn()
    return Costs(seconds, peak * BYTES_PER_RSS_UNIT / 1e6, min(turn() for _ in range(TURNS)))


def _costs(busy: int, idle: int = 0) -> Costs:
    # A spawned process would inherit this one's figure for peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measure, busy, idle).result()


def kernels() -> Iterator[Row]:
    costs = {size: _costs(size) for size in SIZES}
    for what, field, scale, unit in [
        ("build time", "build_seconds", 1, "s"),
        ("time a cycle", "cycle_seconds", 1e6, "µs"),
        ("memory", "megabytes", 1, "MB"),
    ]:
        for few, many in pairwise(SIZES):
            less, more = (getattr(costs[size], field) * scale for size in (few, many))
            measured = f"{' and '.join(format(float(f'{each:.3g}'), ',g') for each in (more, less))} {unit}"
            yield Row(f"{what}, {many:,} kernels", f"{few:,} kernels", measured, more / less, most=many / few)
    some, most = (_costs(SIZES[0], idle).cycle_seconds * 1e6 for idle in (100, 1000))
    alone = costs[SIZES[0]].cycle_seconds * 1e6
    work = "time a cycle, 10 kernels beside 1,000 idle ones"
    yield Row(work, "beside 100", f"{most:.3g} and {some:.3g} µs", most / some)
    yield Row(work, "alone", f"{most:.3g} and {alone:.3g} µs", most / alone)
