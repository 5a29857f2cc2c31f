# amaranth: UnusedElaboratable=no
"""A print appears exactly when the program's order reaches it."""

from contextlib import contextmanager

import numpy as np
import pytest

import stallscope as ss
from stallscope.design.body import Body
from stallscope.design.counted import CountedLoop
from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.network import Kernel, Network
from stallscope.design.resources import Banks, Channel, Link
from stallscope.design.types import F32, F64, I32, I64, Int, Vector
from stallscope.design.values import Op
from stallscope.gateware.core import Core
from stallscope.schedule import build_schedule
from stallscope_sim.model import Model, ModelCode
from tests.support.observing import on_model

HERE = Source("k.cl", 7)


class Program:
    """Task kernels, whose input ports hold the given numbers and then block."""

    def __init__(self):
        self.values = Expressions()
        self.values.where = HERE
        self.body, self.channels, self.kernels = Body(self.values), [], []

    def port(self, numbers):
        data = np.array(numbers, np.int32).view(np.uint8).reshape(-1, 4)
        self.channels.append(
            Channel(name=f"c{len(self.channels)}", type=I32, depth=0, where=HERE, link=Link(), data=data)
        )
        return self.channels[-1]

    def number(self, number, type=I32):
        return self.values.constant(type, number)

    @contextmanager
    def loop(self, trips):
        loop = CountedLoop(self.body, "i", self.number(0), self.number(trips), self.number(1))
        yield loop.index
        loop.close()

    def end_kernel(self):
        statements, self.body = tuple(self.body.statements), Body(self.values)
        self.kernels.append(Kernel(name=f"k{len(self.kernels)}", where=HERE, parameters=(), units=(statements,)))

    def schedule(self, **options):
        if self.body.statements:
            self.end_kernel()
        kernels = tuple(self.kernels)
        network = Network(clock_mhz=100, banks=Banks(), channels=tuple(self.channels), buffers=(), kernels=kernels)
        return build_schedule(network, **options)


@pytest.fixture(params=["values", "timing only", "strict", "optimized"])
def printed(request, capsys):
    def run(program):
        options = {"timing only": {"values": False}, "optimized": {"optimize_after": 0}}.get(request.param, {})
        on_model(program.schedule(strict=request.param == "strict"), **options)
        return capsys.readouterr().out.split()

    return run


@pytest.mark.parametrize(
    ("first", "second", "wanted"),
    [
        ([2, 3, 4], [5], "top0 a4 b5 top1 a9"),
        ([2], [5, 6, 7], "top0 a4 b5 top1"),
        ([], [], "top0"),
        ([1, 2, 3], [4, 5, 6], "top0 a1 b4 top1 a4 b5 top2 a9 b6 end"),
    ],
)
def test_prints_stop_where_the_program_blocks(printed, first, second, wanted):
    p = Program()
    a, b = p.port(first), p.port(second)
    with p.loop(3) as i:
        p.body.print("top%d ", [i])
        x = p.body.read(a)
        p.body.print("a%d ", [p.values.binary(Op.MULTIPLY, x, x)])
        p.body.print("b%d ", [p.body.read(b)])
    p.body.print("end", [])
    assert printed(p) == wanted.split()
    assert p.schedule().units[0].pipelines[0].ii == 1


def test_prints_stop_at_a_failed_check(printed):
    p = Program()
    with p.loop(9) as i:
        p.body.print("a%d ", [i])
        square = p.values.binary(Op.MULTIPLY, i, i)
        p.body.print("b%d ", [square])
        p.body.check(p.values.binary(Op.EQUAL, square, p.number(4)), "four")
        p.body.print("c%d ", [i])
    assert printed(p) == ["a0", "b0", "c0", "a1", "b1", "c1", "a2", "b4"]


def test_nested_and_conditional_prints_keep_their_order(printed):
    p = Program()
    with p.loop(2) as i:
        p.body.print("(%d ", [i])
        with p.loop(3) as j, p.body.under(p.values.binary(Op.LESS, i, j)):
            p.body.print("%g ", [p.values.convert(j, F32)])
        with p.loop(500):
            pass
        p.body.print(") ", [])
    assert printed(p) == ["(0", "1", "2", ")", "(1", "2", ")"]


