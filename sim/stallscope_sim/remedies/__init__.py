"""What cures a hang, found by running the design again."""

from .diagnosis import diagnose

__all__ = ["diagnose"]
