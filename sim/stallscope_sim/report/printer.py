"""Prints wrapped prose, tables and warnings to a terminal or a pipe."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Literal, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stallscope.design.errors import Notice

from .formatting import position_text, printable
from .listing import Listing, condensed, highest_ranked
from .warnings import by_cause, likewise

_MOST_ROWS, _MOST_NOTES, _MOST_CAUSES = 40, 4, 3
_PROSE_WIDTH, _PIPED_WIDTH = 80, 1000


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1, which here means a hang."""
        raise BrokenPipeError


class Printer:
    """Long lists are cut short, with a note that says so, unless `everything` is set."""

    def __init__(self, stream: TextIO, everything: bool) -> None:
        # In a pipe a row is never folded, so that it can be searched for.
        self._console = _Console(file=stream, width=None if stream.isatty() else _PIPED_WIDTH)
        self._width = self._console.width if stream.isatty() else _PROSE_WIDTH
        self.everything = everything

    def say(self, text: str = "", style: str = "", lead: str = "") -> None:
        """Prints a paragraph. `lead` starts its first line, and the other lines are indented as far."""
        lines = textwrap.wrap(
            printable(text),
            self._width,
            initial_indent=printable(lead),
            subsequent_indent=" " * len(lead),
            break_long_words=False,
            break_on_hyphens=False,
        )
        self._console.print(Text("\n".join(lines), style), soft_wrap=True)

    def table(self, listing: Listing, most: int = _MOST_ROWS) -> None:
        """Of more rows than `most`, once like ones are folded, those of the highest rank are printed."""
        if not listing.rows:
            return
        if not self.everything:
            listing = condensed(listing)
        kept = self.kept_rows([row.priority for row in listing.rows], most)
        if kept:
            self._rows(listing, kept)
        if len(kept) < len(listing.rows):
            self.say(f"Of {len(listing.rows):,} rows, these are the {len(kept)} {listing.ranking}; see --all.", "dim")
        notes = listing.notes if self.everything else listing.notes[:_MOST_NOTES]
        for note in notes:
            self.say(note)
        self.mention_rest(len(listing.notes) - len(notes), "like these")
        self.say()

    def _rows(self, listing: Listing, kept: Sequence[int]) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for position, heading in enumerate(listing.headings):
            is_text = position in listing.text_columns
            justify: Literal["left", "right"] = "left" if is_text else "right"
            table.add_column(Text(printable(heading)), justify=justify, no_wrap=not is_text, overflow="fold")
        for row in (listing.rows[position] for position in kept):
            table.add_row(*(Text(printable(cell)) for cell in row.cells), style="yellow" if row.notable else None)
        self._console.print(table)

    def warnings(self, notices: Sequence[Notice]) -> None:
        seen: Counter[str] = Counter()
        left_out: Counter[str] = Counter()
        for cause in [[notice] for notice in notices] if self.everything else by_cause(notices):
            first = cause[0]
            seen[first.code] += 1
            if self.everything or seen[first.code] <= _MOST_CAUSES:
                position = f"{position_text(first.where)}: " if first.where else ""
                self.say(f"{position}warning: {first.code}", "yellow")
                self.say(first.message, lead="  ")
                if others := likewise(cause):
                    self.say(others, lead="  ")
            else:
                left_out[first.code] += len(cause)
        for code, number in left_out.items():
            self.mention_rest(number, f"{code} warnings")
        if notices:
            self.say()

    def kept_rows(self, ranks: Sequence[float] | Sequence[tuple[float, ...]], most: int = _MOST_ROWS) -> list[int]:
        """The indices of the rows to print, given the rank of each."""
        return highest_ranked(ranks, len(ranks) if self.everything else most)

    def mention_rest(self, number: int, what: str) -> None:
        if number > 0:
            self.say(f"And {number:,} more {what}; see --all.", "dim")
