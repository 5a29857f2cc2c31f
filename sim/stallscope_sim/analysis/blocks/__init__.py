"""Completes a run that has blocks of the user's own RTL, which the model cannot run again.

Start at `run.py`. `bottleneck` works from that one run's counters, `comparison` holds each block against its
stand-in, and `fix` looks for depths that cure a hang.
"""

from .run import run_with_blocks

__all__ = ["run_with_blocks"]
