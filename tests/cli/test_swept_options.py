import json
from pathlib import Path

import pytest

KERNEL = """
kernel void fill(global int *restrict out, int n, int2 by) {
    float x = 1;
    for (int i = 0; i < n; i++) out[i] = (x *= 1.5f) + by.x + by.y;
}"""


def test_each_point_has_the_cycles_of_a_run_with_its_options(cli, run_json):
    Path("k.cl").write_text(KERNEL)
    lists = "--arg", "n=10,90", "--clock", "100,200", "--compiler", "native,vitis"
    done = cli("sweep", "k.cl", "--arg", "out=100", "--arg", r"by=1\,2", *lists, "--json", "-")
    points = json.loads(done.out)["points"]
    assert len({(each["result"]["cycles"], each["result"]["clock_mhz"]) for each in points}) == 8
    assert points[-1]["parameters"] == {"--clock": 200, "--compiler": "vitis", "--arg n": "90"}
    alone = run_json(
        "k.cl", "--arg", "out=100", "--arg", "by=1,2", "--arg", "n=90", "--clock", 200, "--compiler", "vitis"
    )
    assert points[-1]["result"]["cycles"] == alone["cycles"]


def test_depths_and_quirks_are_swept_and_the_best_is_named_by_its_options(cli):
    done = cli("sweep", "store_and_forward", "--depth", "payload=2,51,60")
    assert "deadlock" in done.out and "Best (*): --depth payload=51," in done.out and "2 points are within" in done.out
    points = json.loads(cli("sweep", "producer_consumer", "--quirk", "none,serial-launch", "--json", "-").out)["points"]
    assert [each["result"]["verdict"] for each in points] == ["finished", "deadlock"]


@pytest.mark.parametrize(
    "options, words",
    [
        (("--depth", "samples=1,"), "whole depth"),
        (("--quirk", "none,slow"), "no quirk"),
        (("--depth", "samples=1,2", "--depth", "samples=3,4"), "twice"),
    ],
)
def test_a_bad_list_is_refused(cli, options, words):
    done = cli("sweep", "link", *options)
    assert done.status == 2 and words in done.err
