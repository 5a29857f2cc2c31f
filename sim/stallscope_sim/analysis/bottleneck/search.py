"""Names the thing whose relief would shorten a run most."""

from collections import Counter
from dataclasses import replace

from stallscope.builder.runtime import Quirk
from stallscope.design.errors import Source, StallscopeError
from stallscope_sim.engine.result import Bottleneck, Result, Thing
from stallscope_sim.host.threads import COMPUTING, ENQUEUEING
from stallscope_sim.simulation import Simulation

from .device import Device
from .finding import Finding, Limitation, Suspect, listed, share_of_run
from .host_path import LAUNCHING, TRANSFERRING, host_path
from .kernel_evidence import AT_FULL_RATE

_MOST, _SLIGHT, _WORTH_NAMING = 0.7, 0.1, 0.05
_LOSSES = {
    Limitation.LAUNCH_COST: "starting kernels",
    Limitation.DMA: "transfers",
    Limitation.HOST_COMPUTE: "the host's computing",
    Limitation.HOST_ENQUEUE: "enqueueing",
}
_ON_HOST = {
    TRANSFERRING: (Limitation.DMA, "its transfers"),
    COMPUTING: (Limitation.HOST_COMPUTE, "it to compute"),
    ENQUEUEING: (Limitation.HOST_ENQUEUE, "it to enqueue commands on queues with a long history (history_ns)"),
    LAUNCHING: (Limitation.LAUNCH_COST, "it to start kernels (launch_us)"),
}


def find_bottleneck(simulation: Simulation, result: Result) -> Finding | None:
    """None for a hang, and where several kernels all take a step every cycle."""
    if result.verdict not in ("finished", "limit") or not result.cycles:
        return None
    if any(notice.code == "reprogrammed" for notice in result.warnings):
        return None  # The record covers only the last program.
    if not (recorded := result if result._windows else _replayed(simulation, result)):
        return None
    device = Device(simulation.schedule, recorded)
    shares = _on_host(device, recorded)
    if not recorded.commands and not simulation.program.hosts:
        device.follow_to_end()
    shares += filter(None, [device.limit()])
    if not shares:
        return None
    finding, cycles = max(shares, key=lambda share: share[1])
    all_at_full_rate = len(finding.suspects) > 1 and all(
        each.limitation is Limitation.STEP_COUNT for each in finding.suspects
    )
    others = [share for share in shares if share[0] is not finding]
    on_host = sum(share for _, share in others)
    if all_at_full_rate and cycles >= _MOST * recorded.cycles and on_host < _SLIGHT * recorded.cycles:
        return None
    return _noting_the_hosts_part(_noting_no_overlap(finding, recorded), others, simulation, recorded)


def _replayed(simulation: Simulation, result: Result) -> Result | None:
    """Only the model keeps a record."""
    simulation.announce("Finding the bottleneck")
    try:
        return simulation.replay_recorded(result.cycles if result.verdict == "limit" else None)
    except StallscopeError:
        return None


def _on_host(device: Device, result: Result) -> list[tuple[Finding, float]]:
    """Each suspect outside the device, with the cycles of the path that are due to it."""
    spent: dict[tuple[Thing, str], Counter[Source]] = {}
    for part in host_path(result, device.follow):
        cycles = round((part.end_us - part.start_us) * result.clock_mhz)
        spent.setdefault((part.of, part.doing), Counter())[part.where] += cycles
    shares: list[tuple[Finding, float]] = []
    for (thing, doing), lines in spent.items():
        limitation, what = _ON_HOST[doing]
        reason = f"The run's critical path waits for {what} for {share_of_run(lines.total(), result)}."
        named = Bottleneck(thing.kind, thing.name, reason=reason, where=lines.most_common(1)[0][0])
        shares.append((Finding(named, (Suspect(limitation, thing.name),)), lines.total()))
    return [share for share in shares if share[1]]


def _noting_the_hosts_part(
    finding: Finding, others: list[tuple[Finding, float]], simulation: Simulation, result: Result
) -> Finding:
    """A kernel at full rate is not all that could be improved if time also goes on the host or its driver."""
    lost = {what: sum(n for each, n in others if each.suspects[0].limitation is kind) for kind, what in _LOSSES.items()}
    parts = [f"{what} ({share_of_run(n, result)})" for what, n in lost.items() if n >= _WORTH_NAMING * result.cycles]
    reason = finding.bottleneck.reason
    if parts:
        reason = f"{reason.removesuffix(' ' + AT_FULL_RATE)} Time also goes on {listed(parts)}."
    idle = (sum(us for why, us in each.idle_us.items() if _is_quirks(why)) for each in result.timeline.usage)
    if (held := max(idle, default=0) * result.clock_mhz) >= _WORTH_NAMING * result.cycles:
        share = share_of_run(held, result)
        reason = f"{reason.removesuffix(' ' + AT_FULL_RATE)} Meanwhile a quirk holds back commands for {share}."
    has_maps = any(command.kind == "map" for command in result.commands)
    if has_maps and Quirk.MAP_WHOLE_BUFFER in simulation.runtime.quirks and "transfers" in reason:
        reason += " Each map and unmap moves its whole buffer (map-whole-buffer): read or write just the part."
    return replace(finding, bottleneck=replace(finding.bottleneck, reason=reason))


def _is_quirks(reason: str) -> bool:
    return reason.endswith(("by a quirk", "not flushed"))


def _noting_no_overlap(finding: Finding, result: Result) -> Finding:
    timeline, named = result.timeline, finding.bottleneck
    busy = [sum(each.busy_us for each in timeline.usage if each.of.kind == kind) for kind in ("dma", "kernel")]
    launches = Counter(command.name for command in result.commands if command.kind == "launch")
    if timeline.overlap_us or min(busy) < timeline.end_us / 5 or max(launches.values(), default=0) < 2:
        return finding
    return replace(finding, bottleneck=replace(named, reason=f"{named.reason} Transfers and kernels never overlap."))
