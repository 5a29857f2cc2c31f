"""Says what the critical path shows of the suspects that are blamed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stallscope.design.errors import Source
from stallscope.design.processes import Internal, channels_of
from stallscope.schedule.actions import GlobalLoad
from stallscope.schedule.pipeline import Interlock, Limit, Pipeline
from stallscope.schedule.plan import ChannelPlan
from stallscope_sim.analysis.events.events import Stop
from stallscope_sim.analysis.events.observed import Observed
from stallscope_sim.analysis.events.waits import Reason
from stallscope_sim.engine.result import Bottleneck, Result
from stallscope_sim.engine.wording import counted, unit_name

from .banks import bank_finding
from .device_path import DevicePath
from .finding import MOSTLY, Finding, Limitation, Suspect, listed, share_of_run
from .suspects import Blame

AT_FULL_RATE = "Only fewer steps or a faster clock help."
_ENTRIES = Reason.OLDER_STEP, Reason.OTHER_PROCESS, Reason.DRAIN, Reason.LAUNCH
"""The ways in which the path comes to a pipeline's start other than with a word. Each time, it pays the latency."""


class Evidence:
    def __init__(self, observed: Observed, path: DevicePath, result: Result, banks: Sequence[str]) -> None:
        self._schedule, self._stops = observed.events.schedule, observed.events.stops
        self._result, self._banks = result, banks
        edges, counts = path.as_run.uses
        width = len(Reason) + 1
        kinds, places = np.unique(
            (observed.edges.parts[edges] + 1) * width + observed.edges.reasons[edges], return_inverse=True
        )
        keys = [(Reason(kind % width), int(kind // width) - 1) for kind in kinds]
        self._cycles = Counter(
            dict(zip(keys, np.bincount(places, observed.edges.weights[edges] * counts), strict=True))
        )
        self._times = Counter(dict(zip(keys, np.bincount(places, counts), strict=True)))
        """By reason and part: the cycles on the path, and how often it waits there."""

    def finding(self, blame: Blame) -> Finding:
        first, *ties = blame.suspects
        match first.limitation:
            case Limitation.DEPTH:
                named = self._of_depth(first.name)
            case Limitation.LINK_RATE | Limitation.LINK_LATENCY:
                named = self._of_link(first)
            case Limitation.BANK:
                sites = [at for at, name in enumerate(self._banks) if name == first.name]
                worst = max(sites, key=lambda at: self._cycles[Reason.BANK, at])
                named = bank_finding(self._schedule, self._result, sites, worst)
            case _:
                named, is_at_full_rate = self._of_kernel(first.name)
                if is_at_full_rate:
                    named = replace(named, reason=f"{named.reason} {self._beyond_full_rate(first.name)}")
                    first = Suspect(Limitation.STEP_COUNT, first.name) if not ties else first
        if others := list(dict.fromkeys(each.name for each in ties if each.name != first.name)):
            if first.limitation is Limitation.DEPTH:
                tie = f"Deepen it together with {listed(others)}, which {'fill' if others[1:] else 'fills'} up too."
            else:
                tie = f"Just as slow {'are' if others[1:] else 'is'} {listed(others)}."
            named = replace(named, reason=f"{named.reason} {tie}")
        return Finding(named, (first, *ties))

    def _share(self, cycles: float) -> str:
        return share_of_run(cycles, self._result)

    def _of_depth(self, group: str) -> Bottleneck:
        plans = self._schedule.channels
        members = (at for at, plan in enumerate(plans) if group in (plan.channel.name, plan.channel.array))
        plan = plans[max(members, key=lambda at: self._times[Reason.ROOM, at])]
        reason = f"Depth {plan.depth:,} is too shallow."
        if writer := self._stalls(plan.writer, {plan.channel.name}, "write"):
            reason += f" Kernel {writer[0]} finds it full for {self._share(writer[1])}"
            reads = (self._stalls(each.reader, {each.channel.name}, "read") for each in self._passed_channels())
            if reader := max(
                filter(None, reads), key=lambda read: (read[2] != plan.channel.name, read[1]), default=None
            ):
                name, cycles, channel = reader
                is_same = channel == plan.channel.name
                reason += (
                    f", and at other times {name} finds it empty,"
                    if is_same
                    else f", yet {name} waits to read {channel}"
                )
                reason += f" for {self._share(cycles)}"
            reason += "."
        return Bottleneck(
            "link" if plan.channel.link else "channel", plan.channel.name, reason=reason, where=plan.channel.where
        )

    def _passed_channels(self) -> list[ChannelPlan]:
        """Those along which the path goes again and again."""
        times = {at: count for (reason, at), count in self._times.items() if reason is Reason.DATA and count > 1.5}
        return [self._schedule.channels[at] for at, count in times.items() if count >= max(times.values()) / 4]

    def _stalls(self, unit: int | None, channels: set[str], op: str) -> tuple[str, int, str] | None:
        sites = zip(self._schedule.sites, self._result.sites, strict=True)
        own = [site for plan, site in sites if plan.unit == unit and plan.op == op and plan.target in channels]
        if unit is None or not (cycles := sum(site.stall_cycles for site in own)):
            return None
        return self._name(unit), cycles, own[0].target

    def _name(self, unit: int) -> str:
        return unit_name(self._schedule.units[unit].kernel, self._schedule.units[unit].number)

    def _of_link(self, suspect: Suspect) -> Bottleneck:
        at, plan = next(
            (at, each) for at, each in enumerate(self._schedule.channels) if each.channel.name == suspect.name
        )
        moved = Counter[str]()
        for site, profile in zip(self._schedule.sites, self._result.sites, strict=True):
            moved[site.op] += profile.transfers // site.words if site.target == suspect.name else 0
        words = max(moved["read"], moved["write"])
        if suspect.limitation is Limitation.LINK_LATENCY:
            reason = self._latency(plan.latency, self._cycles[Reason.DATA, at], self._times[Reason.DATA, at], words)
        elif words / plan.rate >= MOSTLY * self._cycles[Reason.RATE, at] and plan.rate < 1:
            share = self._share(float(words / plan.rate))
            reason = f"It carries {float(plan.rate):.3g} words a cycle, so its {counted(words, 'word')} take {share}."
        else:
            what = "words to arrive" if plan.writer is None else "sink to be ready"
            reason = f"The design waits for its {what} for {self._share(self._cycles[Reason.RATE, at])}."
        return Bottleneck("link", suspect.name, reason=reason, where=plan.channel.where)

    def _latency(self, latency: int, cycles: float, trips: float, words: int) -> str:
        passed = self._passed_channels()
        if trips < 2 or not passed:
            return f"Its latency of {counted(latency, 'cycle')} takes {self._share(cycles)}."
        names = listed(
            list(
                dict.fromkeys(
                    self._schedule.units[each.reader].kernel.name for each in passed if each.reader is not None
                )
            )
        )
        pace = (
            f"about {round(words / trips):,} at a time" if words >= 1.5 * trips else "and each trip waits for the last"
        )
        return (
            f"Values go round through {names}, {pace}. Its latency of {counted(latency, 'cycle')} a trip takes about "
            f"{self._share(cycles)}. More values in flight would hide it."
        )

    def _kernels_rows(self, kernel: str) -> list[tuple[Reason, int]]:
        units = self._schedule.units
        own = (key for key in self._cycles if key[0] < Reason.DATA and key[1] >= 0)
        return [(reason, row) for reason, row in own if units[self._stops[row].unit].kernel.name == kernel]

    def _of_kernel(self, name: str) -> tuple[Bottleneck, bool]:
        """Also tells whether all that it does is to take a step in every cycle."""
        plan, keys = next(each for each in self._schedule.kernels if each.kernel.name == name), self._kernels_rows(name)
        by_unit, by_reason = Counter[int](), Counter[Reason]()
        for key in keys:
            by_unit[self._stops[key[1]].unit] += self._cycles[key]
            by_reason[key[0]] += self._cycles[key]
        unit, work = max(plan.units, key=lambda at: by_unit[at]), by_unit.total()
        paced, is_at_full_rate = by_reason[Reason.STEP] + by_reason[Reason.II] + by_reason[Reason.WORD], False
        if not keys:
            why, where = ".", plan.kernel.where
        elif paced >= work / 2:
            why, where, is_at_full_rate = self._pace(
                [key for key in keys if key[0] in (Reason.STEP, Reason.II, Reason.WORD)]
            )
        else:
            why, where = self._beyond_ii(keys, by_reason[Reason.LATENCY])
        reason = why if why[0].isupper() else f"Its own work takes {self._share(work)}{why}"
        if len(plan.units) > 1:
            used = [at for at in plan.units if self._result.kernels[at].launches]
            reason += f" It uses {len(used)} of its {len(plan.units)} compute units."
            steps = [sum(self._result._steps[at]) for at in used]
            if min(steps, default=0) < MOSTLY * sum(self._result._steps[unit]):
                reason += f" The busiest is {self._name(unit)}."
        return Bottleneck(
            "kernel", name, self._schedule.units[unit].number, reason=reason, where=where
        ), is_at_full_rate

    def _costliest(self, keys: Sequence[tuple[Reason, int]]) -> Stop:
        """A station of the pipeline on which most of these cycles go."""
        cycles = Counter[int]()
        for key in keys:
            cycles[key[1] - self._stops[key[1]].number] += self._cycles[key]
        return self._stops[cycles.most_common(1)[0][0]]

    def _steps(self, stop: Stop) -> int:
        return self._result._steps[stop.unit][self._schedule.units[stop.unit].pipelines.index(stop.pipeline)]

    def _pace(self, keys: Sequence[tuple[Reason, int]]) -> tuple[str, Source, bool]:
        stop = self._costliest(keys)
        pipeline, steps = stop.pipeline, self._steps(stop)
        if pipeline.limit and pipeline.ii > 1:
            return f", at II {pipeline.ii}: {pipeline.limit.reason}.", pipeline.limit.where, False
        sites = zip(self._schedule.sites, self._result.sites, strict=True)
        own = [
            (site, each.transfers // site.words)
            for site, each in sites
            if site.unit == stop.unit and site.site in pipeline.times
        ]
        if shared := pipeline.interleaving:
            # It takes a step for a free slot too.
            if own and max(count for _, count in own) < MOSTLY * steps and (limit := _shortage(stop)):
                return f", as {limit.reason}.", limit.where, False
            return f", at II {shared.ii}, which up to {shared.runs} runs share: {shared.reason}.", shared.where, False
        moved = Counter[tuple[str, str]]()
        for site, count in own:
            moved[site.op, site.target] += count if site.op in ("read", "write") else 0
        for (op, channel), count in moved.most_common(1):
            if MOSTLY * count > steps:
                return (
                    f": it {op}s {channel} {count:,} times, and a channel moves one value a cycle.",
                    pipeline.where,
                    False,
                )
        return f": {counted(steps, 'step')}, at one a cycle.", pipeline.where, True

    def _beyond_ii(self, keys: Sequence[tuple[Reason, int]], in_latency: float) -> tuple[str, Source]:
        """The path spends its time in stretches, and the way in which it keeps coming back to them tells why."""
        stop = self._costliest(keys)
        pipeline, plans = stop.pipeline, self._schedule.channels
        entries = Counter({key: self._times[key] for key in keys if key[0] in _ENTRIES})
        with_words = sum(
            n for (reason, at), n in self._times.items() if reason is Reason.DATA and plans[at].reader == stop.unit
        )
        steps = self._steps(stop)
        if with_words > entries.total() or not entries:
            trips = max(with_words, 1)
            return self._latency(round(in_latency / trips), in_latency, trips, steps), pipeline.where
        # A wait for an older step says more than the drain or the launch that comes as often.
        reason, row = max(entries, key=lambda key: entries[key] * (1.5 if self._explained(*key) else 1))
        if limit := self._explained(reason, row):
            cause, where = limit.reason, limit.where
            cause = f"some steps wait for older ones: {cause}" if reason is Reason.OLDER_STEP else cause
        elif reason is Reason.OLDER_STEP:
            cause, where = "some steps wait for older ones", pipeline.where
        elif reason is Reason.LAUNCH:
            cause, where = f"each launch fills and drains a pipeline of latency {pipeline.latency}", pipeline.where
        else:
            cause, where = (
                f"each of its loops drains before the next starts (latency {pipeline.latency})",
                pipeline.where,
            )
        why = f", as {cause}."
        if not limit and (load := self._slow_load(keys)):
            why, where = f"{why} Most of that is the latency of the load of {load.memory.name}.", load.where
        return why + (f" Its II is {pipeline.ii}: {pipeline.limit.reason}." if pipeline.limit else ""), where

    def _slow_load(self, keys: Sequence[tuple[Reason, int]]) -> GlobalLoad | None:
        """It need not be in the loop whose pipeline it has become a part of."""
        reason, row = max(keys, key=self._cycles.__getitem__)
        stop = self._stops[row]
        sites = stop.pipeline.stations[stop.number - 1].sites if reason is Reason.LATENCY and stop.number else ()
        is_most = 2 * self._schedule.memory.latency > stop.pipeline.latency
        return next((site for site in sites if isinstance(site, GlobalLoad) and is_most), None)

    def _explained(self, reason: Reason, row: int) -> Limit | None:
        stop = self._stops[row]
        if reason is Reason.OLDER_STEP:
            return longest_dependence(stop.pipeline, stop.number)
        return _shortage(stop) if reason is Reason.OTHER_PROCESS else None

    def _beyond_full_rate(self, kernel: str) -> str:
        steps, units = Counter[str](), self._schedule.units
        for (reason, row), cycles in self._cycles.items():
            if reason in (Reason.STEP, Reason.WORD) and row >= 0:
                steps[units[self._stops[row].unit].kernel.name] += cycles
        is_handed_on = any(reason in (Reason.DATA, Reason.ROOM) for reason, _ in self._times)
        if (
            is_handed_on
            and (1 - MOSTLY) * self._result.cycles < steps[kernel] < MOSTLY * steps.total()
            and max(map(sum, self._result._steps)) < MOSTLY * steps.total()
        ):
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
