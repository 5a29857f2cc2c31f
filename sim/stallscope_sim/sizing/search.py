"""Looks for the depths with the fewest bits in all, and for the proof that they are."""

from collections.abc import Callable
from dataclasses import dataclass

from .bounds import Bounds
from .candidates import Candidates
from .descent import descend, grow, settle
from .space import Depths
from .trials import SAFE, Condition, Goal, Met, Missed, Trials

# The problem is NP-hard, so the search for a proof is given some seconds' worth of work, or else a share of the rest.
_PROOF_EFFORT, _PROOF_SHARE, _PROOF_RUNS, _PROOF_COMPARISONS = 10**9, 4, 4_000, 2_000_000


@dataclass(frozen=True)
class Answer:
    depths: Depths
    misses: dict[str, Missed]
    """How each channel above its floor misses the goal with one word less."""
    least_bits: int
    """No depths with fewer bits meet the goal, provided that deeper is never worse."""
    least_safe_bits: int
    """The same for strict order alone, which asks less of the design."""


def search(trials: Trials, goal: Goal, ample: Depths, announce: Callable[[str], None]) -> Answer:
    """`ample` meets the goal."""
    space = trials.space
    announce("finding a bound for each channel")
    bounds = {each: Bounds(trials, each, ample if each.within is None else space.ceiling) for each in goal}
    lowest = bounds[SAFE].of_each(space.floor)
    least_safe_bits = space.bits(lowest)
    for condition in goal:
        if condition != SAFE:
            lowest = bounds[condition].of_each(lowest)

    announce("lowering depths")
    best = _from_below(trials, goal, lowest) or ample
    if best != lowest:
        announce("looking for fewer bits")
        frontier = _frontier(trials, goal, bounds, lowest, space.bits(best))
        if space.bits(frontier) < space.bits(best):
            best = min(best, _from_below(trials, goal, frontier) or best, key=space.bits)
        if space.bits(frontier) < space.bits(best):
            best = min(best, descend(trials, goal, ample, lowest), key=space.bits)
        lowest = frontier
    announce("checking the answer")
    return Answer(*settle(trials, goal, best), space.bits(lowest), least_safe_bits)


def _from_below(trials: Trials, goal: Goal, lowest: Depths) -> Depths | None:
    """Deepen what is in the way by 1, 2, 4... words until the goal is met, then take back what was not needed."""
    depths, outcome = grow(trials, goal, lowest, step=lambda name, depth: depth - lowest[name] + 1)
    return descend(trials, goal, depths, lowest) if isinstance(outcome, Met) else None


def _frontier(trials: Trials, goal: Goal, bounds: dict[Condition, Bounds], lowest: Depths, best_bits: int) -> Depths:
    """Try the cheapest depths not yet ruled out, and learn from each miss. Nothing below the last will do."""
    most_effort = trials.effort + max(_PROOF_EFFORT, trials.effort // _PROOF_SHARE)
    most_runs = trials.runs + _PROOF_RUNS
    candidates, depths = Candidates(trials.space, lowest, patience=_PROOF_COMPARISONS), lowest
    while trials.space.bits(depths) < best_bits and trials.effort < most_effort and trials.runs < most_runs:
        outcome = trials.attempt(goal, depths)
        if isinstance(outcome, Met):
            break
        candidates.rule_out(bounds[outcome.condition].shortage(outcome.suspects))
        if (cheapest := candidates.cheapest()) is None:
            break
        depths = cheapest
    return depths
