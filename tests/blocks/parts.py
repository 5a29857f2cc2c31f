# amaranth: UnusedElaboratable=no
"""Small blocks, and designs around them."""

from pathlib import Path

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

import stallscope as ss

RTL = Path(__file__).with_name("rtl")
BEAT = ss.struct(data=ss.u16, keep=ss.uint(2), last=ss.uint(1))


def slow(**parameters):
    return ss.Verilog(RTL / "slow.v", parameters=parameters)


def between_ports(block, data=range(8), type=ss.u8, ready=None, ports=("s_axis", "m_axis"), **options):
    d = ss.Design()
    rx, tx = d.link("rx", type, data=data), d.link("tx", type, ready=ready)
    d.rtl("block", block, {ports[0]: rx}, {ports[1]: tx}, **{"quiet_cycles": 20} | options)
    return d


class Increment(wiring.Component):
    i: In(stream.Signature(8))
    o: Out(stream.Signature(8))

    def elaborate(self, platform):
        m = Module()
        m.d.comb += [self.o.payload.eq(self.i.payload + 1), self.o.valid.eq(self.i.valid)]
        m.d.comb += self.i.ready.eq(self.o.ready)
        return m


class Fork(wiring.Component):
    """Like `Sum`, it has the combinational paths that two channels between them would close to a loop."""

    i: In(stream.Signature(8))
    o: Out(stream.Signature(8)).array(2)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.i.ready.eq(self.o[0].ready & self.o[1].ready)
        for one, other in (self.o, self.o[::-1]):
            m.d.comb += [one.payload.eq(self.i.payload), one.valid.eq(self.i.valid & other.ready)]
        return m


class Sum(wiring.Component):
    a: In(stream.Signature(8))
    b: In(stream.Signature(8))
    o: Out(stream.Signature(8))

    def elaborate(self, platform):
        m = Module()
        m.d.comb += [self.o.payload.eq(self.a.payload + self.b.payload), self.o.valid.eq(self.a.valid & self.b.valid)]
        m.d.comb += [each.ready.eq(self.o.valid & self.o.ready) for each in (self.a, self.b)]
        return m


def system_verilog():
    """It adds 16 + 2 + 1 to the low byte."""
    parameters = {"TABLE": "rtl/inc/entries.hex", "ROW": 1 << 39}
    files = ["rtl/beats.sv", "rtl/top.sv"]
    return ss.Verilog(files, "top", parameters, include=["rtl/inc"], defines={"EXTRA": 1}, tie={"offset": 2})


class Gather(wiring.Component):
    """Takes four words, and then gives them."""

    i: In(stream.Signature(8))
    o: Out(stream.Signature(8))

    def elaborate(self, platform):
        m, words, step = Module(), Signal(32), Signal(3)
        m.d.comb += [self.i.ready.eq(step < 4), self.o.valid.eq(step >= 4), self.o.payload.eq(words)]
        with m.If(self.i.valid & self.i.ready | self.o.valid & self.o.ready):
            m.d.sync += [words.eq(Cat(words[8:], self.i.payload)), step.eq(step + 1)]
        return m
