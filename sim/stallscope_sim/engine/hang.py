"""Why a run hangs, and what cures it. Fields are named as in the JSON, which `docs/hangs.md` describes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from stallscope.design.errors import Source

if TYPE_CHECKING:
    from .result import Thing

Cause: TypeAlias = Literal["host", "not-launched", "count", "depth", "cycle"]


@dataclass(frozen=True, slots=True)
class Wait:
    who: "Thing"
    waits_for: "Thing"
    where: Source
    reason: str
    at_fault: bool
    """Part of the wait cycle or the dead end that is the hang's cause, rather than held up by it."""


@dataclass(frozen=True, slots=True)
class Fix:
    depths: Mapping[str, int]
    """Only of the channels that must grow."""


@dataclass(frozen=True, slots=True)
class Hang:
    cause: Cause
    chain: tuple[Wait, ...]
    fix: Fix | None = None
    notes: tuple[str, ...] = ()
    """What the re-runs showed, the most important first."""
    seed: int | None = None
    """The seed of the jitter under which it happened, if any."""
