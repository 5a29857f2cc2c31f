"""`If` and `Switch`, as continuous assignments."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

from .amaranth_internals import Nets, driver, nir
from .wires import Wires, joined, literal

_ALWAYS, _NEVER = "1'b1", "1'b0"
_ONE_BIT = re.compile(r"!?[\w$]+(\[\d+\])?|1'b[01]")
# More cases than this make a tree, which is shallower than a chain.
_LONGEST_CHAIN = 3
# Parsers recurse on nested expressions.
_DEEPEST_NESTING = 8


class Choices:
    def __init__(self, wires: Wires, cells: list[Any]) -> None:
        self._wires, self._cells = wires, cells
        self._conditions: dict[int, str] = {}
        self._named: dict[str, str] = {}
        self._exclusive: dict[int, bool] = {}

    def assigned(self, cell: Any) -> str:
        """A signal's value: its default, overridden by each assignment in turn whose condition holds."""
        width = len(cell.default)
        cuts = {min(cut, width) for each in cell.assignments for cut in (each.start, each.start + len(each.value))}
        fields = [self._field(cell, start, stop) for start, stop in pairwise(sorted({0, width, *cuts}))]
        return fields[0] if len(fields) == 1 else f"{{{joined(fields[::-1], ', ')}}}"

    def condition(self, net: int) -> str:
        """An expression of one bit, simple enough to need no brackets."""
        if net not in self._conditions:
            position, bit = driver(net)
            cell = self._cells[position]
            if isinstance(cell, nir.Matches):
                self._conditions[net] = self._any_of([self._match(cell.value, pattern) for pattern in cell.patterns])
            elif isinstance(cell, nir.PriorityMatch):
                self._conditions[net] = self._case(position, bit)
            else:
                self._conditions[net] = self._wires.text((net,))
        return self._conditions[net]

    def _field(self, cell: Any, start: int, stop: int) -> str:
        text, width = self._wires.text, stop - start
        covering = [each for each in cell.assignments if each.start <= start < each.start + len(each.value)]
        result, nesting = text(cell.default[start:stop]), 0
        for _, group in groupby(covering, lambda each: driver(each.cond)[0]):
            # The cases of one switch exclude each other. Of two assignments in the same case, the later stays.
            values = {each.cond: text(each.value[start - each.start : stop - each.start]) for each in group}
            cases = [(self.condition(net), value) for net, value in values.items()]
            for condition, value in [self._tree(cases, width)] if len(cases) > _LONGEST_CHAIN else cases[::-1]:
                if nesting == _DEEPEST_NESTING:
                    result, nesting = self._wires.temporary(width, result), 0
                result, nesting = value if condition == _ALWAYS else f"{condition} ? {value} : {result}", nesting + 1
        return result

    def _tree(self, cases: Sequence[tuple[str, str]], width: int) -> tuple[str, str]:
        """Whether any of some exclusive cases holds, and if so, its value."""
        if len(cases) == 1:
            return cases[0]
        half = len(cases) // 2
        (first, if_first), (second, if_second) = self._tree(cases[:half], width), self._tree(cases[half:], width)
        return self._any_of([first, second]), self._wires.temporary(width, f"{first} ? {if_first} : {if_second}")

    def _case(self, position: int, bit: int) -> str:
        switch = self._cells[position]
        terms = [self.condition(switch.en), self.condition(switch.inputs[bit])]
        if position not in self._exclusive:
            tests = [self._cells[driver(net)[0]] for net in switch.inputs if net > 1]
            patterns = [pattern for test in tests for pattern in test.patterns]
            distinct = len(set(patterns)) == len(patterns) and not any("-" in pattern for pattern in patterns)
            self._exclusive[position] = distinct and 1 not in switch.inputs[:-1]
        if bit and (switch.inputs[bit] == 1 or not self._exclusive[position]):
            earlier = self._any_of([self.condition(net) for net in switch.inputs[:bit]])
            terms.append(earlier[1:] if earlier.startswith("!") else f"!{earlier}")
        return self._name(" && ".join(term for term in terms if term != _ALWAYS) or _ALWAYS)

    def _match(self, value: Nets, pattern: str) -> str:
        wanted = [(net, digit) for net, digit in zip(value, pattern[::-1], strict=True) if digit != "-"]
        if not wanted:
            return _ALWAYS
        tested, number = self._wires.text([net for net, _ in wanted]), int("".join(d for _, d in wanted[::-1]), 2)
        if len(wanted) == 1:
            return tested if number else f"!{tested}"
        return f"{tested} == {literal(number, len(wanted))}"

    def _any_of(self, terms: list[str]) -> str:
        return self._name(joined(terms, " || ") or _NEVER)

    def _name(self, expression: str) -> str:
        if _ONE_BIT.fullmatch(expression):
            return expression
        if expression not in self._named:
            self._named[expression] = self._wires.temporary(1, expression, "_if")
        return self._named[expression]
