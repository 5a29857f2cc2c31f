"""Phrases that errors, warnings and reports share."""

import os
from collections.abc import Sequence

from stallscope.design.errors import Source
from stallscope.design.network import Kernel

_MOST_NAMES = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unit_name(kernel: Kernel, number: int) -> str:
    return f"{kernel.name}[{number}]" if len(kernel.units) > 1 else kernel.name


def short_place(where: Source) -> str:
    """Without the file's folder."""
    return os.path.basename(str(where))


def listed_briefly(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + (f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else "")
