"""The time and memory of whole commands, from the start of the process to its end."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .rows import DESIGNS, Row, least_of_turns

TURNS = 5
STALLSCOPE = str(Path(sys.executable).with_name("stallscope"))
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A child inherits its parent's figure for peak memory, so the command is started from this small process.
_PEAK_OF_CHILD = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def _output(command: Sequence[object], cache: str, *, may_hang: bool = False) -> bytes:
    environment = os.environ | {"STALLSCOPE_CACHE": cache}
    done = subprocess.run(list(map(str, command)), capture_output=True, env=environment, check=False)
    if done.returncode not in ((0, 1) if may_hang else (0,)):
        sys.stderr.buffer.write(done.stderr)
        done.check_returncode()
    return done.stdout


def seconds_of(*command: object, cache: str | None = None, may_hang: bool = False) -> float:
    """Wall time. With no `cache`, the command gets an empty one."""
    with tempfile.TemporaryDirectory() as empty:
        began = time.perf_counter()
        _output(command, cache or empty, may_hang=may_hang)
        return time.perf_counter() - began


def json_of(*command: object, cache: str) -> Any:
    return json.loads(_output([*command, "--json", "-"], cache))


def megabytes_of(*command: object, cache: str | None = None) -> float:
    """The peak memory. With a `cache` it is that of a second run, since the first also compiles."""
    if cache:
        _output(command, cache)
    with tempfile.TemporaryDirectory() as empty:
        return int(_output([sys.executable, "-c", _PEAK_OF_CHILD, *command], cache or empty)) * BYTES_PER_RSS_UNIT / 1e6


def _chain(words: int) -> list[object]:
    return [STALLSCOPE, "run", DESIGNS / "chain.py", "-D", f"n={words}"]


def skipping() -> Iterator[Row]:
    seconds = least_of_turns(
        TURNS,
        {
            "short": lambda: seconds_of(*_chain(1000)),
            "long": lambda: seconds_of(*_chain(10**11)),
            "host": lambda: seconds_of(*_chain(10**11), "-D", "host=true"),
            "told": lambda: seconds_of(*_chain(10**11), "-D", "host=true", "--timing-only"),
            "hour": lambda: seconds_of(STALLSCOPE, "run", DESIGNS / "double_buffering.py"),
        },
    )
    for name, work, most in [
        ("long", "10¹¹ items of the chain, timing only", 2),
        ("hour", "an hour of double buffering", 10),
    ]:
        measured = f"{seconds[name]:.2f} and {seconds['short']:.2f} s"
        yield Row(work, "1,000 items of the chain", measured, seconds[name] / seconds["short"], most=most)
    work = "10¹¹ items of the chain, from a host that never looks at `.data`"
    measured = f"{seconds['host']:.2f} and {seconds['told']:.2f} s"
    yield Row(work, "the same with `--timing-only`", measured, seconds["host"] / seconds["told"], most=1.5)


def start() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as warm:
        seconds = least_of_turns(
            2 * TURNS,
            {
                "imports": lambda: seconds_of(sys.executable, "-c", "import numpy, llvmlite.binding, rich"),
                "an empty": lambda: seconds_of(STALLSCOPE, "run", "link"),
                "a warm": lambda: seconds_of(STALLSCOPE, "run", "link", cache=warm),
            },
        )
    for name, most in [("an empty", 4), ("a warm", 2.5)]:
        measured, ratio = f"{seconds[name]:.2f} and {seconds['imports']:.2f} s", seconds[name] / seconds["imports"]
        yield Row(
            f"`stallscope run link`, {name} cache", "importing NumPy, llvmlite and Rich", measured, ratio, most=most
        )


def memory() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for work, words, flags in [("with values", 2 * 10**7, ["--save", folder]), ("timing only", 10**11, [])]:
            few, many = (megabytes_of(*_chain(n), *flags, cache=folder) for n in (words, 10 * words))
            yield Row(
                f"memory for ten times the items, {work}", "once", f"{many:.0f} and {few:.0f} MB", many / few, most=1.05
            )