@pytest.mark.parametrize("most_straight", [0, 2, 3, 100])
def test_prints_of_one_cycle_are_in_the_order_of_their_kernels(capsys, most_straight):
    p = Program()
    p.channels.append(joint := Channel(name="joint", type=I32, depth=2, where=HERE))
    for name in "abc":
        with p.loop(2) as i:
            p.body.print(f"{name}%d ", [i])
            if name == "a":
                p.body.try_write(joint, i)
            elif name == "c":
                p.body.try_read(joint)
        p.end_kernel()
    on_model(p.schedule(), most_straight=most_straight)
    assert capsys.readouterr().out.split() == ["a0", "b0", "c0", "a1", "b1", "c1"]


def test_more_than_a_batch_is_printed_whole(capsys):
    p = Program()
    with p.loop(15_000) as i:
        p.body.print("%d\n", [i])
    on_model(p.schedule())
    assert capsys.readouterr().out.split() == [str(i) for i in range(15_000)]


def test_a_printed_count_does_not_hide_a_livelock(capsys):
    p = Program()
    loop = p.body.open_loop(p.values.true)
    tries = loop.carry("tries", p.number(0))
    tries.next = p.values.binary(Op.ADD, tries.current, p.number(1))
    p.body.print("try %d\n", [tries.current])
    ok, _ = p.body.try_read(p.port([]))
    p.body.close_loop(p.values.invert(ok))
    schedule = p.schedule()
    model = Model(schedule, code=ModelCode(schedule, values=False))
    model.start(0, [], (1, 1, 1))
    assert model.advance(200_000, stop_when_quiet=True).livelock
    assert capsys.readouterr().out.startswith("try 0\ntry 1\ntry 2\n")


def test_formats_are_those_of_opencl(capsys):
    p = Program()
    lanes = p.values.pack(Vector(F32, 4), [p.number(each, F32) for each in (1, -2.5, 3, 4)])
    chars = p.values.pack(Vector(Int(8, True), 2), [p.number(each, Int(8, True)) for each in (-6, 1)])
    cases = [
        ("%5d|%-5d|%+05d|%.0d|%u", [p.number(n) for n in (1, 2, 3, 0, -1)], "    1|2    |+0003||4294967295"),
        ("%hhd %hu %#o %#X %c%%", [p.number(n) for n in (255, -1, 8, 255, 65)], "-1 65535 010 0XFF A%"),
        ("%ld %d %lu", [p.number(-(2**40), I64), p.number(2**32 + 5, I64), p.number(-1)], f"-{2**40} 5 4294967295"),
        ("%.2f %e %a %05g", [p.number(n, F64) for n in (0.125, 1e10, 1, np.inf)], "0.12 1.000000e+10 0x1p+0   inf"),
        ("%2.2v4hlf %v3hlg %#v2hhx", [lanes, lanes, chars], "1.00,-2.50,3.00,4.00 1,-2.5,3 0xfa,0x1"),
        ("%s|%4.2s|%-3s|é", ["100%d", "abc", "a", p.number(1)], "100%d|  ab|a  |é"),
    ]
    for format, arguments, _ in cases:
        p.body.print(format + "\n", arguments)
    on_model(p.schedule())
    assert capsys.readouterr().out.splitlines() == [wanted for *_, wanted in cases]


@pytest.mark.parametrize(
    ("format", "type", "words"),
    [
        ("%d", F32, "needs an integer, but is given f32"),
        ("%f", I32, "needs a float"),
        ("%s", I32, "needs a string literal"),
        ("%v4hlf", Vector(F32, 2), "vector of 4 lanes"),
        ("%f", Vector(F32, 2), "needs a float"),
        ("%d %d", I32, "no argument"),
        ("%n", I32, "no conversion"),
        ("50%", I32, "no conversion"),
        ("%*d", I32, "width from an argument"),
        ("%99999999d", I32, "too wide"),
    ],
)
def test_a_format_that_does_not_fit_is_refused_by_line(format, type, words):
    p = Program()
    with pytest.raises(ss.StallscopeError, match=words) as refusal:
        p.body.print(format, [p.number(1, type)])
    assert refusal.value.where == HERE


def test_gateware_refuses_a_print_by_line():
    p = Program()
    p.body.print("hello", [])
    with pytest.raises(ss.StallscopeError, match="printf has no gateware") as refusal:
        Core(p.schedule())
    assert refusal.value.where == HERE
