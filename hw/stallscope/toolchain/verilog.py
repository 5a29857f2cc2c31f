"""Turns an Amaranth component into Verilog that is repeatable, holds no local path, and passes Verilator's lint."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from amaranth import Value
from amaranth.lib import wiring

from stallscope.design.errors import StallscopeError
from stallscope.gateware.verilog_block import simulation_modules
from stallscope.toolchain.printer.amaranth_internals import ir, nir
from stallscope.toolchain.printer.modules import print_modules

# Allows several thousand operations in a row, and still fits in a thread's usual stack.
_RECURSION_LIMIT = 20_000

_OPENING = """\
// Written by Stallscope, in {language}.

/* verilator lint_save */
// Two rules of style, which only -Wall applies, are waived. One file holds all the modules:
/* verilator lint_off DECLFILENAME */
// Named wires stay, to be seen in waves, and so do the bits that nothing reads, such as a sum's carry:
/* verilator lint_off UNUSEDSIGNAL */
`default_nettype none
"""
_CLOSING = """\
`default_nettype wire
/* verilator lint_restore */
"""


_BEFORE_BLOCKS = """\
// The files of the design's own blocks follow ours, and may state a time scale:
/* verilator lint_off TIMESCALEMOD */
// They may also hold modules that nothing uses:
/* verilator lint_off MULTITOP */
"""
_AFTER_BLOCK = "`default_nettype wire\n"
"""A file that sets `none` would otherwise set it for all that a tool reads later."""
_SYSTEM_VERILOG = "SystemVerilog"


class _Platform:
    """Gathers the sources of the user's blocks, as Amaranth's platforms do."""

    def __init__(self, is_simulator: bool) -> None:
        self.is_simulator = is_simulator
        self.sources: list[tuple[str, str]] = []

    def add_file(self, name: str, text: str) -> None:
        if name.endswith((".v", ".sv")):
            self.sources.append((name, text))


def is_system_verilog(text: str) -> bool:
    """Whether what `to_verilog` gave holds a block that needs it."""
    return _SYSTEM_VERILOG in text.partition("\n")[0]


def to_verilog(component: wiring.Component, *, name: str = "top", for_engine: bool = False) -> str:
    """The component as module `name`, with a port for each of its members, and `clk` and `rst`.

    The files of the user's blocks are part of the text. `for_engine` adds what watches those in a simulator.
    """
    platform = _Platform(for_engine)
    ports = {
        "__".join(map(str, path)): (
            Value.cast(value),
            ir.PortDirection["Input" if member.flow is wiring.In else "Output"],
        )
        for path, member, value in component.signature.flatten(component)
    }
    with _deep_recursion():
        try:
            netlist = ir.build_netlist(ir.Fragment.get(component, platform), ports=ports, name=name)
        except nir.CombinationalCycle:
            raise StallscopeError(
                "the design's blocks form a combinational loop, as a channel passes valid and ready on within a cycle: "
                "give a channel of that loop a depth, or register them in one of the blocks"
            ) from None
        modules = print_modules(netlist, list(ports))
    theirs = [text for _, text in platform.sources]
    if any(re.search(rf"^\s*module\s+{re.escape(name)}\b", text, re.MULTILINE) for text in theirs):
        raise StallscopeError(f"one of the design's blocks has a module {name!r}: give the top level another name")
    if for_engine and any(isinstance(cell, nir.Instance) for cell in netlist.cells):
        modules.append(simulation_modules())
    language = _SYSTEM_VERILOG if any(file.endswith(".sv") for file, _ in platform.sources) else "Verilog-2005"
    opening = _OPENING.format(language=language) + _BEFORE_BLOCKS * bool(theirs)
    return "\n".join([opening, *modules, _CLOSING, *(text + _AFTER_BLOCK for text in theirs)])


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """Amaranth recurses along each combinational path, and a recurrence or a bank with many ports makes a long one."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _RECURSION_LIMIT))
    try:
        yield
    except RecursionError:
        raise StallscopeError(
            "the design chains thousands of operations within one cycle, which is too many for gateware; "
            "unroll less in the loops that carry a value from trip to trip, or run the model"
        ) from None
    finally:
        sys.setrecursionlimit(usual)
