"""The values that one process hands to another."""

from collections.abc import Container, Iterable

from stallscope.design.compiler import Compiler
from stallscope.design.expressions import Expressions
from stallscope.design.statements import Loop, Statement, definitions_of, loops_in, uses_of, walk
from stallscope.design.types import Int
from stallscope.design.values import Op, Value, reachable
from stallscope.schedule.analysis.integers import Integers
from stallscope.schedule.operators import operator_of


def used_in(body: Iterable[Statement]) -> list[Value]:
    return [value for statement in walk(tuple(body)) for value in uses_of(statement)]


def defined_in(body: tuple[Statement, ...]) -> set[Value]:
    currents = (carry.current for loop in loops_in(body) for carry in loop.carries)
    return {*currents, *(value for each in walk(body) for value in definitions_of(each))}


def is_slow(value: Value, compiler: Compiler) -> bool:
    """It takes cycles, so it is handed over and not computed twice. An index's constant factor must stay in view."""
    is_scaled = value.op is Op.MULTIPLY and isinstance(value.type, Int) and any(x.is_constant for x in value.operands)
    return bool(value.operands) and not is_scaled and operator_of(value, compiler).latency > 0


def frontier(roots: Iterable[Value], handed: Container[Value]) -> list[Value]:
    """Those of `handed` that the roots need, other than through each other."""
    roots = list(roots)
    inner = reachable(roots, handed.__contains__)
    met = {*roots, *(operand for value in inner for operand in value.operands)}
    return sorted((value for value in met if value in handed), key=lambda value: value.serial)


def given_to(loop: Loop, compiler: Compiler) -> list[Value]:
    """What the trips of the loop need of the code before it, and do not compute themselves."""
    roots = [*used_in(loop.body), loop.again, *(carry.next for carry in loop.carries)]
    inside, outside = defined_in((loop,)), set[Value]()
    for value in reachable(roots):
        if value in inside or not inside.isdisjoint(value.operands):
            inside.add(value)
        elif value.op is Op.DEFINED or not outside.isdisjoint(value.operands):
            outside.add(value)
    return frontier(roots, {each for each in outside if each.op is Op.DEFINED or is_slow(each, compiler)})


def behind(roots: Iterable[Value], loops: Iterable[Loop]) -> set[Value]:
    """All that the roots are computed from, in any trip of these loops."""
    carries = {value: carry for each in loops for carry in each.carries for value in (carry.current, carry.result)}
    found, pending = set[Value](), list(roots)
    while pending:
        found.update(new := reachable(pending, found.__contains__))
        reached = (carries[value] for value in new if value in carries)
        pending = [value for carry in reached for value in (carry.current, carry.initial, carry.next)]
    return found


def stand_in(make: Expressions, integers: Integers, value: Value) -> tuple[Value, Value]:
    """A value to receive in another's place, and one to use there, which has the other's range and alignment."""
    if not isinstance(value.type, Int):
        return (received := make.defined(value.type)), received
    facts = integers[value]
    received = make.defined(value.type, (facts.least, facts.most))
    if not 0 < facts.zeros < value.type.bits - 1:
        return received, received
    return received, make.binary(Op.AND, received, make.constant(value.type, -1 << facts.zeros))
