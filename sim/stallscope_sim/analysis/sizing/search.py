"""Looks for the depths with the fewest bits in all, and for the proof that they are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .bounds import Bounds
from .candidates import Candidates
from .descent import descend, grow, least_depth_near, settle
from .recorded import Solved, solved
from .space import Depths
from .trials import SAFE, Condition, Goal, Met, Missed, Trials
from .widening import trimmed, widened

# The problem is NP-hard, so each attempt to improve on the first answer has a budget of effort. It is worth some
# seconds, or a tenth of the effort so far if that is more.
_BUDGET, _BUDGET_SHARE, _MOST_COMPARISONS = 250_000_000, 10, 2_000_000
_FULL_SEARCH, _NEAR_ENOUGH = 0.08, 1.05
"""It is made if a run for each channel costs under this share of a budget, unless a record gives depths so near."""


@dataclass(frozen=True)
class Answer:
    depths: Depths
    misses: dict[str, Missed]
    """How each channel above its floor misses the goal with one word less."""
    least_bits: int
    """No depths with fewer bits meet the goal, provided that deeper is never worse."""
    is_settled: bool = True
    """If not, `misses` is incomplete, and some depths may be lowered."""


def search(trials: Trials, goal: Goal, ample: Depths, announce: Callable[[str], None]) -> Answer:
    """`ample` meets the goal."""
    space = trials.space
    announce("Finding a bound for each channel")
    bounds = {each: Bounds(trials, each, ample if each.within is None else space.ceiling) for each in goal}
    lowest = trials.necessary_depths()
    if quick := _quick_answer(trials, goal, ample, lowest):
        return quick
    for condition in goal:
        lowest = bounds[condition].of_each(lowest)

    announce("Lowering depths")
    budget, effort_before = max(_BUDGET, trials.effort // _BUDGET_SHARE), trials.effort
    best, frontier = _from_below(trials, goal, lowest) or descend(trials, goal, ample, lowest), lowest
    # A better answer takes at least as much effort as the first did, so do not start if that was over the budget.
    if trials.effort - effort_before <= budget:
        announce("Looking for fewer bits")
        frontier = _frontier(trials, goal, bounds, lowest, space.bits(best), budget)
        for other_way in (partial(_from_below, trials, goal, frontier), partial(descend, trials, goal, ample, lowest)):
            if space.bits(frontier) < space.bits(best):
                with trials.limited_to(budget):
                    best = min(best, other_way() or best, key=space.bits)
    announce("Checking the answer")
    return Answer(*settle(trials, goal, best), space.bits(frontier))


def _quick_answer(trials: Trials, goal: Goal, ample: Depths, lowest: Depths) -> Answer | None:
    """For a large design whose bounds in strict order are enough there, unless the full search is cheap."""
    space, in_time = trials.space, next((each for each in goal if each.within is not None), None)
    if not trials.is_large or isinstance(trials.attempt([SAFE], lowest), Missed):
        return None
    if in_time is None:
        return Answer(*settle(trials, goal, lowest), space.bits(lowest)) if list(goal) == [SAFE] else None
    found = solved(trials, in_time, lowest) or Solved(lowest, False, lowest, space.bits(lowest))
    depths = found.depths
    if not (found.is_in_time and space.bits(depths) <= _NEAR_ENOUGH * found.least_bits):
        is_cheap = len(lowest) * trials.effort_of_run(in_time.within or 0) < _FULL_SEARCH * _BUDGET
        if is_cheap or (wide := widened(trials, in_time, depths, ample)) is None:
            return None
        depths = trimmed(trials, in_time, found.lowest, depths if found.is_in_time else wide)
    if isinstance(trials.attempt(goal, depths), Missed):
        return None
    held = (name for name, depth in depths.items() if depth == lowest[name] > space.floor[name])
    misses = {name: Missed(SAFE, "deadlock", {name: depths[name] - 1}) for name in held}
    return Answer(depths, misses, found.least_bits, is_settled=False)


def _from_below(trials: Trials, goal: Goal, lowest: Depths) -> Depths | None:
    """Deepen what is in the way by 1, 2, 4... words until the goal is met, then take back what was not needed."""
    unmet = [condition for condition in goal if isinstance(trials.attempt([condition], lowest), Missed)]
    if not unmet:
        return lowest
    unneeded = {name: depth for name, depth in trials.space.floor.items() if lowest[name] == depth}
    # The channels that are known to need room are the likeliest to need more, and there are fewer to take back from.
    for held in (unneeded, {}):
        depths, outcome = grow(trials, unmet, lowest, held=held, step=lambda name, depth: depth - lowest[name] + 1)
        if isinstance(outcome, Met):
            depths = _least_rise(trials, unmet, lowest, depths)
            depths, _ = settle(trials, unmet, descend(trials, unmet, depths, depths | unneeded), lowest)
            return depths if isinstance(trials.attempt(goal, depths), Met) else None
    return None


def _least_rise(trials: Trials, goal: Goal, lowest: Depths, depths: Depths) -> Depths:
    """Lowers all channels at once, which takes far fewer runs than one by one."""

    def capped(rise: int) -> Depths:
        return {name: min(depth, lowest[name] + rise) for name, depth in depths.items()}

    most = max(depth - lowest[name] for name, depth in depths.items())
    return capped(
        least_depth_near(most // 2, 0, most, lambda rise: isinstance(trials.attempt(goal, capped(rise)), Met))
    )


def _frontier(
    trials: Trials, goal: Goal, bounds: dict[Condition, Bounds], lowest: Depths, best_bits: int, budget: int
) -> Depths:
    """Try the cheapest depths not yet ruled out, and learn from each miss. None cheaper than those returned will do."""
    candidates, depths = Candidates(trials.space, lowest, most_comparisons=_MOST_COMPARISONS), lowest
    with trials.limited_to(budget):
        while trials.space.bits(depths) < best_bits and isinstance(outcome := trials.attempt(goal, depths), Missed):
            candidates.rule_out(bounds[outcome.condition].shortage(outcome.suspects))
            if (cheapest := candidates.cheapest()) is None:
                break
            depths = cheapest
    return depths
