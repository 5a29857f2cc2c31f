"""Puts a design together, and hands it over as plain data.

Start with `design`: `Design` checks the user's calls and stores what they declare in `parts`, and `program` hands that
over to the rest of Stallscope. `data` packs the user's arrays, with the help of `members`.
"""

from stallscope.frontend.python.handles import resolve

from .compilers import CompilerOptions, compiling_with, options_in_force, overriding_compiler
from .data import as_word, as_words
from .design import Design
from .program import Program, finalize

__all__ = [
    "CompilerOptions",
    "Design",
    "Program",
    "as_word",
    "as_words",
    "compiling_with",
    "finalize",
    "options_in_force",
    "overriding_compiler",
    "resolve",
]
