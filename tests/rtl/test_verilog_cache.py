import os
import subprocess
import sys
from pathlib import Path

from stallscope_sim.rtl.verilog import design_verilog
from tests.rtl import sample

ELSEWHERE = """
import sys
from stallscope_sim.rtl.verilog import design_verilog
from tests.rtl import sample

sys.stdout.write(design_verilog(sample.schedule(first=7)))
print("stallscope.gateware.top" in sys.modules, file=sys.stderr)
"""


def in_another_process(**environment):
    """The Verilog for other data, and whether it had to be elaborated."""
    done = subprocess.run(
        [sys.executable, "-c", ELSEWHERE],
        cwd=Path(__file__).parents[2],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout, done.stderr == "True\n"


def test_other_data_in_another_process_finds_the_same_verilog():
    verilog = design_verilog(sample.schedule())
    assert in_another_process() == (verilog, False)


def test_elaborating_again_gives_the_same_text(tmp_path):
    assert in_another_process(STALLSCOPE_CACHE=str(tmp_path)) == (design_verilog(sample.schedule()), True)


def test_another_depth_is_another_design():
    assert design_verilog(sample.schedule(depth=3)) != design_verilog(sample.schedule())
