import pytest

import stallscope as ss
import stallscope_sim
from tests.hang import designs

GREETING_POLLER = """
channel int rx __attribute__((io("rx")));
__attribute__((autorun, max_global_work_dim(0))) kernel void poll() {
    printf("hello\\n");
    while (1) { bool ok; read_channel_nb_intel(rx, &ok); }
}
"""


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"depths": [4]}, "a number for each name"),
        ({"depths": {0: 4}}, "a number for each name"),
        ({"depth": {}}, "depths"),
        ({"seed": "7"}, "seed must be a whole number"),
        ({"waves": True}, "waves must be the path of a file"),
    ],
)
def test_a_bad_option_gets_a_message(options, words):
    with pytest.raises(ss.StallscopeError, match=words):
        stallscope_sim.run(designs.ring(), **options)


def test_an_autorun_poller_prints_once_though_it_is_run_twice(tmp_path, capsys):
    (tmp_path / "poll.cl").write_text(GREETING_POLLER)
    d = ss.Design()
    d.opencl(str(tmp_path / "poll.cl"))
    assert stallscope_sim.run(d).verdict == "finished"
    assert capsys.readouterr().out == "hello\n"
