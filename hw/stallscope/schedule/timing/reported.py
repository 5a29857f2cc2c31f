"""Times a step as a vendor's report says, where its dependences allow that."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from stallscope.design.compiler import Operator
from stallscope.design.processes import Receive, Send
from stallscope.design.reported import LoopFigures, Stage
from stallscope.design.statements import Effect, Load, Write
from stallscope.design.values import Value
from stallscope.schedule.actions import GlobalStore
from stallscope.schedule.lowering.step import Placed, Step
from stallscope.schedule.pipeline import Limit

if TYPE_CHECKING:
    from .offsets import StepTiming

_MOST_HASTE = 8


@dataclass(frozen=True)
class Pace:
    """What a step is timed to, beyond the compiler's rules."""

    least_ii: int | None = None
    """In place of the one that the loop asks for."""
    least_latency: int = 0
    outputs_at: int = 0
    """The least offset of whatever `ends_a_trip`."""
    haste: int = 0
    """From 0, which leaves operators as they are, to `_MOST_HASTE`, which leaves them no registers."""
    spared: frozenset[Value | Effect] = frozenset()
    is_promised: bool = False
    """See `Operator.hurried_latency`."""
    stages: tuple[Stage, ...] = ()
    """Least offsets, which outrank `outputs_at`."""

    def operator(self, node: Value | Effect, usual: Operator) -> Operator:
        """Global memory answers no sooner for any haste."""
        if self.is_promised and usual.hurried_latency is not None:
            return replace(usual, latency=min(usual.hurried_latency, usual.latency))
        if not self.haste or node in self.spared or not isinstance(node, Value | Load):
            return usual
        latency = usual.latency * (_MOST_HASTE - self.haste) // _MOST_HASTE
        return Operator(latency, usual.delay if self.haste < _MOST_HASTE else 0)


def ends_a_trip(placed: Placed) -> bool:
    """It hands on what the innermost loop has made, or lets the next run of that loop start."""
    is_output = isinstance(placed.action, Write | GlobalStore | Send)
    return not placed.segment.before and (is_output or (isinstance(placed.action, Receive) and not placed.inner))


def as_reported(step: Step, figures: LoopFigures, time: Callable[[Pace], "StepTiming"]) -> "StepTiming | None":
    """None if the II cannot be met. The latency may stay higher. Code around the loop keeps its operators."""
    spared = frozenset[Value | Effect](
        [*step.flat.outer_values(), *(each.action for each in step.placed if not each.inner)]
    )
    ii, latency = figures.interval, figures.latency

    def timed(pace: Pace) -> "StepTiming":
        return time(replace(pace, stages=figures.stages))

    @cache
    def hurried(haste: int) -> "StepTiming":
        return timed(Pace(ii, haste=haste, spared=spared))

    def least_haste(is_enough: Callable[["StepTiming"], bool]) -> int | None:
        if is_enough(hurried(0)):
            return 0
        if not is_enough(hurried(_MOST_HASTE)):
            return None
        return bisect_left(range(_MOST_HASTE), True, lo=1, key=lambda haste: is_enough(hurried(haste)))

    def has_ii(timing: "StepTiming") -> bool:
        return timing.ii <= (ii or hurried(0).ii)

    if (haste := least_haste(has_ii)) is None:
        return None
    if latency:
        # Where memory or the code around the loop takes longer than that, the loop's own time comes on top.
        rest = hurried(_MOST_HASTE).end if hurried(haste).end > latency else 0
        most = latency + rest if rest > latency else latency
        haste = least_haste(lambda timing: has_ii(timing) and timing.end <= most) or haste
    timing = hurried(haste)
    if latency and timing.end < latency:
        longer = timed(Pace(ii, latency, latency, haste, spared))
        if longer.end > latency:  # Outputs that keep an order cannot all come last.
            longer = timed(Pace(ii, latency, 2 * latency - longer.end, haste, spared))
        # Nor can one that the next step waits for be put off.
        timing = longer if has_ii(longer) and longer.end == latency else timed(Pace(ii, latency, 0, haste, spared))
    if ii and ii > 1:
        reason = f"the report says: {figures.reason}" if figures.reason else f"the report gives II {ii}"
        timing = replace(timing, limit=Limit(reason, step.flat.leaf.loop.where))
    return timing
