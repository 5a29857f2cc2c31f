"""Run a Stallscope design, and see where it stalls or hangs."""

from .checking import CheckResult, check
from .engine.result import Result
from .run import run
from .sizing import Sizing, size
from .sweeps import Sweep, sweep

__all__ = ["CheckResult", "Result", "Sizing", "Sweep", "check", "run", "size", "sweep"]
