"""Which stream of the source a Vitis report's FIFO is."""

from types import SimpleNamespace

import pytest

from stallscope.design.errors import Source
from stallscope.design.resources import Channel
from stallscope.design.types import I32
from stallscope.frontend.hls.reported import as_built

NAMES = ["s", "s[1]", "s[12]", "s[1][2]", "data", "data_in", "twin[0]", "twin_0"]


@pytest.mark.parametrize(
    ("reported", "meant"),
    [
        ("s_1", ["s[1]"]),
        ("s_12", ["s[12]"]),
        ("s_1_2", ["s[1][2]"]),
        ("s_V_1_i7", ["s[1]"]),
        ("s.V.12", ["s[12]"]),
        ("s_3", ["s"]),
        ("data_i", ["data"]),
        ("data_in_25", ["data_in"]),
        ("twin_0", ["twin[0]", "twin_0"]),
        ("data_out", []),
        ("data_" + "1" * 60 + "x", []),
    ],
)
def test_a_depth_goes_to_the_longest_name_that_fits(reported, meant):
    streams = [Channel(name, I32, 2, Source("top.cpp", 1)) for name in NAMES]
    built = as_built({stream: stream for stream in streams}, SimpleNamespace(depths={reported: 9}))
    assert [channel.name for channel in built.values() if channel.depth == 9] == meant
