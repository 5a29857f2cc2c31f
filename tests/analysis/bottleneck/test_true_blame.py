import stallscope_sim
from stallscope_sim.analysis.bottleneck import search
from tests.analysis.bottleneck import designs
from tests.analysis.bottleneck.random_networks import wrong_blame


def test_relieving_what_is_named_gains_in_some_random_networks():
    assert [wrong_blame(seed) for seed in range(3)] == [None] * 3


def test_a_depth_is_named_only_if_unbounded_channels_gain_enough(monkeypatch):
    design = designs.bypass(around=52)
    assert stallscope_sim.run(design).bottleneck.kind == "channel"
    monkeypatch.setattr(search, "_LEAST_GAIN", 0.5)
    named = stallscope_sim.run(design).bottleneck
    assert named is None or named.kind != "channel"
