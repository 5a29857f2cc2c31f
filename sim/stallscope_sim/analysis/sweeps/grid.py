"""Runs every combination of some parameters."""

import itertools
import math
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

from stallscope.builder import Design
from stallscope.builder.runtime import quirks_named
from stallscope.design.errors import StallscopeError
from stallscope.frontend.python.signatures import checks_arguments
from stallscope_sim.design_function import check_parameters, position_of, reported
from stallscope_sim.engine.arguments import whole_number
from stallscope_sim.engine.machine import usable_cores
from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import checked_depths

from .job import Job, Outcome, settings_among
from .points import Point, Sweep, SweepInterrupted

MOST_POINTS = 100_000


@checks_arguments
def sweep(
    design: Callable[..., Design],
    parameters: Mapping[str, Iterable[Any]],
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    depths: Mapping[str, int] | None = None,
    quirks: Sequence[str] = (),
    max_cycles: int | None = None,
    timing_only: bool = False,
) -> Sweep:
    """Call the function `design` with every combination of `parameters`, and run what it returns on the model.

    Points run in `jobs` processes, or on the Dask scheduler at the address `cluster`. One that fails has an `error`;
    a mistake common to all raises `StallscopeError`. After Ctrl-C, the `KeyboardInterrupt` has a `.result`.
    """
    if not callable(design):
        raise StallscopeError("a sweep makes a design for each point; pass the function design itself, not its result")
    job = Job(lambda: design, checked_depths(depths), quirks_named(quirks), max_cycles, timing_only)
    return run_sweep(job, combinations(parameters), jobs=jobs, cluster=cluster)


def combinations(parameters: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not (isinstance(parameters, Mapping) and all(isinstance(name, str) for name in parameters)):
        raise StallscopeError(f"parameters must list values by name, such as {{'lanes': [4, 8]}}, not {parameters!r}")
    axes = []
    for name, values in parameters.items():
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise StallscopeError(f"parameter {name!r} needs a list of values; write [{values!r}]")
        axes.append(list(values))
        if not axes[-1]:
            raise StallscopeError(f"parameter {name!r} has no values; list at least one")
    if (count := math.prod(map(len, axes))) > MOST_POINTS:
        raise StallscopeError(
            f"these values make {count:,} points, and a sweep has at most {MOST_POINTS:,}; list fewer"
        )
    return [dict(zip(parameters, values, strict=True)) for values in itertools.product(*axes)]


def run_sweep(
    job: Job,
    points: Sequence[Mapping[str, Any]],
    *,
    jobs: int | None,
    cluster: str | None,
    on_point: Callable[[], object] = lambda: None,
) -> Sweep:
    jobs = None if jobs is None else whole_number(jobs, "jobs", least=1)
    function = job.load()
    check_parameters(function, settings_among(points[0]))
    # Each value is read once, and before any point runs. A point's process reads its own again, for its own design().
    given = {(name, id(value)): value for point in points for name, value in point.items()}
    shown = {(name, key): reported(function, name, value) for (name, key), value in given.items()}
    done: dict[int, Point] = {}

    def so_far() -> Sweep:
        return Sweep(tuple(done[position] for position in sorted(done)))

    try:
        with closing(_outcomes(job, function, points, jobs, cluster)) as outcomes:
            for position, outcome in outcomes:
                result, error = (outcome, None) if isinstance(outcome, Result) else (None, outcome)
                parameters = {name: shown[name, id(value)] for name, value in points[position].items()}
                done[position] = Point(parameters, result, error)
                on_point()
    except KeyboardInterrupt:
        raise SweepInterrupted(so_far()) from None
    if (common := done[0].error) and all(point.error and point.error.args == common.args for point in done.values()):
        raise common
    return so_far()


def _outcomes(
    job: Job,
    function: Callable[..., object],
    points: Sequence[Mapping[str, Any]],
    jobs: int | None,
    cluster: str | None,
) -> Generator[tuple[int, Outcome], None, None]:
    # A sweep needs only one of the two ways, and each is slow to import.
    if cluster is None:
        from .processes import run_in_processes

        return run_in_processes(job, points, jobs or usable_cores())
    from .cluster import run_on_cluster
    from .sources import sources_of

    return run_on_cluster(job, sources_of(position_of(function).file), points, cluster, jobs)
