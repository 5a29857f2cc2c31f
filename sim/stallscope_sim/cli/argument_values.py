"""Reads the text of an `--arg` as what its parameter or port needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from stallscope.builder import as_word, as_words
from stallscope.builder.members import Member
from stallscope.design import limits
from stallscope.design.errors import StallscopeError
from stallscope.design.network import Parameter
from stallscope.design.resources import Words
from stallscope.design.types import Struct, Type, byte_size
from stallscope_sim.host.launch import local_bytes

from .c_numbers import macro_number, typed_number
from .npy_files import load_array


def placeholder(type: Type) -> str:
    """What stands for a value in the `--arg` that a user is told to add."""
    count = Member(type).count() if isinstance(type, Struct) else 1
    return ",".join(["NUMBER"] * count) if count <= 4 else "FILE.npy"


@dataclass(frozen=True)
class Argument:
    """One `--arg`. Its text may name macros, so that a sweep can vary it."""

    name: str
    text: str
    macros: Mapping[str, str]

    def __str__(self) -> str:
        return f"--arg {self.name}"

    @property
    def file(self) -> str | None:
        text = self.macros.get(self.text, self.text)
        return text if text.lower().endswith(".npy") else None

    def value(self, parameter: Parameter) -> object:
        """What a launch takes for this parameter."""
        if parameter.is_local_size:
            return local_bytes(parameter, self._whole("its size in bytes"), str(self))
        given: object
        if self.file:
            array = load_array(self.file, str(self))
            given = array.flat[0] if array.size == 1 else array
        else:
            numbers = self._numbers("a number, numbers with commas, or a file that ends in .npy")
            given = numbers[0] if len(numbers) == 1 else numbers
        as_word(parameter.type, given, str(self))
        return given

    def contents(self, type: Type, least: int) -> int | Words:
        """What a buffer or an input port starts with: a count of zeros, or the words of a file."""
        if self.file:
            array, what = load_array(self.file, str(self)), f"{self.file} ({self})"
            words = as_words(type, array if array.ndim else array[None], what)
            if len(words) < least:
                raise StallscopeError(f"{what} is empty: give it at least one element")
            return words
        count = self._whole("a count of elements, or a file that ends in .npy")
        return limits.checked_count(count, f"the count of {self}", least, limits.BUFFER_BYTES // byte_size(type), None)

    def port_data(self, type: Type) -> Words:
        words = self.contents(type, least=0)
        return np.zeros((words, byte_size(type)), np.uint8) if isinstance(words, int) else words

    def _whole(self, wanted: str) -> int:
        number, *others = self._numbers(wanted)
        if others or not isinstance(number, int):
            raise StallscopeError(f"{self} is {self.macros.get(self.text, self.text)!r}: give {wanted}")
        return number

    def _numbers(self, wanted: str) -> list[int | float]:
        numbers = []
        for part in map(str.strip, self.text.split(",")):
            if part in self.macros:
                remedy = f"from -D {part}, which is no plain number of C: give {wanted}"
                numbers += [self._number(macro_number, text, remedy) for text in self.macros[part].split(",")]
            else:
                numbers.append(self._number(typed_number, part, f"which is no number and no -D: give {wanted}"))
        return numbers

    def _number(self, read: Callable[[str], int | float | None], text: str, remedy: str) -> int | float:
        try:
            number = read(text)
        except StallscopeError as error:
            raise StallscopeError(f"{self}: {error.message}") from None
        if number is None:
            raise StallscopeError(f"{self} has {text!r}, {remedy}")
        return number


def arguments_of(texts: Mapping[str, str], settings: Mapping[str, object]) -> dict[str, Argument]:
    macros = {name: str(value) for name, value in settings.items()}
    return {name: Argument(name, text, macros) for name, text in texts.items()}
