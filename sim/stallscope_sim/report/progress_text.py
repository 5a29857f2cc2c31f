"""The progress of a run or a search, as one line for a terminal."""

from datetime import timedelta
from typing import TextIO

from rich.console import Console
from rich.progress_bar import ProgressBar
from rich.text import Text

from stallscope_sim.engine.activity import Activity
from stallscope_sim.engine.wording import counted

from .formatting import abridged

_BAR_WIDTH, _LEAST_BAR_WIDTH = 20, 6


def progress_line(activity: Activity, cycles_per_s: float, seconds: float, terminal: TextIO) -> str:
    """The bar fills towards --max-cycles. Without that the end is not known, and it pulses."""
    cycle, limit = activity.cycle, activity.max_cycles
    title = activity.stage or ("Running" if cycle is not None else "Summing up" if activity.runs else "Compiling")
    figures = [counted(activity.runs, "run")] if activity.stage else []
    if cycle is not None and not activity.stage:
        figures.append(f"{abridged(cycle)}{f' of {abridged(limit)}' if limit else ''} cycles")
    if cycles_per_s:
        figures.append(f"{abridged(cycles_per_s)} cycles/s")
    figures.append(str(timedelta(seconds=int(seconds))))

    console, tail = Console(file=terminal), "  ".join(figures)
    # A line that wrapped could not be erased.
    room = console.width - 1
    width = max(min(_BAR_WIDTH, room - len(title) - len(tail) - 2), _LEAST_BAR_WIDTH)
    bar = ProgressBar(total=None if activity.stage else limit, completed=cycle or 0, width=width)
    drawn = Text.assemble(*((segment.text, segment.style or "") for segment in console.render(bar)))
    drawn.truncate(width, pad=True)
    line = Text(title)
    line.truncate(max(room - width - len(tail) - 2, 8), overflow="ellipsis")
    line = Text(" ").join([line, drawn, Text(tail)])
    line.truncate(room)
    with console.capture() as captured:
        console.print(line, end="", soft_wrap=True)
    return captured.get()
