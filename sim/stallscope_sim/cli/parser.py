"""argparse, with errors that are raised like any other, and help that keeps its lines."""

import argparse
import textwrap
from typing import Any, NoReturn

from stallscope.design.errors import StallscopeError
from stallscope.design.spelling import no_such

from .outputs import write_text


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, formatter_class=_Formatter, **options)

    def error(self, message: str) -> NoReturn:
        raise StallscopeError(f"{message}{' See' if message.endswith('?') else '; see'} {self.prog} --help")

    def print_help(self, file: object = None) -> None:
        write_text("-", [self.format_help()])


class CommandParser(Parser):
    """Refuses unknown words itself. argparse would leave them to the top parser, which lacks the command's options."""

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        parsed, unknown = super().parse_known_args(*arguments, **options)
        if strange := [word for word in unknown if word.startswith("-")]:
            self.error(no_such("option", strange[0].partition("=")[0], self._option_string_actions))
        if unknown:
            hint = "; each NAME=VALUE needs an option before it, such as -D" if "=" in unknown[0] else ""
            self.error(f"unexpected argument {unknown[0]!r}{hint}")
        return parsed, unknown


class _Formatter(argparse.HelpFormatter):
    """Wraps each line of a text by itself, and never at the hyphen of a name that has to be typed."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        wrapped = (textwrap.wrap(line, width, break_on_hyphens=False) for line in text.splitlines())
        return [piece for pieces in wrapped for piece in pieces or [""]]

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in self._split_lines(text, width - len(indent)))
