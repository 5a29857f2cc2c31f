"""Runs a design, and says what the run shows."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from stallscope.builder import Design, finalize

from .engine.result import Result
from .simulation import Simulation


def run(
    design: Design,
    *,
    engine: str = "model",
    depths: Mapping[str, int] | None = None,
    quirks: Sequence[str] = (),
    max_cycles: int | None = None,
    timing_only: bool = False,
    waves: str | os.PathLike[str] | None = None,
) -> Result:
    """Run a design with its host functions. A hang is a verdict; bad input raises `StallscopeError`.

    `depths` overrides depths by the name of a channel or an array, and `quirks` adds to those of the design's runtime.
    """
    simulation = Simulation(
        finalize(design), depths=depths or {}, quirks=quirks, max_cycles=max_cycles, values=not timing_only
    )
    return simulation.run(engine=engine, keep_data=not timing_only, waves=None if waves is None else Path(waves))
