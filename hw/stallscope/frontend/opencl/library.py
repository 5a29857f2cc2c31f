"""Functions of an HDL library, for each of which the user gives a latency and a C model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stallscope.design.body import Body
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.expressions import Expressions
from stallscope.design.types import BOOL, Struct, Type, Vector
from stallscope.design.values import Op, Value
from stallscope.frontend.c.c_types import BYTE
from stallscope.frontend.c.lowering.items import lanes

from .c_model.compiler import CompiledModel, compile_model
from .c_model.guards import FAILURES


@dataclass(frozen=True)
class LibraryFunction:
    latency: int
    model: Path
    """A .cl or .c file that defines a function of that name."""
    where: Source | None
    compiled: dict[object, CompiledModel] = field(default_factory=dict, init=False, compare=False, repr=False)
    """An unrolled loop makes many calls, which share one compilation."""


def call_library(
    values: Expressions,
    name: str,
    function: LibraryFunction,
    arguments: Sequence[Value],
    result: Type,
    *,
    defines: Mapping[str, str],
    include: Sequence[Path],
    body: Body,
) -> Value:
    """If the C model can fail, `body` gets a check that it did not."""
    stored = [_resized(values, each, _in_memory(each.type, name, values.where)) for each in arguments]
    types = (_in_memory(result, name, values.where), *(each.type for each in stored))
    key = (name, types, tuple(defines.items()), tuple(include))
    if key not in function.compiled:
        function.compiled[key] = compile_model(
            name, function.model, function.latency, types, defines, include, values.where or function.where
        )
    model = function.compiled[key]
    runs = values.convert(body.predicate if model.can_fail else values.true, BYTE)
    answer = values.call(model.routine, [runs, *stored], Struct((("result", types[0]), ("failure", BYTE))))
    if model.can_fail:
        for code, problem in FAILURES.items():
            fails = values.binary(Op.EQUAL, values.extract(answer, 1), values.constant(BYTE, code))
            body.check(fails, f"the C model of '{name}' {problem}: correct {function.model.name}, or this call")
    return _resized(values, values.extract(answer, 0), result)


def _in_memory(type: Type, name: str, where: Source | None) -> Type:
    if isinstance(type, Vector) and type.lanes == 3:
        return Vector(type.element, 4)
    if type != BOOL and type.bits % 8:
        raise StallscopeError(
            f"'{name}' takes or returns a {type}, which is no type of C: use a type of whole bytes", where
        )
    return BYTE if type == BOOL else type


def _resized(values: Expressions, value: Value, type: Type) -> Value:
    if value.type == type or not isinstance(type, Vector):
        return values.convert(value, type)
    return values.pack(type, [*lanes(values, value), values.constant(type.element, 0)][: type.lanes])
