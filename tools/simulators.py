"""Makes sure that Icarus Verilog and Verilator are there, and new enough for cocotb.

It takes those on PATH, else installs them from conda-forge into .tools/sim, else with apt, and else fails with the one
line to run. The Makefile and tests/conftest.py put .tools/sim/bin on PATH.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PREFIX = Path(__file__).resolve().parent.parent / ".tools" / "sim"


@dataclass(frozen=True)
class Simulator:
    program: str  # Also the name of its package, in conda-forge and in apt.
    version_flag: str
    least_version: str
    apt_companions: tuple[str, ...] = ()

    def accepts(self, version: str) -> bool:
        return numbers(version) >= numbers(self.least_version)


ICARUS = Simulator("iverilog", "-V", "11.0")
VERILATOR = Simulator("verilator", "--version", "5.036", ("g++", "make"))
SIMULATORS = {"icarus": ICARUS, "verilator": VERILATOR}


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def output(*command: str) -> str:
    """What the command prints, or nothing if it cannot be run."""
    try:
        environment = {**os.environ, "LC_ALL": "C"}
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False).stdout
    except OSError:
        return ""


def succeeds(command: list[str]) -> bool:
    print(shlex.join(command), flush=True)
    return subprocess.run(command, check=False).returncode == 0


def verilator_compiler() -> str:
    """The C++ compiler that this Verilator was configured with: conda-forge's does not use the system's."""
    rules = Path(output("verilator", "--getenv", "VERILATOR_ROOT").strip(), "include", "verilated.mk")
    setting = re.search(r"^CXX *\??= *(\S+)", rules.read_text(), re.MULTILINE) if rules.is_file() else None
    return setting[1] if setting else "c++"


def problem(simulator: Simulator) -> str | None:
    """Why the simulator cannot be used, if it cannot."""
    path = shutil.which(simulator.program)
    if path is None:
        return f"{simulator.program} is not on PATH"
    version = re.search(r"\d+\.\d+", output(path, simulator.version_flag))
    if version is None:
        return f"{path} does not report its version"
    if not simulator.accepts(version[0]):
        return f"{path} is version {version[0]}, and cocotb needs {simulator.least_version} or newer"
    for program in ["make", verilator_compiler()] if simulator is VERILATOR else ["vvp"]:
        if shutil.which(program) is None:
            return f"{path} needs {program}, which is not on PATH"
    return None


def conda_command(manager: str, simulators: list[Simulator]) -> list[str]:
    action = "install" if (PREFIX / "conda-meta").is_dir() else "create"
    packages = [f"{simulator.program}>={simulator.least_version}" for simulator in simulators]
    channel = ["--override-channels", "--channel", "conda-forge"]
    return [manager, action, "--yes", "--quiet", "--prefix", str(PREFIX), *channel, *packages]


def install_with_conda(simulators: list[Simulator]) -> None:
    for manager in filter(shutil.which, ["micromamba", "mamba", "conda"]):
        if succeeds(conda_command(manager, simulators)):
            return


def apt_version(simulator: Simulator) -> str | None:
    candidate = re.search(r"Candidate: (?:\d+:)?(\d+\.\d+)", output("apt-cache", "policy", simulator.program))
    return candidate[1] if candidate else None


def apt_is_too_old(simulator: Simulator) -> bool:
    version = apt_version(simulator)
    return version is not None and not simulator.accepts(version)


def apt_command(simulators: list[Simulator]) -> list[str]:
    packages = [package for simulator in simulators for package in (simulator.program, *simulator.apt_companions)]
    return ["apt-get", "install", "--yes", "--no-install-recommends", *packages]


def install_with_apt(simulators: list[Simulator]) -> None:
    if shutil.which("apt-get") is None:
        return
    # Never asks for a password: a user who would have to give one is shown the command instead.
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if as_root and shutil.which("sudo") is None:
        return
    if not succeeds([*as_root, "apt-get", "update", "--quiet"]) and as_root:
        return
    # A version that cocotb refuses would change the system and still not pass the tests.
    worthwhile = [simulator for simulator in simulators if not apt_is_too_old(simulator)]
    if worthwhile:
        succeeds([*as_root, *apt_command(worthwhile)])


def advice(missing: list[Simulator]) -> list[str]:
    """What is wrong, ending on the one line that puts it right."""
    lines = [f"error: {problem(simulator)}." for simulator in missing]
    too_old = [simulator for simulator in missing if apt_is_too_old(simulator)]
    lines += [
        f"apt offers only {simulator.program} {apt_version(simulator)}, older than the {simulator.least_version} that "
        "cocotb needs, so it was not installed."
        for simulator in too_old
    ]
    if missing == [VERILATOR]:
        lines.append("`make demo` and `make sim SIM=icarus` do not need Verilator.")
    if shutil.which("apt-get") and not too_old:
        return [*lines, "Run:", f"  sudo apt-get update && sudo {shlex.join(apt_command(missing))}"]
    command = shlex.join(conda_command("micromamba", missing))
    return [*lines, "Install micromamba (or mamba, or conda), and run:", f"  {command}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SIMULATOR", help="icarus or verilator; both by default")
    names = parser.parse_args().names or list(SIMULATORS)
    for name in names:
        if name not in SIMULATORS:
            parser.error(f"the simulator must be icarus or verilator, not {name!r}")

    os.environ["PATH"] = os.pathsep.join([str(PREFIX / "bin"), os.environ.get("PATH", os.defpath)])
    missing = [SIMULATORS[name] for name in names if problem(SIMULATORS[name])]
    for simulator in missing:
        print(f"{problem(simulator)}; trying to install it.", flush=True)
    for install in install_with_conda, install_with_apt:
        if missing:
            install(missing)
            missing = [simulator for simulator in missing if problem(simulator)]
    if missing:
        print(*advice(missing), sep="\n", file=sys.stderr)
        return 1
    for name in names:
        print(f"{name}: {shutil.which(SIMULATORS[name].program)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
