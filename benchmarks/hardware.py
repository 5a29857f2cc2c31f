# amaranth: UnusedElaboratable=no
"""Area and Fmax of the float units, and of the link example as a whole bitstream."""

import argparse
import runpy
import statistics
import tempfile
from functools import partial
from pathlib import Path

from blocks import SEEDS, measure

from stallscope.builder import finalize
from stallscope.design.compiler import NATIVE
from stallscope.design.types import BOOL, F32, I32
from stallscope.design.values import Op, Value
from stallscope.gateware import arithmetic
from stallscope.schedule import build_schedule
from stallscope.schedule.operators import operator_of
from stallscope.toolchain.synthesis.build import Build
from stallscope.toolchain.synthesis.targets import find_target
from stallscope_sim.board import first_launches

LINK = Path(__file__).resolve().parents[1] / "examples" / "link.py"
LINK_DESIGNS = {"float4": {"lanes": 4, "mhz": 308, "n": 256}, "float8": {"lanes": 8, "n": 256}}
TARGET = "ulx3s-85f"
# Each unit, with the operation, operand type and result type by which the schedule gives it its latency.
UNITS = {
    "add": (arithmetic.FloatAdd, Op.ADD, F32, F32),
    "multiply": (arithmetic.FloatMultiply, Op.MULTIPLY, F32, F32),
    "divide": (arithmetic.FloatDivide, Op.DIVIDE, F32, F32),
    "square-root": (arithmetic.FloatSquareRoot, Op.SQUARE_ROOT, F32, F32),
    "compare": (arithmetic.FloatCompare, Op.LESS, F32, BOOL),
    "from-i32": (partial(arithmetic.IntToFloat, 32, True), Op.CONVERT, I32, F32),
    "to-i32": (partial(arithmetic.FloatToInt, 32, True), Op.CONVERT, F32, I32),
}


def unit_row(name: str, seeds: list[int]) -> list[object]:
    kind, op, source, result = UNITS[name]
    latency = operator_of(Value(op, result, (Value(Op.DEFINED, source),) * 2), NATIVE).latency
    die = find_target(TARGET).die
    command = f"{die.family.settings}; synth_ecp5 {die.synth_options}"
    unit = measure(partial(kind, latency=latency), "ecp5", seeds=seeds, command=command)
    return [latency, unit.luts, unit.flip_flops, unit.block_rams, unit.multipliers, f"{unit.fmax_mhz:.0f}"]


def link_row(name: str, seeds: list[int]) -> list[object]:
    schedule = build_schedule(finalize(runpy.run_path(str(LINK))["design"](**LINK_DESIGNS[name])).network)
    with tempfile.TemporaryDirectory() as folder:
        build = Build(schedule, first_launches(schedule), find_target(TARGET), Path(folder))
        build.synthesize()
        reports = [build.place_and_route(seed) for seed in seeds]
    used = {kind: use.used for kind, use in reports[0].cells.items()}
    speeds = [report.fmax_mhz for report in reports]
    fmax = f"{statistics.median(speeds):.0f} ({min(speeds):.0f} to {max(speeds):.0f})"
    return ["", *(used.get(kind, 0) for kind in ("TRELLIS_COMB", "TRELLIS_FF", "DP16KD", "MULT18X18D")), fmax]


def main() -> None:
    names = [*UNITS, *LINK_DESIGNS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(names)}; all by default")
    parser.add_argument("--seeds", type=int, nargs="+", default=list(SEEDS), metavar="N", help="nextpnr's seeds")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(names)}")
    print("| on ECP5 | cycles | LUTs | flip-flops | block RAMs | multipliers | Fmax, MHz |")
    print("| --- " * 7 + "|")
    for name in arguments.names or names:
        row = (unit_row if name in UNITS else link_row)(name, arguments.seeds)
        print("|", " | ".join(map(str, (name, *row))), "|", flush=True)


if __name__ == "__main__":
    main()
