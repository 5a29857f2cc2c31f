"""Completes a hang with its fix and notes, by running the design again.

Start at `diagnosis.py`. The depths come from `sizing.cure`; `notes.py` and `growth.py` say what the re-runs showed.
"""

from .diagnosis import diagnose

__all__ = ["diagnose"]
