"""The interpreter is the judge of other tests, so its own answers are worked out by hand here."""

import numpy as np
import pytest

from tests.support import description as p
from tests.support.interpreter import interpret
from tests.support.terms import integer, number

INDEX, X = p.Var(p.INT, "i"), p.Var(p.INT, "x")
OUT = p.Link("out", p.INT, port="out")


def repeat(count, *body):
    return p.For(INDEX, number(0), number(count), 1, body)


def write(channel, value=INDEX):
    return p.Write(channel, None, value)


def read(channel):
    return p.Read(channel, None, X)


@pytest.mark.parametrize(("depth", "finished"), [(0, False), (1, False), (2, True)])
def test_a_channel_holds_exactly_its_depth(depth, finished):
    writer = p.Kernel("writer", (repeat(2, write("a")), write("b")))
    reader = p.Kernel("reader", (read("b"), repeat(2, read("a"))))
    outcome = interpret(p.Program((writer, reader), (p.Channel("a", p.INT, depth), p.Channel("b", p.INT, 0))))
    assert (outcome.finished, outcome.writes["a"], outcome.reads["a"]) == (finished, depth, 2 * finished)


@pytest.mark.parametrize(
    ("options", "held"),
    [
        ({}, 0),
        ({"latency_ns": 25}, 3),
        ({"latency_ns": 50, "gbit_per_s": 1.6}, 3),
        ({"latency_ns": 50, "gbit_per_s": 1.6, "pad_to_bits": 64}, 2),
    ],
)
def test_a_link_holds_its_words_in_flight(options, held):
    kernel = p.Kernel("writer", (repeat(9, write("wire")), read("wire")))
    assert interpret(p.Program((kernel,), links=(p.Link("wire", p.INT, **options),))).writes["wire"] == held


@pytest.mark.parametrize(("forwarded_to", "finished", "words"), [("out", True, [2, 3]), ("dead_end", False, [])])
def test_autorun_kernels_alone_have_hung_if_a_writer_is_blocked(forwarded_to, finished, words):
    forward = p.Kernel("forward", (read("rx"), write(forwarded_to, integer("+", X, 1))), autorun=True)
    links = (p.Link("rx", p.INT, port="in", data=(1, 2)), OUT)
    outcome = interpret(p.Program((forward,), (p.Channel("dead_end", p.INT, 1),), links))
    assert (outcome.finished, outcome.outputs["out"]) == (finished, words)


def test_a_waiting_autorun_kernel_does_not_keep_a_run_from_finishing():
    kernels = (
        p.Kernel("source", (repeat(3, write("ch")),), autorun=True),
        p.Kernel("sink", (repeat(4, read("ch")), write("out", X))),
    )
    outcome = interpret(p.Program(kernels, (p.Channel("ch", p.INT, 2),), (OUT,)))
    assert (outcome.finished, outcome.outputs["out"], outcome.writes["ch"]) == (True, [0], 6)


def test_words_are_packed_from_the_low_bits():
    narrow = p.Integer(5, True)
    word = p.Record((narrow, p.FLOAT))
    wrapped = p.Binary(narrow, "+", p.Const(narrow, 15), p.Const(narrow, 2))
    value = p.Build(word, (wrapped, p.Const(p.FLOAT, np.float32(1))))
    kernel = p.Kernel("kernel", (p.Assign(p.Element(word, "out", number(1)), value),))
    outcome = interpret(p.Program((kernel,), buffers=(p.Memory("out", word, 2),)))
    assert outcome.buffers["out"] == [0, 0x3F80_0000 << 5 | 0b10001]
