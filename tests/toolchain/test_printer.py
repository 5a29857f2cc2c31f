"""Random circuits of every kind of cell: Icarus, on the printed text, must agree with Amaranth's own simulator."""

import random
import re
import subprocess
from operator import add, and_, eq, floordiv, ge, gt, le, lt, mod, mul, ne, or_, sub, xor

import pytest
from amaranth import Array, Cat, Const, Instance, Module, Mux, Shape, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from stallscope.toolchain.tools import find_icarus
from stallscope.toolchain.verilog import to_verilog
from tests.toolchain.linting import lint

_BINARY = [add, sub, mul, floordiv, mod, and_, or_, xor, eq, ne, lt, le, gt, ge]
_NAMES = ["output", "logic", "child", "top", "a.b", "0", "é", "port", "_w", "_if", "x", "x_1", "clk"]
_INPUT_BITS = 24


class Circuit(wiring.Component):
    def __init__(self, seed, steps=60):
        self.seed, self.steps = seed, steps
        super().__init__({"i": In(_INPUT_BITS), **{f"o{n}": Out(16) for n in range(steps)}})

    def elaborate(self, platform):
        self.rng = rng = random.Random(self.seed)
        m, child, grandchild = Module(), Module(), Module()
        m.submodules.child, child.submodules.input = child, grandchild
        m.d.sync += Signal().eq(1)
        self.values = [Signal(shape) for shape in (1, 3, signed(5), 8, signed(7))]
        m.d.comb += Cat(self.values).eq(self.i)
        for n in range(self.steps):
            where = rng.choice([m, child, grandchild])
            make = rng.choice([self.binary, self.binary, self.binary, self.other, self.other, self.cases, self.memory])
            value = make(where)
            result = Signal(Shape(min(max(len(value), 1), 12), value.shape().signed), name=rng.choice(_NAMES))
            where.d[rng.choice(["comb", "comb", "sync"])] += result.eq(value)
            m.d.comb += getattr(self, f"o{n}").eq(result)
            self.values.append(result)
        return m

    def pick(self):
        rng = self.rng
        if rng.random() < 0.2:
            return rng.choice([Const(0, 3), Const(7, 3), Const(-4), Const(5, 8), Const(0, 0), Const(1), Const(-1)])
        return rng.choice(self.values[:5] if rng.random() < 0.5 else self.values)

    def binary(self, m):
        return self.rng.choice(_BINARY)(self.pick(), self.pick())

    def other(self, m):
        a, b, amount = self.pick(), self.pick(), Cat(self.pick())[:3]
        word = self.rng.choice(self.values)
        return self.rng.choice(
            [
                *(-a, ~a, a.any(), a.all(), a.xor(), a << amount, a >> amount, Mux(a, b, self.pick())),
                *(word.bit_select(amount, 4), word.word_select(amount, 3), word.word_select(amount, 2)),
                Array([self.pick() for _ in range(8)])[amount],
                Cat(a, b[:1].replicate(3), a[::-1]),
            ]
        )

    def cases(self, m):
        target = Signal(10, init=self.rng.getrandbits(10))
        self.assign(m, self.rng.choice(["comb", "sync"]), target, depth=2)
        return target

    def assign(self, m, domain, target, depth):
        rng = self.rng
        for _ in range(rng.randint(1, 3)):
            kind = rng.choice(["set", "if", "switch"] if depth else ["set"])
            if kind == "set":
                start = rng.choice([0, 0, 3, 9])
                m.d[domain] += target[start : start + rng.choice([1, 4, 10])].eq(self.pick())
            elif kind == "if":
                for branch in [m.If, m.Elif, m.Elif, m.Elif][: rng.randint(1, 4)]:
                    with branch(Cat(self.pick())[:1]):
                        self.assign(m, domain, target, depth - 1)
                with m.Else():
                    self.assign(m, domain, target, 0)
            else:
                digits = rng.choice(["01", "01-"])
                with m.Switch(Cat(self.pick(), self.i)[:3]):
                    for _ in range(rng.randint(1, 6)):
                        with m.Case(*("".join(rng.choices(digits, k=3)) for _ in range(rng.randint(0, 2)))):
                            self.assign(m, domain, target, 0)
                    with m.Default():
                        self.assign(m, domain, target, depth - 1)

    def memory(self, m):
        rng = self.rng
        depth = rng.choice([1, 2, 8])
        m.submodules += (memory := Memory(shape=8, depth=depth, init=[rng.getrandbits(8) for _ in range(depth)]))
        write = memory.write_port(granularity=rng.choice([4, 8]))
        options = rng.choice([{"domain": "comb"}, {}, {"transparent_for": [write]}])
        read = memory.read_port(**options)
        m.d.comb += [wire.eq(self.pick()) for wire in (write.addr, write.data, write.en, read.addr)]
        if "domain" not in options:
            m.d.comb += read.en.eq(self.pick())
        return read.data


def on_amaranth(circuit, inputs):
    seen = []

    async def bench(ctx):
        for word in inputs:
            ctx.set(circuit.i, word)
            seen.append([ctx.get(getattr(circuit, f"o{n}")) for n in range(circuit.steps)])
            await ctx.tick()

    simulator = Simulator(circuit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


def on_icarus(verilog, outputs, inputs, folder):
    show = f'$display("{"%0d " * outputs}", {", ".join(f"top.o{n}" for n in range(outputs))});'
    steps = "\n".join(f"i = {word}; #1 {show} clk = 1; #1 clk = 0;" for word in inputs)
    bench = f"reg clk = 0; reg [{_INPUT_BITS - 1}:0] i; top top(.clk(clk), .rst(1'b0), .i(i));"
    (folder / "all.v").write_text(f"{verilog}\nmodule bench; {bench} initial begin\n{steps}\nend endmodule\n")
    iverilog = find_icarus().path
    subprocess.run([iverilog, "-g2005", "-o", "all.vvp", "all.v"], cwd=folder, check=True)
    shown = subprocess.check_output([iverilog.with_name("vvp"), "all.vvp"], cwd=folder, text=True)
    return [[int(word) for word in line.split()] for line in shown.splitlines()]


@pytest.mark.parametrize("seed", range(4))
def test_a_random_circuit_is_clean_and_does_what_amaranth_says(seed, tmp_path):
    rng = random.Random(seed)
    inputs = [0, (1 << _INPUT_BITS) - 1, *(rng.getrandbits(_INPUT_BITS) for _ in range(60))]
    circuit = Circuit(seed)
    verilog = to_verilog(circuit)
    assert on_icarus(verilog, circuit.steps, inputs, tmp_path) == on_amaranth(Circuit(seed), inputs)
    assert lint(verilog, tmp_path) == ""


class Wide(wiring.Component):
    def __init__(self):
        super().__init__({"i": In(20_000), "sign": Out(20_000), "masked": Out(20_000)})

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.sign.eq(self.i[:1].as_signed())
        m.d.comb += self.masked.eq(self.i & ((1 << 20_000) // 3))
        return m


def test_very_wide_values_stay_within_the_limits_of_the_tools(tmp_path):
    assert lint(to_verilog(Wide()), tmp_path) == ""
    subprocess.run([find_icarus().path, "-o", "top.vvp", "top.v"], cwd=tmp_path, check=True)


class Wrapper(wiring.Component):
    o: Out(8)

    def elaborate(self, platform):
        m = Module()
        m.submodules.foreign = Instance("source", o_total=self.o)
        return m


def test_an_instance_of_a_foreign_module_is_not_dropped():
    assert re.search(r"\bsource\b[^;]*\.total\b", to_verilog(Wrapper()))
