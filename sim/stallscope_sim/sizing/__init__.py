"""Finds the least channel depths with which a design finishes, or runs at its full rate."""

from .cure import least_safe_depths

__all__ = ["least_safe_depths"]
