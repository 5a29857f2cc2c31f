"""Which NaN a float operation gives. LLVM leaves it open; the gateware does as x86 does."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from stallscope.design.types import Type, Vector, scalar_of

from .code import Code
from .numbers import splat

# It is fastest to branch around the correction unless the result is a NaN, but LLVM is slow at thousands of branches.
_MOST_TESTS = 256


class NanRule:
    """Replaces a NaN result by the first NaN operand, quieted, or else by -NaN."""

    def __init__(self, code: Code) -> None:
        self._code, self._tests = code, 0

    def apply(self, type: Type, result: Any, operands: Sequence[Any]) -> Any:
        builder, correction = self._code.builder, _correction(self._code, type, result.type)
        arguments = [result, operands[0], operands[-1]]
        self._tests += 1
        if self._tests > _MOST_TESTS:
            return builder.call(correction, arguments)
        is_nan, before = builder.fcmp_unordered("uno", result, result), builder.block
        if isinstance(type, Vector):
            lanes = ir.IntType(type.lanes)
            is_nan = builder.icmp_unsigned("!=", builder.bitcast(is_nan, lanes), lanes(0))
        with builder.if_then(is_nan, likely=False):
            corrected, aside = builder.call(correction, arguments), builder.block
        merged = builder.phi(result.type)
        merged.add_incoming(result, before)
        merged.add_incoming(corrected, aside)
        return merged


def _correction(code: Code, type: Type, held: Any) -> Any:
    """A function of a result and its two operands."""
    name, bits = f"nan {type}", scalar_of(type).bits
    if name in code.module.globals:
        return code.module.globals[name]
    function = ir.Function(code.module, ir.FunctionType(held, [held] * 3), name)
    for attribute in ("noinline", "readnone", "nounwind"):
        function.attributes.add(attribute)
    builder, (result, *operands) = ir.IRBuilder(function.append_basic_block()), function.args
    as_integer = ir.VectorType(ir.IntType(bits), type.lanes) if isinstance(type, Vector) else ir.IntType(bits)
    quiet = 1 << (22 if bits == 32 else 51)
    nan = splat(as_integer, -quiet)
    for operand in reversed(operands):
        quieted = builder.or_(builder.bitcast(operand, as_integer), splat(as_integer, quiet))
        nan = builder.select(builder.fcmp_unordered("uno", operand, operand), quieted, nan)
    builder.ret(builder.select(builder.fcmp_unordered("uno", result, result), builder.bitcast(nan, held), result))
    return function
