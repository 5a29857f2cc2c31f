"""Run a Stallscope design, and see where it stalls or hangs."""

from .engine.result import Result
from .run import run

__all__ = ["Result", "run"]
