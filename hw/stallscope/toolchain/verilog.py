"""Turns an Amaranth component into Verilog that is repeatable, holds no local path, and passes Verilator's lint."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from amaranth import Value
from amaranth.lib import wiring

from stallscope.design.errors import StallscopeError
from stallscope.toolchain.printer.amaranth_internals import ir
from stallscope.toolchain.printer.modules import print_modules

# Allows several thousand operations in a row, and still fits in a thread's usual stack.
_RECURSION_LIMIT = 20_000

_OPENING = """\
// Written by Stallscope, in Verilog-2005.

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


def to_verilog(component: wiring.Component, *, name: str = "top") -> str:
    """The component as module `name`, with a port for each of its members, and `clk` and `rst`."""
    ports = {
        "__".join(map(str, path)): (
            Value.cast(value),
            ir.PortDirection["Input" if member.flow is wiring.In else "Output"],
        )
        for path, member, value in component.signature.flatten(component)
    }
    with _deep_recursion():
        netlist = ir.build_netlist(ir.Fragment.get(component, None), ports=ports, name=name)
        return "\n".join([_OPENING, *print_modules(netlist, list(ports)), _CLOSING])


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
