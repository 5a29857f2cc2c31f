"""The tokens of one line of LLVM's assembly, and the types and operands that they spell."""

import re
import struct
from collections.abc import Callable
from typing import TypeVar

from stallscope.design.types import F32, F64, Float, Int, Vector

from .model import (
    ArrayType,
    Constant,
    Instruction,
    LlvmType,
    Operand,
    OtherType,
    PointerType,
    StructType,
    Symbol,
    integer,
    size_of,
)

T = TypeVar("T")

_TOKEN = re.compile(r'[%@!c]?"[^"]*"|[%@!#]?[-+\w.$]+|\S')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_INTEGER_TYPE = re.compile(r"i[1-9]\d*")
_PLAIN_TYPES: dict[str, LlvmType] = {"half": Float(16), "float": F32, "double": F64}
_PLAIN_TYPES |= {
    name: OtherType(name) for name in ("void", "label", "metadata", "opaque", "bfloat", "fp128", "x86_fp80")
}
_PLAIN_TYPES |= {f"i{bits}": integer(bits) for bits in (1, 8, 16, 32, 64)}
_WORDS: dict[str, int | None] = {"true": 1, "false": 0, "null": 0, "zeroinitializer": 0, "undef": None, "poison": None}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_CAST_WORDS = "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast"
CASTS = frozenset(_CAST_WORDS.split())
_EXPRESSIONS = CASTS | {"getelementptr", "add", "sub", "xor"}


class UnreadableError(Exception):
    """The text is not what LLVM prints."""


def unquoted(token: str) -> bytes:
    """A string, or a name without its sigil."""
    text = token[token.index('"') + 1 : -1] if token.endswith('"') else token[1:]
    return _ESCAPE.sub(lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]), text.encode())


def name_of(token: str) -> str:
    return unquoted(token).decode(errors="replace") if token.endswith('"') else token[1:]


