"""What is said of a comparison, in the terminal, the JSON and the page alike."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from stallscope_sim.engine.wording import counted, listed_briefly
from stallscope_sim.profile.changes import DIGITS, Change, Comparison
from stallscope_sim.profile.stored import Part, StoredRun

from .formatting import duration, thing_text
from .json_text import FORMAT
from .listing import Figure, Listing, Row, family, name_ranges

SLIGHT = 0.01
_SAME_SPEED = 0.005
FIGURE_NAMES = {
    "stall_pct": "Stall%",
    "mb_per_s": "MB/s",
    "transfers": "transfers",
    "depth": "depth",
    "max_fill": "max fill",
    "mean_fill": "mean fill",
    "leftover": "left over",
    "dropped": "dropped",
    "launches": "launches",
    "busy_cycles": "busy cycles",
    "ii": "II",
    "latency": "latency",
    "busy_us": "busy us",
    "idle_us": "idle us",
    "call_latency": "mean latency",
    "call_interval": "mean interval",
}
_OUTCOMES = {
    "finished": "finished in",
    "deadlock": "deadlock after",
    "livelock": "livelock after",
    "limit": "stopped unfinished after",
    "error": "stopped by an error after",
}


def comparison_members(comparison: Comparison) -> dict[str, Any]:
    runs = comparison.before, comparison.after
    keys = ("cycles", "seconds", "clock_mhz", "compiler", "engine", "bottleneck", "warnings")
    return {
        "format": FORMAT,
        "verdicts": [run.verdict for run in runs],  # A `verdict` would be taken to give this command's status.
        **{key: [getattr(run, key) for run in runs] for key in keys},
        "speedup": comparison.speedup,
        "added": tuple({"kind": part.kind, "name": part.name} for part in comparison.added),
        "removed": tuple({"kind": part.kind, "name": part.name} for part in comparison.removed),
        "changes": comparison.changes,
    }


def change_listing(comparison: Comparison) -> Listing:
    rows: list[Row] = []
    for change in comparison.changes:
        name, difference = change_name(change), change.difference
        figures = (
            *(value_figure(change, value) for value in (change.before, change.after)),
            value_figure(change, difference, "+"),
        )
        # Only changes of about one size fold, so that a large one stands out from its like.
        like = (family(name), change.figure, difference > 0, change.before is None, change.after is None)
        size_class = math.floor(math.log(max(change.size, SLIGHT), 3))
        cells = (name, FIGURE_NAMES[change.figure], *figures)
        rows.append(Row(cells, -len(rows), like=(like, size_class), idle=change.size < SLIGHT, about=len(rows)))
    headings = ("What", "Figure", "Before", "After", "Change")
    return Listing(headings, (0, 1), rows, "that changed most", idleness="figures changed slightly")


def change_name(change: Change) -> str:
    return f"channel {change.name}" if change.kind == "channel" else change.name


def value_figure(change: Change, value: float | None, sign: str = "-") -> str:
    if value is None:
        return "none"
    digits = 0 if change.figure not in DIGITS or abs(value) >= 100 else 2 if 0.05 <= abs(value) < 1 else 1
    return Figure(value, f"{value:{sign},.{digits}f}")


def run_text(run: StoredRun) -> str:
    """As in "finished in 260 cycles: 2.60 us at 100 MHz"."""
    time = f"{duration(run.seconds * 1e6)} at {run.clock_mhz:g} MHz"
    return f"{_OUTCOMES.get(run.verdict, run.verdict)} {counted(run.cycles, 'cycle')}: {time}"


def outcome(comparison: Comparison) -> tuple[str, bool | None]:
    """The answer in a few words, and whether it is good news. That is None if it is neither."""
    before, after, speedup = comparison.before, comparison.after, comparison.speedup
    if (before.verdict == "finished") != (after.verdict == "finished"):
        is_better = after.verdict == "finished"
        return "It now finishes" if is_better else "It no longer finishes", is_better
    if after.verdict != "finished":
        return "Neither run finishes", False
    if speedup is None or abs(speedup - 1) < _SAME_SPEED:
        return "The same speed" if before.seconds == after.seconds or speedup else "One run takes no time", None
    return (
        (f"{speedup:,.2f} times as fast", True)
        if speedup > 1
        else (f"It takes {1 / speedup:,.2f} times as long", False)
    )


def remarks(comparison: Comparison) -> Iterator[str]:
    """The differences that are no figures."""
    before, after = comparison.before, comparison.after
    for title, parts in (("Only before", comparison.removed), ("Only after", comparison.added)):
        if parts:
            yield f"{title}: {_names(parts)}."
    for title, more in (("Fewer", before.warnings - after.warnings), ("More", after.warnings - before.warnings)):
        if more:
            counts = (f"{code} ({before.warnings[code]:,} to {after.warnings[code]:,})" for code in more)
            yield f"{title} warnings: {', '.join(counts)}."
    for what, old, new in (("compiler", before.compiler, after.compiler), ("engine", before.engine, after.engine)):
        if old != new:
            yield f"The {what} was {old}, and is now {new}."
    was, now = (run.bottleneck and thing_text(run.bottleneck) for run in (before, after))
    if was and now:
        yield f"The bottleneck is still {now}." if was == now else f"The bottleneck was {was}, and is now {now}."
    elif now:
        yield f"The bottleneck is now {now}."
    elif was and after.verdict == "finished":
        yield f"The bottleneck was {was}, and now there is none."
    if not comparison.changes:
        yield "No figure of an access, a channel or a kernel changed."


def _names(parts: Sequence[Part]) -> str:
    return listed_briefly(name_ranges([f"{part.kind} {part.name}" for part in parts]))
