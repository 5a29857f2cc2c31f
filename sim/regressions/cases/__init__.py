"""The cocotb tests. Each module runs inside a simulator, on the benches that name it."""
