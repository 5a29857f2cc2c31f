"""Small expressions that several blocks use.

None nests deeper than the logarithm of its operands. Amaranth's simulator fails on a chain of about a hundred.
"""

from collections.abc import Iterable, Sequence

from amaranth import Cat, Const, Mux, Value


def all_of(conditions: Iterable[Value]) -> Value:
    listed = list(conditions)
    return Cat(listed).all() if listed else Const(1)


def any_of(conditions: Iterable[Value]) -> Value:
    listed = list(conditions)
    return Cat(listed).any() if listed else Const(0)


def or_of(words: Sequence[Value]) -> Value:
    half = len(words) // 2
    return or_of(words[:half]) | or_of(words[half:]) if half else words[0]


def sum_of(terms: Sequence[Value]) -> Value:
    half = len(terms) // 2
    return sum_of(terms[:half]) + sum_of(terms[half:]) if half else terms[0]


def one_hot(selects: Sequence[Value], choices: Sequence[Value]) -> Value:
    """The choice whose select is set. It defaults to the first, so a lone choice needs no multiplexer."""
    if not (half := len(choices) // 2):
        return choices[0]
    lower, upper = one_hot(selects[:half], choices[:half]), one_hot(selects[half:], choices[half:])
    return Mux(any_of(selects[half:]), upper, lower)


def resized(bits: Value, width: int, *, signed: bool = False) -> Value:
    """`bits`, truncated or extended to `width`."""
    if width <= len(bits):
        return bits[:width]
    return Cat(bits, bits[-1].replicate(width - len(bits)) if signed else Const(0, width - len(bits)))


def is_below(bits: Value, bound: int) -> Value:
    """`bits < bound`, unsigned, as a tree of gates. A carry chain is slower, and synthesis cannot merge it with its
    neighbours."""
    if not 0 < bound < 1 << len(bits):
        return Const(bound > 0)
    if len(bits) == 1:
        return ~bits
    half = len(bits) // 2
    upper, lower = divmod(bound, 1 << half)
    cases = [is_below(bits[half:], upper)] if upper else []
    return or_of(cases + ([(bits[half:] == upper) & is_below(bits[:half], lower)] if lower else []))
