import json
from pathlib import Path

import pytest

import stallscope as ss
from tests.toolchain.linting import lint

VADD = """
#include <hls_stream.h>
void vadd(const int *a, int *b, int *c, int table[4], hls::stream<int> &out) {
#pragma HLS interface m_axi port=a bundle=gmem0 depth=100
#pragma HLS interface m_axi port=b bundle=gmem0 depth=100
#pragma HLS interface m_axi port=c bundle=gmem1 depth=100
#pragma HLS interface axis port=out
    for (int i = 0; i < 100; i++) out << (b[i] = c[i] = a[i] + table[i & 3]);
}
"""


def placements(folder):
    described = json.loads(Path(folder, "registers.json").read_text())
    return {each["name"]: (each["port"], each["address"]) for each in described["buffers"]}


def test_each_bundle_is_one_master_and_other_arrays_stay_on_chip(cli, tmp_path):
    Path("vadd.cpp").write_text(VADD)
    sizes = "--arg", "a=100", "--arg", "b=100"
    assert (
        "m_axi_gmem0 (896 bytes)"
        in cli("verilog", "vadd.cpp", "--top", "vadd", *sizes, "--no-counters", "-o", "axi").out
    )
    placed, text = placements("axi"), Path("axi/vadd.v").read_text()
    assert placed.pop("table")[0] == "s_axil"
    assert placed == {"a": ("m_axi_gmem0", 0), "b": ("m_axi_gmem0", 448), "c": ("m_axi_gmem1", 0)}
    assert "m_axi_gmem1_wstrb" in text and "m_axis_out_tvalid" in text and lint(text, tmp_path, "vadd") == ""
    assert cli("verilog", "vadd.cpp", "--top", "vadd", "--memory", "ram", "-o", "ram").status == 0
    assert {port for port, _ in placements("ram").values()} == {"s_axil"}


def test_depth_does_not_bound_a_pointer_behind_axi_and_the_export_says_what_does(cli):
    Path("vadd.cpp").write_text(VADD.replace("gmem1 depth=100", "gmem1"))
    done = cli("verilog", "vadd.cpp", "--top", "vadd", "--memory", "axi", "--no-counters", "-o", "axi")
    described, words = json.loads(Path("axi/registers.json").read_text()), (1 << 20) // 4
    counts = {each["name"]: each["count"] for each in described["buffers"]}
    assert counts == {"a": 2047 * words, "b": 2047 * words, "c": 4095 * words, "table": 4}
    text = " ".join(done.out.split())
    assert "b has room for 536,608,768 elements, from 0x7ff00000 on m_axi_gmem0" in text
    assert text.count("stays-on-chip") == 1 and "#pragma HLS interface m_axi port=table" in text


def test_python_names_the_kind_of_memory_and_is_told_of_data_that_is_not_built_in():
    d = ss.Design()
    table, out = d.buffer("table", ss.u8, 2, data=[1, 2]), d.link("m_axi_bank0", ss.u8)
    d.buffer("unused", ss.u8, 1 << 36)

    @d.kernel
    def look_up(n: ss.i32):
        out.write(table[n])

    with pytest.warns(UserWarning, match="'table' lies behind AXI4") as warned:
        top = ss.to_amaranth(d, memory="axi")
    assert [each.filename for each in warned] == [__file__]
    assert set(top.signature.members) == {"axil", "m_axi_bank0", "m_axi_bank1", "m_axi_bank0_0"}
    with pytest.raises(ss.StallscopeError, match="did you mean 'axi'"):
        ss.to_amaranth(d, memory="axi4")
    with pytest.raises(ss.StallscopeError, match="--memory axi"):
        ss.to_amaranth(d)
