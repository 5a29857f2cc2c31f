"""Puts a design together, and hands it over as plain data."""

from stallscope.python.handles import resolve

from .data import as_words
from .design import Design, Program, finalize

__all__ = ["Design", "Program", "as_words", "finalize", "resolve"]
