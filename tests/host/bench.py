"""A small design for host programs to drive. A cycle takes 10 ns, and an element 1 us to transfer."""

import inspect
from types import SimpleNamespace

import numpy as np

import stallscope as ss
import stallscope_sim

TEN = np.arange(10, dtype=np.int32)


class Bench:
    """Buffers `a` and `b` hold ten elements. Kernels are added on request, since each takes time to compile."""

    def __init__(self, *kernels, **runtime):
        costs = {"pcie_gbyte_per_s": 0.004, "transfer_us": 0, "launch_us": 0} | runtime
        self.design = d = ss.Design(clock_mhz=100, runtime=ss.Runtime(**costs))
        self.a, self.b = d.buffer("a", ss.i32, 10), d.buffer("b", ss.i32, 10)
        pipe = d.channel("pipe", ss.i32, depth=4) if "send" in kernels else None

        def spin(us: ss.i32):
            for _ in range(100 * us):
                pass

        def add(source: ss.Global[ss.i32], target: ss.Global[ss.i32], amount: ss.i32):
            for i in range(10):
                target[i] = source[i] + amount

        def send(count: ss.i32):
            for i in range(count):
                pipe.write(i)

        def take(target: ss.Global[ss.i32], count: ss.i32):
            for i in range(count):
                target[i] = pipe.read()

        def nothing():
            pass

        functions = {"nothing": nothing, "spin": spin, "spin2": spin, "add": add, "send": send, "take": take}
        self.kernels = SimpleNamespace(
            **{name: d.kernel(functions[name], name=name) for name in kernels or ["nothing"]}
        )

    def run(self, *threads, **options):
        for thread in threads:
            self.design.host(thread)
        return stallscope_sim.run(self.design, **options)

    def spans(self, *threads, **options):
        """Start and end of each command of a run that must finish, in whole microseconds."""
        result = self.run(*threads, **options)
        assert result.verdict == "finished"
        return [(int(command.start_us), int(command.end_us)) for command in result.commands]


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    (found,) = [first + offset for offset, line in enumerate(lines) if text in line]
    return found
