"""From a schedule to a bitstream, through Yosys and nextpnr.

Start with `build`. `targets` knows the boards, `shell` connects the design to one's pins, and `fit` refuses a design
that is too large.
"""
