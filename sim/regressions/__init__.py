"""The cocotb regressions behind `make sim`."""
