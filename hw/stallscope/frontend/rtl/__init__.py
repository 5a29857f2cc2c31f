"""Reads the user's own RTL far enough to join it to channels.

`sources` makes Verilog files self-contained, `elaboration` asks slang for a module's ports, and `axi_stream` matches
those with channels. `components` does all that for Amaranth.
"""
