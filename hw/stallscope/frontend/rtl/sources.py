"""Makes Verilog files self-contained, so that one text serves simulators, exports and synthesis.

Only includes are written out. Macros and conditions stay, since each tool defines its own, such as SYNTHESIS.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from stallscope.design.errors import Source, StallscopeError

MOST_BYTES = 64 << 20
TAKEN_NAMES = ("top", "board", "waves")
"""Of the modules that engines and bitstreams put around a design."""

_COMMENT, _STRING = r"//[^\n]*|/\*.*?\*/", r'"(?:\\.|[^"\\\n])*"'
_INCLUDE = re.compile(rf'{_COMMENT}|{_STRING}|`include\s*"(?P<name>[^"\n]+)"', re.DOTALL)
_QUOTED = re.compile(rf"{_COMMENT}|`line [^\n]*|(?P<string>{_STRING})", re.DOTALL)
_WORD = re.compile(rf"{_COMMENT}|{_STRING}|(?P<word>[\w$`]+)", re.DOTALL)


class Sources:
    """The files of one block. `known` are the paths of earlier blocks' files, by their labels."""

    def __init__(self, folders: Sequence[Path], known: Mapping[str, Path]) -> None:
        self._folders, self._bytes = folders, 0
        self.paths = dict(known)
        self.tables: dict[str, str] = {}

    def text(self, path: Path, defines: Mapping[str, str]) -> str:
        """The macros hold for this file alone."""
        before = "".join(f"`define {name} {value}\n" for name, value in defines.items())
        return before + self._written_out(path, ()) + "".join(f"`undef {name}\n" for name in defines)

    def with_tables(self, text: str, folders: Sequence[Path]) -> str:
        """The text with `table` applied to each of its strings."""
        return _QUOTED.sub(lambda m: f'"{self.table(m["string"][1:-1], folders)}"' if m["string"] else m[0], text)

    def table(self, name: str, folders: Sequence[Path]) -> str:
        """If the string names a file, takes that in and gives its label. Any other string stays."""
        if not (path := _first_file(name, folders)):
            return name
        self.tables[self._label(path)] = self._read(path)
        return self._label(path)

    def _written_out(self, path: Path, including: tuple[Path, ...]) -> str:
        text, label = self._read(path), self._label(path)

        def replaced(match: re.Match[str]) -> str:
            # One that is missing stays: a condition may leave it out, and otherwise slang reports it.
            found = match["name"] and _first_file(match["name"], [path.parent, *self._folders])
            if not found:
                return match[0]
            inner = "" if found in (path, *including) else self._written_out(found, (path, *including))
            line = text.count("\n", 0, match.end()) + 1
            return f'\n{inner}`line {line} "{label}" 0\n'

        return f'`line 1 "{label}" 0\n{_INCLUDE.sub(replaced, text)}\n'

    def _read(self, path: Path) -> str:
        try:
            self._bytes += path.stat().st_size
            if self._bytes > MOST_BYTES:
                raise StallscopeError(f"a block's files have at most {MOST_BYTES:,} bytes: list only those it needs")
            content = path.read_bytes()
        except OSError as error:
            raise StallscopeError(f"cannot read {path}: {error.strerror}; check its permissions") from None
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
        if "\0" in text:
            raise StallscopeError("this is no text file: give the Verilog source", Source(str(path), 1))
        return re.sub(r"\r\n?", "\n", text)

    def _label(self, path: Path) -> str:
        label = re.sub(r"[^\w.-]", "_", path.name, flags=re.ASCII)
        while self.paths.setdefault(label, path) != path:
            label = f"_{label}"
        return label


def renamed(text: str, names: Iterable[str]) -> str:
    """Every identifier among `names` gets a suffix, which changes nothing in what the text means."""
    taken = set(names)
    return _WORD.sub(lambda match: f"{match[0]}_block" if match["word"] in taken else match[0], text) if taken else text


def clashing_names(texts: Iterable[str]) -> list[str]:
    whole = "".join(texts)
    return [name for name in TAKEN_NAMES if re.search(rf"\bmodule\s+{name}\b", whole)]


def _first_file(name: str, folders: Iterable[Path]) -> Path | None:
    return next((path.resolve() for folder in folders if os.path.isfile(path := folder / name)), None)
