"""Rewrites a preprocessed file: for the design, pragmas become calls; for a test bench, the top function does."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stallscope.design.errors import Notice, Source, StallscopeError

from ..project import Directive
from .outline import Function, Outline, closer
from .pragmas import Pragma, read_pragma

ENTRY = "__stallscope_hls_top"
_LOOP_HEAD = re.compile(r"\s*(?:#.*\s*)*(?:(?:for|while)\s*(?=\()|do\b)?")
_NO_BRACE = re.compile(r"(?:\)|\belse|\bdo)\s*(?:^\s*#.*\s*)*\Z", re.MULTILINE)
_LABELLED = re.compile(r"\b(\w+)\s*:\s*(?:#.*\s*)*(?=(?:for|while|do)\b)")
_ENDLESS = re.compile(r"\bwhile *\( *(1|true) *\)|\bfor *\([^;()\n]*; *(|1|true) *;")


class Parameter(NamedTuple):
    name: str
    declaration: str


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class DesignRewriter:
    """For all files of a design, as a call names its pragma by its position in `pragmas`."""

    def __init__(self, top: str, directives: Sequence[Directive], library: str) -> None:
        """`library` is the folder of our own headers."""
        self._top, self._directives, self._library = top, directives, library
        self.pragmas: list[Pragma] = []
        self.parameters: list[Parameter] | None = None
        """Those of the top function, once it has been found."""
        self.where: Source | None = None
        self.users: dict[str, None] = {}
        """The names of the user's functions."""
        self.labels: dict[Source, str] = {}
        """Of the loops that have one."""
        self.applied: set[Directive] = set()
        self.notices: list[Notice] = []

    def rewritten(self, preprocessed: str) -> str:
        outline, edits = Outline(preprocessed), list[_Edit]()
        for found in outline.stray_pragmas:
            message = "this pragma stands outside every function, where it has no effect: move it into one"
            self.notices.append(Notice("not-modelled", message, outline.where(found.start())))
        for function in outline.functions:
            is_users = not outline.where(function.opening).file.startswith(self._library)
            if function.name and is_users:
                self.users[function.name] = None
            for found in _LABELLED.finditer(outline.text, function.opening, function.closing):
                self.labels[outline.where(found.end())] = found[1]
            edits += _endless_tests(outline.text, function)
            for found in function.pragmas:
                pragma = read_pragma(found[1], outline.where(found.start()))
                edits += [_Edit(*found.span(), ""), self._call(outline, function, pragma, found.start())]
            for directive in (each for each in self._directives if is_users and each.function == function.name):
                if (position := _place_of(outline.text, function, directive.label)) is not None:
                    pragma = read_pragma(directive.text, directive.where, is_directive=True)
                    edits.append(self._call(outline, function, pragma, position))
                    self.applied.add(directive)
            if is_users and function.name == self._top and function.is_global and self.parameters is None:
                self.parameters = parameters_of(outline, function)
                self.where = outline.where(function.opening)
                edits.append(_Edit(function.closing + 1, function.closing + 1, _entry(self._top, self.parameters)))
        return _edited(outline.text, edits)

    def _call(self, outline: Outline, function: Function, pragma: Pragma, written_at: int) -> _Edit:
        """The call has the pragma's line, and the macros that were defined there."""
        position = _after_declaration(outline.text, function, pragma.variable, written_at)
        call = pragma.calls(len(self.pragmas))
        self.pragmas.append(pragma)
        macros = outline.macros_for(
            " ".join([*(pragma.options.get(key, "") for key in pragma.numbered), pragma.variable or ""]), written_at
        )
        is_unbraced = _NO_BRACE.search(outline.text[max(position - 2000, function.opening) : position])
        escaped = pragma.where.file.replace("\\", "\\\\").replace('"', '\\"')
        lines = [
            "",
            *macros.values(),
            f'# {pragma.where.line} "{escaped}"' if pragma.is_directive else outline.marker_at(written_at).strip(),
            f"if ({call}, false) {{}} else" if is_unbraced else f"{call};",
            *(f"#undef {name}" for name in macros),
        ]
        return _Edit(position, position, "\n".join(lines) + outline.marker_at(position))


