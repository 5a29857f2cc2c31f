"""Runs the cocotb regressions: python sim/regressions/run.py --sim icarus --junit results.xml"""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

CHECKOUT = Path(__file__).resolve().parents[2]
# The simulators inherit this path, through which they find `examples` and `regressions`.
sys.path[:1] = [str(CHECKOUT), str(CHECKOUT / "sim")]

from regressions.benches import BENCHES  # noqa: E402
from regressions.rig.bench import BENCH_VARIABLE, Bench  # noqa: E402
from regressions.rig.findings import print_findings, read_findings  # noqa: E402
from regressions.rig.outcome import Outcome, write_junit  # noqa: E402
from stallscope.design.errors import StallscopeError  # noqa: E402
from stallscope.toolchain.tools import OLDEST_VERILATOR_FOR_COCOTB, Tool, find_icarus, find_verilator  # noqa: E402
from stallscope_sim.engine.machine import usable_cores  # noqa: E402
from stallscope_sim.rtl.cocotb_builds import RESULTS_FILE, cocotb_on_icarus, cocotb_on_verilator  # noqa: E402

SIMULATORS = {
    "icarus": (find_icarus, cocotb_on_icarus),
    "verilator": (partial(find_verilator, OLDEST_VERILATOR_FOR_COCOTB), cocotb_on_verilator),
}
MOST_SECONDS = 600


def run_bench(simulator: str, tool: Tool, bench: Bench) -> Outcome:
    began = time.monotonic()
    _, build = SIMULATORS[simulator]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        try:
            built = build(tool, bench.verilog(), f"regressions.cases.{bench.cases}")
            done = subprocess.run(
                built.command,
                cwd=folder,
                env={**built.environment, BENCH_VARIABLE: bench.name},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=MOST_SECONDS,
                check=False,
            )
        except (StallscopeError, subprocess.TimeoutExpired) as error:
            return Outcome.broken(bench.name, str(error))
        try:
            cases = list(ElementTree.parse(folder / RESULTS_FILE).iter("testcase"))
        except (OSError, ElementTree.ParseError):
            cases = []
        seconds = time.monotonic() - began
        return Outcome.judged(bench.name, cases, done.returncode, done.stdout, read_findings(folder), seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description="Run the cocotb regressions.")
    parser.add_argument("--sim", choices=SIMULATORS, default="icarus")
    parser.add_argument("--junit", type=Path, help="where to write the results")
    parser.add_argument("only", nargs="*", help="run the benches whose names contain one of these words")
    options = parser.parse_args()
    for word in options.only:
        if not any(word in bench.name for bench in BENCHES):
            parser.error(f"no bench has {word!r} in its name; choose from {', '.join(each.name for each in BENCHES)}")
    find, _ = SIMULATORS[options.sim]
    try:
        tool = find()
    except StallscopeError as error:
        print(error, file=sys.stderr)
        return 2

    benches = [bench for bench in BENCHES if not options.only or any(word in bench.name for word in options.only)]
    print(f"{len(benches)} benches on {tool.version}", flush=True)
    outcomes = []
    with ProcessPoolExecutor(min(usable_cores(), 4)) as pool:
        for outcome in pool.map(partial(run_bench, options.sim, tool), benches):
            print(outcome.report(), flush=True)
            outcomes.append(outcome)
    if options.junit:
        write_junit(outcomes, options.junit)

    print_findings([finding for outcome in outcomes for finding in outcome.findings])
    passed, failed = sum(outcome.passed for outcome in outcomes), sum(outcome.failed for outcome in outcomes)
    print(f"\n{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
