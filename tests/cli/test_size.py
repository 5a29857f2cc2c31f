import json
import shlex

import pytest

LANES = """
def design(burst=6, read=6):
    d = ss.Design()
    jobs, alike = d.channels("jobs", ss.i32, 2, depth=1), d.channels("alike", ss.u8, 2, depth=1)
    @d.kernel
    def writer():
        for k in ss.unroll(2):
            for i in range(burst):
                jobs[k].write(i)
        alike[0].write(1); alike[1].write(1)
    @d.kernel
    def reader():
        for _ in range(read):
            jobs[0].read()
            jobs[1].read()
        alike[0].read()
        alike[1].read()
    return d
"""


def test_the_flags_can_be_pasted_into_a_shell(cli, design_file, run_json):
    file = design_file(LANES)
    done = cli("size", file)
    flags = done.out.splitlines()[-1]
    assert (done.status, flags) == (0, "--depth 'jobs[0]=5' --depth 'jobs[1]=0' --depth alike=0")
    assert "- jobs[0]: at depth 4" in done.out and done.err == ""
    assert run_json(file)["verdict"] == "deadlock"
    assert run_json(file, *shlex.split(flags))["verdict"] == "finished"


def test_json(cli, design_file):
    found = json.loads(cli("size", design_file(LANES), "--goal", "rate", "--depth", "alike=3", "--json", "-").out)
    assert found.pop("depths") == {"jobs[0]": 5, "jobs[1]": 0, "alike[0]": 3, "alike[1]": 3}
    assert found.pop("cycles") == found.pop("unbounded_cycles") > 0
    assert len(found.pop("reasons")) == 4 and found.pop("note")
    assert found.pop("compiler") == "native"
    assert set(found.pop("declared").values()) == {1} and found.pop("lower_bound_bits") == 208
    assert found.pop("memories") == {"block_rams": 0, "lut_rams": 12}
    assert [found.pop(key) for key in ("trade_offs", "too_short", "patch_notes")] == [[], None, []]
    assert found == {"format": 1, "goal": "rate", "verdict": "finished", "optimal": True, "total_bits": 208}


def test_a_depth_that_hides_a_mistake_says_so(cli):
    assert "only hides that the host" in " ".join(cli("size", "producer_consumer", "-D", "queues=1").out.split())


def test_no_depth_helps(cli, design_file):
    done = cli("size", design_file(LANES), "-D", "read=7")
    assert done.status == 1 and "No depth helps" in done.out and "mine.py:14" in done.out and "--depth" not in done.out


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [(["--slack", "5"], 2, "add --goal rate"), (["--max-cycles", "3"], 3, "limit of 3 cycles")],
)
def test_no_answer(cli, design_file, flags, status, words):
    done = cli("size", design_file(LANES), *flags)
    assert done.status == status and words in done.out + done.err
