"""Traffic and sidebands in each command, from design files and from the options for C and C++."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import stallscope_sim
from examples import packet_filter
from stallscope.builder import finalize
from stallscope_sim.analysis.blocks.bottleneck import bottleneck_of
from stallscope_sim.simulation import Simulation

MAC = """
def design(depth=0):
    d = ss.Design()
    rx = d.link("rx", ss.u8, data=range(40), arrivals=[*range(20), *range(200, 220)], lossy=True)
    tx = d.link("tx", ss.u8, ready=[1, 0], depth=depth)
    @d.kernel(autorun=True)
    def forward():
        tx.write(rx.read())
    return d
"""
OPENCL = """typedef struct { ulong data; uchar keep; bool last; } beat;
channel beat rx __attribute__((io("eth")));
channel beat tx __attribute__((io("eth")));
kernel void forward() {
    for (int i = 0; i < 12; i++) write_channel_intel(tx, read_channel_intel(rx));
}
"""
CPP = """#include <ap_axi_sdata.h>
#include <hls_stream.h>
void top(hls::stream<ap_axiu<24, 2, 5, 3>> &in, hls::stream<hls::axis_user<3>> &out) {
    for (int i = 0; i < 12; i++) {
#pragma HLS pipeline II=1
        hls::axis_user<3> word;
        word.user = in.read().dest;
        out.write(word);
    }
}
"""


@pytest.fixture
def files(cli):
    Path("io.cl").write_text(OPENCL)
    Path("io.cpp").write_text(CPP)


def stream_pins(folder):
    found = re.findall(r"put wire (?:\[(\d+):0\] )?([sm]_axis_\w+)", Path(folder, "top.v").read_text())
    return {name: int(top or 0) + 1 for top, name in found if not name.endswith(("valid", "ready"))}


def test_reports_lead_with_a_loss(cli, run_json, design_file):
    dropped = run_json(design_file(MAC))["channels"][0]["dropped"]
    done = cli("run", "mine.py", "--html", "page.html")
    assert 14 <= dropped <= 20 and done.status == 0
    assert done.out.splitlines()[0].endswith("warning: dropped") and f"lost {dropped} of its 40 words" in done.out
    assert done.out.split()[-3:] == ["lost", str(dropped), "words."]
    assert f"<h1>Lost {dropped} words" in Path("page.html").read_text()


@pytest.mark.parametrize("goal", ["safe", "rate"])
def test_size_gives_the_least_depths_that_lose_none(goal, cli, run_json, design_file):
    done = cli("size", design_file(MAC), "--goal", goal, "--depth", "tx=0", "--json", "-", "--patch", "fix.diff")
    depth = json.loads(done.out)["depths"]["rx"]
    lost = [run_json("mine.py", "--depth", f"rx={each}")["channels"][0]["dropped"] for each in (depth - 1, depth)]
    assert lost[0] > lost[1] == 0 and f"lossy=True, depth={depth})" in Path("fix.diff").read_text()


def test_a_loss_fails_verification_and_may_have_no_cure(cli, design_file):
    assert cli("size", design_file(MAC), "--verify").status == 1
    done = cli("size", "mine.py", "--depth", "rx=1", "--depth", "tx=1", "--json", "-")
    assert (done.status, json.loads(done.out)["verdict"]) == (1, "loss")


def test_the_best_point_of_a_sweep_loses_nothing(cli, design_file):
    design_file(MAC.replace("Design()", "Design(clock_mhz=100 if depth else 500)"))
    done = cli("sweep", "mine.py", "-D", "depth=0,12", "--json", "-", "--jobs", "1")
    assert [point["best"] for point in json.loads(done.out)["points"]] == [False, True]


def test_words_on_their_way_to_a_slow_sink_are_saved(cli, files):
    assert (
        cli("run", "io.cl", "--arg", "rx=12", "--ready", "tx=0,0,0,0,1", "--depth", "tx=9", "--save", ".").status == 0
    )
    assert len(np.load("tx.npy")) == 12


def test_a_hang_over_lost_words_gets_the_depths_that_lose_none(run_json, files):
    np.save("times.npy", np.arange(12) + 50)
    options = ["io.cl", "--arg", "rx=12", "--lossy", "eth", "--arrivals", "rx=times.npy", "--ready", "eth=100"]
    hang = run_json(*options)["hang"]
    assert "lost" in hang["chain"][0]["reason"] and "were lost at rx" in hang["notes"][0]
    cured = run_json(*options, *(f"--depth={name}={depth}" for name, depth in hang["fix"]["depths"].items()))
    assert (cured["verdict"], cured["channels"][0]["dropped"]) == ("finished", 0)


def test_a_stream_of_cpp_gets_its_bursts_at_its_rate(run_json, files):
    """At 300 MHz, a word of 96 bits takes two cycles of 14.4 Gbit/s."""
    result = run_json("io.cpp", "--top", "top", "--arg", "in=12", "--arrivals", "in=4/100", "--rate", "in=14.4")
    assert result["sites"][0]["last_cycle"] == 200 + 3 * 2 + 1


def test_the_fields_of_c_and_cpp_become_sidebands(cli, files):
    assert cli("verilog", "io.cl", "--sideband", "eth=tlast:last,tkeep:keep", "--lossy", "rx", "-o", "c").status == 0
    widths = {"tdata": 64, "tlast": 1, "tkeep": 8}
    assert stream_pins("c") == {
        f"{port}_{name}": widths[name] for port in ("s_axis_rx", "m_axis_tx") for name in widths
    }
    stream = json.loads(Path("c/registers.json").read_text())["streams"][0]
    assert (stream["bytes"], stream["dropped"]) == (8, "channel.rx.dropped")
    assert stream["sidebands"][1] == {"signal": "tkeep", "field": "keep", "bits": 8}
    assert cli("verilog", "io.cpp", "--top", "top", "-o", "cpp").status == 0
    widths = {"tdata": 24, "tlast": 1, "tkeep": 3, "tstrb": 3, "tuser": 2, "tid": 5, "tdest": 3}
    assert stream_pins("cpp") == {f"s_axis_in_{name}": bits for name, bits in widths.items()} | {"m_axis_out_tuser": 3}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--lossy tx", "no input port"),
        ("--ready txx=1", "did you mean 'tx'"),
        ("--rate rx=fast", "a number of Gbit/s"),
        ("--arrivals rx=0,1", "2 arrivals for 12 words"),
        ("--arrivals rx=9/4", "WORDS/CYCLES"),
        ("--ready tx=1,x", "has 'x'"),
        ("--sideband tx=last", "SIGNAL:FIELD"),
    ],
)
def test_a_wrong_option_is_named(options, words, cli, files):
    done = cli("run", "io.cl", "--arg", "rx=12", *options.split())
    assert done.status == 2 and words in " ".join(done.err.split())


def test_the_packet_filter_passes_the_packets_that_are_not_blocked():
    """sim/regressions runs its Verilog block."""
    result = stallscope_sim.run(packet_filter.design(), engine="model")
    table, at = packet_filter.blocked_networks(), packet_filter.NETWORK
    passed = [frame for frame in packet_filter.frames(200) if not table[256 * int(frame[at]) + int(frame[at + 1])]]
    sent = result.data["tx"]
    assert 100 < len(passed) == sent["last"].sum() < 200 and not result.channels[0].dropped
    kept = np.unpackbits(sent["keep"].copy().view(np.uint8), bitorder="little").astype(bool)
    assert (sent["data"].ravel()[kept] == np.concatenate(passed)).all()
    assert stallscope_sim.run(packet_filter.design(depth=0), engine="model").channels[0].dropped


@pytest.mark.parametrize(
    ("options", "port", "words"),
    [("--arrivals rx=4/100", "rx", "words to arrive"), ("--ready tx=100000000", "tx", "sink to be ready")],
)
def test_a_slow_neighbour_is_the_bottleneck(options, port, words, run_json, files):
    result = run_json("io.cl", "--arg", "rx=12", "--explain", *options.split())
    found = result["bottleneck"]
    assert (found["kind"], found["name"]) == ("link", port) and words in found["reason"]
    assert found["relief"]["cycles"] < result["cycles"] / 4


def test_a_jitter_says_that_it_loses_nothing(run_json, design_file):
    result = run_json(design_file(MAC), "--seed", "1")
    assert not result["channels"][0]["dropped"] and [each["code"] for each in result["warnings"]] == ["not-modelled"]


def test_the_search_among_blocks_blames_no_sink_while_the_source_is_at_its_full_rate():
    simulation = Simulation(finalize(packet_filter.design()), values=False)
    assert bottleneck_of(simulation.schedule, simulation.rerun(), has_host=False).name == "rx"


def test_a_lossy_input_that_is_faster_than_a_word_a_cycle_is_refused(cli, files, design_file):
    done = cli("size", "io.cl", "--arg", "rx=12", "--lossy", "rx", "--rate", "rx=100", "--clock", "250")
    assert done.status == 2 and "at least 400 bits, a clock of at least 781.25 MHz" in done.err
    assert cli("loops", design_file(MAC.replace("lossy=True", "lossy=True, gbit_per_s=2.41"))).status == 2
    assert cli("loops", design_file(MAC.replace("lossy=True", "lossy=True, gbit_per_s=0.1 * 24"))).status == 0


HOSTED = """
def design(words=40, lossy=True):
    d = ss.Design()
    rx = d.link("rx", ss.u16, data=range(words), arrivals=range(0, 10 * words, 10), depth=8, lossy=lossy)
    out = d.buffer("out", ss.u16, 16)
    @d.kernel
    def capture():
        for i in range(16):
            out[i] = rx.read()
    @d.host
    def main(h):
        q = h.queue("q")
        q.write(out, [0] * 16)
        q.launch(capture)
        q.finish()
    return d
"""


def test_a_source_that_sends_more_than_is_wanted_is_no_count_mismatch(cli, design_file):
    text = " ".join(cli("run", design_file(HOSTED)).out.split())
    assert "The values that are missing were lost at rx" in text and "only hide" not in text


@pytest.mark.parametrize("lossy", [True, False])
def test_words_that_never_arrived_are_not_left_over(run_json, design_file, lossy):
    result = run_json(design_file(HOSTED), "-D", "words=5000", "-D", f"lossy={lossy}")
    port, arrived = result["channels"][0], -(-result["cycles"] // 10)
    assert 16 + port["dropped"] + port["leftover"] == arrived
    assert f"before the last {5000 - arrived:,} words of input 'rx' arrived" in result["warnings"][-1]["message"]


def test_a_keep_of_the_wrong_width_is_told_of_narrow_types(cli):
    Path("io.cl").write_text(OPENCL.replace("ulong", "uint"))
    assert "uint4_t" in cli("loops", "io.cl", "--sideband", "rx=tkeep:keep,tlast:last").err