class Line:
    def __init__(self, text: str, named_type: Callable[[str], LlvmType]) -> None:
        self._tokens = _TOKEN.findall(text)[::-1]
        self._named_type = named_type

    @property
    def next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def take(self) -> str:
        if not self._tokens:
            raise UnreadableError("the line ends early")
        token: str = self._tokens.pop()
        return token

    def accept(self, token: str) -> bool:
        found = self.next == token
        if found:
            self._tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise UnreadableError(f"expected {token!r} before {self.next!r}")

    def goes_on(self) -> bool:
        """Takes a comma, unless only metadata follows it."""
        return len(self._tokens) > 1 and self._tokens[-2][0] != "!" and self.accept(",")

    def attachment(self, kind: str) -> str | None:
        return self._tokens[self._tokens.index(kind) - 1] if kind in self._tokens[1:] else None

    def listed(self, opener: str, item: Callable[[], T]) -> list[T]:
        self.expect(opener)
        items: list[T] = []
        while not self.accept(_CLOSERS[opener]):
            if items:
                self.expect(",")
            items.append(item())
        return items

    def skip_attribute(self) -> str:
        """Passes over a word and what belongs to it, and gives the word."""
        word, depth = self.take(), 0
        if word == "align":
            self.take()
        while depth or self.next == "(":
            depth += {"(": 1, ")": -1}.get(self.take(), 0)
        return word

    def flags(self) -> frozenset[str]:
        """The words before a type."""
        words = []
        while not self._starts_type():
            words.append(self.skip_attribute())
        return frozenset(words)

    def _starts_type(self) -> bool:
        token = self.next
        return (
            token in _PLAIN_TYPES
            or token in ("ptr", "[", "{", "<", "target")
            or token.startswith("%")
            or _INTEGER_TYPE.fullmatch(token) is not None
        )

    def space(self) -> int:
        return int(self.listed("(", self.take)[0]) if self.accept("addrspace") else 0

    def type(self) -> LlvmType:
        if self.next == "{":
            return StructType(tuple(self.listed("{", self.type)))
        if self.next == "target":
            return OtherType(self.skip_attribute())
        token = self.take()
        if token in _PLAIN_TYPES:
            return _PLAIN_TYPES[token]
        if token == "ptr":
            return PointerType(self.space())
        if token.startswith("%"):
            return self._named_type(token)
        if _INTEGER_TYPE.fullmatch(token):
            return integer(int(token[1:]))
        if token not in ("<", "["):
            raise UnreadableError(f"{token!r} is no type")
        type = StructType(tuple(self.listed("{", self.type)), packed=True) if self.next == "{" else self._row(token)
        self.expect(_CLOSERS[token])
        return type

    def _row(self, opener: str) -> LlvmType:
        count = int(self.take())
        self.expect("x")
        element = self.type()
        if opener == "[":
            return ArrayType(element, count)
        return Vector(element, count) if isinstance(element, Int | Float) else OtherType("vector of pointers")

    def typed_operand(self) -> Operand:
        return self.operand(self.type())

    def operand(self, type: LlvmType) -> Operand:
        return name_of(self.take()) if self.next.startswith("%") else self.constant(type)

    def starts_operand(self) -> bool:
        token = self.next
        return not token[:1].isalpha() or token in _WORDS or token in _EXPRESSIONS or token == "splat" or '"' in token

    def _typed_constant(self) -> Constant:
        return self.constant(self.type())

    def constant(self, type: LlvmType) -> Constant:
        if isinstance(type, StructType) and type.packed and self.accept("<"):
            packed = self.constant(type)
            self.expect(">")
            return packed
        if self.next == "[" and isinstance(type, ArrayType) and (table := self._table(type)) is not None:
            return Constant(type, table)
        if self.next in ("[", "{", "<"):
            return Constant(type, tuple(self.listed(self.next, self._typed_constant)))
        token = self.take()
        if token in _WORDS:
            return Constant(type, _WORDS[token])
        if token.startswith("@"):
            return Constant(type, Symbol(name_of(token)))
        if token.startswith('c"'):
            return Constant(type, unquoted(token))
        if token == "splat" and isinstance(type, Vector):
            return Constant(type, tuple(self.listed("(", self._typed_constant)) * type.lanes)
        if token in _EXPRESSIONS:
            return Constant(type, self._expression(token, type))
        if isinstance(type, OtherType):
            return Constant(type, None)
        return Constant(type, _float_bits(token, type) if isinstance(type, Float) else int(token))

    def _table(self, type: ArrayType) -> bytes | None:
        """Reads plain numbers all at once, as there may be very many."""
        element, count = type.element, 3 * type.count + 1
        if not isinstance(element, Int | Float) or self._tokens[-count : 1 - count] != ["]"]:
            return None
        numbers = self._tokens[-3:-count:-3]
        if any(number[0].isalpha() for number in numbers):
            return None
        del self._tokens[-count:]
        bits = (_float_bits(each, element) if isinstance(element, Float) else int(each) for each in numbers)
        size, mask = size_of(element), (1 << element.bits) - 1
        return b"".join((each & mask).to_bytes(size, "little") for each in bits)

    def _expression(self, opcode: str, type: LlvmType) -> Instruction:
        while not self.accept("("):
            self.take()
        if opcode == "getelementptr":
            type = self.type()
            self.expect(",")
        operands = [self._typed_constant()]
        while self.accept(","):
            operands.append(self._typed_constant())
        if self.accept("to"):
            type = self.type()
        self.expect(")")
        return Instruction(opcode, type, tuple(operands))


def _float_bits(token: str, type: Float) -> int:
    """LLVM writes a float as the double of the same value, in decimal where that is exact."""
    if token.startswith("0xH"):
        return int(token[3:], 16)
    double = int(token, 16) if token.startswith("0x") else int.from_bytes(struct.pack(">d", float(token)))
    if type == F64:
        return double
    if double >> 52 & 0x7FF == 0x7FF:
        return double >> 63 << 31 | 0xFF << 23 | double >> 29 & 0x7FFFFF
    return int.from_bytes(struct.pack(">f", *struct.unpack(">d", double.to_bytes(8))))