def with_top_replaced(preprocessed: str, top: str, where: Source, body: Callable[[Sequence[Parameter]], str]) -> str:
    """`where` is the design's, as a test bench may have a namesake to compare it with."""
    outline, edits = Outline(preprocessed), []
    namesakes = [
        each for each in outline.functions if each.name == top and outline.where(each.opening).file == where.file
    ]
    # Code for synthesis alone may have moved its head.
    for function in sorted(namesakes, key=lambda each: abs(outline.where(each.opening).line - where.line)):
        text = body(parameters_of(outline, function)) + outline.marker_at(function.closing)
        edits.append(_Edit(function.opening + 1, function.closing, text))
    return _edited(outline.text, edits[:1])


def parameters_of(outline: Outline, function: Function) -> list[Parameter]:
    head, where = function.head, outline.where(function.opening)
    if re.match(r"\s*template\b", head):
        raise StallscopeError(f"the top function '{function.name}' is a template: call it from a plain one", where)
    named = re.search(rf"\b{function.name}\s*(?=\()", head)
    assert named
    parameters = []
    for declaration in _listed(head[named.end() + 1 : closer(head, named.end())]):
        words = re.findall(r"[A-Za-z_]\w*", re.sub(r"\[.*\]", "", declaration))
        if words not in ([], ["void"]):
            parameters.append(Parameter(words[-1], declaration))
    return parameters


def _listed(text: str) -> Iterator[str]:
    """The parameters in a list, without their defaults."""
    position = start = angles = 0
    text = " ".join(text.split()) + ","
    while position < len(text):
        character = text[position]
        angles += (character == "<") - (character == ">")
        if character in "([{":
            position = closer(text, position)
        elif character == "," and angles <= 0:
            yield re.sub(r"(?<![=!<>])=(?!=).*", "", text[start:position])
            start, angles = position + 1, 0
        position += 1


def _entry(top: str, parameters: Sequence[Parameter]) -> str:
    """A member keeps the sizes of an array, which a parameter loses."""
    structs = " ".join(
        f"struct __port{at} {{ int __first; {each.declaration}; }};" for at, each in enumerate(parameters)
    )
    ports = (
        f"::__stallscope::port_of<decltype(__port{at}::{each.name})>::at({at})" for at, each in enumerate(parameters)
    )
    call = f"{top}({', '.join(ports)}), ::__stallscope::result{{{len(parameters)}}};"
    return f' extern "C" void {ENTRY}() {{ {structs} {call} }}'


def _endless_tests(text: str, function: Function) -> Iterator[_Edit]:
    """Hides that a loop never ends. LLVM would drop the code after it, and so the processes that run beside it."""
    for found in _ENDLESS.finditer(text, function.opening, function.closing):
        yield _Edit(
            *found.span(found.lastindex or 0), "__builtin_is_constant_evaluated() || ::__stallscope_hls_always()"
        )


def _place_of(text: str, function: Function, label: str | None) -> int | None:
    """Where the body of a function starts, or of a loop or block with that label in it."""
    if label is None:
        return function.opening + 1
    if not (found := re.compile(rf"\b{re.escape(label)}\s*:(?!:)").search(text, function.opening, function.closing)):
        return None
    head = _LOOP_HEAD.match(text, found.end())
    assert head
    end = closer(text, head.end()) + 1 if text[head.end()] == "(" else head.end()
    brace = re.compile(r"\s*(?:#.*\s*)*\{").match(text, end)
    return brace.end() if brace else end


def _after_declaration(text: str, function: Function, variable: str | None, position: int) -> int:
    """A pragma may come before the variable that it names, but a call may not."""
    if not (name := re.match(r"\w+", variable or "")):
        return position
    use = re.compile(rf"^[ \t]*#.*|(?<![\w.]){name[0]}\b", re.MULTILINE)
    uses = (each.start() for each in use.finditer(text, function.start, function.closing) if "#" not in each[0])
    first = next(uses, position)
    if first <= position or not re.search(r"[\w>&*,]\s*\Z", text[first - 100 : first]):
        return position
    end = first
    while end < function.closing and text[end] != ";":
        if text[end] in ")]}":  # It is used there, so it was declared outside the function.
            return position
        end = (closer(text, end) if text[end] in "([{" else end) + 1
    return end + 1


def _edited(text: str, edits: list[_Edit]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])
