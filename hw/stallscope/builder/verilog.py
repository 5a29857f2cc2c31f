"""`ss.Verilog`: a module of the user's own, checked at the line that names it."""

import math
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stallscope.design.blocks import Drive, Setting, SizedNumber, SourceFile, VerilogModule
from stallscope.design.errors import StallscopeError
from stallscope.frontend.python.caller import blaming, caller
from stallscope.frontend.python.signatures import checks_methods

from .kernel_files import base_folder, existing, macro_text

_Path = str | os.PathLike[str]
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
_BASED_NUMBER = re.compile(r"(?P<bits>[1-9]\d{0,4})?'(?P<signed>s)?(?P<base>[bodh])(?P<digits>\w+)", re.IGNORECASE)
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}


@checks_methods
class Verilog:
    """A Verilog or SystemVerilog module for `d.rtl`. Paths are relative to the file that makes this call."""

    def __init__(
        self,
        files: _Path | Sequence[_Path],
        module: str | None = None,
        parameters: Mapping[str, int | float | str] | None = None,
        *,
        include: Sequence[_Path] = (),
        defines: Mapping[str, object] | None = None,
        tie: Mapping[str, int | str] | None = None,
    ) -> None:
        """`module` is by default the one named after the first file, or else the only one.

        `tie` gives inputs a number, "clk", "rst" or "~rst".
        """
        where = caller()
        base = self._base = base_folder(where)
        with blaming(where):
            self._files = list(dict.fromkeys(existing(each, base, "file").resolve() for each in _listed(files)))
            if not self._files:
                raise StallscopeError('files is empty: list the module\'s files, such as ["fifo.v"]')
            self._module = None if module is None else _identifier(module, "a module")
            self._folders = [existing(each, base, "folder") for each in _listed(include)]
            self._defines = {name: macro_text(name, each) for name, each in _mapping(defines, "defines").items()}
            self._parameters = {
                _identifier(name, "a parameter"): _setting(name, each)
                for name, each in _mapping(parameters, "parameters").items()
            }
            self._ties = {
                _identifier(name, "a port"): _drive(name, each) for name, each in _mapping(tie, "tie").items()
            }

    def __repr__(self) -> str:
        return f"<Verilog module '{self._module or self._files[0].stem}'>"


def read_module(verilog: Verilog, earlier: Sequence[SourceFile]) -> VerilogModule:
    """Its ports are not tied yet. `earlier` are the files of the design's other blocks."""
    # Most designs have no Verilog, and start sooner without these.
    from stallscope.frontend.rtl.elaboration import elaborated
    from stallscope.frontend.rtl.sources import Sources, clashing_names, renamed

    folders = [*verilog._folders, *dict.fromkeys(path.parent for path in verilog._files), verilog._base]
    sources = Sources(folders, dict(each for file in earlier for each in file.paths))
    texts, parameters = {path: sources.text(path, verilog._defines) for path in verilog._files}, verilog._parameters
    if any("$readmem" in text for text in texts.values()):
        texts = {path: sources.with_tables(text, [path.parent, *folders]) for path, text in texts.items()}
        parameters = {
            name: sources.table(each, [verilog._base, *folders]) if isinstance(each, str) else each
            for name, each in parameters.items()
        }
    clashes = clashing_names(texts.values())
    texts = {path: renamed(text, clashes) for path, text in texts.items()}
    name = renamed(verilog._module or verilog._files[0].stem, clashes)
    module = elaborated(name, parameters, texts, sources.paths, earlier, is_guess=verilog._module is None)
    return replace(module, tables=tuple(sources.tables.items()))


def _listed(paths: object) -> list[object]:
    is_one = isinstance(paths, str | Path) or not hasattr(paths, "__iter__")
    return [paths] if is_one else list(paths)  # type: ignore[call-overload]


def _mapping(given: object, name: str) -> Mapping[str, object]:
    if not isinstance(given, Mapping | None):
        raise StallscopeError(f'{name} is {given!r}: give a dictionary, such as {{"WIDTH": 8}}')
    return given or {}


def _identifier(name: object, what: str) -> str:
    if not isinstance(name, str) or not _IDENTIFIER.fullmatch(name):
        raise StallscopeError(
            f"{name!r} cannot name {what} in Verilog: give its name, in letters, digits and underscores"
        )
    return name


def _setting(name: str, value: object) -> Setting:
    if isinstance(value, numbers.Integral):
        number = int(value)
        return number if abs(number) < 1 << 31 else SizedNumber(number, number.bit_length() + (number < 0), number < 0)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, str | os.PathLike):
        if not (match := _BASED_NUMBER.fullmatch(text := os.fsdecode(value))):
            return text
        with suppress(ValueError):
            number = int(match["digits"].replace("_", ""), _BASES[match["base"].lower()])
            return SizedNumber(number, int(match["bits"] or max(32, number.bit_length())), bool(match["signed"]))
    raise StallscopeError(f'parameter {name} is {value!r}: give a number, a string, or a literal such as "8\'hff"')


def _drive(name: str, value: object) -> Drive | int:
    if isinstance(value, numbers.Integral):
        return int(value)
    if value not in [each.value for each in Drive]:
        raise StallscopeError(f'\'{name}\' is tied to {value!r}: give a whole number, "clk", "rst" or "~rst"')
    return Drive(value)
