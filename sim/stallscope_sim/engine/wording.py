"""Phrases that errors, warnings and reports share."""

import difflib
from collections.abc import Collection

from stallscope.design.network import Kernel

_MOST_LISTED = 12


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def no_such(kind: str, name: str, known: Collection[str]) -> str:
    message = f"there is no {kind} {name!r}"
    if nearest := difflib.get_close_matches(name, known, n=1):
        return f"{message}; did you mean {nearest[0]!r}?"
    if not known:
        return f"{message}, nor any other"
    listed = ", ".join(list(known)[:_MOST_LISTED])
    return f"{message}; choose from {listed}{', ...' if len(known) > _MOST_LISTED else ''}"


def unit_name(kernel: Kernel, number: int) -> str:
    return f"{kernel.name}[{number}]" if len(kernel.units) > 1 else kernel.name
