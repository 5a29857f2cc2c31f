"""Presets for a board's global memory and PCIe link, read from `boards.toml`."""

import difflib
import tomllib
from dataclasses import dataclass
from pathlib import Path

from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Banks

from .runtime import Runtime


@dataclass(frozen=True)
class Board:
    banks: Banks
    runtime: Runtime


def board_named(name: str) -> Board:
    presets = tomllib.loads(Path(__file__).with_name("boards.toml").read_text(encoding="utf-8"))
    if not isinstance(name, str) or name not in presets:
        nearest = "".join(f"did you mean {near!r}? " for near in difflib.get_close_matches(str(name), presets, n=1))
        raise StallscopeError(f"there is no board {name!r}; {nearest}choose from {', '.join(presets)}")
    return Board(Banks(**presets[name]["banks"]), Runtime(**presets[name]["runtime"]))
