"""Each example shows the mistake and the cure that its docstring promises."""

import pytest


def stall_of(result, target):
    (site,) = [site for site in result["sites"] if (site["op"], site["target"]) == ("write", target)]
    return site["stall_pct"], site["mb_per_s"]


def test_link(run_json):
    wide = run_json("link")
    assert stall_of(wide, "wire") == pytest.approx((46.95, 5000), rel=0.005)
    assert stall_of(wide, "samples") == pytest.approx((46.95, 5000), rel=0.005)
    narrow = ["link", "-Dlanes=4", "-Dmhz=308"]
    assert stall_of(run_json(*narrow), "wire") == pytest.approx((0, 4928), rel=0.005)
    assert stall_of(run_json(*narrow, "-Dpad=256"), "wire") == pytest.approx((49.27, 2500), rel=0.005)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("producer_consumer", 0),
        ("producer_consumer -Dqueues=1", 1),
        ("producer_consumer -Dqueues=1 -Ditems=8", 0),
        ("producer_consumer --quirk serial-launch", 1),
        ("blocking_map", 0),
        ("blocking_map --quirk map-waits-for-queue", 1),
        ("blocking_map -Din_order=true", 1),
        ("blocking_map --quirk map-waits-for-queue -Down_queue=true", 0),
        ("blocking_map -Din_order=true -Down_queue=true", 0),
    ],
)
def test_hangs_and_their_cures(run_json, command, status):
    result = run_json(*command.split())
    assert (result["status"], result["warnings"]) == (status, [])
    assert (result["hang"] and result["hang"]["cause"]) == ("host" if status else None)


def test_double_buffering(run_json):
    def round_us(*flags):
        result = run_json("double_buffering", "-Dn=20000", "-Drounds=26", *flags)
        ends = [command["end_us"] for command in result["commands"] if command["kind"] == "launch"]
        assert not result["warnings"]
        return (ends[-7] - ends[-19]) / 12

    transfer, kernel = 10 + 20_000 * 16 / 6400, 15 + 20_000 / 300
    assert round_us("-Dsets=1") == pytest.approx(2 * transfer + kernel, rel=0.02)
    assert round_us() == pytest.approx(2 * transfer, rel=0.02)
    assert round_us("-Dsets=4") == pytest.approx(2 * transfer, rel=0.02)
    assert round_us("-Dsets=3", "-Dengines=2") == pytest.approx(kernel, rel=0.02)
    assert round_us("--quirk", "dma-waits-for-kernel") > 1.1 * 2 * transfer


def test_queue_history(run_json):
    def growth(*flags):
        commands = run_json("queue_history", *flags)["commands"]
        ends = [command["end_us"] for command in commands if command["kind"] == "read"]
        return (ends[-1] - ends[-21]) / (ends[20] - ends[0])

    assert growth() > 10
    assert growth("-Drenew=20") == pytest.approx(1, rel=0.02)
    assert growth("-Dhistory_ns=0") == pytest.approx(1, rel=0.02)
