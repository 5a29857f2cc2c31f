"""The Source section: the user's code, with the figures of each access beside its line."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from stallscope.design.errors import Source
from stallscope_sim.engine.result import Result, SiteProfile
from stallscope_sim.engine.wording import counted
from stallscope_sim.report.formatting import unit_names
from stallscope_sim.report.marks import marked_lines, marked_sites, marked_units

from .document import Section, note, stall_class
from .highlighting import highlighted
from .links import Links
from .markup import Content, shortened, tag
from .sources import Sources

_TAB_SIZE, _DEEPEST_INDENT = 4, 24


def source_section(result: Result, sources: Sources, links: Links) -> Section | None:
    tables = _Tables(result, sources, links)
    content = [tables.of(file) for file in sources.shown]
    if hidden := {site.where for site in result.sites if not sources.link(site.where)}:
        content.append(note(f"For the accesses on {counted(len(hidden), 'more line')}, see the tables."))
    return Section("Source", content) if content else None


class _Tables:
    def __init__(self, result: Result, sources: Sources, links: Links) -> None:
        self._sources, self._unit_names, self._marked = sources, unit_names(result), set(marked_lines(result))
        self._links, self._marked_sites = links, marked_sites(result)
        self._own_rows: dict[Source, list[SiteProfile]] = defaultdict(list)
        for site in links.own_rows:
            self._own_rows[site.where].append(site)
        flag = "in the wait" if result.hang else "bottleneck"
        if not result.hang and (units := marked_units(result)):
            flag += f": {shortened(self._unit_names[min(units)], 24)}"  # Several kernels may share the line.
        self._flags = dict.fromkeys(self._marked, flag)
        for kernel in result.kernels:
            for pipeline in kernel.pipelines:
                if pipeline.limit:
                    self._flags.setdefault(pipeline.where, f"II {pipeline.ii}")

    def of(self, file: str) -> Markup:
        figures = tag("th", "Access"), tag("th.n", "Stall%"), tag("th.n", "Occupancy%")
        head = tag("thead", tag("tr", figures, tag("th"), tag("th", self._sources.name(file))))
        return tag("div.scroll", tag("table.source", head, tag("tbody", self._rows(file))))

    def _rows(self, file: str) -> Iterator[Markup]:
        lines, shown = self._sources.lines(file), self._sources.shown[file]
        code = highlighted(lines, shown, file)
        for before, line in zip([0, *shown], shown, strict=False):
            if line > before + 1:
                yield tag("tr.skipped", tag("td", colspan=3), tag("td", "⋯"), tag("td"))
            where = Source(file, line)
            sites, flag = self._links.sites_at(where), self._flags.get(where)
            yield tag(
                f"tr.{'access' * bool(sites)}.{'marked' * (where in self._marked)}",
                self._figure_cells(self._links.listed_at(where), sites),
                tag("td", str(line)),
                tag("td", code[line], flag and tag("span.flag", flag), style=_indent_style(lines[line - 1])),
                id=self._sources.anchor(where),
            )
            for site in self._own_rows[where]:
                about = tag("i", f"{self._unit_names[site.kernel, site.unit]}, on the line above")
                cells = self._figure_cells([site], sites, with_range=False), tag("td"), tag("td", about)
                yield tag("tr.own", cells, id=self._links.own_rows[site])

    def _figure_cells(
        self, listed: Sequence[SiteProfile], sites: Sequence[SiteProfile], *, with_range: bool = True
    ) -> Content:
        """Of a line's `sites`, those `listed`, and the range of all if they are more."""
        is_shared = any((site.kernel, site.unit) != (sites[0].kernel, sites[0].unit) for site in sites)
        names, stalls, occupancies = [], [], []
        for site in listed:
            unit = self._unit_names[site.kernel, site.unit]
            prefix = f"{shortened(unit, 14)}: " if is_shared else ""
            tooltip = f"{unit}: {site.op} {site.target}\n{site.transfers:,} transfers, {site.mb_per_s:,.1f} MB/s"
            style = "div.marked" if site.id in self._marked_sites and len(sites) > 1 else "div"
            names.append(tag(style, f"{prefix}{site.op} {shortened(site.target, 18)}", title=tooltip))
            stalls.append(tag(f"div.{stall_class(site.stall_pct)}", f"{site.stall_pct:.1f}"))
            occupancies.append(tag("div", f"{site.occupancy_pct:.1f}"))
        if with_range and len(listed) < len(sites):
            names.append(tag("div.rest", f"all {len(sites):,} on this line"))
            stalls.append(tag("div.rest", _range([site.stall_pct for site in sites])))
            occupancies.append(tag("div.rest", _range([site.occupancy_pct for site in sites])))
        return [tag("td", column) for column in (names, stalls, occupancies)]


def _indent_style(line: str) -> str | None:
    """Tells report.css how far the line is indented, so that what wraps can be indented further."""
    expanded = line.expandtabs(_TAB_SIZE)
    indent = min(len(expanded) - len(expanded.lstrip()), _DEEPEST_INDENT)
    return f"--indent:{indent}" if indent else None


def _range(figures: Sequence[float]) -> str:
    return "\u2013".join(dict.fromkeys(f"{figure:.0f}" for figure in (min(figures), max(figures))))
