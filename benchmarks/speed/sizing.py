"""Sizing and a hang's fix on long rows of residual blocks, against one run. Every command has an empty cache."""

from collections.abc import Iterator

from .commands import STALLSCOPE, seconds_of
from .rows import DESIGNS, Row, least_of_turns

_TURNS = 2


def _seconds(command: str, *options: str, **settings: int) -> float:
    defines = (word for name, value in settings.items() for word in ("-D", f"{name}={value}"))
    return seconds_of(STALLSCOPE, command, DESIGNS / "residuals.py", *options, *defines, may_hang=True)


def rows() -> Iterator[Row]:
    seconds = least_of_turns(
        _TURNS,
        {
            "run": lambda: _seconds("run", blocks=250, depth=4096),
            "size": lambda: _seconds("size", "--goal", "rate", blocks=250),
            "longer": lambda: _seconds("size", "--goal", "rate", blocks=250, n=10_240),
            "finishing": lambda: _seconds("run", depth=4096),
            "hanging": lambda: _seconds("run"),
        },
    )
    for name, work, base, against, most in [
        ("size", "`size --goal rate` of 1,000 channels", "run", "one run", 3),
        ("longer", "the same with ten times the items", "size", "the row above", 3),
        ("hanging", "a hang of 200 channels, with its fix", "finishing", "a run that finishes", 2.5),
    ]:
        measured = f"{seconds[name]:.1f} and {seconds[base]:.1f} s"
        yield Row(work, against, measured, seconds[name] / seconds[base], most=most)
