"""Says why the critical path spends so long in a kernel."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stallscope.design.errors import Source
from stallscope.design.processes import Internal, channels_of
from stallscope.schedule.actions import GlobalLoad
from stallscope.schedule.pipeline import Interlock, Limit, Pipeline
from stallscope_sim.analysis.events.events import Stop
from stallscope_sim.analysis.events.waits import Reason
from stallscope_sim.engine.result import Bottleneck
from stallscope_sim.engine.wording import counted

from .finding import MOSTLY
from .totals import PathTotals, Wait

AT_FULL_RATE = "Only fewer steps or a faster clock help."
_PACES = Reason.STEP, Reason.II, Reason.WORD
_ENTRIES = Reason.OLDER_STEP, Reason.OTHER_PROCESS, Reason.DRAIN, Reason.LAUNCH
"""The ways in which the path comes to a pipeline's start other than with a word. Each time, it pays the latency."""


class _Why(NamedTuple):
    sentence: str
    where: Source
    is_at_full_rate: bool = False
    """All that the kernel does is to take a step in every cycle."""


class KernelEvidence:
    def __init__(self, name: str, path: PathTotals) -> None:
        self._path, self._plan = path, next(each for each in path.schedule.kernels if each.kernel.name == name)
        in_kernels = ((reason, row) for reason, row in path.cycles if reason < Reason.DATA and row >= 0)
        self._waits = [(reason, row) for reason, row in in_kernels if path.stops[row].unit in self._plan.units]
        self._opening = f"Its own work takes {path.share(self._cycles(self._waits))}"

    def named(self) -> tuple[Bottleneck, bool]:
        """Also tells whether it is at its full rate."""
        path, plan, by_unit = self._path, self._plan, Counter[int]()
        for wait in self._waits:
            by_unit[path.stops[wait[1]].unit] += path.cycles[wait]
        unit, paces = max(plan.units, key=by_unit.__getitem__), [wait for wait in self._waits if wait[0] in _PACES]
        if not by_unit.total():
            why = _Why(f"{self._opening}.", plan.kernel.where)
        else:
            share = self._cycles(paces) / by_unit.total()
            why = self._pace(paces) if share >= 0.5 else self._beyond_ii(self._opening)
            if why.is_at_full_rate and share < MOSTLY:
                rest = path.share(by_unit.total() - self._cycles(paces))
                why = self._beyond_ii(f"{self._opening}. It takes a step every cycle, but waits for {rest}")
        sentences = [why.sentence]
        if len(plan.units) > 1:
            steps = [sum(path.result._steps[at]) for at in plan.units if path.result.kernels[at].launches]
            sentences.append(f"It uses {len(steps)} of its {len(plan.units)} compute units.")
            if min(steps, default=0) < MOSTLY * sum(path.result._steps[unit]):
                sentences.append(f"The busiest is {path.name_of(unit)}.")
        if why.is_at_full_rate:
            sentences.append(self._beyond_full_rate(self._cycles(paces)))
        number, reason = path.schedule.units[unit].number, " ".join(sentences)
        return Bottleneck("kernel", plan.kernel.name, number, reason=reason, where=why.where), why.is_at_full_rate

    def _cycles(self, waits: Sequence[Wait]) -> float:
        return sum(self._path.cycles[wait] for wait in waits)

    def _pipelines(self, waits: Sequence[Wait]) -> list[Stop]:
        """The first station of each, with the most cycles first."""
        stops, cycles = self._path.stops, Counter[int]()
        for reason, row in waits:
            cycles[row - stops[row].number] += self._path.cycles[reason, row]
        return [stops[row] for row, _ in cycles.most_common()]

    def _steps(self, stop: Stop) -> int:
        return self._path.result._steps[stop.unit][self._path.schedule.units[stop.unit].pipelines.index(stop.pipeline)]

    def _pace(self, waits: Sequence[Wait]) -> _Why:
        stop, *others = self._pipelines(waits)
        pipeline, steps, opening = stop.pipeline, self._steps(stop), self._opening
        if pipeline.limit and pipeline.ii > 1:
            return _Why(f"{opening}, at II {pipeline.ii}: {pipeline.limit.reason}.", pipeline.limit.where)
        own = (each for each in self._path.sites() if each[0].unit == stop.unit and each[0].site in pipeline.times)
        transfers = {site: profile.transfers // site.words for site, profile in own}
        if shared := pipeline.interleaving:
            # It takes a step for a free slot too.
            if max(transfers.values(), default=steps) < MOSTLY * steps and (limit := _shortage(stop)):
                return _Why(f"{opening}, as {limit.reason}.", limit.where)
            cause = f"at II {shared.ii}, which up to {shared.runs} runs share: {shared.reason}"
            return _Why(f"{opening}, {cause}.", shared.where)
        moved = Counter[tuple[str, str]]()
        for site, count in transfers.items():
            moved[site.op, site.target] += count if site.op in ("read", "write") else 0
        for (op, channel), count in moved.most_common(1):
            if MOSTLY * count > steps:
                cause = f"it {op}s {channel} {count:,} times, and a channel moves one value a cycle"
                return _Why(f"{opening}: {cause}.", pipeline.where)
        pace = f"{counted(steps, 'step')}, at one a cycle"
        if any(other.unit == stop.unit and self._steps(other) > (1 - MOSTLY) * steps for other in others):
            pace = f"this loop takes {pace}, and its other loops the rest"
        return _Why(f"{opening}: {pace}.", pipeline.where, is_at_full_rate=True)

    def _beyond_ii(self, opening: str) -> _Why:
        """The path spends its time in stretches, and the way in which it keeps coming back to them tells why."""
        path, stop = self._path, self._pipelines(self._waits)[0]
        pipeline, plans, where = stop.pipeline, path.schedule.channels, stop.pipeline.where
        entries = Counter({wait: path.times[wait] for wait in self._waits if wait[0] in _ENTRIES})
        reads = ((at, count) for (reason, at), count in path.times.items() if reason is Reason.DATA)
        with_words = sum(count for at, count in reads if plans[at].reader == stop.unit)
        if with_words > entries.total() or not entries:
            trips, cycles = max(with_words, 1), self._cycles([each for each in self._waits if each[0] not in _PACES])
            return _Why(path.latency_sentence(round(cycles / trips), cycles, trips, self._steps(stop)), where)

        # A wait with a known cause says more than the drain or the launch that comes as often.
        reason, row = max(entries, key=lambda wait: entries[wait] * (1.5 if self._limit_behind(*wait) else 1))
        limit = self._limit_behind(reason, row)
        if reason is Reason.OLDER_STEP:
            cause = "some steps wait for older ones" + (f": {limit.reason}" if limit else "")
        elif reason is Reason.LAUNCH:
            cause = f"each launch fills and drains a pipeline of latency {pipeline.latency}"
        else:
            drains = f"each of its loops drains before the next starts (latency {pipeline.latency})"
            cause = limit.reason if limit else drains
        sentence = f"{opening}, as {cause}."
        if not limit and (load := self._slow_load()):
            sentence, where = f"{sentence} Most of that is the latency of the load of {load.memory.name}.", load.where
        if pipeline.limit:
            sentence += f" Its II is {pipeline.ii}: {pipeline.limit.reason}."
        return _Why(sentence, limit.where if limit else where)

    def _slow_load(self) -> GlobalLoad | None:
        """It need not be in the loop whose pipeline it has become a part of."""
        reason, row = max(self._waits, key=self._path.cycles.__getitem__)
        stop = self._path.stops[row]
        sites = stop.pipeline.stations[stop.number - 1].sites if reason is Reason.LATENCY and stop.number else ()
        is_most = 2 * self._path.schedule.memory.latency > stop.pipeline.latency
        return next((site for site in sites if isinstance(site, GlobalLoad) and is_most), None)

    def _limit_behind(self, reason: Reason, row: int) -> Limit | None:
        stop = self._path.stops[row]
        if reason is Reason.OLDER_STEP:
            return longest_dependence(stop.pipeline, stop.number)
        return _shortage(stop) if reason is Reason.OTHER_PROCESS else None

    def _beyond_full_rate(self, own: float) -> str:
        """Kernels take turns if the path, passing from one to another, has more steps than any of them."""
        path = self._path
        steps = self._cycles([wait for wait in path.cycles if wait[0] in (Reason.STEP, Reason.WORD)])
        is_handed_on = any(reason in (Reason.DATA, Reason.ROOM) for reason, _ in path.times)
        most = max(own, *map(sum, path.result._steps))
        if is_handed_on and own > (1 - MOSTLY) * path.result.cycles and most < MOSTLY * steps:
            return "The rest goes on waiting, as the kernels work one after the other. Let them overlap."
        return AT_FULL_RATE


def _shortage(stop: Stop) -> Limit | None:
    """What an internal channel says of those who wait for it: one at this station, or else in its pipeline."""
    sites = (site for site in (*stop.station.sites, *stop.pipeline.sites) if isinstance(site, Internal))
    return next((Limit(each.reason, site.where) for site in sites for each in channels_of(site) if each.reason), None)


def longest_dependence(pipeline: Pipeline, station: int | None = None) -> Limit | None:
    """Of the dependences that the II does not allow for, the one that can hold a step up longest."""

    def cycles(interlock: Interlock) -> float:
        distance = pipeline.stations[interlock.released_at].offset - pipeline.stations[interlock.waits_at].offset
        return (distance + interlock.delay) / (interlock.allows + 1)

    slowing = [each for each in pipeline.interlocks if each.limit and cycles(each) > pipeline.ii]
    slowing = [each for each in slowing if station in (None, each.waits_at)]
    return max(slowing, key=cycles).limit if slowing else None
