"""Measures whether the depth that a channel needs grows with the number of values that pass through it.

Which parameter counts a design's items is not known. But with blocking accesses, how far a run gets in strict order
depends on the depths alone, so a few runs that are too shallow show what depth each part of the traffic needs.
"""

from collections.abc import Mapping

from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import Simulation

from .notes import transfers

# How far, as a share of all values, a point may lie off the line of steady growth.
_TOLERANCE = 0.25


def growth_note(simulation: Simulation, grown: Mapping[str, int], cured: Result) -> str | None:
    """About the channel that must grow most. None if its traffic is too little to show a trend."""
    name = max(grown, key=lambda each: grown[each] - simulation.depths[each])
    needed, total = grown[name], transfers(cured, "write", name)
    if needed < 2:
        return None

    def admitted(depth: int) -> int:
        return transfers(simulation.rerun({**grown, name: depth}, strict=True), "write", name)

    nearly = admitted(needed - 1)
    if 2 * (nearly + 1) <= total:
        return (
            f"The depth needed does not grow over this run: {name} needs all {needed:,} within its first "
            f"{nearly + 1:,} values, and no more for the other {total - nearly - 1:,}. A longer burst may need more."
        )
    half = needed // 2
    least, halfway = admitted(0), admitted(half)
    on_the_line = least + (nearly - least) * half / (needed - 1)
    slack = _TOLERANCE * total
    if 2 * least <= total and total - nearly - 1 <= slack and abs(halfway - on_the_line) <= slack:
        return (
            f"The depth needed grows with the number of items: at depth {half:,}, {name} takes {halfway:,} values "
            f"before the hang, and all {total:,} need depth {needed:,}. Expect more items to hang again."
        )
    return (
        f"This run does not show whether the depth needed grows with the number of items: {name} takes {least:,} of "
        f"its {total:,} values at depth 0, and {nearly:,} at depth {needed - 1:,}. Try more items."
    )
