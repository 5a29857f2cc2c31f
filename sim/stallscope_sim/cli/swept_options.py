"""The options that a sweep can vary, as it does -D."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from stallscope.builder.runtime import NO_QUIRK, quirks_named
from stallscope.design.errors import StallscopeError

Parse = Callable[[str], Any]
_SINGLE = {"--clock": "clock_mhz", "--compiler": "compiler"}
_REPEATED = {"--depth": "depths", "--arg": "kernel_arguments", "--quirk": "quirks"}


class _Listed(NamedTuple):
    values: list[Any]


def split_list(text: str) -> list[str]:
    return [each.strip().replace("\\,", ",") for each in re.split(r"(?<!\\),", text)]


def listing(flag: str, parse: Parse) -> Parse:
    """Lets such an option take `A,B` or `NAME=A,B`."""

    def parse_each(text: str) -> _Listed:
        name, equals, values = text.partition("=") if flag in ("--depth", "--arg") else ("", "", text)
        return _Listed([parse(f"{name}{equals}{each}") for each in split_list(values)])

    return parse_each if flag in _SINGLE | _REPEATED else parse


def take_axes(arguments: argparse.Namespace) -> dict[str, list[Any]]:
    """The lists of several values, by names such as `--depth jobs`. In `arguments`, each is left with its first."""
    axes: dict[str, list[Any]] = {}

    def first(flag: str, listed: _Listed) -> Any:
        values = listed.values
        if len(values) > 1:
            name = f"{flag} {values[0][0]}" if isinstance(values[0], tuple) else flag
            if name in axes:
                raise StallscopeError(f"{name} lists values twice; list them in one")
            axes[name] = [each[1] if isinstance(each, tuple) else getattr(each, "name", each) for each in values]
        return values[0]

    for flag, attribute in _SINGLE.items():
        given = getattr(arguments, attribute)
        setattr(arguments, attribute, given and first(flag, given))
    fixed_quirks = [each.values[0] for each in arguments.quirks if len(each.values) == 1]
    for flag, attribute in _REPEATED.items():
        setattr(arguments, attribute, [first(flag, each) for each in getattr(arguments, attribute)])
    arguments.quirks = fixed_quirks
    quirks_named([each for each in axes.get("--quirk", ()) if each != NO_QUIRK])
    return axes
