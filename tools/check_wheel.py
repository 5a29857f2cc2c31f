"""Installs Stallscope as a user would, and runs every command from a folder outside the checkout.

It does so in a new venv for a wheel built here, and in another for `pip install git+file://...`, which takes the last
commit. Extras are added only after the commands that must work without them. It needs Icarus and Verilator.
"""

import argparse
import os
import pty
import re
import shlex
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SHIPPED = {
    "hw/stallscope": "stallscope",
    "sim/stallscope_sim": "stallscope_sim",
    "examples": "stallscope_sim/examples",
    "constraints": "stallscope/constraints",
}
"""Where each folder of the checkout lies in the wheel."""
ROUTES = ("wheel", "git")
PATIENCE_SECONDS = 900

KERNEL = "__kernel void fill(__global int *out, int n) { for (int i = 0; i < n; i++) out[i] = i; }\n"
BENCH = """#include <ap_int.h>
#include <hls_stream.h>
#include <cstdio>
void store_and_forward(hls::stream<ap_uint<64>> &out);
int main() {
    hls::stream<ap_uint<64>> out;
    store_and_forward(out);
    int words = 0;
    for (; !out.empty(); words++) out.read();
    std::printf("%d words came out\\n", words);
}
"""


class Failure(Exception):
    """A fault after which the checks cannot go on."""


@dataclass(frozen=True)
class Case:
    """One `stallscope` command, and what it must do."""

    arguments: str
    says: str
    """A regular expression that the output must hold."""
    writes: tuple[str, ...] = ()
    status: int = 0


CASES_WITHOUT_EXTRAS = (
    Case("--version", r"stallscope \d"),
    Case("doctor", r"MISSING +pyserial"),
    Case("examples link", "link.py", ("link.py",)),
    Case("run link.py --json r.json --html r.html --trace t.json", "Stall%", ("r.json", "r.html", "t.json")),
    Case("compare r.json r.json --html c.html", "cycles", ("c.html",)),
    Case("run link -D n=8 --save data", "Stall%", ("data/received.npy",)),
    Case("run producer_consumer -D queues=1", "handoff", status=1),
    Case("run producer_consumer --engine verilator --json -", r'"verdict": "finished"'),
    Case("run producer_consumer --engine cocotb-icarus --json -", r'"verdict": "finished"'),
    Case("run fill.cl --arg out=16 --arg n=16", "store out"),
    Case("run fill.cl -- clinfo", "Stallscope FPGA model"),
    Case("run store_and_forward -D ROOM=2", "payload=49", status=1),
    Case("cflags", "opencl/include"),
    Case("check skip_connection --json -", r'"verdict": "safe"'),
    Case("loops fill.cl", "Latency"),
    Case("size skip_connection --goal safe", "skip=63"),
    Case("sweep link -D lanes=4,8 -D n=100 --csv s.csv --html s.html", "lanes", ("s.csv", "s.html")),
    Case("verilog link -D n=8 -o rtl", "top.v", ("rtl/top.v", "rtl/top.core", "rtl/registers.json")),
    Case("synth link -D n=8 --target icebreaker -o bits", r"\[synth\]", status=2),
    Case("board link -D n=8 --port {port}", r"\[board\]", status=2),
)
CASES_WITH_EXTRAS = (
    Case("doctor", r"found +pyserial"),
    Case("synth link --target icebreaker -o bits", "received", status=2),
    Case("board link -D n=8 --port {port}", "nothing answers", status=2),
)
BITSTREAM = Case("synth producer_consumer --target icebreaker -o bits", "Fmax is")


def missing_from(wheel: Iterable[str], tracked: Iterable[str]) -> list[str]:
    """The checkout's files that should be in the wheel, and are not."""
    held = set(wheel)
    return [
        path
        for path in tracked
        for folder, place in SHIPPED.items()
        if path.startswith(f"{folder}/") and place + path.removeprefix(folder) not in held
    ]


def commands_in(help_text: str) -> list[str]:
    commands = re.findall(r"^    (\w+)  ", help_text, re.MULTILINE)
    if not commands:
        raise Failure("`stallscope --help` lists no command")
    return commands


def uncovered(commands: Iterable[str], cases: Iterable[Case]) -> list[str]:
    covered = {case.arguments.split()[0] for case in cases}
    return [command for command in commands if command not in covered]


