"""The cocotb regressions behind `make sim`.

`benches` lists what is simulated, `cases` holds the tests, `rig` what they share, and `run` runs them all.
"""
