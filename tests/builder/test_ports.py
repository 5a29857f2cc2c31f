"""What `d.link` refuses of a port's traffic and sidebands."""

import pytest

from tests.frontend.python.kernels import assert_design_refused

BEAT = "ss.struct(data=ss.u32, keep=ss.u8, last=ss.u8)"
USED = "\n@d.kernel\ndef k():\n    {}"


@pytest.mark.parametrize(
    "case",
    [
        ("d.link('l', ss.u8, lossy='no')  # here", "True or False"),
        ("d.link('l', ss.u8, arrivals=5)  # here", "a cycle for each word"),
        ("d.link('l', ss.u8, arrivals=[0, 1.5])  # here", "only whole numbers"),
        ("d.link('l', ss.u8, arrivals=[0, [1]])  # here", "whole numbers of up to 64 bits"),
        ("d.link('l', ss.u8, arrivals=[-1])  # here", "word 0 arrives in cycle -1"),
        ("d.link('l', ss.u8, arrivals=[float('inf')])  # here", "give cycles from 0"),
        ("d.link('l', ss.u8, arrivals=[4, 9, 1])  # here", "word 2", "not the gaps"),
        ("d.link('l', ss.u8, arrivals=range(10**30))  # here", "too many entries"),
        ("d.link('l', ss.u8, ready=[])  # here", "never ready"),
        ("d.link('l', ss.u8, ready=[1, 2])  # here", "a 1 or a 0"),
        ("d.link('l', ss.u8, sideband={'tlast': 'last'})  # here", "has no fields"),
        (f"d.link('l', {BEAT}, sideband=['last'])  # here", "a field for each signal"),
        (f"d.link('l', {BEAT}, sideband={{'last': 'last'}})  # here", "'tlast'"),
        (f"d.link('l', {BEAT}, sideband={{'tuser': 'lsat'}})  # here", "did you mean 'last'"),
        (f"d.link('l', {BEAT}, sideband={{'tlast': 'last'}})  # here", "tlast has one bit"),
        (f"d.link('l', {BEAT}, sideband={{'tkeep': 'keep'}})  # here", "each of the 5 bytes"),
        (f"d.link('l', {BEAT}, sideband={{'tid': 'last', 'tdest': 'last'}})  # here", "both tid and tdest"),
        ("l = d.link('l', ss.u8, lossy=True)  # here" + USED.format("l.write(1)"), "is for an input port"),
        ("l = d.link('l', ss.u8, ready=[1])  # here" + USED.format("l.read()"), "is for an output port"),
        ("l = d.link('l', ss.u8, data=[1, 2], arrivals=[0])  # here" + USED.format("l.read()"), "1 arrivals for 2"),
    ],
    ids=lambda case: case[1],
)
def test_mistakes(case, tmp_path):
    assert_design_refused(tmp_path, *case)
