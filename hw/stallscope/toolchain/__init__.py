"""Takes the gateware to other tools.

`verilog` prints a component, and `export` adds `registers.json` and a FuseSoC core file. `synthesis` builds a
bitstream. `tools` finds the simulators, and `fpga_tools` Yosys and nextpnr.
"""
