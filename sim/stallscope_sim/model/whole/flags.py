"""A set of parts in the generated code, as one bit for each, which is quick to go through when few are in it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from ..emit.code import Code
from ..emit.numbers import Number
from ..emit.state import State

_WORD, _GROUP = 64, 8
"""Parts to a word of flags, and to a function. LLVM's time grows faster than a function's size."""


class Flags:
    def __init__(self, code: Code, count: int, *, persistent: bool) -> None:
        """Persistent flags lie in the state, and start raised. The others are wires, and last for one cycle."""
        self._code, self._count = code, count
        self.words = [
            code.cell(-1, flags=True) if persistent else code.wire(_WORD, flags=True) for _ in range(0, count, _WORD)
        ]

    def _is_raised(self, number: int) -> Number:
        return (self.words[number // _WORD].get() >> number % _WORD).resized(1)

    def raise_if(self, number: int, condition: Number) -> None:
        self.words[number // _WORD].raise_if(condition.resized() << number % _WORD)

    def each(self, emit: Callable[..., None], *words: Number, among: Callable[[int], bool] = lambda _: True) -> None:
        """Emits `emit(number, *words)` for each number that `among` accepts, to be run if its flag is raised.

        That code lies in other functions, so any value that it needs from the caller must be among `words`.
        """
        code = self._code

        def emit_group(numbers: list[int], *words: Number) -> None:
            for number in numbers:
                with code.when(self._is_raised(number)):
                    emit(number, *words)

        for position, word in enumerate(self.words):
            with code.when(word.get().differs(0)):
                for start in range(position * _WORD, (position + 1) * _WORD, _GROUP):
                    if numbers := list(filter(among, range(start, min(start + _GROUP, self._count)))):
                        group = code.define("group", partial(emit_group, numbers), len(words))
                        with code.when((word.get() >> start % _WORD).resized(_GROUP).differs(0)):
                            code.call(group, *words)

    def raise_in(self, state: State, number: int) -> None:
        state.bits(self.words[number // _WORD])[0] |= 1 << number % _WORD

    @contextmanager
    def lowered(self, state: State, numbers: Iterable[int]) -> Iterator[None]:
        """Lowers these flags within the `with` block. Those that were raised are raised again after it."""
        words, masks = [state.bits(word) for word in self.words], [0] * len(self.words)
        for number in numbers:
            masks[number // _WORD] |= words[number // _WORD][0] & 1 << number % _WORD
        for word, mask in zip(words, masks, strict=True):
            word[0] &= ~mask
        try:
            yield
        finally:
            for word, mask in zip(words, masks, strict=True):
                word[0] |= mask
