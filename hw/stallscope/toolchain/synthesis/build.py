# amaranth: UnusedElaboratable=no
"""The steps from a schedule to a bitstream."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stallscope.design.errors import StallscopeError
from stallscope.gateware.board.board_map import FirstLaunch
from stallscope.gateware.board.top import BoardTop
from stallscope.schedule.plan import Schedule
from stallscope.toolchain.fpga_tools import FpgaTool, find_fpga_tool
from stallscope.toolchain.synthesis.fit import check_after_packing, check_before_synthesis, part_of
from stallscope.toolchain.synthesis.reports import Report, read_report
from stallscope.toolchain.synthesis.shell import MODULE, Shell
from stallscope.toolchain.synthesis.targets import Target
from stallscope.toolchain.verilog import is_system_verilog, to_verilog

WORK_FOLDER = "work"
NETLIST = "top.json"
VERILOG = f"{WORK_FOLDER}/{MODULE}.v"

_REPORT, _PACKING_REPORT = "report.json", "packing.json"
# By the start of a line that a tool prints: the long phase that it then begins.
_MILESTONES = {
    "Preparing to run": "compiling the tool, which happens only once",
    "Info: Running main analytical placer": "placing",
    "Info: Running simulated annealing": "refining the placement",
    "Info: Routing..": "routing",
}


@dataclass(frozen=True, slots=True)
class Bitstream:
    path: Path
    report: Report
    clock_mhz: float
    uart_pins: tuple[str, str]


class Build:
    """The constructor makes every check that needs no tool. `announce` is called with each step as it begins."""

    def __init__(
        self,
        schedule: Schedule,
        launches: Sequence[FirstLaunch] | None,
        target: Target,
        folder: Path,
        *,
        max_mhz: float | None = None,
        announce: Callable[[str], None] = lambda step: None,
    ) -> None:
        self._schedule, self._target, self._folder, self._announce = schedule, target, folder, announce
        family = target.die.family
        self._yosys, self._nextpnr, self._packer = map(
            find_fpga_tool, ("yosys", f"nextpnr-{family.name}", family.packer)
        )
        check_before_synthesis(schedule, target)
        self._shell = Shell(target, max_mhz)
        self._top = BoardTop(schedule, launches, clocks_per_bit=self._shell.clocks_per_bit, compact=family.compact)
        self._arguments: dict[str, list[str]] = {}
        self._work = folder / WORK_FOLDER
        self._bitstream = f"top.{family.bitstream_suffix}"

    def file_names(self) -> list[str]:
        """All that `run` may write, relative to the folder."""
        names = [*self._sources, _REPORT, _PACKING_REPORT, *(f"{tool}.log" for tool in self._arguments)]
        names += [word for words in self._arguments.values() for word in words if re.fullmatch(r"top\.\w+", word)]
        return [self._bitstream, *(f"{WORK_FOLDER}/{name}" for name in dict.fromkeys(names))]

    def run(self) -> Bitstream:
        """An older bitstream is replaced only by one that meets its timing."""
        self.synthesize()
        report = self.place_and_route(seed=1)
        self._check_timing(report)
        self._step(self._packer, "packing the bitstream")
        path = (self._work / self._bitstream).replace(self._folder / self._bitstream)
        return Bitstream(path, report, self._shell.mhz, self._shell.uart_pins)

    def synthesize(self) -> None:
        """Leaves the NETLIST in the WORK_FOLDER, and refuses one that does not fit."""
        self._write_sources()
        self._step(self._yosys, "synthesizing")
        packing = [*_without_output(self._arguments[self._nextpnr.name]), "--pack-only", "--report", _PACKING_REPORT]
        self._step(self._nextpnr, "checking that it fits", packing)
        report = read_report(self._work / _PACKING_REPORT)
        check_after_packing(self._schedule, self._target, report, self._work / NETLIST)

    def place_and_route(self, seed: int) -> Report:
        options = ["--seed", str(seed), "--timing-allow-fail", "--report", _REPORT]
        self._step(self._nextpnr, "loading the netlist", [*self._arguments[self._nextpnr.name], *options])
        return read_report(self._work / _REPORT)

    @cached_property
    def _sources(self) -> dict[str, str | bytes]:
        """The platform knows the tools' options for its device, and writes Yosys's script."""
        self._announce("writing the Verilog")
        target, platform = self._target, self._target.platform
        verilog = to_verilog(self._top, name=MODULE)
        for name, text in {**self._schedule.network.tables, f"{MODULE}.v": verilog}.items():
            platform.add_file(name, text)
        # Some platforms fail on any override, so our options go in afterwards.
        files = platform.prepare(self._shell, "top").files
        script = files["top.ys"].replace(" -top top", f" {target.die.synth_options} -top top")
        files["top.ys"] = f"{target.die.family.settings}\n{script}"
        if any(kernel.block for kernel in self._schedule.network.kernels):
            # Unless deferred, each module is also built with its default parameters, which need not work.
            options = "-defer -sv" if is_system_verilog(verilog) else "-defer"
            files["top.ys"] = files["top.ys"].replace("read_verilog ", f"read_verilog {options} ")
        if target.constraints:
            files[f"top.{target.die.family.constraints_suffix}"] = target.constraints.read_text(encoding="utf-8")
        for tool, *arguments in json.loads(files["build_top.json"])["commands"]:
            self._arguments[tool] = [word for word in arguments if word not in ("-q", "--quiet")]
        # For a divided clock, which no constraint names.
        self._arguments[self._nextpnr.name] += ["--freq", str(self._shell.mhz)]
        return {name: content for name, content in files.items() if not name.startswith(("build_top.", "top.debug"))}

    def _write_sources(self) -> None:
        files = self._sources
        try:
            self._work.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                (self._work / name).write_bytes(content.encode() if isinstance(content, str) else content)
        except OSError as error:
            raise StallscopeError(f"cannot write to {self._work}: {error.strerror}; choose another folder") from None

    def _step(self, tool: FpgaTool, step: str, arguments: Sequence[str] = ()) -> None:
        """With no `arguments`, the tool gets those that the platform gave it."""

        def watch(line: str) -> None:
            for start, milestone in _MILESTONES.items():
                if line.startswith(start):
                    self._announce(f"{milestone} ({tool.name})")

        self._announce(f"{step} ({tool.name})")
        tool.run(arguments or self._arguments[tool.name], self._work, watch=watch)

    def _check_timing(self, report: Report) -> None:
        for clock in report.clocks:
            if clock.achieved_mhz < clock.required_mhz:
                part = part_of(self._schedule, clock.end) or part_of(self._schedule, clock.start)
                raise StallscopeError(
                    f"timing is missed: the design reaches {clock.achieved_mhz:.1f} MHz of the "
                    f"{clock.required_mhz:.4g} it needs{f', and its slowest path lies in {part}' if part else ''}; "
                    f"slow the clock with --max-mhz {int(clock.achieved_mhz * 0.9) or 1}, or see that path in "
                    f"{self._work / self._nextpnr.name}.log",
                    part.where if part else None,
                )


def _without_output(arguments: list[str]) -> list[str]:
    """nextpnr cannot write a configuration of what it has not placed."""
    at = next(position for position, word in enumerate(arguments) if word in ("--asc", "--textcfg"))
    return [*arguments[:at], *arguments[at + 2 :]]
