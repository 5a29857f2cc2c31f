"""Prints the model's speed as a Markdown table.

Each row is the ratio of two things that are measured alternately in this run. Each is taken at its fastest turn, since
other work on the machine can only slow it down.
"""

import argparse
import os
import platform
from pathlib import Path

from . import commands, grid, scaling, scheduling, sizing, stepping

GROUPS = {
    "chain": stepping.chain,
    "floats": stepping.floats,
    "skipping": commands.skipping,
    "start": commands.start,
    "kernels": scaling.kernels,
    "grid": grid.rows,
    "scheduling": scheduling.sorters,
    "sizing": sizing.rows,
    "memory": commands.memory,
}


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.processor())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="GROUP", help=f"some of {', '.join(GROUPS)}; all by default")
    names = parser.parse_args().names
    if unknown := set(names) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)!r}; choose from {', '.join(GROUPS)}")
    print(f"{processor()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| work | compared with | measured | ratio | target |\n| --- | --- | --- | --- | --- |")
    for name in names or GROUPS:
        for row in GROUPS[name]():
            print(row, flush=True)


if __name__ == "__main__":
    main()
