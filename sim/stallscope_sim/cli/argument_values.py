"""Reads the text of an `--arg` as what its parameter or port needs."""

import re
import tokenize
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stallscope.builder.c_data import c_word, c_words, scalars_of
from stallscope.design import limits
from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Words
from stallscope.design.types import Struct, Type, byte_size

from .option_values import parse_whole


def placeholder(type: Type) -> str:
    """What stands for a value in the `--arg` that a user is told to add."""
    count = len(list(scalars_of(type))) if isinstance(type, Struct) else 1
    return ",".join(["NUMBER"] * count) if count <= 4 else "FILE.npy"


def value_of(type: Type, name: str, text: str) -> object:
    """A value that a launch takes for a parameter of this type."""
    what = f"--arg {name}"
    value: object
    if _is_file(text):
        array = _loaded(text, what).reshape(-1)
        value = array[0] if len(array) == 1 else array
    else:
        numbers = [_number(part, what) for part in text.split(",")]
        value = numbers[0] if len(numbers) == 1 else numbers
    c_word(type, value, what)
    return value


def contents_of(type: Type, name: str, text: str, least: int) -> int | Words:
    """What a buffer or an input port starts with: a count of zeros, or the words of a file."""
    what = f"--arg {name}"
    if _is_file(text):
        words = c_words(type, _loaded(text, what), f"{text} ({what})")
        if len(words) < least:
            raise StallscopeError(f"{text} ({what}) is empty: give it at least one element")
        return words
    if (count := parse_whole(text)) is None:
        raise StallscopeError(f"{what} is {text!r}: give a count of elements, or a file that ends in .npy")
    return limits.checked_count(count, f"the count of {what}", least, limits.BUFFER_BYTES // byte_size(type), None)


def _is_file(text: str) -> bool:
    return text.lower().endswith(".npy")


def _loaded(path: str, what: str) -> NDArray[Any]:
    try:
        # Mapping finds a file that is shorter than its header says before any memory is taken, and never unpickles.
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except OSError as error:
        raise StallscopeError(f"cannot read {path} ({what}): {error.strerror}; check the path") from None
    except (ValueError, EOFError, OverflowError, SyntaxError, tokenize.TokenError):
        raise StallscopeError(f"{path} ({what}) is not a whole array of numbers: write it with numpy.save") from None


def _number(text: str, what: str) -> int | float:
    text = text.strip()
    if text in ("true", "false"):
        return int(text == "true")
    # -0 is left to the float below, which keeps its sign.
    if (number := parse_whole(text)) is not None and not (number == 0 and text.startswith("-")):
        return number
    with suppress(ValueError):
        return float(re.sub(r"(?<=[\d.])[fF]$", "", text))
    raise StallscopeError(f"{what} has {text!r}: give a number, numbers with commas, or a file that ends in .npy")
