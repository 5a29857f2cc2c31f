import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import stallscope as ss
from stallscope.toolchain.export import export
from tests.support.generator import random_program
from tests.support.observing import schedule_of
from tests.support.rendering import design_of
from tests.toolchain.linting import lint

EXAMPLES = Path(__file__).parents[2] / "examples" / "integration"
STORED = Path(__file__).with_name("registers_format_1.json")
"""Of scale.py, as the first release wrote it. Never write it again: drivers rely on all that it holds."""


@pytest.fixture(scope="module")
def scale():
    return export(schedule_of(runpy.run_path(str(EXAMPLES / "scale.py"))["design"]()), module="no")


def lost(old, new, path="registers.json"):
    """What a reader of the old file would miss in the new one. Numbers and wording are a driver's to look up."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [gap for key in old for gap in lost(old[key], new.get(key, ...), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list):
        return [f"{path}[{n}]" for n, entry in enumerate(old) if all(lost(entry, other) for other in new)]
    varies = type(old) is int or path.endswith((".message", ".top"))
    return [] if old == new or (varies and type(old) is type(new)) else [path]


def test_all_that_format_1_first_held_is_still_written(scale):
    stored, today = json.loads(STORED.read_text()), json.loads(scale.files["registers.json"])
    assert lost(stored, today) == []
    del today["buffers"][0]["pointer"]["first"]
    assert lost(stored, today) == ["registers.json.buffers[0]"]


def test_the_example_driver_opens_the_stored_file():
    driver = runpy.run_path(str(EXAMPLES / "driver.py"))["Driver"](None, STORED)
    assert driver.registers[driver.kernels["total"]["start"]]["access"] == "command"


def test_registers_and_buffers_do_not_overlap_and_fit_the_address_bits(scale):
    described = scale.registers
    spans = [(each["address"], -(-each["bits"] // 8)) for each in described["registers"]]
    spans += [(each["address"], each["count"] * each["stride"]) for each in described["buffers"]]
    used = [address for first, size in spans for address in range(first, first + size)]
    assert len(set(used)) == len(used) and max(used).bit_length() == described["address_bits"]


def test_a_type_is_described_down_to_its_bits():
    d = ss.Design()
    record = ss.struct(tag=ss.uint(3), point=ss.vector(ss.f32, 2))
    out = d.buffer("out", record, 3)
    rx = d.link("rx", record)

    @d.kernel
    def keep():
        out[0] = rx.read()

    described = export(schedule_of(d), counters=False).registers
    (buffer,), (stream,) = described["buffers"], described["streams"]
    point = {"kind": "vector", "bits": 64, "lanes": 2, "element": {"kind": "float", "bits": 32}}
    fields = [
        {"name": "tag", "offset": 0, "type": {"kind": "uint", "bits": 3}},
        {"name": "point", "offset": 3, "type": point},
    ]
    assert buffer["type"] == stream["type"] == {"kind": "struct", "bits": 67, "fields": fields}
    assert (buffer["bytes"], buffer["stride"], stream["bytes"], stream["direction"]) == (9, 16, 9, "in")


def test_fusesoc_finds_the_core_and_its_lint_target_passes(scale, tmp_path):
    for name, text in scale.files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "fusesoc.conf").write_text("[main]\ncache_root = cache\n")
    command = [Path(sys.executable).with_name("fusesoc"), "--config", "fusesoc.conf", "--cores-root", "."]
    done = subprocess.run([*command, "run", "--target", "lint", "no"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "V e r i l a t i o n" in done.stdout, done.stdout + done.stderr


def test_a_random_design_passes_lint(tmp_path):
    design = design_of(random_program(2, non_blocking=True))
    assert lint(export(schedule_of(design)).files["top.v"], tmp_path) == ""


def test_comparisons_that_always_hold_pass_lint(tmp_path):
    d = ss.Design()
    rx, tx = d.link("rx", ss.u8), d.link("tx", ss.u8)

    @d.kernel(autorun=True)
    def compare():
        x = rx.read()
        if ss.u8(x >> 1) <= ss.u8(255) and x >= ss.u8(x - x) and ss.u8(x + 1) >= ss.u8(0):
            tx.write(x)

    assert lint(export(schedule_of(d), counters=False).files["top.v"], tmp_path) == ""
