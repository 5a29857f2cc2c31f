"""Reads a printed module: its kernels, its variables and their annotations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from stallscope.design.errors import Source, StallscopeError

from .debug import DebugInfo
from .instructions import IGNORED, TERMINATORS, read_instruction
from .model import Argument, Block, Constant, Function, Instruction, LlvmType, StructType, Symbol, Variable
from .narrowing import narrow_variables
from .syntax import Line, UnreadableError, name_of

_DECLARATION = re.compile(r'\s*#dbg_declare\(ptr (%"[^"]*"|%[-\w.$]+), (!\d+), !DIExpression\((.*)\), (!\d+)\)')
_LABEL = re.compile(r'("[^"]*"|[-\w.$]+):')

Annotation = tuple[int | str, ...]


@dataclass(eq=False)
class Module:
    debug: DebugInfo
    kernels: list[Function] = field(default_factory=list)
    variables: dict[str, Variable] = field(default_factory=dict)
    helpers: set[str] = field(default_factory=set)
    """The functions that have a body and are no kernels."""
    annotations: dict[str, list[tuple[str, Annotation]]] = field(default_factory=dict)
    """By the name of a kernel or a variable: each attribute, with its arguments."""

    def annotation(self, name: str, attribute: str) -> Annotation | None:
        return dict(self.annotations.get(name, ())).get(attribute)

    def string(self, name: str) -> str:
        """The text of a variable that holds a string literal."""
        initial = self.variables[name].initial
        content = initial.content if initial else None
        return content.partition(b"\0")[0].decode(errors="replace") if isinstance(content, bytes) else ""


def read_module(text: str, entry_prefix: str, libraries: tuple[str, ...] = ()) -> Module:
    """Its kernels are the functions whose symbols start so, and are named by the rest. See also `DebugInfo`."""
    reader = _Reader(text.split("\n"), entry_prefix, libraries)
    try:
        return reader.read()
    except (UnreadableError, ValueError, LookupError, OverflowError, RecursionError) as error:
        raise StallscopeError(
            f"what clang made of this code cannot be read ({error}, in {reader.text.strip()[:120]!r}): "
            "write it another way",
            reader.where,
        ) from error


class _Reader:
    def __init__(self, lines: list[str], entry_prefix: str, libraries: tuple[str, ...]) -> None:
        self._lines, self._entry_prefix = lines, entry_prefix
        self._definitions = dict(line.partition(" = type ")[::2] for line in lines if line.startswith("%"))
        self._types: dict[str, LlvmType] = {}
        self._debug = DebugInfo(dict(line.partition(" = ")[::2] for line in lines if line.startswith("!")), libraries)
        self._module = Module(self._debug)
        self._allocations: dict[str, Instruction] = {}
        self._arguments: dict[str, Annotation] = {}
        self.text = ""
        self.where: Source | None = None

    def read(self) -> Module:
        for text in self._lines:
            if text.startswith("@"):
                self._variable(self._line(text))
        self._read_annotations()
        lines = iter(self._lines)
        for text in lines:
            if text.startswith("define "):
                self._function(self._line(text), lines)
        return self._module

    def _line(self, text: str) -> Line:
        self.text = text
        return Line(text, self._named_type)

    def _named_type(self, token: str) -> LlvmType:
        if token not in self._types:
            type = Line(self._definitions[token], self._named_type).type()
            is_union = name_of(token).startswith("union.")
            self._types[token] = replace(type, is_union=is_union) if isinstance(type, StructType) else type
        return self._types[token]

    def _variable(self, line: Line) -> None:
        name, space, is_external = name_of(line.take()), 0, False
        while line.next not in ("global", "constant"):
            if line.next == "addrspace":
                space = line.space()
            else:
                is_external |= line.take() in ("external", "extern_weak")
        is_constant, type = line.take() == "constant", line.type()
        initial = None if is_external else line.constant(type)
        debug = self._debug.fields(line.attachment("!dbg")).get("var")
        self._module.variables[name] = Variable(name, type, space, is_constant, initial, debug)

    def _function(self, line: Line, lines: Iterator[str]) -> None:
        line.flags()
        line.type()
        name = name_of(line.take())
        if not name.startswith(self._entry_prefix):
            self._module.helpers.add(name)
            return
        name = name.removeprefix(self._entry_prefix)
        function = Function(name, line.listed("(", lambda: _argument(line)), line.attachment("!dbg"))
        self.where, self._allocations = self._debug.where(function.debug), {}
        if function.debug is None:
            raise UnreadableError("it has no debug information")
        # An entry with no label has the first number that no parameter has.
        block = Block(str(sum(argument.name.isdigit() for argument in function.arguments)))
        for text in lines:
            if text == "}":
                break
            if label := _LABEL.match(text):
                block = Block(name_of("%" + label[1]))
            elif text.lstrip().startswith("#dbg_"):
                self._declare(text, block)
            elif text.strip():
                while text.lstrip().startswith("switch ") and "\n  ]" not in text:
                    text += "\n" + next(lines, "  ]")
                self._add(self._line(text), block)
                function.blocks[block.label] = block
        _check_blocks(function)
        narrow_variables(function)
        self._module.kernels.append(function)

    def _add(self, line: Line, block: Block) -> None:
        self.where = self._debug.where(line.attachment("!dbg")) or self.where
        if loop := line.attachment("!llvm.loop"):
            block.loop_start = next(filter(None, map(self._debug.where, self._debug.items(loop))), None)
        instruction = read_instruction(line)
        instruction.where = self.where
        if instruction.opcode == "alloca":
            self._allocations[instruction.name] = instruction
        if instruction.opcode == "call" and instruction.detail.startswith("llvm.var.annotation"):
            subject, attribute, _, _, arguments = instruction.operands
            if isinstance(subject, str) and (allocation := self._allocations.get(subject)):
                assert isinstance(attribute, Constant) and isinstance(arguments, Constant)
                allocation.annotations += (self._note(attribute, arguments),)
        elif instruction.opcode != IGNORED:
            (block.phis if instruction.opcode == "phi" else block.instructions).append(instruction)

    def _declare(self, text: str, block: Block) -> None:
        """Marks where a variable that stays in memory begins its life."""
        found = _DECLARATION.match(text)
        if found and "fragment" not in found[3] and "arg" not in self._debug.fields(found[2]):
            name = name_of(found[1])
            if allocation := self._allocations.get(name):
                allocation.detail, allocation.variable = self._debug.name(found[2]), found[2]
                allocation.where = self._debug.where(found[4]) or self.where
                block.instructions.append(Instruction("declare", operands=(name,), where=allocation.where))

    def _read_annotations(self) -> None:
        table = self._module.variables.pop("llvm.global.annotations", None)
        entries = [_members(entry) for entry in _members(table.initial if table else None)]
        for subject, attribute, _, _, arguments in sorted(entries, key=lambda entry: not _symbol(entry[-1])):
            self._module.annotations.setdefault(_symbol(subject), []).append(self._note(attribute, arguments))

    def _note(self, attribute: Constant, arguments: Constant) -> tuple[str, Annotation]:
        """One with no arguments takes those of another of its name. A number may come before that name."""
        name = self._module.string(_symbol(attribute))
        if listed := self._module.variables.get(_symbol(arguments)):
            self._arguments[name] = tuple(map(self._annotated, _members(listed.initial)))
        return name.rpartition(" ")[2], self._arguments.get(name, ())

    def _annotated(self, constant: Constant) -> int | str:
        if isinstance(constant.content, int):
            return constant.content
        return self._module.string(name) if (name := _symbol(constant)) in self._module.variables else ""


def _argument(line: Line) -> Argument:
    type, flags = line.type(), set()
    while not line.next.startswith("%"):
        flags.add(line.skip_attribute())
    return Argument(name_of(line.take()), type, frozenset(flags))


def _check_blocks(function: Function) -> None:
    if not function.blocks:
        raise UnreadableError("a kernel has no body")
    for block in function.blocks.values():
        if not block.instructions or block.instructions[-1].opcode not in TERMINATORS:
            raise UnreadableError(f"block {block.label!r} does not end in a jump")
        if not function.blocks.keys() >= set(block.successors):
            raise UnreadableError(f"block {block.label!r} jumps to nowhere")


def _members(constant: Constant | None) -> tuple[Constant, ...]:
    if constant and constant.content == 0:
        return tuple(Constant(member, 0) for member in getattr(constant.type, "fields", ()))
    return constant.content if constant and isinstance(constant.content, tuple) else ()


def _symbol(constant: Constant) -> str:
    """The variable or function that an address lies in."""
    while isinstance(constant.content, Instruction) and isinstance(inner := constant.content.operands[0], Constant):
        constant = inner
    return constant.content.name if isinstance(constant.content, Symbol) else ""
