"""Where a click on a kernel, an access or a channel leads."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from stallscope_sim.engine.result import ChannelProfile, KernelProfile, Result, SiteProfile
from stallscope_sim.report.marks import marked_sites

from .sources import Sources

_MOST_ACCESSES_A_LINE = 4


class Links:
    """An unrolled or replicated line has more accesses than it can list. One that is linked to gets a row of its own,
    which shows only while it is the target. So the source is laid out last, when those are known.
    """

    def __init__(self, result: Result, sources: Sources, channels: Collection[str]) -> None:
        """`channels` are those that have a chart or a row."""
        self._sources, self._marked = sources, marked_sites(result)
        self._anchors = {each.name: f"c{at}" for at, each in enumerate(result.channels) if each.name in channels}
        self._sites: dict[object, list[SiteProfile]] = defaultdict(list)
        for site in result.sites:
            for key in (site.where, (site.kernel, site.unit), *[site.target] * (site.op in ("read", "write"))):
                self._sites[key].append(site)
        self._listed: dict[object, list[SiteProfile]] = {}
        self.own_rows: dict[SiteProfile, str] = {}
        """The anchor of each."""

    def sites_at(self, where: object) -> list[SiteProfile]:
        return self._sites.get(where, [])

    def listed_at(self, where: object) -> list[SiteProfile]:
        """All of a line's accesses or, of many, the marked ones and then those that stall most."""
        if where not in self._listed:
            sites = self.sites_at(where)
            if len(sites) > _MOST_ACCESSES_A_LINE:
                sites = sorted(sites, key=lambda site: (site.id not in self._marked, -site.stall_pct))
                del sites[_MOST_ACCESSES_A_LINE - 1 :]
            self._listed[where] = sites
        return self._listed[where]

    def to_access(self, site: SiteProfile) -> str | None:
        line = self._sources.link(site.where)
        if line is None or site in self.listed_at(site.where):
            return line
        return "#" + self.own_rows.setdefault(site, f"a{len(self.own_rows)}")

    def to_source(self, thing: object) -> str | None:
        """Of a unit or a channel, the access that stalls most."""
        match thing:
            case SiteProfile():
                return self.to_access(thing)
            case ChannelProfile():
                return self._to_worst(self._sites[thing.name]) or self._sources.link(thing._where)
            case KernelProfile():
                loops = (self._sources.link(pipeline.where) for pipeline in thing.pipelines)
                return self._to_worst(self._sites[thing.name, thing.unit]) or next(loops, None)
        return None

    def _to_worst(self, sites: Iterable[SiteProfile]) -> str | None:
        worst = max(sites, key=lambda site: site.stall_pct, default=None)
        return self.to_access(worst) if worst else None

    def channel_anchor(self, name: str) -> str | None:
        """That of the channel's chart or, if it has none, of its row in the table."""
        return self._anchors.get(name)

    def to_figures(self, thing: object) -> str | None:
        """For the graph: a channel leads to its fill, and a unit to its source."""
        if isinstance(thing, ChannelProfile):
            return f"#{anchor}" if (anchor := self.channel_anchor(thing.name)) else None
        return self.to_source(thing)
