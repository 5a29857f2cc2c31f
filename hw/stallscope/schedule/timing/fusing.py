"""Operations whose timing depends on what surrounds them: accumulators, multiply-adds, and the ends of recurrences."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile

from stallscope.design.compiler import Operator
from stallscope.design.resources import Array
from stallscope.design.statements import Carry, Effect, Loop, Store, inputs_of
from stallscope.design.types import BOOL, F32, scalar_of
from stallscope.design.values import Op, Value, reachable
from stallscope.schedule.lowering.step import Step
from stallscope.schedule.operators import WIRING, operator_of


def operators_in(step: Step, values: list[Value], actions: Iterable[Effect]) -> dict[Value, Operator]:
    """The timing of each of the step's operations. `actions` are all that use them."""
    compiler = step.compiler
    operators = {value: operator_of(value, compiler) for value in values if value.operands}
    accumulators = set(_accumulators(step)) & operators.keys() if compiler.float_accumulators else set()
    if compiler.multiply_adds:
        users = Counter(operand for value in values for operand in value.operands)
        users.update(value for action in actions for value in inputs_of(action))
        for total in (value for value in operators if _is_float_sum(value) and value not in accumulators):
            products = [each for each in total.operands if each.op is Op.MULTIPLY and users[each] == 1]
            if products:
                operators[products[-1]], operators[total] = WIRING, compiler.operators["f32_multiply_add"]
    # A whole sum in one cycle, so that the next step finds it in the variable.
    operators |= dict.fromkeys(accumulators, Operator(0, compiler.cycle_delay))
    if compiler.carries_in_operators:
        for value in _last_slow_operations(step, operators):
            usual = operators[value]
            hurried = usual.hurried_latency and usual.hurried_latency - 1
            operators[value] = replace(usual, latency=usual.latency - 1, hurried_latency=hurried)
    return operators


def _is_float_sum(value: Value) -> bool:
    return value.op in (Op.ADD, Op.SUBTRACT) and scalar_of(value.type) == F32


def _accumulators(step: Step) -> Iterator[Value]:
    """The step's additions that sum from 0 over all trips of the innermost loop.

    A coalesced loop has none, as a choice between the sum and 0 lies on its recurrence.
    """
    if any(_coalesces(level.loop, depth) for depth, level in enumerate(reversed(step.flat.leaf.path)) if depth):
        return
    for carry in step.flat.leaf.loop.carries:
        if carry in step.flat.variables.by_key and scalar_of(carry.current.type) == F32 and _is_zero(carry.initial):
            yield from map(step.flat.value, _accumulations(carry))


def _coalesces(outer: Loop, depth: int) -> bool:
    """With the loop so far inside it. Reports show no such loop where a store comes before the inner one."""
    head = takewhile(lambda each: not isinstance(each, Loop), outer.body)
    return outer.coalesced > depth and not any(isinstance(each, Store) for each in head)


def _is_zero(value: Value) -> bool:
    return value.equals(0) or (value.op is Op.PACK and all(lane.equals(0) for lane in value.operands))


def _accumulations(carry: Carry) -> Iterator[Value]:
    """The additions that give the carry, or each of its lanes, from itself and from something that does not need it."""
    by_lane = carry.next.op is Op.PACK
    for lane, total in enumerate(carry.next.operands if by_lane else [carry.next]):

        def is_own(value: Value, lane: int = lane) -> bool:
            if by_lane:
                return value.op is Op.EXTRACT and value.operands[0] is carry.current and value.detail == lane
            return value is carry.current

        if _is_float_sum(total):
            left, right = total.operands
            term = right if is_own(left) else left if is_own(right) and total.op is Op.ADD else None
            if term and carry.current not in reachable([term], lambda each: each.serial < carry.current.serial):
                yield total


def _is_register(store: Store) -> bool:
    return isinstance(store.memory, Array) and not store.memory.is_ram


def _last_slow_operations(step: Step, operators: Mapping[Value, Operator]) -> set[Value]:
    """Those whose results reach the next step through no other that takes cycles. Conditions are left out."""
    carried = [each.action.value for each in step.updates if each.action.variable in step.flat.gets]
    stores = [each.action for each in step.placed if isinstance(each.action, Store) and _is_register(each.action)]
    carried += [store.value for store in (*stores, *(delay.store for delay in step.delays))]
    pending = [value for value in carried if value.type != BOOL]
    seen, found = set(pending), set()
    while pending:
        if (value := pending.pop()) not in operators:
            continue
        if operators[value].latency:
            found.add(value)
        else:
            operands = set(value.operands[value.op is Op.SELECT :]) - seen
            seen |= operands
            pending += operands
    return found
