"""Prints Amaranth's netlist as Verilog.

Amaranth's own route, through Yosys, leaves operands to be widened implicitly, which Verilator's lint reports hundreds
of times; it writes `always @*` blocks, which Icarus leaves unknown until an input changes; and it spells out every row
of a memory. In the netlist all widths are still explicit, so each cell is one continuous assignment here.

Start with `modules`. Only the cells that Stallscope's gateware, its proofs and users' blocks use are printed;
any other raises an error.
"""
