"""Phrases that errors, warnings and reports share."""

import os
from collections.abc import Sequence

from stallscope.design.errors import Source
from stallscope.design.network import Kernel

_MOST_NAMES = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unit_index(kernel: Kernel, number: int) -> tuple[int, ...]:
    """A compute unit's place in each dimension, as in the source. An only unit has none."""
    index: tuple[int, ...] = ()
    for extent in reversed(kernel.unit_shape or (len(kernel.units),)):
        number, place = divmod(number, extent)
        index = (place, *index)
    return index if len(kernel.units) > 1 else ()


def indexed(name: str, index: Sequence[int]) -> str:
    return name + "".join(f"[{place}]" for place in index)


def unit_name(kernel: Kernel, number: int) -> str:
    return indexed(kernel.name, unit_index(kernel, number))


def short_place(where: Source) -> str:
    """Without the file's folder."""
    return os.path.basename(str(where))


def listed_briefly(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + (f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else "")
