"""Finds the least channel depths with which a design finishes, or runs at its full rate."""

from .cure import least_safe_depths
from .result import Sizing
from .sizer import size

__all__ = ["Sizing", "least_safe_depths", "size"]
