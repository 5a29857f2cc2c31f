"""Text for people: wrapped prose, tables and warnings, cut short unless everything is asked for."""

import heapq
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stallscope.design.errors import Notice, Source

from .tables import Listing

MOST_ROWS, _MOST_NOTES = 40, 5
_PROSE_WIDTH, _PIPED_WIDTH = 80, 1000


def shown(where: Source) -> str:
    """The position as short as still finds the file."""
    path = Path(where.file)
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{where.line}"


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1, which here means a hang."""
        raise BrokenPipeError


class Page:
    def __init__(self, stream: TextIO, everything: bool) -> None:
        # In a pipe a row is never folded, so that it can be searched for.
        self._console = _Console(file=stream, width=None if stream.isatty() else _PIPED_WIDTH)
        self._width = self._console.width if stream.isatty() else _PROSE_WIDTH
        self._everything = everything

    def say(self, text: str = "", style: str = "", lead: str = "") -> None:
        lines = textwrap.wrap(
            text,
            self._width,
            initial_indent=lead,
            subsequent_indent=" " * len(lead),
            break_long_words=False,
            break_on_hyphens=False,
        )
        self._console.print(Text("\n".join(lines), style), soft_wrap=True)

    def table(self, listing: Listing) -> None:
        if not listing.rows:
            return
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for position, heading in enumerate(listing.headings):
            is_text = position in listing.text_columns
            table.add_column(heading, justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold")
        kept = self.highest([row.rank for row in listing.rows], MOST_ROWS)
        for row in (listing.rows[position] for position in kept):
            table.add_row(*map(Text, row.cells), style="yellow" if row.notable else None)
        self._console.print(table)
        if len(kept) < len(listing.rows):
            self.say(f"Of {len(listing.rows):,} rows, these are the {len(kept)} {listing.ranking}; see --all.", "dim")
        notes = listing.notes if self._everything else listing.notes[:_MOST_NOTES]
        for note in notes:
            self.say(note)
        self.mention_rest(len(listing.notes) - len(notes), "like these")
        self.say()

    def warnings(self, notices: Sequence[Notice]) -> None:
        seen: Counter[str] = Counter()
        for notice in notices:
            seen[notice.code] += 1
            if self._everything or seen[notice.code] <= _MOST_NOTES:
                self.say(f"{f'{shown(notice.where)}: ' if notice.where else ''}warning: {notice.code}", "yellow")
                self.say(notice.message, lead="  ")
        for code, number in seen.items():
            self.mention_rest(0 if self._everything else number - _MOST_NOTES, f"{code} warnings")
        if notices:
            self.say()

    def highest(self, ranks: Sequence[float], most: int) -> list[int]:
        """Positions, in their own order."""
        return sorted(heapq.nlargest(len(ranks) if self._everything else most, range(len(ranks)), ranks.__getitem__))

    def mention_rest(self, number: int, what: str) -> None:
        if number > 0:
            self.say(f"And {number:,} more {what}; see --all.", "dim")
