"""OpenCL's built-in functions that take a pointer, as accesses around its pure ones."""

import re
from collections.abc import Callable
from dataclasses import replace

from stallscope.design.counted import CountedLoop
from stallscope.design.types import F32, I32, I64, Float, Int, Type, Vector, byte_size, scalar_of
from stallscope.design.values import Op, Value

from ..memory.storage import Space
from . import accesses
from .arithmetic import binary, builtin, by_lanes, compare_floats, compare_integers, resized
from .items import Item, Reference, lanes, selected, vector_of
from .layout import HALF_BITS
from .unit import Unit
from .work_items import barrier, local_linear_id, local_volume

_VECTOR_ACCESS = re.compile(r"v(?P<way>load|store)(?P<aligned>a?)(?P<half>_half)?(?P<lanes>\d*)(?P<rounding>_rt.)?")
_ATOMIC = re.compile(r"atom(?:ic)?_(\w+)")
_POINTEE = re.compile(r"P(?:U\d[A-Za-z]+\d)?V?K?(?:Dv(\d+)_)?(Dh|[a-z])")
_SIZES = {"Dh": 2, "f": 4, "d": 8} | {code: 1 << at // 2 for at, code in enumerate("chstijlm")}

Builtin = Callable[[Unit, str, list[Item], Type | None], Item | None]
"""Takes the mangled name, the arguments and the type of the result, unless that is no number."""


def pointer_builtin(name: str) -> Builtin | None:
    if found := _VECTOR_ACCESS.fullmatch(name):
        return lambda unit, symbol, arguments, result: _vector_access(unit, found, arguments, result)
    if (atomic := _ATOMIC.fullmatch(name)) and atomic[1] in _ATOMICS:
        return lambda unit, symbol, arguments, result: _atomic(unit, atomic[1], symbol, arguments, result)
    if name in _TWO_RESULTS:
        return lambda unit, symbol, arguments, result: _two_results(unit, name, arguments)
    return _COPIES.get(name)


def _sorted(arguments: list[Item]) -> tuple[list[Value], list[Reference]]:
    return [a for a in arguments if isinstance(a, Value)], [a for a in arguments if isinstance(a, Reference)]


def _at(unit: Unit, pointer: Reference, index: Value, stride: int) -> Reference:
    """`pointer + index`. It may leave the row of an array that the pointer is in."""
    options = pointer.options if index.equals(0) else [(test, replace(at, extent=None)) for test, at in pointer.options]
    return Reference(tuple((test, accesses.stepped(unit, at, index, stride)) for test, at in options))


def _vector_access(unit: Unit, name: re.Match[str], arguments: list[Item], result: Type | None) -> Value | None:
    values, ((*given, index), (pointer,)) = unit.values, _sorted(arguments)
    count = int(name["lanes"] or 1)
    type = given[0].type if given else result
    assert type is not None
    element = HALF_BITS if name["half"] else scalar_of(type)
    assert isinstance(element, Int | Float)
    place = _at(unit, pointer, index, byte_size(element) * (4 if name["aligned"] and count == 3 else count))
    if not given:
        found = accesses.fetch(unit, place, Vector(element, count) if count > 1 else element)
        if name["half"]:
            return by_lanes(values, lambda lane: builtin(values, "_Z15__half_to_floatt", [lane], F32), found)
        return found
    value = given[0] if count == 1 else vector_of(values, lanes(values, given[0])[:count])
    if name["half"]:
        function = "__float_to_half" + (name["rounding"] or "")
        value = by_lanes(values, lambda lane: _call(unit, function, lane, result=HALF_BITS), value)
    accesses.put(unit, place, value)
    return None


def _call(unit: Unit, name: str, *arguments: Value, result: Type | None = None) -> Value:
    """A pure built-in on scalars."""
    codes = "".join("i" if isinstance(each.type, Int) else "f" if each.type == F32 else "d" for each in arguments)
    return builtin(unit.values, f"_Z{len(name)}{name}{codes}", list(arguments), result or arguments[0].type)


_COMBINING = {"add": "add", "sub": "sub", "and": "and", "or": "or", "xor": "xor", "inc": "add", "dec": "sub"}
_ATOMICS = {*_COMBINING, "min", "max", "xchg", "cmpxchg"}


def _atomic(unit: Unit, name: str, symbol: str, arguments: list[Item], type: Type | None) -> Value:
    values, (given, (pointer,)) = unit.values, _sorted(arguments)
    if any(address.storage.space is Space.GLOBAL for _, address in pointer.options):
        message = (
            "this is atomic only within its compute unit: another unit or kernel may come between its two accesses"
        )
        unit.warn("not-modelled", message)
    assert type is not None
    old = accesses.fetch(unit, pointer, type, is_volatile=True)
    if name in _COMBINING:
        new = binary(values, _COMBINING[name], old, given[0] if given else values.constant(type, 1))
    elif name in ("min", "max"):
        pointee = _POINTEE.search(symbol)
        is_less = compare_integers(values, "ult" if pointee and pointee[2] in "jm" else "slt", old, given[0])
        new = selected(values, is_less, *((old, given[0]) if name == "min" else (given[0], old)))
    elif name == "cmpxchg":
        new = selected(values, compare_integers(values, "eq", old, given[0]), given[1], old)
    else:
        new = given[0]
    accesses.put(unit, pointer, new, is_volatile=True)
    return old


def _two_results(unit: Unit, name: str, arguments: list[Item]) -> Value:
    values, (given, (pointer,)) = unit.values, _sorted(arguments)
    if isinstance(given[0].type, Vector):
        pairs = [_TWO_RESULTS[name](unit, *each) for each in zip(*(lanes(values, g) for g in given), strict=True)]
        first, second = (vector_of(values, each) for each in zip(*pairs, strict=True))
    else:
        first, second = _TWO_RESULTS[name](unit, *given)
    accesses.put(unit, pointer, second)
    return first


def _is(unit: Unit, test: str, x: Value) -> Value:
    return compare_integers(unit.values, "ne", _call(unit, test, x, result=I32), unit.values.constant(I32, 0))


def _past(unit: Unit, x: Value, whole: Value) -> Value:
    """Nothing lies past infinity."""
    values = unit.values
    return values.select(_is(unit, "isinf", x), values.constant(x.type, 0), values.binary(Op.SUBTRACT, x, whole))


def _fract(unit: Unit, x: Value) -> tuple[Value, Value]:
    values, whole = unit.values, _call(unit, "floor", x)
    rest, below_one = _past(unit, x, whole), values.constant(x.type, 1 - 2.0 ** (-24 if x.type == F32 else -53))
    return values.select(values.binary(Op.LESS, below_one, rest), below_one, rest), whole


def _modf(unit: Unit, x: Value) -> tuple[Value, Value]:
    whole = _call(unit, "trunc", x)
    return _call(unit, "copysign", _past(unit, x, whole), x), whole


def _frexp(unit: Unit, x: Value) -> tuple[Value, Value]:
    values, zero = unit.values, unit.values.constant(I32, 0)
    has_one = values.all_of(_is(unit, "isfinite", x), compare_floats(values, "une", x, values.constant(x.type, 0)))
    exponent = values.binary(Op.ADD, _call(unit, "ilogb", x, result=I32), values.constant(I32, 1))
    exponent = values.select(has_one, exponent, zero)
    return _call(unit, "ldexp", x, values.binary(Op.SUBTRACT, zero, exponent)), exponent


def _lgamma_r(unit: Unit, x: Value) -> tuple[Value, Value]:
    values = unit.values
    is_negative = _is(unit, "signbit", _call(unit, "tgamma", x))
    return _call(unit, "lgamma", x), values.select(is_negative, values.constant(I32, -1), values.constant(I32, 1))


def _remquo(unit: Unit, x: Value, y: Value) -> tuple[Value, Value]:
    """Gives the seven lowest bits of the quotient, which taking 128 divisors off at a time keeps exact."""
    values = unit.values
    rest = _call(unit, "remainder", x, y)
    reduced = _call(unit, "fmod", x, values.binary(Op.MULTIPLY, y, values.constant(y.type, 128)))
    quotient = _call(unit, "rint", values.binary(Op.DIVIDE, values.binary(Op.SUBTRACT, reduced, rest), y))
    return rest, values.binary(Op.REMAINDER, values.convert(quotient, I32), values.constant(I32, 128))


_TWO_RESULTS: dict[str, Callable[..., tuple[Value, Value]]] = {
    "sincos": lambda unit, x: (_call(unit, "sin", x), _call(unit, "cos", x)),
    "fract": _fract,
    "modf": _modf,
    "frexp": _frexp,
    "lgamma_r": _lgamma_r,
    "remquo": _remquo,
}


def _group_copy(unit: Unit, symbol: str, arguments: list[Item], result: Type | None) -> Reference:
    """The work-items share the elements, and waiting for the copy is a barrier."""
    values, ((count, *stride), (target, source, *_)) = unit.values, _sorted(arguments)
    pointee = _POINTEE.search(symbol)
    assert pointee is not None
    size = _SIZES[pointee[2]] * {None: 1, "3": 4}.get(pointee[1], int(pointee[1] or 1))
    loop = CountedLoop(unit.body, "element", local_linear_id(unit), resized(values, count, I32), local_volume(unit))
    far = (
        values.binary(Op.MULTIPLY, values.convert(loop.index, I64), resized(values, stride[0], I64)) if stride else None
    )
    target, source = (
        _at(
            unit,
            end,
            far if far and any(at.storage.space is Space.GLOBAL for _, at in end.options) else loop.index,
            size,
        )
        for end in (target, source)
    )
    accesses.copy(unit, target, source, values.constant(I64, size), is_volatile=False)
    loop.close()
    return Reference()


_COPIES: dict[str, Builtin] = {
    "async_work_group_copy": _group_copy,
    "async_work_group_strided_copy": _group_copy,
    "wait_group_events": lambda unit, *_: barrier(unit),
    "prefetch": lambda unit, *_: unit.warn("not-modelled", "prefetch is not modelled: loads take their usual time"),
}
