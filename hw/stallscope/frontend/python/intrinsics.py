"""Functions that only a kernel can call. The compiler knows them by identity, and `calls` has what they do."""

from collections.abc import Iterable
from typing import Any

from .handles import outside_kernel


def loop(*bounds: Any, ii: int = 1, latency: int = 0) -> Iterable[Any]:
    """`range`, with a least II and a least number of cycles from a step's start to its writes and its end."""
    outside_kernel("ss.loop")


def unroll(*bounds: int) -> Iterable[int]:
    """`range` over constants. The loop's body is copied for each."""
    outside_kernel("ss.unroll", "use range here")


def fence() -> None:
    """Orders the accesses on either side."""
    outside_kernel("ss.fence")


def local(type: Any, n: int) -> Any:
    """An on-chip array of `n` elements, zero at reset and never cleared."""
    outside_kernel("ss.local")


def compute_id() -> int:
    """The number of this compute unit, a constant."""
    outside_kernel("ss.compute_id")


def global_id(dim: int = 0) -> Any:
    """The work-item's position in the launch. A kernel that asks for it is an NDRange kernel."""
    outside_kernel("ss.global_id")
