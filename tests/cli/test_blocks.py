"""What `verilog` and `size` say of a design with a block."""

import json
from pathlib import Path

import pytest

FRAMER = """
module framer (input clk, input rst, input [7:0] s_tdata, input s_tvalid, output s_tready,
               output [7:0] m_tdata, output m_tlast, output m_tvalid, input m_tready);
    reg [3:0] now;  // It rests in the second half of every 16 cycles.
    reg waited;
    wire works = !now[3] || waited;
    always @(posedge clk) {now, waited} <= rst ? 0 : {now + 4'd1, m_tvalid && !m_tready};
    assign {m_tdata, m_tlast, m_tvalid, s_tready} = {s_tdata, s_tdata == 3, s_tvalid && works, m_tready && works};
endmodule
"""
DESIGN = """
def design():
    d = ss.Design()
    rx, tx = d.link("rx", ss.u8, data=range(32), {rx}), d.link("tx", {tx})
    def stand_in():
        tx.write(rx.read())
    d.rtl("framer", ss.Verilog(["my-block.v"]), {{"s": rx}}, {{"m": tx}}, {model}, quiet_cycles=10)
    return d
"""
BEAT = "ss.struct(data=ss.u8, last=ss.uint(1))"
ICARUS = ("--engine", "cocotb-icarus")


@pytest.fixture
def framed(design_file, tmp_path):
    (tmp_path / "my-block.v").write_text(FRAMER)
    return lambda rx="", tx="ss.u8", model=None: design_file(DESIGN.format(rx=rx, tx=tx, model=model))


def said(done):
    return " ".join((done.out + done.err).split())


def test_an_export_warns_until_the_sideband_reaches_its_port(cli, framed):
    plain = said(cli("verilog", framed(), "-o", "plain"))
    assert "drops m_tlast" in plain and "tlast=ss.uint(1)" in plain and 'sideband={"tlast": "tlast"}' in plain
    packed = said(cli("verilog", framed(tx=BEAT), "-o", "packed"))
    assert "'tx' is exported with no tlast" in packed and 'sideband={"tlast": "last"}' in packed
    whole = said(cli("verilog", framed(tx=BEAT + ', sideband={"tlast": "last"}'), "-o", "whole"))
    assert "warning" not in whole and "m_axis_tx (8 bits + tlast)" in whole


def test_refusals_show_what_to_write(cli, framed):
    assert "d.link(..., sideband={" in said(cli("verilog", framed(), "-o", "rtl", "--sideband", "tx=tlast:last"))
    assert "model=stand_in" in said(cli("size", framed()))
    assert "this design has none" in said(cli("size", "link", *ICARUS))
    Path("my-block.v").write_text(FRAMER + "module other; endmodule")
    assert '(framer, other): say which is the block, as in module="framer"' in said(cli("loops", framed()))


def test_verify_fails_where_only_the_rtl_loses_words(cli, framed):
    file = framed(rx="lossy=True", model="stand_in")
    trusting = cli("size", file, "--verify", "--engine", "model")
    assert trusting.status == 0 and "Stand-ins took the place" in said(trusting)
    done = cli("size", file, "--verify", *ICARUS, "--json", "size.json")
    assert done.status == 1 and "the RTL loses 16 words at rx" in said(done)
    depth = json.loads(Path("size.json").read_text())["depths"]["rx"]
    cured = cli("size", file, "--verify", *ICARUS, f"--depth=rx={depth}")
    assert cured.status == 0 and "the RTL met the goal too" in said(cured)


def test_verify_fails_where_a_depth_makes_only_the_rtl_late(cli, framed):
    """The sink is ready mostly while the block rests."""
    file = framed(tx="ss.u8, ready=[1] + [0] * 8 + [1] * 7", model="stand_in")
    done = cli("size", file, "--verify", "--goal", "rate", "--slack", "20", *ICARUS)
    assert done.status == 1 and "where deeper channels give" in said(done) and "tx has 0 and needs" in said(done)
