"""What sizing found. Fields are named as in the JSON, which `docs/sizing.md` describes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from stallscope_sim.engine.result import Verdict

from .memories import Memories

GoalName: TypeAlias = Literal["safe", "rate"]
STAND_INS = "Stand-ins took the place of the RTL blocks"
"""Starts the last part of the note, for a design with blocks."""


@dataclass(frozen=True, slots=True)
class TradeOff:
    """Depths that are safe and take less memory than the answer, but more cycles."""

    total_bits: int
    memories: Memories
    cycles: int
    depths: Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class Sizing:
    goal: GoalName
    verdict: Verdict | Literal["loss"]
    """`finished` with an answer, the kind of hang or the `loss` that no depth cures, or `limit` if it was stopped."""
    depths: Mapping[str, int] | None = None
    optimal: bool = False
    """It is proved that no depths with fewer bits in all meet the goal."""
    total_bits: int | None = None
    lower_bound_bits: int | None = None
    """It is proved that no depths with fewer bits meet the goal."""
    memories: Memories | None = None
    declared: Mapping[str, int] = field(default_factory=dict, repr=False)
    trade_offs: tuple[TradeOff, ...] = field(default=(), repr=False)
    cycles: int | None = None
    unbounded_cycles: int | None = None
    reasons: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Why each channel has its depth."""
    note: str
    """Why the depths are least, why that is not proved, or why there are none."""


class SizingInterrupted(KeyboardInterrupt):
    """Ctrl-C ended the search. `result` has the best depths so far, if any, and the verdict `limit`."""

    def __init__(self, result: Sizing) -> None:
        super().__init__()
        self.result = result
