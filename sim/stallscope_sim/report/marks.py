"""What a report highlights and never leaves out: the cause of a hang, or else the bottleneck."""

from stallscope.design.errors import Source
from stallscope_sim.engine.result import Result, Thing


def marked_things(result: Result) -> set[Thing]:
    if result.hang:
        return {thing for wait in result.hang.chain if wait.at_fault for thing in (wait.who, wait.waits_for)}
    bottleneck = result.bottleneck
    return {Thing(bottleneck.kind, bottleneck.name, bottleneck.unit)} if bottleneck else set()


def marked_units(result: Result) -> set[tuple[str, int]]:
    """By kernel and number."""
    marked = marked_things(result)
    return {
        (each.name, each.unit)
        for each in result.kernels
        if marked & {Thing("kernel", each.name, each.unit), Thing("kernel", each.name)}
    }


def marked_channels(result: Result) -> set[str]:
    """Where a kernel is the bottleneck, those that it reads and writes."""
    names = {thing.name for thing in marked_things(result) if thing.kind in ("channel", "link")}
    units = set() if result.hang else marked_units(result)
    sites = (site for site in result.sites if site.op in ("read", "write"))
    return names | {site.target for site in sites if (site.kernel, site.unit) in units}


def marked_sites(result: Result) -> set[str]:
    """By id: the accesses that wait in a hang, or else those of the bottleneck and of its channels."""
    if result.hang:
        waits = {(wait.who, wait.waits_for.name) for wait in result.hang.chain if wait.at_fault}
        return {site.id for site in result.sites if (Thing("kernel", site.kernel, site.unit), site.target) in waits}
    units, channels = marked_units(result), marked_channels(result)
    return {site.id for site in result.sites if (site.kernel, site.unit) in units or site.target in channels}


def marked_lines(result: Result) -> list[Source]:
    if result.hang:
        return [wait.where for wait in result.hang.chain if wait.at_fault]
    return [result.bottleneck.where] if result.bottleneck and result.bottleneck.where else []


def mark_meaning(result: Result) -> str:
    return "cause of the hang" if result.hang else "bottleneck"
