"""Depths that keep the speed, in a number of runs that does not grow with the design. It proves nothing of them."""

import math
from collections import deque

from .descent import grow
from .space import Depths
from .trials import Condition, Met, Missed, Trials

_PRECISION, _MOST_TRIMMING_RUNS = 32, 14


def widened(trials: Trials, in_time: Condition, lowest: Depths, ample: Depths) -> Depths | None:
    """Opens the channels that keep a reader from its other input, until the run is in time. Gives its peak fills.

    The rest stay short, so that those fills show what is in flight, and not how far a source can run ahead.
    """
    depths = dict(lowest)
    while isinstance(outcome := trials.attempt([in_time], depths), Missed):
        if not (names := [name for name in outcome.starving if depths[name] < ample[name]]):
            depths, outcome = grow(trials, [in_time], depths, step=lambda name, depth: 3 * depth + 4)
            break
        depths |= {name: ample[name] for name in names}
    return (
        {name: max(depth, lowest[name]) for name, depth in outcome.used.items()} if isinstance(outcome, Met) else None
    )


def between(lowest: Depths, depths: Depths, share: float) -> Depths:
    return {name: lowest[name] + math.ceil(share * (depth - lowest[name])) for name, depth in depths.items()}


def trimmed(trials: Trials, in_time: Condition, lowest: Depths, depths: Depths) -> Depths:
    """Takes one share off many channels at once: off all, then off each half of them, and so on."""
    groups, runs = deque([[name for name in depths if depths[name] > lowest[name]]]), 0
    while groups and runs < _MOST_TRIMMING_RUNS:
        group = groups.popleft()
        own, taken, step = {name: depths[name] for name in group}, 0, _PRECISION // 8
        while step and taken + step <= _PRECISION:
            trial = depths | between(lowest, own, 1 - (taken + step) / _PRECISION)
            runs += 1
            if isinstance(trials.attempt([in_time], trial), Met):
                depths, taken, step = trial, taken + step, step * 2 if step >= _PRECISION // 8 else step // 2
            else:
                step //= 2
        groups += [group[: len(group) // 2], group[len(group) // 2 :]] if len(group) > 1 else []
    return depths
