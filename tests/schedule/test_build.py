from fractions import Fraction

import numpy as np
import pytest

import stallscope as ss
from tests.support.observing import schedule_of


def link_of(type, mhz, **options):
    d = ss.Design(clock_mhz=mhz)
    wire = d.link("wire", type, **options)

    @d.kernel
    def k():
        wire.read()

    return schedule_of(d).channels[0]


def test_a_link_s_rate_is_the_exact_fraction():
    assert link_of(ss.vector(ss.f32, 8), 294.55, gbit_per_s=40).rate == Fraction(3125, 5891)
    assert link_of(ss.vector(ss.f32, 4), 308, gbit_per_s=40).rate == 1


@pytest.mark.parametrize(("lanes", "wire_words"), [(4, 1), (8, 1), (9, 2)])
def test_padding_charges_whole_wire_words(lanes, wire_words):
    plan = link_of(ss.vector(ss.f32, lanes), 294.55, gbit_per_s=40, pad_to_bits=256)
    assert plan.rate == Fraction(3125, 5891) / wire_words


def test_latency_rounds_up_and_sets_the_words_in_flight():
    plan = link_of(ss.vector(ss.u32, 8), 300, gbit_per_s=40, latency_ns=521)
    assert (plan.latency, plan.capacity) == (157, 82)
    assert link_of(ss.u8, 100, latency_ns=70).latency == 7


def lanes_design():
    d = ss.Design()
    lanes = d.channels("lanes", ss.i32, 3, depth=1)

    @d.kernel
    def writer():
        for i in range(3):
            lanes[i].write(i)

    @d.kernel
    def reader():
        for _ in range(2):
            for i in range(3):
                lanes[i].read()
            for _ in range(4):
                pass

    return d


def test_a_member_s_depth_wins_over_its_array_s():
    schedule = schedule_of(lanes_design(), depths={"lanes[1]": 9, "lanes": 4})
    assert [plan.depth for plan in schedule.channels] == [4, 9, 4]


@pytest.mark.parametrize(
    ("depths", "words"),
    [
        ({"lnes": 1}, "'lanes'"),
        ({3: 1}, "'3'"),
        ({"lanes": -1}, "depth of channel 'lanes' is -1"),
        ({"lanes": np.arange(3)}, "whole number"),
    ],
)
def test_bad_depths_are_refused(depths, words):
    with pytest.raises(ss.StallscopeError, match=words):
        schedule_of(lanes_design(), depths=depths)


def test_site_ids_are_unique():
    ids = [site.id for site in schedule_of(lanes_design()).sites]
    assert len(set(ids)) == len(ids) == 6


def test_sibling_loops_inside_a_loop_are_called_approximate():
    (notice,) = schedule_of(lanes_design()).notices
    assert notice.code == "approximate" and "'reader'" in notice.message


def test_a_channel_in_a_work_item_s_loop_is_called_approximate():
    d = ss.Design()
    tx = d.link("tx", ss.i32)

    @d.kernel
    def k():
        tx.write(0)
        for _ in range(2):
            tx.write(ss.global_id())

    (notice,) = schedule_of(d).notices
    assert notice.code == "approximate" and notice.where == schedule_of(d).sites[1].where
