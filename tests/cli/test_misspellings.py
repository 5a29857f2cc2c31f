"""Each kind of name gets the nearest that exists, wherever it is given."""

import pytest

DESIGN = """
def design(lanes=4):
    d = ss.Design(board="bittware-385a")
    jobs = d.channel("jobs", ss.i32)

    @d.kernel
    def send():
        jobs.write(lanes)
        ss.fence()

    @d.kernel
    def take():
        _ = jobs.read()

    @d.host
    def main(h):
        h.queue("a").launch("send")
        h.queue("b").launch(take)

    return d
"""


@pytest.mark.parametrize(
    ("command", "meant"),
    [
        ("rnu mine.py", "run"),
        ("run lnik", "link"),
        ("run mine", "mine.py"),
        ("run ./k", "./k.cl"),
        ("examples lnik", "link"),
        ("run mine.py --engin model", "--engine"),
        ("run mine.py -D lane=4", "lanes"),
        ("sweep mine.py -D lane=4,8", "lanes"),
        ("run mine.py --depth job=4", "jobs"),
        ("size mine.py --depth job=4", "jobs"),
        ("verilog mine.py -o out --depth job=4", "jobs"),
        ("run mine.py --quirk serial_launch", "serial-launch"),
        ("run mine.py --engine verilater", "verilator"),
        ("synth mine.py -o out --target icebraker", "icebreaker"),
        ("run k.cl --board bitware-520n", "bittware-520n"),
        ("run k.cl --arg cuont=1", "count"),
        ("run k.cl --arg darin.count=1", "drain"),
        ("run k.cl --global-size darin=1", "drain"),
        ("run k.cl --launch darin", "drain"),
        ("run k.cl --arg ethernet_ni=1", "ethernet_in"),
    ],
)
def test_on_the_command_line(cli, design_file, tmp_path, command, meant):
    design_file(DESIGN)
    (tmp_path / "k.cl").write_text(
        'channel int c __attribute__((io("ethernet_in")));\nkernel void drain(int count) { read_channel_intel(c); }\n'
    )
    done = cli(*command.split())
    assert done.status == 2 and f"did you mean {meant!r}?" in done.err


@pytest.mark.parametrize(
    ("right", "wrong", "meant"),
    [
        ("bittware-385a", "bittware-385", "bittware-385a"),
        ("d.channel", "d.chanel", "channel"),
        ("ss.i32", "ss.int32", "i32"),
        ("jobs.write", "job.write", "jobs"),
        ("write(lanes)", "write(lane)", "lanes"),
        ("ss.fence", "ss.fense", "fence"),
        ('launch("send")', 'launch("sned")', "send"),
        ("launch(take)", "lanch(take)", "launch"),
        ('h.queue("a")', 'hh.queue("a")', "h"),
    ],
)
def test_in_a_design_file(run_json, design_file, right, wrong, meant):
    text = DESIGN.replace(right, wrong)
    error = run_json(design_file(text))["error"]
    assert f"did you mean {meant!r}?" in error["message"]
    assert wrong in text.splitlines()[error["line"] - 1]
