"""Finds the user's line behind a call into this package."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from stallscope.design.errors import Source, StallscopeError


def calling_frame() -> FrameType:
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back and frame.f_globals.get("__package__", "") in _OWN_PACKAGES:
        frame = frame.f_back
    return frame


def caller() -> Source:
    frame = calling_frame()
    return Source(frame.f_code.co_filename, frame.f_lineno)


@contextmanager
def blaming(where: Source | None) -> Iterator[None]:
    """Gives a line to errors that were raised without one."""
    try:
        yield
    except StallscopeError as error:
        raise StallscopeError(error.message, error.where or where) from None


_OWN_PACKAGES = ("stallscope", "stallscope.python", "stallscope.builder")
