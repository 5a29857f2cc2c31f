# amaranth: UnusedElaboratable=no
"""What `d.rtl` refuses, and how it matches ports with channels."""

import inspect

import pytest
from amaranth import Instance, Module, Signal
from amaranth.lib import data, stream, wiring

import stallscope as ss
import stallscope_sim as sim
from stallscope.builder import finalize
from stallscope.design.blocks import Bits, Drive, Port
from stallscope.design.resources import Channel
from stallscope.frontend.python import ir_type
from stallscope.frontend.rtl.axi_stream import Interface
from tests.blocks.parts import BEAT, RTL, Fork, Increment, between_ports, slow


def refusal(block, inputs=("s_axis",), outputs=("m_axis",), type=ss.u8, **options):
    d = ss.Design()
    inputs, outputs = ({port: d.link(f"{port}_{id(each)}", type) for port in each} for each in (inputs, outputs))
    with pytest.raises(ss.StallscopeError) as raised:
        d.rtl("block", block, inputs, outputs, **options)
    assert (raised.value.where.file, raised.value.where.line) == (__file__, inspect.currentframe().f_lineno - 1)
    return raised.value.message


def test_a_wrong_module_parameter_port_or_width_is_refused_at_its_line():
    assert "no module 'slo'; did you mean 'slow'?" in refusal(ss.Verilog([RTL / "slow.v"], module="slo"))
    assert "no parameter 'DELAI'; did you mean 'DELAY'?" in refusal(slow(DELAI=1))
    assert "no port 's_axi_tvalid'" in refusal(slow(), inputs=["s_axi"])
    assert "has 8 bits, but" in refusal(slow(), type=ss.u16)
    assert "move it to outputs=" in refusal(slow(), inputs=["m_axis"], outputs=["s_axis"])
    assert "stream 'm_axis' of module 'slow' has no channel" in refusal(slow(), outputs=[])
    assert "quiet_cycles is 0" in refusal(slow(), quiet_cycles=0)
    assert "give a function" in refusal(slow(), model=3)
    assert "is no block" in refusal("slow.v")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("module b(input clk);\n wire w\nendmodule", "b.v:2: expected ';'"),
        ('`include "a.vh"\nmodule b;\n missing m();\nendmodule', "b.v:3: unknown module 'missing'; add the file"),
        ('`include "gone.vh"\nmodule b; endmodule', "include=[...]"),
        (
            "interface i; endinterface module b(input x [2]); endmodule",
            "port 'x' of module 'b' is an interface, an unp",
        ),
    ],
)
def test_a_fault_in_a_file_names_its_line(tmp_path, text, message):
    (tmp_path / "a.vh").write_bytes(b'// \xb5s\r\n`ifndef A\r\n`define A\r\n`include "a.vh"\r\n`endif')
    (tmp_path / "b.v").write_text(text, encoding="utf-8-sig")
    assert message in refusal(ss.Verilog(tmp_path / "b.v"))


def test_blocks_share_a_file_but_not_a_modules_name(tmp_path):
    d = between_ports(slow())
    d.rtl("second", slow(), {"s_axis": d.link("a", ss.u8)}, {"m_axis": d.link("b", ss.u8)})
    assert [len(each.block.circuit.files) for each in finalize(d).network.kernels] == [1, 0]
    (tmp_path / "slow.v").write_text("module slow; endmodule")
    with pytest.raises(ss.StallscopeError, match="duplicate definition of 'slow'"):
        d.rtl("third", ss.Verilog(tmp_path / "slow.v"), {"s_axis": d.link("c", ss.u8)})


def streams(type, count=1, **widths):
    ports = [Port(f"s_t{name}", count * width, True) for name, width in ({"valid": 1} | widths).items()]
    channels = [Channel("c", ir_type(type), 0, None)] * count
    return list(Interface("m", [*ports, Port("s_tready", count, False)]).streams("s", channels, is_input=True))


