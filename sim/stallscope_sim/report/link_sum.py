"""The sum that tells why a link is the bottleneck: what its words offer, against what it carries."""

from stallscope_sim.engine.result import Result

_CLOSE_PCT = 2
_LEAST_SHARE = 0.2
"""A link that sends for less of the run than this is slow for its latency, and not for its rate."""


def link_sum(result: Result) -> str | None:
    """As in "256 bits at 294.55 MHz offer 75.4 Gbit/s to its 40, so it stalls 47%."."""
    if not (result.bottleneck and result.bottleneck.kind == "link"):
        return None
    name = result.bottleneck.name
    wire = next((each._wire for each in result.channels if each.name == name), None)
    if wire is None:
        return None
    offered = wire.padded_bits * result.clock_mhz / 1000
    sites = [site for site in result.sites if site.target == name and site.op in ("read", "write")]
    sites = [site for site in sites if site.op == "write"] or sites
    bits = sum(site.transfers for site in sites) / wire.lanes * wire.padded_bits
    if offered <= wire.gbit_per_s or bits < _LEAST_SHARE * wire.gbit_per_s * 1e9 * result.seconds:
        return None
    stall = 100 * (1 - wire.gbit_per_s / offered)
    padding = f", padded to {wire.padded_bits:,}," if wire.padded_bits != wire.bits else ""
    words = f"{wire.bits:,} bits{padding} at {result.clock_mhz:g} MHz"
    rates = f"offer {offered:,.{1 if offered >= 10 else 2}f} Gbit/s to its {wire.gbit_per_s:g}"
    is_seen = abs(sum(site.stall_pct for site in sites) - stall) <= _CLOSE_PCT
    return f"{words} {rates}, so {'it stalls' if is_seen else 'a word in every cycle would stall'} {stall:.0f}%."
