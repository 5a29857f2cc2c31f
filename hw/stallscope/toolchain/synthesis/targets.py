"""The boards that a bitstream can be built for."""

import re
import warnings
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from amaranth.vendor import LatticePlatform, SiliconBluePlatform

from stallscope.design.errors import StallscopeError
from stallscope.design.spelling import no_such
from stallscope.toolchain.fpga_tools import INSTALL_EXTRA

NAMED_TARGETS = {
    "ulx3s-85f": "amaranth_boards.ulx3s.ULX3S_85F_Platform",
    "icebreaker": "amaranth_boards.icebreaker.ICEBreakerPlatform",
}


@dataclass(frozen=True, slots=True)
class Family:
    name: str
    """As in the names of Yosys's script and of nextpnr."""
    packer: str
    constraints_suffix: str
    bitstream_suffix: str
    block_bits: int
    has_lut_ram: bool
    compact: bool
    """Its devices are small, so they get a `BoardTop` with narrow bank RAM and short counters."""
    settings: str = ""
    """Yosys's commands before synthesis."""


# ABC's usual script first rewrites for area, which chains gates, and takes a wire for a third of what an ECP5's are.
# This one balances the logic for delay instead, and comes to about as many LUTs.
_FOR_DELAY = f'scratchpad -set abc9.script "+&scorr;&sweep;{"&st;&if -g -K 6;" * 4}&dch -f;&if -W 900"'

ICE40 = Family("ice40", "icepack", "pcf", "bin", 4096, has_lut_ram=False, compact=True)
ECP5 = Family("ecp5", "ecppack", "lpf", "bit", 18432, has_lut_ram=True, compact=False, settings=_FOR_DELAY)


@dataclass(frozen=True, slots=True)
class Die:
    """A device's resources as nextpnr counts them, which for the smaller grades is more than their data sheets say."""

    family: Family
    block_rams: int
    flip_flops: int
    safe_mhz: float
    """A clock that designs without a long recurrence meet."""
    synth_options: str


_DIES = {
    r"iCE40LP384": Die(ICE40, 0, 384, 16, "-device lp"),
    r"iCE40LP1K": Die(ICE40, 16, 1280, 16, "-device lp"),
    r"iCE40HX1K": Die(ICE40, 16, 1280, 25, "-device hx"),
    r"iCE40LP[48]K": Die(ICE40, 32, 7680, 16, "-device lp"),
    r"iCE40HX[48]K": Die(ICE40, 32, 7680, 25, "-device hx"),
    r"iCE40UP[35]K": Die(ICE40, 30, 5280, 12, "-device u -dsp"),
    r"iCE5LP[124]K": Die(ICE40, 20, 3520, 12, "-device u -dsp"),
    r"LFE5U\w*-(12|25)F": Die(ECP5, 56, 24288, 33, "-nowidelut"),
    r"LFE5U\w*-45F": Die(ECP5, 108, 43848, 33, "-nowidelut"),
    r"LFE5U\w*-85F": Die(ECP5, 208, 83640, 33, "-nowidelut"),
}


@dataclass(frozen=True, slots=True)
class Target:
    name: str
    platform: Any
    """An Amaranth platform. It can build only once, so a `Target` cannot be reused."""
    die: Die
    constraints: Path | None
    """The file that takes the place of the constraints that the platform would give."""


def find_target(name: str) -> Target:
    """By a key of NAMED_TARGETS, or the dotted name of an Amaranth platform."""
    if name not in NAMED_TARGETS and "." not in name.strip("."):
        raise StallscopeError(
            f"{no_such('target', name, NAMED_TARGETS)} (any other iCE40 or ECP5 board goes by its dotted name, such as "
            "amaranth_boards.ulx3s.ULX3S_45F_Platform)"
        )
    platform = _platform(NAMED_TARGETS.get(name, name))
    die = next((die for pattern, die in _DIES.items() if re.fullmatch(pattern, platform.device)), None)
    if die is None:
        raise StallscopeError(f"{name} has a {platform.device}; choose a board with an iCE40 or an ECP5")
    if platform.toolchain not in ("IceStorm", "Trellis"):
        raise StallscopeError(
            f"{name} builds with {platform.toolchain}, but only Yosys and nextpnr are supported; "
            "name a subclass that leaves the toolchain at its default"
        )
    if platform.default_clk is None:
        raise StallscopeError(f"{name} has no default_clk; name a subclass that sets one")
    try:
        _ = platform.default_clk_frequency
    except Exception as error:
        raise StallscopeError(
            f"the frequency of {name}'s default_clk is unknown ({error}); name a resource that has a Clock"
        ) from None
    constraints = _constraints_folder() / f"{name}.{die.family.constraints_suffix}" if name in NAMED_TARGETS else None
    return Target(name, platform, die, constraints)


def _constraints_folder() -> Path:
    """It lies inside the package in a wheel, and at the top of a checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / "constraints" if (package / "constraints").is_dir() else package.parents[1] / "constraints"


def _platform(dotted: str) -> Any:
    module_name, _, class_name = dotted.rpartition(".")
    if module_name.startswith("amaranth_boards") and find_spec("amaranth_boards") is None:
        raise StallscopeError(f"amaranth-boards is missing; {INSTALL_EXTRA}")
    if module_name == "amaranth_boards":
        module_name, class_name = dotted, ""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = import_module(module_name)
    except Exception as error:
        raise StallscopeError(_import_failure(module_name, error)) from None
    platforms = {
        name: member
        for name, member in vars(module).items()
        if isinstance(member, type) and hasattr(member, "resources") and isinstance(getattr(member, "device", 0), str)
    }
    if not class_name:
        raise StallscopeError(f"{module_name} is a module; add a dot and one of its platforms: {', '.join(platforms)}")
    if class_name not in platforms:
        raise StallscopeError(f"in {module_name}, {no_such('platform', class_name, platforms)}")
    if not issubclass(kind := platforms[class_name], SiliconBluePlatform | LatticePlatform):
        raise StallscopeError(f"{dotted} is not a Lattice board; choose one with an iCE40 or an ECP5")
    try:
        return kind()
    except Exception as error:
        raise StallscopeError(f"{dotted}() raised {type(error).__name__}: {error}; it must need no arguments") from None


def _import_failure(module_name: str, error: Exception) -> str:
    package, _, board = module_name.partition(".")
    if package == "amaranth_boards" and isinstance(error, ModuleNotFoundError):
        boards = [path.stem for path in sorted(Path(import_module(package).__path__[0]).glob("[!_]*.py"))]
        return f"in {package}, {no_such('module', board, boards)}"
    return f"cannot import {module_name} ({error}); put it beside the design file, or on PYTHONPATH"
