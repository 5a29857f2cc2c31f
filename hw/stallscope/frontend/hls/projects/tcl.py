"""Reads a `run_hls.tcl` of plain commands. It runs nothing, and refuses what only an interpreter could tell."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from stallscope.design.errors import Notice, Source, StallscopeError

from ..project import Project
from .settings import add_directive, add_file, compiler_flags, configure, set_clock, text_of, words_of

_PIECE = re.compile(
    r"(?P<end>[;\n])|(?:[ \t\r]|\\\r?\n)+|(?P<brace>\{)"
    r'|"(?P<quoted>(?:[^"\\]|\\.)*)"|(?P<bare>(?:[^\s;\\\[]|\[[^\]]*\]|\\(?!\r?\n).)+|.)',
    re.DOTALL,
)
_VARIABLE = re.compile(r"\\(.)|\$\{([^}]*)\}|\$((?:::)?\w+(?:\(\w+\))?)|(\[)")
_DECIDING = re.compile(r"\b(?:add_files|set_top|create_clock|set_directive_\w+|config_\w+|source)\b")
"""The commands on which the design depends."""
_BLOCKS = ("if", "for", "foreach", "while", "switch", "proc", "catch", "eval")
_WITHOUT_VALUE = (
    "-tb",
    "-reset",
    "-off",
    "-rewind",
    "-recursive",
    "-register",
    "-enable_flush",
    "-skip_exit_check",
    "-unsafe_math_optimizations",
    "-blackbox",
    "-region",
)
_DEEPEST = 16
_Word = tuple[str, bool]
"""Its text, and whether variables in it are replaced."""


def read_script(path: Path) -> Project:
    script = Script(Project(Source(str(path), 1), path.parent))
    script.read(path, None)
    return script.project


class Script:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.variables = {f"env({name})": value for name, value in os.environ.items()}
        self._depth = 0

    def read(self, path: Path, where: Source | None) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise StallscopeError("these scripts source each other without end: break the circle", where)
        for line, words in _commands(text_of(path, where), str(path)):
            self._command(words, Source(str(path), line))
        self._depth -= 1

    def _command(self, words: list[_Word], where: Source) -> None:
        name, project = words[0][0], self.project
        if name in _BLOCKS:
            blocks = " ".join(text for text, _ in words)
            if deciding := _DECIDING.search(re.sub(r"(?m)^\s*#.*", "", blocks)):
                raise StallscopeError(
                    f"'{deciding[0]}' stands inside '{name}', which only Tcl could follow: {_REMEDY}", where
                )
            for variable in re.findall(r"\bset\s+(\w+)", blocks):
                self.variables.pop(variable, None)
            return
        if name == "set" and len(words) == 3:
            value = self._known(words[2])
            self.variables.pop(variable := words[1][0].lstrip(":"), None)
            self.variables |= {} if value is None else {variable: value}
            return
        if name in ("open_project", "open_component") and project.sources:
            project = self.project = Project(project.where, project.folder)
            message = "this script makes several components, and only the last is read"
            project.notices.append(Notice("not-modelled", message, where))
        if name == "open_solution" and ("-reset", True) in words:
            project.directives.clear()
        if name in ("open_solution", "open_component", "csim_design", "cosim_design"):
            _, options = _options([self._known(each) or "" for each in words[1:]])
            project.pointers_are_axi = options.get("flow_target", "vitis" * project.pointers_are_axi) == "vitis"
            project.testbench_arguments = words_of(options.get("argv", ""), where) or project.testbench_arguments
        elif _DECIDING.fullmatch(name):
            self._decide(name, *_options([self._needed(each, where) for each in words[1:]]), where)

    def _decide(self, name: str, plain: list[str], options: Mapping[str, str], where: Source) -> None:
        project = self.project
        if name == "source":
            for file in plain:
                self.read(project.folder / file, where)
        elif name == "set_top":
            project.top = "".join(plain[:1])
        elif name == "add_files":
            flags = compiler_flags(options.get("cflags", ""), project.folder, where)
            for file in (
                each
                for listed in plain
                for each in ([listed] if (project.folder / listed).exists() else listed.split())
            ):
                add_file(project, file, flags, where, is_testbench="tb" in options)
        elif name == "create_clock":
            set_clock(project, options.get("period", ""), where)
        elif name.startswith("config_"):
            for key, value in options.items():
                configure(project, f"{name.removeprefix('config_')}.{key}", value, where)
        else:
            spelled = [f"{key}={value}" for key, value in options.items()]
            add_directive(project, name.removeprefix("set_directive_"), plain, spelled, where)

    def _known(self, word: _Word) -> str | None:
        text, is_replaced = word
        found = list(_VARIABLE.finditer(text)) if is_replaced else []
        if any(each[4] or (not each[1] and (each[2] or each[3]).lstrip(":") not in self.variables) for each in found):
            return None
        return (
            _VARIABLE.sub(lambda each: each[1] or self.variables[(each[2] or each[3]).lstrip(":")], text)
            if found
            else text
        )

    def _needed(self, word: _Word, where: Source) -> str:
        if (text := self._known(word)) is None:
            if unset := [name for name in re.findall(r"env\((\w+)\)", word[0]) if name not in os.environ]:
                raise StallscopeError(f"the environment variable {unset[0]} is not set: set it", where)
            raise StallscopeError(f"only Tcl could tell what {word[0]} is: {_REMEDY}", where)
        return text


_REMEDY = "write it as a plain command, or give the sources with --top and --testbench"


def _options(words: list[str]) -> tuple[list[str], dict[str, str]]:
    plain, options, rest = [], {}, iter(words)
    for word in rest:
        if not re.fullmatch(r"-[A-Za-z]\w*(=.*)?", word):
            plain.append(word)
            continue
        key, equals, value = word[1:].partition("=")
        options[key] = value if equals else "true" if word in _WITHOUT_VALUE else next(rest, "true")
    return plain, options


def _commands(text: str, file: str) -> Iterator[tuple[int, list[_Word]]]:
    """Each with its line."""
    words, position, line, counted = list[_Word](), 0, 1, 0
    text += "\n"
    while found := _PIECE.match(text, position):
        position = found.end()
        if found["end"] and words:
            yield line, words
            words = []
        elif found.lastgroup and not found["end"]:
            if not words:
                line, counted = line + text.count("\n", counted, found.start()), found.start()
            if not words and found[0].startswith("#"):
                position = text.index("\n", found.start())
            elif found["brace"]:
                position = _closer(text, position, Source(file, line))
                words.append((text[found.end() : position - 1], False))
            else:
                words.append((found["bare"] or found["quoted"], True))


def _closer(text: str, start: int, where: Source) -> int:
    depth = 1
    for found in re.compile(r"\\.|[{}]").finditer(text, start):
        if not (depth := depth + (found[0] == "{") - (found[0] == "}")):
            return found.end()
    raise StallscopeError("a brace is opened here and never closed: close it", where)
