"""The variables outside every function, and the static ones inside."""

import re
from collections import defaultdict

from stallscope.design import limits
from stallscope.design.errors import Source, StallscopeError
from stallscope.frontend.c.llvm.model import Constant, Function, Instruction, Operand, Symbol, size_of
from stallscope.frontend.c.llvm.module import Module
from stallscope.frontend.c.lowering.layout import bytes_of, element_of, stored_type
from stallscope.frontend.c.memory.storage import Space, Storage

from .members import parts_named

_START_UP = re.compile(r'^define [^\n]*section "\.text\.startup".*?^}', re.MULTILINE | re.DOTALL)
_PASSING_ON = ("getelementptr", "phi", "select", "bitcast")
_WRITTEN_OPERAND = {
    "llvm.memcpy.": 0,
    "llvm.memmove.": 0,
    "llvm.memset.": 0,
    "__stallscope_hls_read": 1,
    "__stallscope_hls_try_read": 1,
}


class Statics:
    """One that the design never assigns is a constant, as weights are."""

    def __init__(self, module: Module, function: Function, text: str, where: Source) -> None:
        self._module, self._where = module, where
        self._assigned = _assigned(function)
        self._constructed = {name for code in _START_UP.findall(text) for name in re.findall(r"@([\w.$]+)", code)}
        self._storages: dict[str, Storage] = {}

    def storage(self, name: str) -> Storage:
        if name not in self._storages:
            self._storages[name] = self._new(name)
        return self._storages[name]

    def _new(self, symbol: str) -> Storage:
        debug = self._module.debug
        if not (variable := self._module.variables.get(symbol)):
            raise StallscopeError(
                "this takes the address of a function, which Vitis cannot synthesize: call it by its name"
            )
        name, where = (
            debug.name(variable.debug) or symbol.rpartition(".")[2],
            debug.where(variable.debug) or self._where,
        )
        if variable.initial is None:
            raise StallscopeError(
                f"'{name}' is declared, but no source of the design defines it: add the file that does"
            )
        if (size := size_of(variable.type)) > limits.ARRAY_BYTES:
            raise StallscopeError(f"'{name}' has more than {limits.ARRAY_BYTES:,} bytes: make it an m_axi port", where)
        if symbol in self._constructed and not parts_named(debug, variable.debug, "stream"):
            raise StallscopeError(
                f"'{name}' is set up by code that runs before main, which Vitis would evaluate while it compiles: "
                "make its constructor constexpr, or declare it static inside a function",
                where,
            )
        element, contents = stored_type(element_of(variable.type)), bytes_of(variable.initial)
        if symbol in self._assigned and not variable.is_constant:
            return Storage(name, Space.LOCAL, element, size, where, initial=contents, variable=variable.debug)
        return Storage(name, Space.CONSTANT, element, size, where, data=contents, variable=variable.debug)


def _assigned(function: Function) -> set[str]:
    """The variables that a store may reach, and those whose addresses are kept in memory."""
    sources: dict[str, tuple[Operand, ...]] = defaultdict(tuple)
    pending: list[Operand] = []
    for each in function.instructions():
        if each.opcode in _PASSING_ON:
            sources[each.name] = each.operands[:1] if each.opcode == "getelementptr" else each.operands
        elif each.opcode in ("store", "ptrtoint"):
            pending += each.operands
        elif each.opcode == "call":
            pending += [each.operands[at] for start, at in _WRITTEN_OPERAND.items() if each.detail.startswith(start)]
    assigned = set()
    while pending:
        match pending.pop():
            case str() as name:
                pending += sources.pop(name, ())
            case Constant(content=Symbol(name=symbol)):
                assigned.add(symbol)
            case Constant(content=Instruction(operands=operands)):
                pending += operands
    return assigned
