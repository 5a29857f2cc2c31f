"""The user's source files: which of their lines a page shows, and links to those lines."""

import itertools
import os
from collections import defaultdict
from pathlib import Path

from stallscope.design.errors import Source
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Result
from stallscope_sim.report.marks import marked_lines

from .markup import Content, tag

_CONTEXT_LINES, _MOST_LINES = 7, 2000
_LONGEST_FILLED_GAP, _LONGEST_FILLED_START = 20, 3


def source_lines(data: bytes) -> list[str]:
    """Bytes are split where a compiler ends a line. Text would be split at a form feed and at U+2028 too."""
    return [line.decode("utf-8-sig", "replace") for line in data.splitlines()]


class Sources:
    """The files are read before the run, since they may be edited while it lasts."""

    def __init__(self, schedule: Schedule) -> None:
        self._lines: dict[str, list[str]] = {}
        self.shown: dict[str, list[int]] = {}
        """The line numbers that `choose_lines` chose, by file."""
        self._anchors: dict[Source, str] = {}
        network = schedule.network
        for things in (schedule.sites, network.kernels, network.channels):
            for each in things:
                self.lines(each.where.file)

    def choose_lines(self, result: Result) -> None:
        """Takes the marked lines, the accesses and the loops; then lines around them; then short gaps between.

        Where `_MOST_LINES` does not hold them all, the accesses that stall most come first.
        """
        important = marked_lines(result)
        important += [site.where for site in sorted(result.sites, key=lambda site: -site.stall_pct)]
        important += [pipeline.where for kernel in result.kernels for pipeline in kernel.pipelines]
        chosen: dict[str, set[int]] = defaultdict(set)
        room = _MOST_LINES
        for reach in (0, _CONTEXT_LINES):
            for where in dict.fromkeys(important):
                length = len(self.lines(where.file))
                if room > 0 and where.line <= length:
                    near = set(range(max(where.line - reach, 1), min(where.line + reach, length) + 1))
                    room -= len(near - chosen[where.file])
                    chosen[where.file] |= near
        for lines in chosen.values():
            for before, after in itertools.pairwise([0, *sorted(lines)]):
                if after - before <= min(_LONGEST_FILLED_GAP if before else _LONGEST_FILLED_START, room):
                    lines.update(range(before + 1, after))
                    room -= after - before - 1
        self.shown = {file: sorted(lines) for file, lines in chosen.items()}
        self._anchors = {
            Source(file, line): f"f{position}-{line}"
            for position, (file, lines) in enumerate(self.shown.items())
            for line in lines
        }

    def anchor(self, where: Source) -> str:
        return self._anchors[where]

    def link(self, where: Source | None) -> str | None:
        return f"#{self._anchors[where]}" if where in self._anchors else None

    def place(self, where: Source | None) -> Content:
        """The file and line, as a link if the line is shown."""
        return tag("a.place", str(Source(self.name(where.file), where.line)), href=self.link(where)) if where else None

    def lines(self, file: str) -> list[str]:
        if file not in self._lines:
            try:
                data = Path(file).read_bytes() if os.path.isfile(file) else b""
            except OSError:
                data = b""
            self._lines[file] = source_lines(data)
        return self._lines[file]

    def name(self, file: str) -> str:
        """The file's name, with as much of its folder as tells it from another file of that name."""
        namesakes = {os.path.abspath(other) for other in (file, *self._lines) if Path(other).name == Path(file).name}
        return os.path.relpath(file, os.path.commonpath(namesakes)) if len(namesakes) > 1 else Path(file).name
