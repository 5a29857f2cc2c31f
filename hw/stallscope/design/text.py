"""Prints a design, a schedule or any part of one. The text is the same in every run and on every machine.

    loop enter=%0  ; sum.py:9
      %1: i32 = carry @i initial=0:i32
      %2: i32 = read channel=@words  ; sum.py:10

The printer goes by the fields of dataclasses, and prints each that is not at its default. So it needs no change
for a new statement or field, and equal texts stand for equal hardware. docs/loops.md explains the notation.
A field that is no part of the hardware, such as the data of a run, is left out by `metadata={"printed": False}`.
"""

import enum
import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, fields
from functools import cache
from itertools import takewhile
from numbers import Number
from typing import Any

import numpy as np

from .compiler import Compiler
from .errors import Source
from .folding import number_of
from .statements import RESULTS, Effect, Loop, outputs_of
from .structure import field_names
from .types import Float, Type
from .values import Op, Value, reachable

_PLAIN_NAME = re.compile(r"[\w.\[\]-]+", re.ASCII)
_Fields = dict[str, Any]


def ir_text(*parts: object) -> str:
    """Each part is a dataclass or a sequence of them. A later part refers to what an earlier one has shown."""
    printer = Printer()
    for part in parts:
        printer.add(part)
    return printer.take()