def call(*command: str | Path, **options: object) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise Failure(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Installation:
    """A new venv, and an empty folder to work in."""

    def __init__(self, root: Path, cache: Path, port: str) -> None:
        self._venv, self._work, self._port = root / "venv", root / "my work", port
        self._work.mkdir(parents=True)
        (self._work / "fill.cl").write_text(KERNEL)
        (self._work / "bench.cpp").write_text(BENCH)
        # The venv is not activated, and no other may lend it a program.
        folders = [each for each in os.get_exec_path() if not Path(each).parent.joinpath("pyvenv.cfg").exists()]
        self._environment = {
            **{name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")},
            "PATH": os.pathsep.join([*folders, str(CHECKOUT / ".tools" / "sim" / "bin")]),
            "STALLSCOPE_CACHE": str(cache),
            "COLUMNS": "200",
        }
        self.failures = 0
        call(sys.executable, "-m", "venv", self._venv, env=self._environment)

    def pip(self, action: str, *arguments: str | Path) -> None:
        print(f"pip {action} {shlex.join(map(str, arguments))}", flush=True)
        pinned = ("--constraint", CHECKOUT / "requirements.lock")
        python = self._venv / "bin" / "python"
        call(python, "-m", "pip", action, *pinned, *arguments, cwd=self._work, env=self._environment)

    def build_host(self, source: str) -> None:
        call("cc", "-g", source, "-o", "host", "-lOpenCL", cwd=self._work)

    def check(self, case: Case) -> str:
        """Counts a failure and goes on, so that one run shows them all. Returns the output."""
        began = time.monotonic()
        done = subprocess.run(
            [self._venv / "bin" / "stallscope", *shlex.split(case.arguments.format(port=self._port))],
            cwd=self._work,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        problems = list(self._problems(case, done.returncode, done.stdout))
        print(f"{'FAIL' if problems else 'ok':4} {time.monotonic() - began:5.1f} s  {case.arguments}", flush=True)
        if problems:
            self.failures += 1
            print(*problems, done.stdout, sep="\n", flush=True)
        return done.stdout

    def _problems(self, case: Case, status: int, output: str) -> Iterator[str]:
        if status != case.status:
            yield f"The status is {status}, not {case.status}."
        if not re.search(case.says, output):
            yield f"The output lacks {case.says!r}."
        for name in case.writes:
            if not (self._work / name).is_file() or not (self._work / name).stat().st_size:
                yield f"{name} was not written."


def built_wheel(installation: Installation, folder: Path) -> Path:
    installation.pip("wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    tracked = call("git", "ls-files", "-z", cwd=CHECKOUT).split("\0")
    if missing := missing_from(names, tracked):
        raise Failure(f"the wheel lacks {', '.join(missing)}; add them in pyproject.toml")
    if compiled := [name for name in names if name.endswith(".pyc")]:
        raise Failure(f"the wheel holds {', '.join(compiled)}; leave them out in pyproject.toml")
    return wheel


def check_commands(installation: Installation, *, bitstream: bool) -> None:
    commands = commands_in(installation.check(Case("--help", "commands:")))
    if lacking := uncovered(commands, CASES_WITHOUT_EXTRAS):
        raise Failure(f"no case runs {', '.join(lacking)}; add one to CASES_WITHOUT_EXTRAS in {Path(__file__).name}")
    for case in [*(Case(f"{command} --help", "Exit status") for command in commands), *CASES_WITHOUT_EXTRAS]:
        installation.check(case)
    listing = installation.check(Case("examples", "(?m)^link  "))
    for example in re.findall(r"^(\w+)  ", listing, re.MULTILINE):
        copy = f"copies/{example}{'.py' if (CHECKOUT / 'examples' / f'{example}.py').exists() else '.cfg'}"
        installation.check(Case(f"examples {example} -o copies", "Wrote", (copy,)))
        installation.check(Case(f"run {copy} --json -", r'"verdict": "finished"'))
    installation.build_host("copies/producer_consumer.c")
    installation.check(Case("run copies/producer_consumer.cl -- ./host", "Finished in"))
    installation.check(
        Case("run copies/store_and_forward.cpp --top store_and_forward --testbench bench.cpp", "43200 words came out")
    )
    # As `doctor` advises: pip keeps the installed copy, and adds what its extras need.
    installation.pip("install", "--no-compile", "stallscope[board,synth]")
    for case in [*CASES_WITH_EXTRAS, *[BITSTREAM] * bitstream]:
        installation.check(case)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=ROUTES, help="check just this way of installing")
    parser.add_argument("--bitstream", action="store_true", help="also build a bitstream, which takes minutes")
    arguments = parser.parse_args()
    failures = 0
    _, silent_board = pty.openpty()  # A serial port on which nothing answers.
    with tempfile.TemporaryDirectory(prefix="stallscope-") as scratch:
        for route in [arguments.only] if arguments.only else ROUTES:
            installation = Installation(Path(scratch, route), Path(scratch, "cache"), os.ttyname(silent_board))
            if route == "wheel":
                installation.pip("install", built_wheel(installation, Path(scratch, "dist")))
            else:
                commit = call("git", "rev-parse", "HEAD", cwd=CHECKOUT).strip()
                installation.pip("install", f"git+{CHECKOUT.as_uri()}@{commit}")
            check_commands(installation, bitstream=arguments.bitstream and route == (arguments.only or "wheel"))
            failures += installation.failures
    print(f"{failures} failed." if failures else "Every command works.")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, subprocess.TimeoutExpired) as failure:
        sys.exit(f"check_wheel: {failure}")