def test_fields_go_to_sidebands_unless_tdata_holds_the_whole_word():
    _, second = streams(BEAT, count=2, data=16, keep=2, last=1, user=3)
    assert second.word == (Bits("s_tdata", 16, 16), Bits("s_tkeep", 2, 2), Bits("s_tlast", 1, 1))
    assert second.spare == ((Bits("s_tuser", 3, 3), 0),)
    assert second.meaningful(0b1_01 << 16 | 0xABCD) == 0b1_01 << 16 | 0x00CD
    (whole,) = streams(BEAT, data=19, last=1)
    assert {bits.port for bits in whole.word} == {"s_tdata"} and whole.spare == ((Bits("s_tlast", 0, 1), 1),)
    assert streams(ss.uint(12), data=16)[0].word == (Bits("s_tdata", 0, 12),)
    with pytest.raises(ss.StallscopeError, match="'s_tkeep' of module 'm' has 1 bit, but field 'keep' of 'c' has 2"):
        streams(BEAT, data=16, keep=1, last=1)


def test_clocks_and_resets_are_known_by_their_names():
    names = {
        Drive.CLOCK: "clk aclk ap_clk clk_i CLOCK",
        Drive.RESET: "rst reset ap_rst rst_i areset rst_in",
        Drive.INVERTED_RESET: "rst_n rstn aresetn s_axis_aresetn rst_ni nrst n_rst",
        0: "first burst clk_en preset",
    }
    ports, _ = Interface("m", [Port(name, 1, True) for each in names.values() for name in each.split()]).tied({})
    assert {drive: " ".join(port.name for port in ports if port.tie == drive) for drive in names} == names
    with pytest.raises(ss.StallscopeError, match="has no port 'clk'"):
        Interface("m", [Port("phi", 1, True)]).tied({})


class Holding(Increment):
    def __init__(self, add):
        super().__init__()
        self.add = add

    def elaborate(self, platform):
        self.add(m := Module())
        return m


def test_what_a_component_cannot_be():
    ports = {"inputs": ["i"], "outputs": ["o"]}
    assert "as in Increment()" in refusal(Increment, **ports)
    assert "'i.payload' of Increment has 8 bits" in refusal(Increment(), type=ss.u16, **ports)
    assert "stream 'o' of Increment has no channel" in refusal(Increment(), inputs=["i"], outputs=[])
    assert "needs a list of 2 channels" in refusal(Fork(), **ports)
    assert "clock domain 'fast'" in refusal(Holding(lambda m: m.d.fast.__iadd__(Signal().eq(1))), **ports)
    assert "Instance" in refusal(Holding(lambda m: m.submodules.__iadd__(Instance("pll"))), **ports)


def test_a_components_fields_go_by_name():
    class Sink(wiring.Component):
        i: wiring.In(stream.Signature(data.StructLayout({"last": 1, "keep": 2, "data": 16})))

        def elaborate(self, platform):
            return Module()

    d = ss.Design()
    d.rtl("sink", Sink(), {"i": d.link("rx", BEAT)})
    assert [bits.start for bits in finalize(d).network.kernels[0].block.streams[0].word] == [3, 1, 0]


def test_a_model_uses_exactly_the_blocks_channels():
    d = ss.Design()
    rx, tx, other = (d.link(name, ss.u8) for name in ("rx", "tx", "other"))

    def elsewhere():
        other.write(rx.read())

    def silent():
        rx.read()

    for model, message in ((elsewhere, "never writes 'tx'"), (silent, "never writes 'tx'")):
        with pytest.raises(ss.StallscopeError, match=message):
            d.rtl("block", Increment(), {"i": rx}, {"o": tx}, model=model)

    def both():
        tx.write(rx.read() + other.read())

    with pytest.raises(ss.StallscopeError, match="reads 'other', and the block does not"):
        d.rtl("block", Increment(), {"i": rx}, {"o": tx}, model=both)


@pytest.mark.parametrize("command", [sim.check, sim.size, lambda d: sim.run(d, engine="model")])
def test_the_model_needs_a_stand_in(command):
    with pytest.raises(ss.StallscopeError, match=r"block 'block' is RTL.*model="):
        command(between_ports(Increment(), ports="io"))
