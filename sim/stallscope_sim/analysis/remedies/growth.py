"""Measures whether the depth that a channel needs grows with the number of values that pass through it.

Which parameter counts a design's items is not known. But with blocking accesses, how far a run gets in strict order
depends on the depths alone, as it does with pipelines that stall as a whole. So a few runs that are too shallow show
what depth each part of the traffic needs.
"""

from collections.abc import Mapping

from stallscope_sim.analysis.sizing.evidence import Evidence
from stallscope_sim.engine.result import Result
from stallscope_sim.engine.wording import counted
from stallscope_sim.simulation import Simulation

from .notes import transfers

# How far, as a share of all values, a point may lie off the line of steady growth.
_TOLERANCE = 0.25


def growth_notes(simulation: Simulation, grown: Mapping[str, int], cured: Result) -> tuple[str, ...]:
    """A finding about the channel that must grow most, and its probes. Empty if the depth is too small for a trend."""
    name = max(grown, key=lambda each: grown[each] - simulation.depths[each])
    needed, total = grown[name], transfers(cured, "write", name)
    if needed < 2:
        return ()

    def run_at(depth: int) -> Result:
        return simulation.rerun({**grown, name: depth}, strict=not simulation.schedule.stalls_whole)

    almost = run_at(needed - 1)
    nearly = transfers(almost, "write", name)
    # The last values may be waiting in full channels upstream, so the one that got furthest tells how late it is.
    full = {name, *Evidence(simulation.schedule).blocking(almost)}
    reached = max((transfers(almost, "write", each) + 1) / max(transfers(cured, "write", each), 1) for each in full)
    launches = _launches(almost, cured)
    if launches > 1 and abs(reached * launches - 1) <= _TOLERANCE:
        return (
            "The depth needed follows the number of items in one launch. Expect a longer launch to hang again.",
            f"{name} needs all {needed:,} near the end of the first of {launches:,} launches, and no more later.",
        )
    if reached <= 0.5:
        return (
            "The depth needed does not grow over this run. A longer burst may need more.",
            f"{name} needs all {needed:,} within its first {nearly + 1:,} values, and no more for the other "
            f"{total - nearly - 1:,}.",
        )
    half = needed // 2
    lowest = next(plan.channel.least_depth for plan in simulation.schedule.channels if plan.channel.name == name)
    least, halfway = (transfers(run_at(depth), "write", name) for depth in (lowest, half))
    on_the_line = least + (nearly - least) * half / (needed - 1)
    if 2 * least <= total and reached >= 1 - _TOLERANCE and abs(halfway - on_the_line) <= _TOLERANCE * total:
        return (
            "The depth needed grows with the number of items, so more will hang again.",
            f"At depth {half:,}, {name} takes {counted(halfway, 'value')} before the hang, and all {total:,} need "
            f"depth {needed:,}.",
        )
    return (
        "This run does not show whether the depth needed grows with the number of items. Try more items.",
        f"{name} takes {least:,} of its {total:,} values at depth {lowest}, and {nearly:,} at depth {needed - 1:,}.",
    )


def _launches(hung: Result, cured: Result) -> int:
    """How often the whole run launches the kernels that are part of the hang."""
    waiting = {wait.who.name for wait in hung.hang.chain if wait.who.kind == "kernel"} if hung.hang else set()
    return max((kernel.launches for kernel in cured.kernels if kernel.name in waiting), default=1)
