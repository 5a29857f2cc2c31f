"""What the builds of all simulators share."""

import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stallscope.design.errors import StallscopeError
from stallscope.toolchain.tools import Tool

TOP_MODULE = "top"


@dataclass(frozen=True, slots=True)
class BuiltSimulator:
    """How to start a simulator that has been built."""

    command: Sequence[str]
    environment: Mapping[str, str]
    waves: str | None = None
    """The file in its working folder to which it writes waves."""


def run_build_step(tool: Tool, arguments: Sequence[str | Path], folder: Path, *, advice: str = "") -> None:
    """Runs a tool in `folder`, and adds what it prints to the folder's log."""
    command = [str(tool.path), *map(str, arguments)]
    log = folder / "build.log"
    with log.open("a") as output:
        print("$", shlex.join(command), file=output, flush=True)
        done = subprocess.run(
            command,
            cwd=folder,
            env=tool.environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            check=False,
        )
    if done.returncode:
        raise StallscopeError(f"{tool.path.name} failed to build the simulator{advice}; its output is in {log}")
