from pathlib import Path

import pytest

from stallscope_sim.cli.example_files import shipped_examples


def test_each_example_gets_one_line(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    lines = cli("examples").out.split("\n\n")[0].splitlines()
    assert [line.split()[0] for line in lines] == list(shipped_examples())
    assert all(len(line.split()) > 5 and line.endswith((".", "?")) for line in lines)


def test_a_copy_runs_and_suggests_commands_that_run_the_copy(cli, run_json):
    assert "stallscope run link.py" in cli("examples", "link").out
    text = Path("link.py").read_text()
    assert "stallscope run link.py -D lanes=4" in text and "stallscope run link " not in text
    assert Path(run_json("link.py", "-Dn=10")["sites"][0]["file"]).resolve() == Path("link.py").resolve()


def test_a_copy_brings_the_files_that_it_needs_into_a_new_folder(cli):
    assert "stallscope run 'my work/a/stencil.py'" in cli("examples", "stencil.py", "-o", "my work/a").out
    assert sorted(path.name for path in Path("my work/a").iterdir()) == ["stencil.cl", "stencil.py"]


def test_nothing_is_written_if_one_file_was_edited(cli):
    Path("stencil.py").write_text("mine")
    done = cli("examples", "stencil")
    assert done.status == 2 and "stencil.py exists" in done.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"stencil.py": "mine"}


def test_a_second_copy_restores_only_what_is_missing(cli):
    cli("examples", "stencil")
    Path("stencil.cl").unlink()
    assert cli("examples", "stencil").out.splitlines()[:2] == ["Wrote stencil.cl", "stencil.py is already there"]


def test_a_dangling_link_is_not_written_through(cli):
    Path("link.py").symlink_to("elsewhere.py")
    assert cli("examples", "link").status == 2 and not Path("elsewhere.py").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [(["stencl"], "did you mean 'stencil'"), (["-o", "x"], "name one"), (["link", "-o", "file"], "cannot write")],
)
def test_mistakes(cli, words, message):
    Path("file").touch()
    done = cli("examples", *words)
    assert done.status == 2 and message in done.err


def test_a_copy_with_a_host_program_says_how_to_build_and_run_that(cli):
    lines = [
        line.partition("#")[0].strip() for line in cli("examples", "producer_consumer", "-o", "a").out.splitlines()
    ]
    assert lines[5:7] == ["cd a", "cc -g producer_consumer.c -o host -lOpenCL"]
    assert lines[-1] == "stallscope run producer_consumer.cl -- ./host"
