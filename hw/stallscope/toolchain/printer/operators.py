"""Arithmetic and logic, with every operand as wide as the operation."""

from typing import Any

from .amaranth_internals import Nets, constant_of, driver, nir
from .wires import Wires, literal, selection

_UNARY = {"-": "-", "~": "~", "b": "|", "r|": "|", "r&": "&", "r^": "^"}
_SHIFTS = {"<<": "<<", "u>>": ">>", "s>>": ">>>"}
_WIDEST_SIGNED_PRODUCT = 512  # In Verilator.


class Operators:
    def __init__(self, wires: Wires, cells: list[Any]) -> None:
        self._wires, self._cells = wires, cells

    def operator(self, cell: Any) -> str:
        symbol, text = cell.operator, self._wires.text
        if symbol == "m":
            return "{} ? {} : {}".format(*map(text, cell.inputs))
        if len(cell.inputs) == 1:
            return "1'b1" if symbol == "r&" and not cell.inputs[0] else _UNARY[symbol] + text(cell.inputs[0])
        a, b = cell.inputs
        if symbol in _SHIFTS:
            return self._shift(a, symbol, b)
        if symbol[1:] in ("//", "%"):
            return self._division(a, symbol, b)
        if symbol[0] == "u" and (self._may_be_extreme(a) or self._may_be_extreme(b)):
            # Lint warns of an unsigned comparison whose result is constant, such as `x < 0`, but not of a signed one.
            return self._signed((*a, 0), symbol[1:], (*b, 0))
        # The bits are the same either way, but synthesis narrows only a signed operation to its operands' true width.
        narrows = symbol in "+-*" and len(a) <= _WIDEST_SIGNED_PRODUCT and any(map(_is_sign_extended, (a, b)))
        if symbol[0] == "s" or narrows:
            return self._signed(a, symbol.lstrip("s"), b)
        return f"{text(a)} {symbol.lstrip('u')} {text(b)}"

    def part(self, cell: Any) -> str:
        wires, signed = self._wires, cell.value_signed
        value = (*cell.value, *[cell.value[-1] if signed else 0] * (cell.width - len(cell.value)))
        if cell.stride.bit_count() == 1:
            amount = (*[0] * (cell.stride.bit_length() - 1), *cell.offset)
            shifted = self._shift(value, "s>>" if signed else "u>>", amount)
        else:
            offset = (*cell.offset, *[0] * cell.stride.bit_length())
            product = f"({wires.text(offset)} * {literal(cell.stride, len(offset))})"
            shifted = f"$signed({wires.text(value)}) >>> {product}" if signed else f"{wires.text(value)} >> {product}"
        return wires.temporary(len(value), shifted) + selection(0, cell.width, len(value))

    def _signed(self, a: Nets, symbol: str, b: Nets) -> str:
        return f"$signed({self._wires.text(a)}) {symbol} $signed({self._wires.text(b)})"

    def _shift(self, value: Nets, symbol: str, amount: Nets) -> str:
        fixed, shifted = constant_of(amount), self._wires.text(value)
        distance = self._wires.text(amount) if fixed is None else str(min(fixed, len(value)))
        return f"{f'$signed({shifted})' if symbol == 's>>' else shifted} {_SHIFTS[symbol]} {distance}"

    def _division(self, a: Nets, symbol: str, b: Nets) -> str:
        """Amaranth rounds down, and gives zero for a divisor of zero. Verilog does neither."""
        wires, width = self._wires, len(a)
        divisor, zero, one = wires.text(b), literal(0, width), literal(1, width)
        if symbol[0] == "u":
            result = f"{wires.text(a)} {symbol[1]} {divisor}"
        else:
            rest = wires.temporary(width, self._signed(a, "%", b))
            rounded_up = f"|{rest} && {wires.text(a[-1:])} != {wires.text(b[-1:])}"
            if symbol == "s%":
                result = f"{rest} + ({rounded_up} ? {divisor} : {zero})"
            else:
                # One bit more, since simulators disagree on the quotient that overflows.
                quotient = wires.temporary(width + 1, self._signed((*a, a[-1]), "/", (*b, b[-1])))
                result = f"{quotient}{selection(0, width, width + 1)} - ({rounded_up} ? {one} : {zero})"
        return f"|{divisor} ? {result} : {zero}"

    def _may_be_extreme(self, nets: Nets) -> bool:
        """Whether a tool that folds constants could find this to be all zeros or all ones."""
        if 0 in nets and 1 in nets:
            return False
        varying = (nir.Top, nir.FlipFlop, nir.SyncReadPort, nir.AsyncReadPort)
        return not any(net > 1 and isinstance(self._cells[driver(net)[0]], varying) for net in nets)


def _is_sign_extended(nets: Nets) -> bool:
    return len(nets) > 1 and nets[-1] == nets[-2] != 0
