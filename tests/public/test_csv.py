"""A sweep's CSV keeps its first columns, in their order. Later releases may add more after them."""

import csv
from pathlib import Path

from stallscope_sim.cli import main

DESIGN = Path(__file__).with_name("design.py")
COLUMNS = ["queues", "verdict", "cycles", "seconds", "mb_per_s", "bottleneck", "best", "problem"]


def test_no_column_is_lost_or_moved(capfd):
    main(["sweep", str(DESIGN), "-D", "queues=2,1,0", "--jobs", "1", "--csv", "-"])
    table = csv.DictReader(capfd.readouterr().out.splitlines())
    assert table.fieldnames[: len(COLUMNS)] == COLUMNS
    assert [(row["queues"], row["verdict"], row["best"], bool(row["problem"])) for row in table] == [
        ("2", "finished", "true", False),
        ("1", "deadlock", "false", True),
        ("0", "error", "false", True),
    ]


def test_a_parameter_named_like_a_column_does_not_hide_it(capfd, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(DESIGN.read_text().replace("queues=1", "queues=2, cycles=0"))
    main(["sweep", str(file), "-D", "cycles=-7", "--jobs", "1", "--csv", "-"])
    (row,) = csv.DictReader(capfd.readouterr().out.splitlines())
    assert row["parameter cycles"] == "-7" and int(row["cycles"]) > 0
