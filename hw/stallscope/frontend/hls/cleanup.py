"""Takes out of a function's code what is no part of the hardware."""

import re

from stallscope.frontend.c.llvm.model import Constant, Function, Instruction, Operand, PointerType, Symbol
from stallscope.frontend.c.llvm.module import Module

from .members import parts_named
from .scopes import Warn
from .source.compiling import PRINTING

COPY, FILL = "__stallscope_hls_copy", "__stallscope_hls_fill"
_GUARD = "_ZGV"
"""Starts the symbol of the flag that tells whether a static variable has been constructed."""


def clean_up(module: Module, function: Function, warn: Warn) -> None:
    """Printing goes, and a static task counts as constructed anew wherever it is met. The dialect takes the calls that
    copy or fill memory, since most become loops."""
    prints, zeros = re.compile(PRINTING), dict[Operand, Constant]()
    for block in function.blocks.values():
        kept = []
        for each in block.instructions:
            if each.opcode == "call" and prints.fullmatch(each.detail):
                if each.where:
                    warn("not-modelled", "this prints, which Vitis leaves out of the hardware too", each.where)
                zeros[each.name] = Constant(each.type, 0)
            elif each.opcode in ("load", "store") and (_guards_task(module, each.operands[-1]) or _is_file(each)):
                zeros[each.name] = Constant(each.type, 0)
            else:
                kept.append(each)
            if each.opcode == "call" and each.detail.startswith(("llvm.memcpy.", "llvm.memmove.", "llvm.memset.")):
                each.detail = FILL if "memset" in each.detail else COPY
        block.instructions = kept
    for each in function.instructions() if zeros else ():
        each.operands = tuple(zeros.get(operand, operand) for operand in each.operands)


def _symbol(operand: Operand) -> str:
    return operand.content.name if isinstance(operand, Constant) and isinstance(operand.content, Symbol) else ""


def _is_file(load: Instruction) -> bool:
    return isinstance(load.type, PointerType) and _symbol(load.operands[-1]) in ("stdout", "stderr")


def _guards_task(module: Module, operand: Operand) -> bool:
    symbol = _symbol(operand)
    guarded = module.variables.get(symbol.replace(_GUARD, "_Z", 1)) if symbol.startswith(_GUARD) else None
    return bool(guarded and parts_named(module.debug, guarded.debug, "task"))
