"""Synthesizable blocks, each an `amaranth.lib.wiring.Component` that can be used alone."""

from .arithmetic import Divide, FloatAdd, FloatCompare, FloatMultiply, FloatToInt, IntToFloat, Multiply
from .bank import Bank
from .channel import Channel
from .coalescer import LoadCoalescer, StoreCoalescer
from .compute_unit import ComputeUnit
from .dispatcher import Dispatcher
from .link import Link

__all__ = [
    "Bank",
    "Channel",
    "ComputeUnit",
    "Dispatcher",
    "Divide",
    "FloatAdd",
    "FloatCompare",
    "FloatMultiply",
    "FloatToInt",
    "IntToFloat",
    "Link",
    "LoadCoalescer",
    "Multiply",
    "StoreCoalescer",
]
