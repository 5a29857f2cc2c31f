"""Tells whether a design finishes under any timing."""

from .result import CheckResult
from .verdict import check

__all__ = ["CheckResult", "check"]
