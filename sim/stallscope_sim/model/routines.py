"""Finds the machine code of the routines that a model calls.

The generated code calls through cells of its state, so it holds no address and needs no symbol resolved.
"""

import atexit
import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from stallscope.design.errors import StallscopeError
from stallscope.design.values import Definition, Routine, reachable

from .emit.code import Code
from .emit.numbers import Number
from .emit.state import State
from .emit.values import Values, llvm_type


def bind_routines(code: Code, state: State) -> None:
    for routine, cell in code.routines.items():
        state[cell] = _address_of(routine)


def _address_of(routine: Routine) -> int:
    if routine.assembly is not None:
        return int(_compiled(routine)[0].get_function_address(routine.symbol))
    address = _in_c_library(routine.symbol)
    if address is None:
        raise StallscopeError(
            f"this machine's C library has no '{routine.symbol}', which '{routine.name}' needs: "
            "compute it from other functions"
        )
    return address


def _in_c_library(symbol: str) -> int | None:
    """Python itself is linked with the math library."""
    function = getattr(ctypes.CDLL(None), symbol, None)
    return function and ctypes.cast(function, ctypes.c_void_p).value


class _ValuesAtFixedAddresses(Values):
    """For code that has no state, and never outlives this process."""

    def address_of(self, routine: Routine) -> Number:
        return self._code.number(_address_of(routine))


def _defined(definitions: Sequence[Definition]) -> str:
    code = Code()
    values = _ValuesAtFixedAddresses(code)
    for each in definitions:
        signature = ir.FunctionType(llvm_type(each.result.type), [llvm_type(value.type) for value in each.parameters])
        function = ir.Function(code.module, signature, each.symbol)
        code.builder = ir.IRBuilder(function.append_basic_block())
        held = dict(zip(each.parameters, function.args, strict=True))
        for value in reachable([each.result], held.__contains__):
            held[value] = values.compute(value, [held[operand] for operand in value.operands])
        code.builder.ret(held[each.result])
    return str(code.module)


@cache
def _compiled(routine: Routine) -> tuple[Any, Any]:
    """The engine and its context, which stay for as long as the process, since any model may hold their addresses."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(opt=2, jit=True)
    context = llvm.create_context()
    module, imports = (llvm.parse_assembly(text, context) for text in (routine.assembly, _defined(routine.imports)))
    for each in (module, imports):
        each.triple, each.data_layout = machine.triple, str(machine.target_data)
    module.link_in(imports)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    # The engine owns the module, which must go before its context does.
    atexit.register(engine.close)
    return engine, context
