"""The latency and the interval of a top function's calls, as a co-simulation reports them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from stallscope_sim.engine.result import Calls, CommandRecord, Spread


def calls_of(commands: Sequence[CommandRecord], clock_mhz: float) -> Calls | None:
    """A call starts with the first of its processes, and ends with the last. Those that never end do not count."""
    spans = defaultdict[str, list[tuple[int, int]]](list)
    for each in commands:
        if each.kind == "launch" and each.start_us is not None and each.end_us is not None:
            spans[each.name].append((round(each.start_us * clock_mhz), round(each.end_us * clock_mhz)))
    calls = [(min(start for start, _ in own), max(end for _, end in own)) for own in zip(*spans.values(), strict=False)]
    if not calls:
        return None
    intervals = [second[0] - first[0] for first, second in pairwise(calls)]
    return Calls(len(calls), _spread([end - start for start, end in calls]), _spread(intervals) if intervals else None)


def _spread(cycles: Sequence[int]) -> Spread:
    return Spread(min(cycles), round(fmean(cycles)), max(cycles))
