"""A sweep for people: its progress, and its table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from stallscope_sim.analysis.sweeps import Point, Sweep
from stallscope_sim.engine.wording import counted

from .flags import parameter_flags
from .formatting import bandwidth, position_text
from .listing import Listing, Row
from .printer import Printer
from .sweep_table import FIGURE_HEADINGS, point_cells, problem_text, tie_note


@contextmanager
def progress_bar(total: int, stream: TextIO) -> Iterator[Callable[[], object]]:
    """Gives the function that counts a point. Only a terminal is drawn on."""
    # No thread refreshes it, because points are forked, and a fork would copy that thread's locks.
    with Progress(
        TextColumn("Sweeping"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(file=stream),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not stream.isatty(),
    ) as progress:
        task = progress.add_task("", total=total)
        yield lambda: progress.update(task, advance=1, refresh=True)


def print_sweep(sweep: Sweep, names: list[str], total: int, stream: TextIO) -> None:
    """`names` are the parameters, and `total` the number of points had there been no Ctrl-C."""
    printer, best = Printer(stream, everything=True), sweep.best
    rows = [
        Row(("*" if point is best else "", *point_cells(point)), notable=point.mb_per_s is None)
        for point in sweep.points
    ]
    headings = ("", *names, *FIGURE_HEADINGS)
    printer.table(Listing(headings, (len(names) + 1, len(headings) - 1), rows, ""))

    problems = [(point, problem) for point in sweep.points if (problem := problem_text(point, position_text))]
    for point, problem in problems:
        printer.say(f"{_name(point)}:", "yellow")
        printer.say(problem, lead="  ")
    if problems:
        printer.say()
    if len(sweep.points) < total:
        printer.say(f"Interrupted after {len(sweep.points):,} of {counted(total, 'point')}.", "bold yellow")
    if best:
        measure = f"at {bandwidth(best.mb_per_s)} MB/s" if best.mb_per_s else "in the least time"
        printer.say(f"Best (*): {_name(best)}, {measure}.", "bold green")
        if note := tie_note(sweep):
            printer.say(note)
    else:
        printer.say("No point finished.", "bold red")


def _name(point: Point) -> str:
    return parameter_flags(point.parameters) or "the defaults"
