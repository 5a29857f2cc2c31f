"""Gives each wait of a run to a kernel, link, channel or bank, and finds those whose relief would gain most."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stallscope_sim.analysis.events.observed import Observed
from stallscope_sim.analysis.events.paths import UNREACHED
from stallscope_sim.analysis.events.waits import Reason

from .device_path import DevicePath, Timing
from .finding import Limitation, Suspect

_LEAST_GAIN, _CLEAR_GAIN = 0.01, 0.05
"""Shares of the path."""
_MOST_TRIED, _MOST_ROUNDS, _ROUNDS_ONE_BY_ONE, _MOST_PRUNED = 4, 10, 3, 5
_DEPTH_IS_CHEAP = 2.5
"""A depth is named unless other work would gain so many times as much."""
_FEWER_STEPS_ARE_DEAR = 3
"""A kernel that already moves a word in every cycle is named only if fewer steps would gain so many times as much."""
_ALIKE = 0.9


class Blame(NamedTuple):
    suspects: list[Suspect]
    """They gain only together."""
    gain: float


class Suspects:
    """A kernel is two suspects: all that keeps it from moving a word in every cycle, and those steps themselves."""

    def __init__(self, observed: Observed, path: DevicePath, banks: Sequence[str]) -> None:
        """`banks` names that of each site."""
        self._path, self._edges, events = path, observed.edges, observed.events
        numbers: dict[Suspect | None, int] = {None: 0}

        def table(limitation: Limitation, names: Sequence[str | None]) -> list[int]:
            return [numbers.setdefault(Suspect(limitation, name) if name else None, len(numbers)) for name in names]

        kernels, plans = (
            [events.schedule.units[stop.unit].kernel.name for stop in events.stops],
            events.schedule.channels,
        )
        depths = [
            each.copies_of if each.is_fixed else each.array or each.name for each in (plan.channel for plan in plans)
        ]
        paces, steps = table(Limitation.KERNEL_PACE, kernels), table(Limitation.STEP_COUNT, kernels)
        tables = {
            Reason.DATA: table(
                Limitation.LINK_LATENCY, [plan.channel.name if plan.latency else None for plan in plans]
            ),
            Reason.RATE: table(
                Limitation.LINK_RATE, [plan.channel.name if plan.channel.link else None for plan in plans]
            ),
            Reason.ROOM: table(Limitation.DEPTH, depths),
            Reason.BANK: table(Limitation.BANK, banks),
        }
        self._all = list(numbers)
        reasons, weights = self._edges.reasons, self._edges.weights
        # A port's own word a cycle has the part -1, and so the 0 at the end of a row.
        owners = np.zeros((max(Reason) + 1, max(map(len, (kernels, plans, banks))) + 1), np.int32)
        for reason in Reason:
            owners[reason, : len(tables.get(reason, paces))] = tables.get(reason, paces)
        self._owners = owners[reasons, self._edges.parts]
        self._steps = np.zeros(len(numbers), np.int32)
        self._steps[paces] = steps
        is_free = observed.into_idle_steps | (reasons > Reason.NEEDS) | (reasons == Reason.FULL_STRETCH)
        self._least = np.where(reasons == Reason.ROOM, UNREACHED, np.where(is_free, 0, np.minimum(weights, 1)))
        self._is_depth = self._are(Limitation.DEPTH)
        edges, counts = path.as_run.uses
        self.cycles = float(weights[edges] @ counts)
        """Of the whole path."""

    def blame(self) -> Blame | None:
        shares = self._shares(self._path.as_run)
        steps = np.where(self._are(Limitation.STEP_COUNT), shares, 0)
        others = np.where(self._is_depth, 0, shares - steps)
        best, score = self._of_depths(shares), 0.0
        if best:
            score = _DEPTH_IS_CHEAP * best.gain
        for first in np.argsort(-others, kind="stable")[:_MOST_TRIED]:
            if others[first] > score:
                found = self._with_ties(first, min(others[first] / 2, _CLEAR_GAIN * self.cycles), ~self._is_depth)
                if (own := found.gain / math.sqrt(len(found.suspects))) > score:
                    best, score = found, own
        if not steps.any() or (best and steps.max() < self.cycles / 4):
            return best
        first = steps.argmax()
        if not best or best.gain < _CLEAR_GAIN * self.cycles:
            return self._with_ties(first, _CLEAR_GAIN * steps[first], self._are(Limitation.STEP_COUNT))
        # A bank's edges are only the stalls that were seen, so they would not hold back a kernel with fewer steps.
        if best.suspects[0].limitation is Limitation.BANK or steps[first] <= _FEWER_STEPS_ARE_DEAR * score:
            return best
        fewer = self._with_ties(first, _FEWER_STEPS_ARE_DEAR * score, self._is_depth)
        return fewer if fewer.gain >= _FEWER_STEPS_ARE_DEAR * score and fewer.suspects[0] == self._all[first] else best

    @property
    def steps(self) -> float:
        """The cycles of the path that kernels would take at one step a cycle."""
        return float(self._shares(self._path.as_run)[self._are(Limitation.STEP_COUNT)].sum())

    def _of_depths(self, shares: NDArray[np.float64]) -> Blame | None:
        if not shares[self._is_depth].any():
            return None
        most = self._relieved(np.flatnonzero(self._is_depth)).gain
        if most < _LEAST_GAIN * self.cycles:
            return None
        return self._with_ties(np.where(self._is_depth, shares, 0).argmax(), most / 2, self._is_depth)

    def _with_ties(self, first: np.intp, enough: float, among: NDArray[np.bool_]) -> Blame:
        """Relieves what each new critical path goes through, until that gains enough. Then drops what did not help."""
        chosen = [int(first)]
        timing = self._relieved(chosen)
        for turn in range(_MOST_ROUNDS):
            if timing.gain >= enough:
                break
            shares = np.where(among, self._shares(timing), 0)
            shares[chosen] = 0
            fresh = [int(shares.argmax())]
            if not shares.any() or fresh[0] in self._steps[chosen]:
                break
            if turn >= _ROUNDS_ONE_BY_ONE:  # Where hundreds tie, they are taken by their loads.
                loads = self._totals(np.arange(len(self._owners)), self._path.as_run.tight, self._edges.weights)
                is_alike = (loads >= _ALIKE * loads[fresh]) | (shares >= shares.max() / 2)
                fresh += np.flatnonzero(is_alike & self._are(self._suspect(fresh[0]).limitation)).tolist()
            timing = self._relieved(chosen := list(dict.fromkeys(chosen + fresh)))
        for each in chosen[:-1] if len(chosen) <= _MOST_PRUNED and timing.gain >= enough else ():
            if (
                without := self._relieved(rest := [other for other in chosen if other != each])
            ).gain >= _ALIKE * timing.gain:
                chosen, timing = rest, without
        return Blame([self._suspect(each) for each in chosen], timing.gain)

    def _relieved(self, chosen: Collection[int]) -> Timing:
        is_chosen = np.zeros(len(self._all), bool)
        is_chosen[list(chosen)] = True
        weights = np.where(is_chosen[self._owners], self._least, self._edges.weights)
        if is_chosen[self._steps].any():
            weights[is_chosen[self._steps][self._owners]] = 0
        return Timing(self._path, weights)

    def _shares(self, timing: Timing) -> NDArray[np.float64]:
        """The cycles of the path that are each suspect's. For a depth, how often the path waits for room."""
        return self._totals(*timing.uses, timing.weights)

    def _totals(
        self, edges: NDArray[np.integer], counts: NDArray[np.float64], weights: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        owners, least = self._owners[edges], np.minimum(self._least[edges], weights[edges])
        totals = np.bincount(owners, np.where(least < 0, 1, weights[edges] - least) * counts, len(self._all))
        totals = totals + np.bincount(self._steps[owners], np.maximum(least, 0) * counts, len(self._all))
        totals[0] = 0
        return np.asarray(totals, np.float64)

    def _are(self, limitation: Limitation) -> NDArray[np.bool_]:
        return np.array([bool(each and each.limitation is limitation) for each in self._all])

    def _suspect(self, number: int) -> Suspect:
        suspect = self._all[number]
        assert suspect
        return suspect
