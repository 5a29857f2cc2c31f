"""Our headers for Vitis HLS's data types, against AMD's open ones in the hls4ml package."""

import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

import stallscope.frontend
from stallscope_sim.testbench.building import NATIVE_CXX, zig_environment
from tests.frontend.hls.ap_cases import DRAWS, Cases, program

HERE = Path(__file__).parent
OURS = Path(stallscope.frontend.__file__).parent / "hls/include"
SEEDS = range(int(os.environ.get("STALLSCOPE_AP_SEEDS", "1")))
CASES = 95
"""Each has about five expressions. AMD's headers take a quarter of a second to compile one."""
AMDS_FLAGS = (
    # They shift too far and read bits outside a value, but do not use the results.
    *("-fno-sanitize=undefined", "-DNDEBUG"),
    # These two headers declare std::complex in a way that libc++ rejects.
    *("-D__AP_INT_SPECIAL_H__", "-D__AP_FIXED_SPECIAL_H__"),
)


def amds() -> Path:
    package = find_spec("hls4ml")
    assert package and package.origin, "install the dev extras, which hold hls4ml"
    return Path(package.origin).parent / "templates/vivado/ap_types"


def output(source: Path, executable: Path, *flags: str) -> list[str]:
    """At -O0, zig makes undefined behaviour stop the program."""
    command = [*NATIVE_CXX, "-w", "-O0", "-g0", f"-I{HERE}", *flags, source, "-o", executable]
    for each in (command, [executable]):
        done = subprocess.run(each, capture_output=True, text=True, env=zig_environment())
        assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout.splitlines()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_uses_give_the_types_and_bits_that_amds_headers_give(seed: int, tmp_path: Path):
    bodies = Cases(seed).bodies(CASES)
    source = tmp_path / "cases.cpp"
    source.write_text(program(bodies))
    ours = output(source, tmp_path / "ours", "-std=c++14", f"-I{OURS}", *["-D__SYNTHESIS__"] * (seed % 2))
    theirs = output(source, tmp_path / "amds", "-std=c++14", f"-I{amds()}", *AMDS_FLAGS)
    assert len(ours) == CASES * DRAWS
    for number, (found, expected) in enumerate(zip(ours, theirs, strict=True)):
        assert found.split() == expected.split(), bodies[number // DRAWS]


@pytest.mark.parametrize("flags", [("-std=c++14", "-D__SYNTHESIS__"), ("-std=c++17",)])
def test_transfers_vectors_shift_registers_mathematics_and_what_amds_headers_get_wrong(flags, tmp_path: Path):
    assert output(HERE / "ap_library.cpp", tmp_path / "library", f"-I{OURS}", *flags) == []
