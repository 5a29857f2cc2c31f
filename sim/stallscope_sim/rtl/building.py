"""What the builds of all simulators share."""

import re
import shlex
import subprocess
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.toolchain.processes import kill_trees
from stallscope.toolchain.tools import Tool
from stallscope_sim.engine.machine import usable_cores

TOP_MODULE = "top"
_POLL_SECONDS = 0.01
_ERROR = re.compile(r"^(?=.*\.s?vh?:\d+)(?=.*(error|sorry|fatal|\$finish)).*", re.MULTILINE | re.IGNORECASE)
_WARNING = re.compile(r"^(?P<file>[\w.-]+):(?P<line>\d+): (?:warning|sorry): (?P<text>.*)", re.MULTILINE)
_LONGEST_QUOTE = 300
_MOST_WARNINGS = 10
BUILD_LOG = "build.log"


@dataclass(frozen=True, slots=True)
class BuiltSimulator:
    """How to start a simulator that has been built."""

    command: Sequence[str]
    environment: Mapping[str, str]
    waves: str | None = None
    """The file in its working folder to which it writes waves."""
    furnish: Callable[[Path], None] = lambda folder: None
    """Puts what it needs into its working folder."""
    icarus_log: Path | None = None


def first_error(log: Path) -> str:
    """What a tool has said of a line in the user's Verilog, to go into a message. Empty if there is nothing."""
    found = _ERROR.search(log.read_text(errors="replace"))
    return f" ({_quoted(found[0])})" if found else ""


def icarus_warnings(log: Path, paths: Mapping[str, Path]) -> list[Notice]:
    """Those about the user's own files. `paths` has them by the names that Icarus knows."""
    every = dict.fromkeys(
        Notice("icarus-warning", f"Icarus says: {_quoted(text)}", Source(str(paths[file]), int(line)))
        for file, line, text in _WARNING.findall(log.read_text(errors="replace"))
        if file in paths
    )
    notices = list(every)[:_MOST_WARNINGS]
    if more := len(every) - len(notices):
        notices.append(Notice("icarus-warning", f"Icarus has {more:,} more to say, in {log}"))
    return notices


def _quoted(text: str) -> str:
    return "".join(filter(str.isprintable, text.strip()))[:_LONGEST_QUOTE]


def run_build_steps(tool: Tool, steps: Sequence[Sequence[str | Path]], folder: Path, *, advice: str = "") -> None:
    """Runs a tool in `folder` with each list of arguments, one to a core, and adds what it prints to the folder's log.

    If one fails or Ctrl-C comes, the others are killed.
    """
    log = folder / BUILD_LOG
    waiting, running = deque(steps), list[subprocess.Popen[bytes]]()
    # A killed compiler leaves its temporary files behind, and the cache clears this folder away.
    environment = {**tool.environment(), "TMPDIR": "."}
    with log.open("a") as output:
        try:
            while waiting or running:
                if waiting and len(running) < usable_cores():
                    command = [str(tool.path), *map(str, waiting.popleft())]
                    print("$", shlex.join(command), file=output, flush=True)
                    running.append(
                        subprocess.Popen(
                            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
                        )
                    )
                    continue
                time.sleep(_POLL_SECONDS)
                if any(process.poll() for process in running):
                    raise StallscopeError(
                        f"{tool.path.name} failed to build the simulator{advice}{first_error(log)}; "
                        f"its output is in {log}"
                    )
                running = [process for process in running if process.returncode is None]
        finally:
            kill_trees(process.pid for process in running if process.returncode is None)
            for process in running:
                process.wait()
