from dataclasses import replace

import pytest
from hypothesis import assume, given, settings

from stallscope.builder import overriding_compiler
from stallscope.design.compiler import NATIVE
from tests.properties import claims
from tests.support.generator import programs, random_program
from tests.support.idioms import KINDS, random_idiom


@settings(max_examples=10)
@given(programs(most_steps=6))
def test_model_equals_gateware(program):
    claims.model_equals_gateware(program)


def test_a_cut_does_not_hand_back_the_result_of_a_carry_that_its_first_half_keeps():
    claims.model_equals_gateware(random_program(28726, steps=4, non_blocking=False))


@settings(max_examples=8)
@given(programs(non_blocking=True, most_steps=6))
def test_model_equals_gateware_with_non_blocking_accesses(program):
    claims.model_equals_gateware(program)


@settings(max_examples=6)
@given(programs(non_blocking=True, most_steps=6))
def test_model_equals_gateware_where_pipelines_stall_as_a_whole(program):
    claims.stalling_pipelines_agree_in_model_and_gateware(program)


@settings(max_examples=15)
@given(programs(most_steps=6))
def test_pipelines_that_stall_as_a_whole_finish_or_hang_whatever_the_timing(program):
    claims.stalling_pipelines_finish_or_hang_whatever_the_timing(program)


@settings(max_examples=8)
@given(programs(most_steps=6))
def test_queuing_banks_change_no_value(program):
    claims.queuing_banks_change_no_value_in_model_or_gateware(program)


@settings(max_examples=6)
@given(programs(most_steps=6))
def test_external_memory_changes_no_value(program):
    assume(claims.external_memory_changes_no_value(program))


@settings(max_examples=3)
@given(programs(non_blocking=True, most_steps=5))
def test_model_equals_the_verilog(program):
    claims.model_equals_the_verilog(program)


@settings(max_examples=8)
@given(programs(non_blocking=True))
def test_the_model_has_one_answer(program):
    claims.the_model_has_one_answer(program)


@settings(max_examples=30)
@given(programs())
def test_the_strict_schedule_equals_the_interpreter(program):
    claims.strict_order_equals_the_interpreter(program)


@settings(max_examples=30)
@given(programs())
def test_what_finishes_in_strict_order_finishes_pipelined_with_the_same_values(program):
    claims.pipelines_finish_with_the_same_values(program)


@settings(max_examples=10)
@given(programs())
def test_jitter_changes_no_value(program):
    claims.jitter_changes_no_value(program)


@settings(max_examples=12)
@given(programs())
def test_deeper_channels_cost_no_cycles(program):
    assume(claims.deeper_channels_cost_no_cycles(program))


@pytest.mark.parametrize("kind", KINDS)
def test_the_idioms_of_tuned_kernels_keep_their_values_under_stalls(kind):
    for seed in range(6):
        claims.pipelines_finish_with_the_same_values(random_idiom(seed, kind))
    claims.model_equals_gateware(random_idiom(0, kind))


@pytest.mark.parametrize("kind", ["rotating_index", "unknown_indices", "neighbours"])
def test_crowded_accesses_keep_their_values_in_plain_program_order(kind):
    with overriding_compiler(replace(NATIVE, most_array_pairs=0, most_global_pairs=0)):
        for seed in range(10, 14):
            claims.pipelines_finish_with_the_same_values(random_idiom(seed, kind))
