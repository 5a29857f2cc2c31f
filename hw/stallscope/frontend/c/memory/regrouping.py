"""Turns a chain of relaxed float additions, or of multiplications, into a balanced tree.

Where the compiler spares recurrences, a term that comes round from an earlier trip joins last. Elsewhere it does so
only if it is written so. A sum that is unrolled then still has one addition on its recurrence.
"""

from collections import Counter
from typing import NamedTuple

from stallscope.design.expressions import Expressions
from stallscope.design.statements import Load, Loop, Statement, Store, inputs_of, walk
from stallscope.design.substitution import Substitution
from stallscope.design.values import RELAXED, Op, Value, reachable

from .rewriting import Statements


class _Term(NamedTuple):
    value: Value
    is_subtracted: bool = False


def regroup(values: Expressions, body: Statements, *, spares_recurrences: bool) -> Statements:
    statements = list(walk(body))
    roots = [value for each in statements for value in _needs(each)]
    used = reachable(roots)
    relaxed = [value for value in used if value.detail is RELAXED]
    if not relaxed:
        return body
    users = Counter([*roots, *(operand for value in used for operand in value.operands)])
    inner = {
        operand
        for value in relaxed
        for operand in value.operands
        if operand.detail is RELAXED and users[operand] == 1 and _is_product(operand) == _is_product(value)
    }
    stored = {each.memory for each in statements if isinstance(each, Store)}
    carried = {carry.current for each in statements if isinstance(each, Loop) for carry in each.carries}
    carried |= {each.data for each in statements if isinstance(each, Load) and each.memory in stored}
    new = Substitution(values)
    for root in (value for value in relaxed if value not in inner):
        terms = _terms(root, inner)
        last = next(
            (
                term
                for term in terms
                if (spares_recurrences or term.value in root.operands) and _is_among(term.value, carried)
            ),
            None,
        )
        if last:
            terms.remove(last)
        terms = [term._replace(value=new(term.value)) for term in terms]
        values.where = root.where
        while len(terms) > 1:
            terms = [_joined(values, root, *terms[at : at + 2]) for at in range(0, len(terms), 2)]
        new[root] = _joined(values, root, *([last._replace(value=new(last.value))] if last else []), *terms).value
    return new.block(body)


def _needs(statement: Statement) -> tuple[Value, ...]:
    if not isinstance(statement, Loop):
        return inputs_of(statement)
    return statement.enter, statement.again, *(end for each in statement.carries for end in (each.initial, each.next))


def _is_product(value: Value) -> bool:
    return value.op is Op.MULTIPLY


def _terms(root: Value, inner: set[Value]) -> list[_Term]:
    """From left to right."""
    terms, pending = [], [_Term(root)]
    while pending:
        value, is_subtracted = term = pending.pop()
        if value is root or value in inner:
            left, right = value.operands
            pending += [_Term(right, is_subtracted != (value.op is Op.SUBTRACT)), _Term(left, is_subtracted)]
        else:
            terms.append(term)
    return terms


def _is_among(term: Value, values: set[Value]) -> bool:
    """It is one of them, or a choice or a lane of one."""
    found = reachable([term], lambda value: value.op not in (Op.SELECT, Op.EXTRACT, Op.PACK, Op.DEFINED))
    return not values.isdisjoint(found)


def _joined(values: Expressions, root: Value, left: _Term, right: _Term | None = None) -> _Term:
    """The result is subtracted only if both are, so a whole sum, whose first term is added, never is."""
    if right is None:
        return left
    if left.is_subtracted == right.is_subtracted:
        op = Op.MULTIPLY if _is_product(root) else Op.ADD
        return _Term(values.binary(op, left.value, right.value), left.is_subtracted)
    added, subtracted = (right, left) if left.is_subtracted else (left, right)
    return _Term(values.binary(Op.SUBTRACT, added.value, subtracted.value))
