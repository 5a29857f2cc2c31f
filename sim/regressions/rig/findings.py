"""Rows that the tests measure inside a simulator, and the tables that the run ends on."""

import enum
import json
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

_FILE = "findings.jsonl"

Finding = tuple[str, list[str]]


class Topic(enum.Enum):
    """A table's title, and its columns."""

    UNITS = ("Compute units at II 8", "design", "items", "cycles", "cycles an item")
    CLOCKS = ("Occupancy of the link", "kernel clock", "with a 156.25 MHz clock", "as a metered link")
    LINK = ("On a 40 Gbit/s link", "word", "MHz", "Stall%", "Occupancy%", "MB/s", "Stall% upstream")
    VERDICTS = ("Deadlock verdicts", "kernels", "items", "verdict", "stalled for ever")


def record(topic: Topic, *cells: object) -> None:
    with open(_FILE, "a", encoding="utf-8") as file:
        print(json.dumps([topic.name, [str(cell) for cell in cells]]), file=file)


def read_findings(folder: Path) -> list[Finding]:
    file = folder / _FILE
    return [tuple(json.loads(line)) for line in file.read_text(encoding="utf-8").splitlines()] if file.exists() else []


def print_findings(findings: Sequence[Finding]) -> None:
    console = Console(markup=False, highlight=False)
    for topic in Topic:
        title, *columns = topic.value
        table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for name, cells in findings:
            if name == topic.name:
                table.add_row(*cells)
        if table.row_count:
            console.print()
            console.print(table)
