"""Property tests are only as good as the variety of their designs."""

import functools
import re

import pytest
from hypothesis import given, settings

from stallscope.builder import finalize
from tests.support.generator import programs, random_program
from tests.support.interpreter import interpret
from tests.support.rendering import design_of, source_of


@functools.cache
def sample():
    return [random_program(seed) for seed in range(100)]


@functools.cache
def sample_text():
    return "".join(map(source_of, sample()))


def test_most_programs_finish_but_not_all():
    assert 70 <= sum(interpret(program).finished for program in sample()) <= 95
    assert {len(program.kernels) for program in sample()} == {1, 2, 3, 4}


@pytest.mark.parametrize(
    "pattern",
    [
        *("while ", "break", "continue", r" {12}return\n", r"ss\.loop\(", r"ss\.unroll\(", r"range\(0, 0\)"),
        *(
            r"range\(0, \(settings",
            r"ch\d+\[.*%.*\.read",
            r"ss\.fence",
            "pad_to_bits",
            r"in\d+\.read",
            r"out\d+\.write",
        ),
        *(
            "autorun=True, units=[23]",
            r"global_id\(1\)",
            " // ",
            r"ss\.f32\(",
            r"ss\.vector",
            r"\.f1",
            r"ss\.sint\(13\)",
        ),
        *(r"array\d+\[.*\] = ", r"own\d+\[.*\] = ", r"rom\d+\["),
    ],
)
def test_a_hundred_programs_cover(pattern):
    assert re.search(pattern, sample_text())


def test_non_blocking_accesses_come_only_when_asked_for():
    assert "try_" not in sample_text()
    text = "".join(source_of(random_program(seed, non_blocking=True)) for seed in range(10))
    assert "try_read" in text and "try_write" in text


def test_a_program_prints_as_the_call_that_makes_it_again():
    program = random_program(7, steps=3)
    assert eval(repr(program)) == program


@settings(max_examples=30)
@given(programs(non_blocking=True))
def test_every_program_is_a_valid_design(program):
    network = finalize(design_of(program, host=True)).network
    assert len(network.kernels) == len(program.kernels) and not network.notices
