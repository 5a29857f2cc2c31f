"""A table as data, and ways to shorten it. Every cell is plain text, so no name is ever read as markup."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

LEAST_FOLDED = 3
"""Fewer things than this read better one by one."""
_NUMBER = re.compile("([0-9]{1,18})")
_MOST_RUNS = 2


class Figure(str):
    """A cell that knows the number which it shows, so that rows can be sorted and given as a range."""

    value: float

    def __new__(cls, value: float, text: str | None = None) -> Self:
        figure = super().__new__(cls, f"{value:,}" if text is None else text)
        figure.value = value
        return figure


@dataclass(frozen=True)
class Row:
    cells: tuple[str, ...]
    rank: float = 0
    """When a table is cut short, the rows of the highest rank stay."""
    notable: bool = False
    """Whether it is highlighted."""
    like: Hashable = None
    """Rows that share this key may be folded into one."""
    idle: bool = False
    """It has nothing to show, and may be left to a count."""
    marked: bool = False
    """It belongs to the bottleneck or to the cause of a hang, and outranks all others."""
    about: Hashable = None
    """The thing that it describes. A page links to it."""

    @property
    def priority(self) -> tuple[bool, bool, float]:
        return self.marked, not self.idle, self.rank


@dataclass(frozen=True)
class Listing:
    headings: tuple[str, ...]
    text_columns: tuple[int, ...]
    """By index. The other columns hold figures, which are right-aligned and never wrapped."""
    rows: list[Row]
    ranking: str
    """Describes the rows of the highest rank, as in "that stall most"."""
    notes: list[str] = field(default_factory=list)
    idleness: str = ""
    """Follows the number of idle things, as in "units never ran"."""
    slight: float = 0
    """A marked row stands apart from its like if their ranks differ by more than this."""


def highest_ranked(ranks: Sequence[float] | Sequence[tuple[float, ...]], most: int) -> list[int]:
    """The indices of the `most` highest ranks, in ascending order."""
    return sorted(heapq.nlargest(most, range(len(ranks)), ranks.__getitem__))


def condensed(listing: Listing) -> Listing:
    """With like rows as one that gives their range, and idle rows as a count."""
    groups: dict[Hashable, list[Row]] = defaultdict(list)
    idle = len({row.about for row in listing.rows if row.idle and not row.marked})
    for position, row in enumerate(listing.rows):
        if idle < LEAST_FOLDED or row.marked or not row.idle:
            groups[position if row.like is None else (row.like, row.idle)].append(row)
    # A row that stands apart follows its like, and a row of a small group keeps its place.
    places = {id(row): position for position, row in enumerate(listing.rows)}
    placed = []
    for group in groups.values():
        ranks = [row.rank for row in group]
        apart = [row for row in group if row.marked] if max(ranks) - min(ranks) > listing.slight else []
        for part in ([row for row in group if not (apart and row.marked)], apart):
            rows = [_folded(part)] if len(part) >= LEAST_FOLDED else part
            placed += [(places[id(group[0] if len(group) >= LEAST_FOLDED else row)], row) for row in rows]
    notes = [f"{idle:,}{' more' * bool(groups)} {listing.idleness}; see --all."] * (idle >= LEAST_FOLDED)
    rows = [row for _, row in sorted(placed, key=lambda each: each[0])]
    return replace(listing, rows=rows, notes=[*notes, *listing.notes])


def _folded(rows: Sequence[Row]) -> Row:
    first, *others = zip(*(row.cells for row in rows), strict=True)
    return Row(
        (name_range(first), *map(_cell_range, others)),
        max(row.rank for row in rows),
        any(row.notable for row in rows),
        marked=any(row.marked for row in rows),
    )


def _cell_range(cells: Sequence[str]) -> str:
    figures = [cell for cell in cells if isinstance(cell, Figure)]
    if not figures:
        return _starred(cells)
    low, high = (extreme(figures, key=lambda figure: figure.value) for extreme in (min, max))
    if low == high:
        return low
    is_coarse = high.value - low.value >= (1 if abs(low.value) >= 10 else 2)
    sign = "+" if low.startswith("+") else "-"
    ends = [f"{end.value:{sign},.0f}" if is_coarse else end for end in (low, high)]
    return (" to " if low.startswith(("+", "-")) else "-").join(ends)


def family(name: str) -> tuple[str, ...]:
    """What like names have in common: all but their numbers."""
    return tuple(_NUMBER.split(name)[::2])


def _pieces(names: Sequence[str]) -> list[tuple[str, ...]]:
    """Of names of one family, the values that each piece takes: texts, with numbers between them."""
    return [tuple(dict.fromkeys(piece)) for piece in zip(*map(_NUMBER.split, names), strict=True)]


def _starred(names: Sequence[str]) -> str:
    return "".join(piece[0] if len(piece) == 1 else "*" for piece in _pieces(names))


def name_range(names: Sequence[str]) -> str:
    """Names of one family as one: `pe[0-3][0-3]`, `fork0-24,26-49` or, with many missing, `12 of pe[*][*]`."""
    names = list(dict.fromkeys(names))
    pieces = _pieces(names)
    runs = [list(piece) if len(piece) == 1 else _runs(piece) for piece in pieces]
    if math.prod(map(len, pieces)) == len(names) and max(map(len, runs)) <= _MOST_RUNS:
        return "".join(map(",".join, runs))
    return f"{len(names):,} of {_starred(names)}"


def _runs(numbers: Sequence[str]) -> list[str]:
    runs: list[list[str]] = []
    for number in sorted(numbers, key=int):
        if runs and int(number) == int(runs[-1][-1]) + 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return ["-".join(run) for run in runs]


def name_ranges(names: Sequence[str]) -> list[str]:
    """Each family that has enough members as one name."""
    families = defaultdict(list)
    for name in dict.fromkeys(names):
        families[family(name)].append(name)
    return [name for like in families.values() for name in ([name_range(like)] if len(like) >= LEAST_FOLDED else like)]