class Printer:
    """A *node* is a dataclass that is equal only to itself. It is printed once, and afterwards referred to."""

    def __init__(self) -> None:
        self._lines: list[tuple[str, object, str]] = []
        """The margin, the node if it has no name, and the text."""
        self._margin = ""
        self._labels: dict[object, str] = {}
        """Of values, nodes and files."""
        self._taken: Counter[str] = Counter()
        self._referred: set[object] = set()

    def add(self, part: Any) -> None:
        if isinstance(part, tuple | list):
            for each in part:
                self.add(each)
        elif _is_node(part) and part in self._labels:
            self._line(self._text(part))
        elif isinstance(part, Value):
            self._value(part)
        elif isinstance(part, Loop):
            self._loop(part)
        else:
            self._record(part)

    def take(self) -> str:
        """All that was added since the last call."""
        lines, self._lines = self._lines, []
        return "".join(
            f"{margin}{f'{self._labels[node]} ' if node in self._referred else ''}{text}\n"
            for margin, node, text in lines
        )

    def _record(self, record: Any) -> None:
        """Fields that list new nodes become indented blocks, and the others share a line."""
        stated, head = _stated_fields(record), [_kind(record.__class__)]
        if isinstance(record, Effect):
            if record.predicate.equals(1):
                del stated["predicate"]
            stated = {name: each for name, each in stated.items() if name not in (*RESULTS, "results")}
        if _is_node(record):
            head += self._label(record, stated.pop("name", None))
        comment = self._comment(stated.pop("where", None))
        blocks = {
            name: each for name, each in stated.items() if not isinstance(record, Effect) and self._is_block(each)
        }
        # What follows a block may refer to its lines.
        before_blocks = list(takewhile(lambda name: name not in blocks and name != "times", stated))
        head += self._pairs({name: stated.pop(name) for name in before_blocks})
        results = self._results(outputs_of(record)) if isinstance(record, Effect) else ""
        self._line(results + " ".join(head) + comment, record)
        with self._indented():
            self._timeline(stated.pop("times", {}))
            for name in blocks:
                self._block(name, stated.pop(name))
            if stated:
                self._line(" ".join(self._pairs(stated)))

    def _is_block(self, content: object) -> bool:
        if not isinstance(content, tuple | list):
            return False
        return any(
            self._is_block(each) or (_is_node(each) and not isinstance(each, Value) and each not in self._labels)
            for each in content
            if not isinstance(each, tuple) or all(map(_is_node, each))
        )

    def _block(self, name: str, content: Iterable[object]) -> None:
        self._line(f"{name}:")
        with self._indented():
            for position, each in enumerate(content):
                if self._is_block(each):
                    self._block(str(position), each)  # type: ignore[arg-type]
                elif _is_node(each):
                    self.add(each)
                else:
                    self._line(f"{position}: {self._text(each)}")

    def _timeline(self, times: Mapping[object, int]) -> None:
        for node in sorted(times, key=times.__getitem__):
            self.add(node)
            margin, owner, text = self._lines[-1]
            self._lines[-1] = f"{margin}+{times[node]:<3} ", owner, text

    def _loop(self, loop: Loop) -> None:
        stated = _stated_fields(loop)
        for name in ("where", "carries", "body"):
            stated.pop(name, None)
        self._label(loop, None)
        self._line(f"loop enter={self._text(stated.pop('enter'))}{self._comment(loop.where)}", loop)
        with self._indented():
            for carry in loop.carries:
                initial, (name,) = self._text(carry.initial), self._label(carry, carry.name)
                self._line(f"{self._results([carry.current])}carry {name} initial={initial}")
            self.add(loop.body)
            for carry in loop.carries:
                following = self._text(carry.next)
                self._line(f"{self._results([carry.result])}result {self._text(carry)} next={following}")
            self._line(" ".join(self._pairs(stated)))

    def _value(self, root: Value) -> None:
        """An operation has no place of its own, so it is printed before its first use."""
        for value in reachable([root], lambda each: each.is_constant or each in self._labels):
            details = [*value.operands, *([] if value.detail is None else [value.detail])]
            text = f"{value.op.name.lower()} {', '.join(map(self._text, details))}".rstrip()
            comment = "" if value.op is Op.ARGUMENT else self._comment(value.where)
            self._line(self._results([value]) + text + comment)

    def _results(self, values: Collection[Value]) -> str:
        texts = []
        for value in values:
            if value not in self._labels:
                self._labels[value] = self._numbered("%")
            whole = getattr(value.type, "least", None), getattr(value.type, "most", None)
            bounds = " in {}..{}".format(*value.bounds) if value.bounds and value.bounds != whole else ""
            texts.append(f"{self._labels[value]}: {value.type}{bounds}")
        return f"{', '.join(texts)} = " if values else ""

    def _pairs(self, stated: _Fields) -> list[str]:
        return [f"{name}={self._text(each)}" for name, each in stated.items()]

    def _text(self, item: Any) -> str:
        """Within a line. Any node in it that is new gets a line of its own first."""
        if isinstance(item, Value) and item.is_constant:
            return f"{_number(item)}:{item.type}"
        if isinstance(item, Compiler):
            return item.name
        if _is_node(item):
            if item not in self._labels:
                self.add(item)
            if self._labels[item].startswith("#"):
                self._referred.add(item)
            return self._labels[item]
        if isinstance(item, enum.Enum):
            return str(item.name).lower()
        if isinstance(item, Source):
            return self._position(item)
        if item is None or isinstance(item, Number | np.bool_ | Type | range):
            return str(item)
        if isinstance(item, bytes | np.ndarray) or (isinstance(item, str) and "\n" in item[:-1] and len(item) > 200):
            data = item.encode(errors="surrogatepass") if isinstance(item, str) else item
            return f"sha256:{hashlib.sha256(data.tobytes() if isinstance(data, np.ndarray) else data).hexdigest()[:32]}"
        if isinstance(item, str):
            return repr(item)
        if isinstance(item, tuple | list):
            return f"[{', '.join(map(self._text, item))}]"
        if isinstance(item, set | frozenset):
            by_name = sorted(item, key=lambda each: (type(each).__name__, getattr(each, "name", "")))
            return f"{{{', '.join(sorted(map(self._text, by_name)))}}}"
        if isinstance(item, Mapping):
            return f"{{{', '.join(f'{self._text(key)}: {self._text(each)}' for key, each in item.items())}}}"
        return f"{_kind(item.__class__)}({' '.join(self._pairs(_stated_fields(item)))})"

    def _label(self, node: object, name: str | None) -> list[str]:
        """Gives it one. A name is always shown, and a number only if something refers to it."""
        self._labels[node] = self._numbered("#") if name is None else self._unique(f"@{_quoted(name)}")
        return [] if name is None else [self._labels[node]]

    def _numbered(self, sign: str) -> str:
        self._taken[sign] += 1
        return f"{sign}{self._taken[sign] - 1}"

    def _unique(self, label: str) -> str:
        self._taken[label] += 1
        return label if self._taken[label] == 1 else f"{label}~{self._taken[label]}"

    def _position(self, where: Source) -> str:
        if where.file not in self._labels:
            self._labels[where.file] = self._unique(_quoted(os.path.basename(where.file)))
        return f"{self._labels[where.file]}:{where.line}"

    def _comment(self, where: Source | None) -> str:
        return f"  ; {self._position(where)}" if where else ""

    def _line(self, text: str, node: object = None) -> None:
        self._lines.append((self._margin, node if _is_node(node) else None, text))

    @contextmanager
    def _indented(self) -> Iterator[None]:
        self._margin += "  "
        yield
        self._margin = self._margin[:-2]


def _is_node(item: Any) -> bool:
    return field_names(item.__class__) is not None


@cache
def _kind(kind: Any) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind.__name__.lstrip("_")).lower()


def _stated_fields(record: Any) -> _Fields:
    """Raises `TypeError` for anything but a dataclass, whose text could hide a difference or show an address."""
    stated = {}
    for field in fields(record):
        content = getattr(record, field.name)
        if not field.metadata.get("printed", True):
            continue
        if field.default is MISSING:
            is_implied = content is None or (isinstance(content, tuple | list | dict | frozenset) and not content)
        else:
            is_implied = type(content) is type(field.default) and content == field.default
        if not is_implied:
            stated[field.name] = content
    return stated


def _number(constant: Value) -> str:
    if not isinstance(constant.type, Float):
        return str(int(constant.detail))
    number = number_of(constant)
    return f"nan({constant.detail:#x})" if np.isnan(number) else str(number)


def _quoted(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else repr(name)
