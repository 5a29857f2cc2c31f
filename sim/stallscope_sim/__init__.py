"""Run a Stallscope design, and see where it stalls or hangs."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["CheckResult", "Result", "Sizing", "Sweep", "check", "run", "size", "sweep"]

if TYPE_CHECKING:
    from .analysed_run import run
    from .checking import CheckResult, check
    from .engine.result import Result
    from .sizing import Sizing, size
    from .sweeps import Sweep, sweep
else:
    _HOMES = {
        "checking": ("CheckResult", "check"),
        "engine.result": ("Result",),
        "analysed_run": ("run",),
        "sizing": ("Sizing", "size"),
        "sweeps": ("Sweep", "sweep"),
    }

    def __getattr__(name: str) -> object:
        """Imports on first use, so that a command does not wait for the others."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
