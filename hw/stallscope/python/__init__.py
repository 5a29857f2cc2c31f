"""The Python front end: the names that kernels are written with, and their compiler."""

from .kernel import compile_kernel
from .types import ir_type

__all__ = ["compile_kernel", "ir_type"]
