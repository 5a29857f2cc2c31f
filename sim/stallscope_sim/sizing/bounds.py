"""Learns what depths are necessary, by holding some channels short while all others have as much room as they want."""

from .descent import grow, least_depth
from .space import Depths
from .trials import Condition, Met, Missed, Outcome, Trials


class Bounds:
    def __init__(self, trials: Trials, condition: Condition, ample: Depths) -> None:
        self._trials, self._condition, self._ample = trials, condition, ample

    def of_each(self, lowest: Depths) -> Depths:
        """For each channel, the least depth from `lowest` up that does when it is the only one held short."""
        unheld = self._holding({})
        if isinstance(unheld, Missed):
            return lowest
        bounds = dict(lowest)
        groups = [[name for name in lowest if unheld.used[name] > lowest[name]]]
        while groups:
            group = groups.pop()
            if isinstance(self._holding({name: lowest[name] for name in group}), Met) or not group:
                continue
            if len(group) > 1:
                groups += [group[len(group) // 2 :], group[: len(group) // 2]]
            else:
                bounds[group[0]] = self._needed({}, group[0], lowest[group[0]])
        return bounds

    def shortage(self, suspects: Depths) -> Depths:
        """From the suspects of a miss: as few channels, as deep as can be, of which one at least must be deeper."""
        short, groups = dict(suspects), [list(suspects)]
        while groups:
            group = [name for name in groups.pop() if name in short]
            others = {name: depth for name, depth in short.items() if name not in group}
            if group and isinstance(outcome := self._holding(others), Missed):
                short = {name: depth for name, depth in others.items() if name in outcome.suspects}
            elif len(group) > 1:
                groups += [group[len(group) // 2 :], group[: len(group) // 2]]
        for name in list(short):
            others = {other: depth for other, depth in short.items() if other != name}
            short[name] = self._needed(others, name, short[name]) - 1
        return short

    def _needed(self, others: Depths, name: str, too_few: int) -> int:
        unheld = self._holding(others)
        if isinstance(unheld, Missed):  # Only where deeper is not always better, and there nothing is claimed.
            return too_few + 1
        enough = max(unheld.used[name], too_few + 1)
        return least_depth(too_few, enough, lambda depth: isinstance(self._holding(others | {name: depth}), Met))

    def _holding(self, held: Depths) -> Outcome:
        depths, outcome = grow(self._trials, [self._condition], self._ample | held, held=held)
        self._ample = depths | {name: self._ample[name] for name in held}
        return outcome
