"""The page of one run."""

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import ChannelProfile, Result
from stallscope_sim.report.listing import Listing
from stallscope_sim.report.tables import channel_listing, kernel_listing, site_listing

from .document import Heading, Section, document, table, worst_rows
from .fill import charted_channels, fill_section
from .graph_section import graph_section
from .links import Links
from .markup import tag
from .source_section import source_section
from .sources import Sources
from .timeline import timeline_section
from .verdict import verdict_card, verdict_title


class RunReport:
    """Made before the run, so that it shows the source that ran."""

    def __init__(self, schedule: Schedule, heading: Heading) -> None:
        self._schedule, self._heading, self._sources = schedule, heading, Sources(schedule)

    def text(self, result: Result) -> str:
        schedule, sources, history = self._schedule, self._sources, result._history
        sources.choose_lines(result)
        listings = {
            "Accesses": site_listing(result),
            "Channels": channel_listing(result),
            "Kernels": kernel_listing(result),
        }
        charted = {result.channels[at].name for part in charted_channels(result) for at in part}
        tabled = {row.about.name for row in worst_rows(listings["Channels"]) if isinstance(row.about, ChannelProfile)}
        links = Links(result, sources, charted | tabled)
        graph = graph_section(schedule, result, links)
        fill = fill_section(schedule, result, history, links) if history else None
        tables = _tables(listings, links, charted)
        timeline = timeline_section(result, history) if history else None
        sections = [graph, source_section(result, sources, links), fill, timeline, tables]
        return document(self._heading, verdict_title(result).lower(), verdict_card(result, sources), sections)


def _tables(listings: dict[str, Listing], links: Links, charted: set[str]) -> Section | None:
    def anchor(about: object) -> str | None:
        return (
            links.channel_anchor(about.name)
            if isinstance(about, ChannelProfile) and about.name not in charted
            else None
        )

    parts = [
        (tag("h3", f"{title} ({len(listing.rows):,})"), table(listing, links.to_source, anchor))
        for title, listing in listings.items()
        if listing.rows
    ]
    return Section("Tables", parts) if parts else None
