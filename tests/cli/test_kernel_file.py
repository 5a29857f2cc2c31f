"""A bare .cl file, with options in place of a design file."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

PAIR = """#ifndef DEPTH
#define DEPTH 2
#endif
channel int pipe_ __attribute__((depth(DEPTH)));
kernel void give(global const int *restrict data, int n) {
    for (int i = 0; i < n; i++) write_channel_intel(pipe_, data[i] + 1);
}
kernel void take(global int *restrict data, int n) {
    for (int i = 0; i < n; i++) data[n + i] = read_channel_intel(pipe_);
}
kernel void spread(global float *restrict wide, float by) { wide[get_global_id(0)] = by * get_local_size(0); }
"""
PAIR_ALONE = ("--launch", "give,take", "--arg", "data=64")


@pytest.fixture
def source(cli):
    def write(text, name="my kernels.cl"):
        Path(name).write_text(text)
        return name

    return write


def test_all_that_is_missing_is_reported_at_once_and_can_be_pasted(run_json, source):
    error = run_json(source(PAIR))["error"]
    first, *details = error["message"].splitlines()
    wanted = "--arg data=COUNT --arg n=NUMBER --arg wide=COUNT --arg by=NUMBER --global-size spread=N"
    assert first.endswith(wanted) and "  n=NUMBER: i32 for give, take" in details and error["line"] == 5
    filled = re.sub(r"=N\b|=NUMBER", "=4", wanted.replace("COUNT", "8"))
    result = run_json(source(PAIR), *shlex.split(filled), "--clock", "125", "--board", "bittware-385a")
    assert (result["verdict"], result["clock_mhz"]) == ("finished", 125)
    assert [kernel["launches"] for kernel in result["kernels"]] == [1, 1, 1]


def test_namesakes_share_a_buffer_unless_one_is_given_its_own(run_json, source):
    np.save("data.npy", np.arange(8).reshape(2, 4))
    common = (source(PAIR), "--launch=give", "--launch=take", "--arg=data=data.npy", "--arg=n=4", "--save=out")
    run_json(*common)
    assert list(np.load("out/data.npy")) == [0, 1, 2, 3, 1, 2, 3, 4]
    run_json(*common, "--arg=take.data=9")
    assert list(np.load("out/take_data.npy")) == [0, 0, 0, 0, 1, 2, 3, 4, 0]
    assert run_json(*common, "--arg=give.n=3")["hang"]["cause"] == "count"


def test_sizes_hold_for_ndrange_kernels_only(run_json, source):
    options = "--arg data=8 --arg n=1 --arg wide=6 --arg by=-.5f --global-size 6 --local-size spread=3 --save out"
    assert run_json(source(PAIR), *options.split())["verdict"] == "finished"
    assert list(np.load("out/wide.npy")) == [-1.5] * 6


def test_macros_keep_their_text(run_json, source):
    Path("a folder").mkdir()
    source("#define FAR 9", "a folder/far.h")
    file = source('#include "far.h"\nkernel void k(global int *o) { o[0] = A; o[1] = B; o[2] = C(2) D; o[3] = FAR; }')
    run_json("-D", "A=010", "-DB", file, "-DC(x)=x*x", "-D", "D=", "-Ia folder", "--arg", "o=4", "--save", "out")
    assert list(np.load("out/o.npy")) == [8, 1, 4, 9]


def test_an_input_port_is_fed_and_an_output_port_saved(run_json, source):
    file = source(
        'channel short rx __attribute__((io("eth0_in")));\nchannel short tx __attribute__((io("eth0_out")));\n'
        "kernel void k() { for (int i = 0; i < 3; i++) write_channel_intel(tx, -read_channel_intel(rx)); }"
    )
    starved = run_json(file)
    assert starved["verdict"] == "deadlock" and "--arg rx=COUNT" in starved["warnings"][0]["message"]
    assert [warning["code"] for warning in starved["warnings"]] == ["unfed-port"]
    np.save("words.npy", [5, 6, -7])
    assert run_json(file, "--arg", "eth0_in=words.npy", "--save", "out")["warnings"] == []
    assert list(np.load("out/tx.npy")) == [-5, -6, 7]


def test_check_size_and_sweep_take_the_same_options(cli, source):
    def answer(command, *options):
        return json.loads(cli(command, source(PAIR), *PAIR_ALONE, *options, "--json", "-").out)

    assert answer("check", "--arg", "n=8")["verdict"] == "safe"
    assert answer("size", "--arg", "n=8", "--goal", "safe")["depths"] == {"pipe_": 0}
    points = answer("sweep", "-D", "N=4,8", "-D", "DEPTH=1<<2", "--arg", "n=N", "--jobs", "1")["points"]
    assert [point["parameters"] for point in points] == [{"N": n, "DEPTH": "1<<2"} for n in (4, 8)]
    assert [point["result"]["sites"][0]["transfers"] for point in points] == [4, 8]
    assert points[0]["result"]["channels"][0]["depth"] == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--arg n=1.5", "--arg n holds floats"),
        ("--arg n=5000000000", "does not fit i32"),
        ("--arg n=many", "give a number"),
        ("--arg data=0", "give a number from 1"),
        ("--arg data=none.npy", "cannot read none.npy"),
        ("--arg data=text.npy", "write it with numpy.save"),
        ("--global-size give=4", "it is a task and runs once; remove --global-size"),
        ("--global-size 4,0", "whole numbers from 1 up"),
        ("--globl-size=4", "did you mean '--global-size'"),
        ("--arg data=cut.npy", "not a whole array"),
        ("--clock 0", "above 0"),
        ("--function f=model.cl", "NAME=LATENCY:FILE"),
    ],
)
def test_a_wrong_option_is_explained(run_json, source, options, message):
    source("1 2 3", "text.npy")
    with open("cut.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<i4", "fortran_order": False, "shape": (1 << 41,)})
    result = run_json(source(PAIR), *PAIR_ALONE, "--arg", "n=1", *options.split())
    assert result["status"] == 2 and message in result["error"]["message"]
    assert not (result["error"]["file"] or "").endswith(".py")


def test_a_design_file_takes_none_of_these_options(run_json):
    assert "--clock is for a bare .cl or .cpp file" in run_json("link", "--clock", "100")["error"]["message"]


STREAMS = """kernel void copy(global const float16 *restrict in __attribute__((buffer_location(WHERE))),
                 global float16 *restrict out) {
    for (int i = 0; i < 20000; i++) out[i] = in[i];
}
"""
STREAMS_ARGUMENTS = ("--board=bittware-385a", "--arg=in=20000", "--arg=out=20000")


@pytest.mark.parametrize(
    ("where", "options", "bank", "ns_a_trip"),
    [
        ("DDR", [], "banks 0 and 1", 64 / 16.3 + 0.26 + 1.5),
        ("DDR", ["--no-interleaving"], "bank 0", 64 / 16.3),
        ("DDR", ["--bank=in=1", "--bank=out=1"], "bank 1", 2 * (64 / 16.3 + 0.26)),
        ("HBM0", [], "HBM0", 64 / 16.3),
    ],
)
def test_a_buffer_lies_where_its_pointer_or_the_options_say(run_json, source, where, options, bank, ns_a_trip):
    result = run_json(source(STREAMS), f'-DWHERE="{where}"', *STREAMS_ARGUMENTS, *options)
    assert result["bottleneck"]["name"] == bank and not result["warnings"]
    assert result["cycles"] == pytest.approx(20_000 * ns_a_trip * 0.3, rel=0.015)


@pytest.mark.parametrize(
    ("where", "option", "said"),
    [('"DDR"', "--bank=in=2", "0 to 1"), ('"DDR"', "--bank=ot=1", "'out'"), ("1", "--bank=in=1", "name in quotes")],
)
def test_a_bank_that_does_not_exist_is_refused(run_json, source, where, option, said):
    assert said in run_json(source(STREAMS), f"-DWHERE={where}", *STREAMS_ARGUMENTS, option)["error"]["message"]
