"""A bottleneck, with what is needed to relieve it."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stallscope_sim.engine.result import Bottleneck, Result
from stallscope_sim.engine.wording import counted

MOSTLY = 0.8
"""The share from which one cause is taken to explain the whole."""


class Limitation(enum.Enum):
    """In what way a thing is too slow."""

    LINK_RATE = enum.auto()
    LINK_LATENCY = enum.auto()
    DEPTH = enum.auto()
    KERNEL_PACE = enum.auto()
    STEP_COUNT = enum.auto()
    """The kernel already takes a step in every cycle."""
    BANK = enum.auto()
    DMA = enum.auto()
    HOST_COMPUTE = enum.auto()
    HOST_ENQUEUE = enum.auto()
    LAUNCH_COST = enum.auto()


class Suspect(NamedTuple):
    limitation: Limitation
    name: str


@dataclass(frozen=True, slots=True)
class Finding:
    bottleneck: Bottleneck
    suspects: tuple[Suspect, ...]
    """The one named, and those that are as slow or as shallow, so that relieving one alone may gain nothing."""


def share_of_run(cycles: float, result: Result) -> str:
    return f"{min(100 * cycles / max(result.cycles, 1), 100):.0f}% of the run"


def listed(names: Sequence[str]) -> str:
    if len(names) > 3:
        return f"{names[0]}, {names[1]} and {counted(len(names) - 2, 'other')}"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
