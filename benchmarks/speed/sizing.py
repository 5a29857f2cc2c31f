"""Sizing and a hang's fix on residual networks, against one run. Every command that is timed has an empty cache."""

import math
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from pathlib import Path

from . import resnet
from .commands import STALLSCOPE, json_of, seconds_of
from .rows import DESIGNS, Row, least_of_turns

_TURNS = 2
_DEPTH_IN_HLS4MLS_PASS = 100_000


def _seconds(command: str, *options: str, **settings: int) -> float:
    defines = (word for name, value in settings.items() for word in ("-D", f"{name}={value}"))
    return seconds_of(STALLSCOPE, command, DESIGNS / "residuals.py", *options, *defines, may_hang=True)


def _residuals() -> Iterator[Row]:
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
    with tempfile.TemporaryDirectory() as cache:
        found = json_of(STALLSCOPE, "size", DESIGNS / "residuals.py", "--goal", "rate", "-D", "blocks=250", cache=cache)
    yield _bits(
        "the bits of the 1,000 channels", "their lower bound", found["total_bits"], found["lower_bound_bits"], 1.05
    )


def _bits(work: str, other: str, bits: int, others: int, most: float = math.inf) -> Row:
    return Row(work, other, f"{bits:,} and {others:,} bits", bits / others, most=most)


def _flags(depths: Mapping[str, int]) -> list[str]:
    return [f"--depth={name}={depth}" for name, depth in depths.items()]


def _hls4ml() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        with redirect_stdout(sys.stderr):
            project = resnet.write(Path(folder))
        run, size = (STALLSCOPE, "run", project), (STALLSCOPE, "size", project, "--goal", "rate")
        seconds = least_of_turns(_TURNS, {"run": lambda: seconds_of(*run), "size": lambda: seconds_of(*size)})
        measured, ratio = f"{seconds['size']:.1f} and {seconds['run']:.1f} s", seconds["size"] / seconds["run"]
        yield Row("`size --goal rate` of an hls4ml network", "one run", measured, ratio, most=3)

        channels = json_of(*run, cache=folder)["channels"]
        defaults = {each["name"]: each["depth"] for each in channels if each["kind"] == "channel"}
        deep = json_of(*run, *_flags(dict.fromkeys(defaults, _DEPTH_IN_HLS4MLS_PASS)), cache=folder)
        peaks = {each["name"]: each["max_fill"] + 1 for each in deep["channels"] if each["name"] in defaults}
        bits = json_of(*size, cache=folder)["total_bits"]
        for other, pinned in [("its default depths", defaults), ("peak fill plus one", peaks)]:
            theirs = json_of(STALLSCOPE, "size", project, *_flags(pinned), cache=folder)["total_bits"]
            yield _bits("the bits of that network", other, bits, theirs)


def rows() -> Iterator[Row]:
    yield from _residuals()
    yield from _hls4ml()
