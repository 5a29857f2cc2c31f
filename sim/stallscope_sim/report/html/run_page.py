"""The page of one run."""

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Result
from stallscope_sim.report.tables import channel_listing, kernel_listing, site_listing

from .document import Heading, Section, document, folded, table
from .fill import fill_section
from .graph_section import graph_section
from .source_section import source_section
from .sources import Sources
from .timeline import timeline_section
from .verdict import verdict_card, verdict_title

_MOST_OPEN_ROWS = 30


class RunReport:
    """Made before the run, so that it shows the source that ran."""

    def __init__(self, schedule: Schedule, heading: Heading) -> None:
        self._schedule, self._heading, self._sources = schedule, heading, Sources(schedule)

    def text(self, result: Result) -> str:
        schedule, sources, history = self._schedule, self._sources, result._history
        sources.choose_lines(result)
        sections = [
            graph_section(schedule, result, sources),
            source_section(result, sources),
            fill_section(schedule, result, history) if history else None,
            timeline_section(result, history) if history else None,
            _tables(result),
        ]
        return document(self._heading, verdict_title(result).lower(), verdict_card(result, sources), sections)


def _tables(result: Result) -> Section | None:
    listings = {
        "Accesses": site_listing(result),
        "Channels": channel_listing(result),
        "Kernels": kernel_listing(result),
    }
    parts = [
        folded(f"{title} ({len(listing.rows):,})", table(listing), is_open=len(listing.rows) <= _MOST_OPEN_ROWS)
        for title, listing in listings.items()
        if listing.rows
    ]
    return Section("Tables", parts) if parts else None
