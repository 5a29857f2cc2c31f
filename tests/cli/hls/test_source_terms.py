"""Reports on C++ show what the source has, and not what it was lowered to."""

import argparse
import json
from pathlib import Path

from stallscope_sim.cli import run_command
from stallscope_sim.cli.heading import heading
from stallscope_sim.report.html.document import Heading

FILTER = """\
#include <hls_stream.h>
void top(hls::stream<int> &in, hls::stream<int> &out) {
    out.write(in.read());
    for (int i = 0; i < 8; i++) {
#pragma HLS pipeline off
        int sum = in.read();
        for (int k = 0; k < 8; k++) {
#pragma HLS pipeline II=1
            sum += in.read();
        }
        out.write(sum);
    }
    out.write(0);
}
"""
PING_PONG = """\
#include <hls_stream.h>
void load(hls::stream<int> &in, int block[4]) { for (int i = 0; i < 4; i++) block[i] = in.read(); }
void store(int block[4], hls::stream<int> &out) { for (int i = 0; i < 4; i++) out.write(block[3 - i]); }
void top(hls::stream<int> &in, hls::stream<int> &out) {
    for (int frame = 0; frame < 3; frame++) {
#pragma HLS dataflow
        int block[4];
        load(in, block);
        store(block, out);
    }
}
"""


def test_loops_has_one_row_for_each_loop_of_the_source(cli):
    Path("top.cpp").write_text(FILTER)
    outer, inner = (line.split()[1:] for line in cli("loops", "top.cpp", "--top", "top").out.splitlines()[2:] if line)
    assert (outer[:3], inner[:2]) == (["top.cpp:4", "not", "pipelined:"], ["top.cpp:7", "1"])


def test_size_leaves_out_the_copies_of_arrays(cli):
    Path("top.cpp").write_text(PING_PONG)
    out = cli("size", "top.cpp", "--top", "top", "--arg", "in=12", "--json", "size.json").out
    assert "block_" not in out and "pinned" not in out and "The copies of arrays" in out
    sizing = json.loads(Path("size.json").read_text())
    assert sizing["total_bits"] == 32 * (sizing["depths"]["in"] + sizing["depths"]["out"])


def test_a_pages_heading_has_the_options_that_choose_the_sources_and_the_banks():
    parser = argparse.ArgumentParser()
    run_command.configure(parser)
    words = "top.cpp --top f --source a/b.cpp --testbench tb.cpp -I a/inc --bank x=1 --no-interleaving"
    arguments = parser.parse_args(words.split(), argparse.Namespace(host_command=None))
    options = "--source b.cpp --testbench tb.cpp -I inc --bank x=1 --no-interleaving --top f"
    assert heading(arguments) == Heading("top.cpp", options)
