"""Names the one thing to which most of a run's time is due."""

from collections import Counter
from dataclasses import replace

from stallscope.builder.runtime import Quirk
from stallscope.design.errors import Source, StallscopeError
from stallscope_sim.engine.result import Bottleneck, Result, Thing
from stallscope_sim.host.threads import COMPUTING, ENQUEUEING
from stallscope_sim.simulation import Simulation

from .critical_path import LAUNCHING, TRANSFERRING, critical_path
from .device import AT_FULL_RATE, DeviceProfile
from .finding import Finding, Limitation, listed, share_of_run

# Examining a kernel walks the whole design, so only those with the most time on the critical path are.
_MOST_EXAMINED = 16
_NEARLY_ALL, _WORTH_NAMING, _LEAST_GAIN = 0.9, 0.05, 0.01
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
    finding = _found(simulation, result, may_blame_depth=True)
    if finding and finding.limitation is Limitation.DEPTH and not _depth_may_gain(simulation, result):
        return _found(simulation, result, may_blame_depth=False)
    return finding


def _depth_may_gain(simulation: Simulation, result: Result) -> bool:
    """Other depths need no compiling, so a second run tells, unless that would call the user's host again."""
    if result.verdict != "finished" or result.engine != "model" or simulation.program.has_users_host:
        return True
    from stallscope_sim.analysis.sizing.space import space_of  # Most runs can do without the sizer.

    simulation.announce("Trying deeper channels")
    try:
        deep = simulation.rerun(space_of(simulation.schedule, {}).ceiling, max_cycles=result.cycles)
    except StallscopeError:
        return True
    return deep.cycles < (1 - _LEAST_GAIN) * result.cycles


def _found(simulation: Simulation, result: Result, *, may_blame_depth: bool) -> Finding | None:
    if result.verdict not in ("finished", "limit") or not result.cycles:
        return None
    if any(notice.code == "reprogrammed" for notice in result.warnings):
        return None  # The counters cover only the last program.
    device = DeviceProfile(simulation.schedule, result, may_blame_depth=may_blame_depth)
    shares = _along_critical_path(device, result)
    if not shares and (kernel := device.last_to_end()) and not simulation.program.hosts:
        shares = [(device.limit_of(kernel), float(result.cycles))]
    if not shares:
        return None
    finding, cycles = max(shares, key=lambda share: share[1])
    if finding.limitation is Limitation.STEP_COUNT and finding.equals and cycles >= _NEARLY_ALL * result.cycles:
        return None
    return _noting_the_hosts_part(finding, [share for share in shares if share[0] is not finding], simulation, result)


def _noting_the_hosts_part(
    finding: Finding, others: list[tuple[Finding, float]], simulation: Simulation, result: Result
) -> Finding:
    """A kernel at full rate is not all that could be improved if time also goes on the host or its driver."""
    lost = {what: sum(n for each, n in others if each.limitation is kind) for kind, what in _LOSSES.items()}
    held = (sum(us for why, us in each.idle_us.items() if _is_quirks(why)) for each in result.timeline.usage)
    lost["commands that a quirk holds back"] = max(held, default=0) * result.clock_mhz
    parts = [f"{what} ({share_of_run(n, result)})" for what, n in lost.items() if n >= _WORTH_NAMING * result.cycles]
    reason = finding.bottleneck.reason
    if parts:
        reason = f"{reason.removesuffix(' ' + AT_FULL_RATE)} Time also goes on {listed(parts)}."
    has_maps = any(command.kind == "map" for command in result.commands)
    if has_maps and Quirk.MAP_WHOLE_BUFFER in simulation.runtime.quirks and "transfers" in reason:
        reason += " Each map and unmap moves its whole buffer (map-whole-buffer): read or write just the part."
    return replace(finding, bottleneck=replace(finding.bottleneck, reason=reason))


def _is_quirks(reason: str) -> bool:
    return reason.endswith(("by a quirk", "not flushed"))


def _along_critical_path(device: DeviceProfile, result: Result) -> list[tuple[Finding, float]]:
    """Each suspect, with the cycles of the path that are due to it."""
    spent: dict[tuple[Thing, str], Counter[Source]] = {}
    for part in critical_path(result, device.awaited_by):
        cycles = round((part.end_us - part.start_us) * result.clock_mhz)
        spent.setdefault((part.of, part.doing), Counter())[part.where] += cycles

    shares: dict[tuple[str, str, Limitation], tuple[Finding, float]] = {}
    for (thing, doing), lines in sorted(spent.items(), key=lambda item: -item[1].total())[:_MOST_EXAMINED]:
        if thing.kind == "kernel":
            finding = device.limit_of(thing.name)
        else:
            limitation, what = _ON_HOST[doing]
            reason = f"The run's critical path waits for {what} for {share_of_run(lines.total(), result)}."
            named = Bottleneck(thing.kind, thing.name, reason=reason, where=lines.most_common(1)[0][0])
            finding = Finding(named, limitation)
        key = finding.bottleneck.kind, finding.bottleneck.name, finding.limitation
        first, so_far = shares.get(key, (finding, 0))
        shares[key] = first, so_far + lines.total()
    return [(_noting_no_overlap(finding, result), cycles) for finding, cycles in shares.values()]


def _noting_no_overlap(finding: Finding, result: Result) -> Finding:
    timeline, named = result.timeline, finding.bottleneck
    busy = [sum(each.busy_us for each in timeline.usage if each.of.kind == kind) for kind in ("dma", "kernel")]
    launches = Counter(command.name for command in result.commands if command.kind == "launch")
    if timeline.overlap_us or min(busy) < timeline.end_us / 5 or max(launches.values(), default=0) < 2:
        return finding
    return replace(finding, bottleneck=replace(named, reason=f"{named.reason} Transfers and kernels never overlap."))
