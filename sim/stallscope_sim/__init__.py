"""Run a Stallscope design, and see where it stalls or hangs."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["CheckResult", "Result", "Sizing", "Sweep", "check", "run", "size", "size_hls4ml", "sweep"]


def _refusal_of_system() -> str | None:
    """It needs fork, signals and the C library of a Unix. Ask before any import, of which some would fail."""
    if sys.platform in ("linux", "darwin"):
        return None
    return f"Stallscope runs on Linux, and not on {sys.platform}; on Windows, install it inside WSL"


if TYPE_CHECKING:
    from .analysis.checking import CheckResult, check
    from .analysis.run import run
    from .analysis.sizing import Sizing, size
    from .analysis.sizing.hls4ml import size_hls4ml
    from .analysis.sweeps import Sweep, sweep
    from .engine.result import Result
else:
    _HOMES = {
        "analysis.checking": ("CheckResult", "check"),
        "engine.result": ("Result",),
        "analysis.run": ("run",),
        "analysis.sizing": ("Sizing", "size"),
        "analysis.sizing.hls4ml": ("size_hls4ml",),
        "analysis.sweeps": ("Sweep", "sweep"),
    }

    def __getattr__(name: str) -> object:
        """Imports on first use, so that a command does not wait for the others."""
        for module, names in _HOMES.items():
            if name in names:
                if refusal := _refusal_of_system():
                    raise OSError(refusal)
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
