"""Runs clang, and then LLVM's passes.

The clang is the one inside the Zig compiler, from the `ziglang` wheel. `zig clang` is its plain driver, which keeps no
cache and writes no file. Its LLVM must be no newer than llvmlite's, which reads its bitcode.
"""

import os
import pickle
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from stallscope.design.errors import Source, StallscopeError
from stallscope.design.inputs import note_read

from . import passes
from .child import Child
from .tokens import included_files

_FRONT_ENDS = Path(__file__).resolve().parents[2]
_PLAIN_MESSAGES = (
    "-w",
    "-fno-crash-diagnostics",
    "-fno-color-diagnostics",
    "-fno-caret-diagnostics",
    "-ferror-limit=1",
)
_OLDER_C = tuple(
    f"-Wno-{name}"
    for name in ("implicit-int", "implicit-function-declaration", "int-conversion", "incompatible-pointer-types")
)
"""The compilers for which users' files were written only warn of these."""
_BITCODE = (
    # At -O0 nothing may be inlined.
    *("-O1", "-Xclang", "-disable-llvm-passes", "-fno-strict-aliasing", "-ffp-contract=off"),
    *("-fno-discard-value-names", "-emit-llvm", "-c", "-o", "-", "-"),
)
GNU_INLINE = "-fgnu89-inline"
"""In C, an `inline` function then has a body to call."""
FOR_LOWERING = (
    # Lifetime markers would turn each break and continue into a switch.
    *("-Xclang", "-disable-lifetime-markers", "-g", "-fdebug-compilation-dir=."),
)
_DIAGNOSTIC = re.compile(r"^(.*?):(\d+):\d+: (?:fatal )?error: (.*)$", re.MULTILINE)
_OWN_ASSERTION = re.compile(r'stallscope: ([^"]*)')
"""The text of an assertion in a dialect's own code. What clang puts around it would mean nothing to a user."""
_SAVE_AS_UTF_8 = "save the file as UTF-8"
_HINTS = {
    "byte order mark": _SAVE_AS_UTF_8,
    "not valid UTF-8": _SAVE_AS_UTF_8,
    "file not found": "name its folder with -I, or in include=[...]",
    "use of undeclared identifier": "declare it or, if it is a macro, define it with -D, or in defines={...}",
    "unknown type name": "declare it or, if it is a macro, define it with -D, or in defines={...}",
}


def zig_folder() -> Path:
    if not (package := find_spec("ziglang")) or not package.origin:
        raise StallscopeError("the package ziglang, which holds clang, is missing: install Stallscope again with pip")
    return Path(package.origin).parent


def clang_command() -> list[str]:
    return [str(zig_folder() / "zig"), "clang", "-resource-dir", str(zig_folder() / "lib")]


@dataclass(frozen=True)
class Clang:
    """clang, set up for one file."""

    flags: tuple[str, ...]
    where: Source
    """Is blamed for a failure that names no line."""
    explained: Callable[[str], str | None] = lambda message: None
    """Gives a message in the dialect's words and with a remedy, if the dialect knows one."""

    def plus(self, *flags: str) -> "Clang":
        return replace(self, flags=(*self.flags, *flags))

    def preprocessed(self, path: Path, *flags: str) -> str:
        """Every file that this reads for the user is recorded as an input."""
        # clang reads an argument that starts with one of these as a flag, or as a file of flags.
        name = os.path.join(".", path) if str(path).startswith(("-", "@")) else str(path)
        _admit(name)
        try:
            # Latin-1 maps bytes to characters one to one, so text in any encoding passes through unchanged.
            text = self.run(*flags, "-E", name).decode("latin-1")
        except StallscopeError as error:
            # The cause may be how the header at fault is saved.
            _admit((error.where or self.where).file)
            raise
        for file in users_headers(text):
            _admit(file)
        return text

    def syntax_tree(self, source: bytes, *flags: str) -> bytes:
        """In JSON."""
        return self.run(*flags, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-", given=source)

    def bitcode(self, source: bytes, *flags: str) -> bytes:
        """No pass has run on it."""
        return self.run(*flags, *_BITCODE, given=source)

    def run(self, *flags: str, given: bytes = b"") -> bytes:
        with Child("clang", [*clang_command(), *_PLAIN_MESSAGES, *_OLDER_C, *self.flags, *flags], self.where) as child:
            output, said = child.finish(given)
            if output is not None:
                return output
            if not (found := _DIAGNOSTIC.search(said)):
                raise child.crash(said)
        file, line, message = found.groups()
        if file.startswith("<"):
            raise StallscopeError(f"a definition given with -D does not compile: {message}", self.where)
        place = Source(os.path.normpath(file), int(line))
        if own := _OWN_ASSERTION.search(message):
            raise StallscopeError(own[1], place)
        raise StallscopeError(f"clang: {self.explained(message) or with_hint(message, _HINTS) or message}", place)


def users_headers(preprocessed: str) -> list[str]:
    return [file for file in included_files(preprocessed) if not Path(file).is_relative_to(_FRONT_ENDS)]


def with_hint(message: str, hints: Mapping[str, str]) -> str | None:
    """`hints` has a remedy for each of some words that a message may hold."""
    return next((f"{message}: {hint}" for sign, hint in hints.items() if sign in message), None)


def preprocessor_flags(defines: Mapping[str, str], include: Sequence[Path]) -> list[str]:
    flags = [f"-D{name}={value}" for name, value in defines.items()]
    return flags + [word for folder in include for word in ("-I", str(folder))]


class Inliner(Child):
    """Runs `passes.py`. Start it before clang, so that it loads meanwhile."""

    def __init__(self, where: Source) -> None:
        super().__init__("LLVM", [sys.executable, "-P", passes.__file__], where)

    def printed(self, module: bytes, linked: Mapping[bytes, Sequence[str]], kept: Collection[str]) -> str:
        """`linked` has further modules, with the functions to take from each. Calls of those `kept` stay calls."""
        return self._printed(module, linked, "|".join(map(re.escape, kept)), None)

    def printed_program(self, modules: Sequence[bytes], entry: str, kept: str) -> str:
        """What `entry` needs of the modules. `kept` is a pattern for whole symbols."""
        return self._printed(modules[0], dict.fromkeys(modules[1:], ()), kept, entry)

    def _printed(self, *given: object) -> str:
        return self.output(pickle.dumps(given)).decode(errors="replace")


def _admit(file: str) -> None:
    """Records a file as an input, and refuses one that clang would misread without a word."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return
    note_read(file)
    lines = [line.decode(errors="replace") for line in Path(file).read_bytes().splitlines()]
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False), 1):
        code, _, comment = line.partition("//")
        if "\0" in code.strip("\0"):
            problem = "this file is saved as UTF-16 or UTF-32, which clang cannot read"
        elif _ends_in_half_a_character(comment) and following.strip()[:2] not in ("", "//"):
            problem = "clang takes the last character of this comment for a backslash, and would skip the next line"
        else:
            continue
        raise StallscopeError(f"{problem}: {_SAVE_AS_UTF_8}", Source(os.path.normpath(file), number))


def _ends_in_half_a_character(comment: str) -> bool:
    """In GBK, Big5 and Shift JIS, the second byte of a character can be that of a backslash."""
    comment = comment.rstrip(" \t")
    return "\ufffd" in comment and comment.endswith("\\") and not comment[-2].isascii()
