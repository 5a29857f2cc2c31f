"""The critical path summed up, for the sentences that describe it."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from stallscope.schedule.plan import ChannelPlan, ProfiledSite
from stallscope_sim.analysis.events.observed import Observed
from stallscope_sim.analysis.events.waits import Reason
from stallscope_sim.engine.result import Result, SiteProfile
from stallscope_sim.engine.wording import counted, unit_name

from .device_path import DevicePath
from .finding import listed, share_of_run

Wait = tuple[Reason, int]
"""With the number of its station, channel or site."""


class PathTotals:
    def __init__(self, observed: Observed, path: DevicePath, result: Result) -> None:
        self.schedule, self.stops, self.result = observed.events.schedule, observed.events.stops, result
        (used, counts), edges, width = path.as_run.uses, observed.edges, len(Reason) + 1
        kinds, places = np.unique((edges.parts[used] + 1) * width + edges.reasons[used], return_inverse=True)
        waits = [(Reason(kind % width), int(kind // width) - 1) for kind in kinds]
        cycles, times = np.bincount(places, edges.weights[used] * counts), np.bincount(places, counts)
        self.cycles: Counter[Wait] = Counter(dict(zip(waits, cycles, strict=True)))
        self.times: Counter[Wait] = Counter(dict(zip(waits, times, strict=True)))
        """How often the path has each wait."""

    def share(self, cycles: float) -> str:
        return share_of_run(cycles, self.result)

    def name_of(self, unit: int) -> str:
        return unit_name(self.schedule.units[unit].kernel, self.schedule.units[unit].number)

    def sites(self) -> Iterator[tuple[ProfiledSite, SiteProfile]]:
        return zip(self.schedule.sites, self.result.sites, strict=True)

    @cached_property
    def passed_channels(self) -> list[ChannelPlan]:
        """Those along which the path goes again and again."""
        times = {at: count for (reason, at), count in self.times.items() if reason is Reason.DATA and count > 1.5}
        most = max(times.values(), default=0)
        return [self.schedule.channels[at] for at, count in times.items() if count >= most / 4]

    def latency_sentence(self, latency: int, cycles: float, trips: float, words: int) -> str:
        """Of a link or a kernel through which the path makes so many trips, while so many words pass."""
        readers = [self.schedule.units[each.reader] for each in self.passed_channels if each.reader is not None]
        if trips < 2 or not readers:
            return f"Its latency of {counted(latency, 'cycle')} takes {self.share(cycles)}."
        names = listed(list(dict.fromkeys(unit.kernel.name for unit in readers)))
        at_a_time = round(words / trips)
        pace = f"about {at_a_time:,} at a time" if at_a_time > 1 else "and each trip waits for the last"
        return (
            f"Values go round through {names}, {pace}. Its latency of {counted(latency, 'cycle')} a trip takes about "
            f"{self.share(cycles)}. More values in flight would hide it."
        )
