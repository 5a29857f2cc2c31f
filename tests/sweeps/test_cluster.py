"""A real scheduler and two worker processes, on loopback."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import distributed
import pytest

from stallscope_sim.sweeps import cluster as cluster_module
from stallscope_sim.sweeps import sweep as sweep_function
from tests.sweeps.interrupting import interrupt_an_endless_point, wait_until

USES_A_NEIGHBOUR = """
import stallscope as ss

def design(ii=1):
    from parts.loops import add_counter
    d = ss.Design()
    add_counter(d, ii)
    return d
"""
NEIGHBOUR = """
import stallscope as ss

def add_counter(d, ii):
    out = d.link("out", ss.i32)
    @d.kernel
    def count():
        for i in ss.loop(1_000, ii=ii):
            out.write(i)
"""


def start_cluster(workers, folder):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        # Without its dashboard a scheduler still serves HTTP, by default on every interface.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=folder,
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_cluster(2, tmp_path_factory.mktemp("dask")) as started:
        yield started


def test_a_cluster_gives_the_same_points_and_survives_a_crash(sweep, cluster):
    argv = ("mine.py", "-D", "trouble=no,crash,raise,hang", "--json", "-")
    here = sweep(*argv)
    assert sweep(*argv, "--cluster", cluster.scheduler_address) == here
    with distributed.Client(cluster) as client:
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(executed) == 2
    assert all(executed.values())


def test_workers_need_none_of_the_designs_source_files(sweep, folder, cluster, monkeypatch):
    (folder / "parts").mkdir()
    files = {folder / "two.py": USES_A_NEIGHBOUR, folder / "parts" / "loops.py": NEIGHBOUR}
    for path, text in files.items():
        path.write_text(text)
    send = cluster_module.run_on_cluster

    def send_without_files(*arguments):
        for path in files:
            path.unlink()
        return send(*arguments)

    monkeypatch.setattr(cluster_module, "run_on_cluster", send_without_files)
    _, out, _ = sweep("two.py", "-D", "ii=3", "--json", "-", "--cluster", cluster.scheduler_address)
    result = json.loads(out)["points"][0]["result"]
    assert result["cycles"] == pytest.approx(3_000, abs=5)
    assert result["bottleneck"]["file"] == str(folder / "parts" / "loops.py")


def test_python_sends_a_local_function(cluster):
    def design(middle):
        from tests.bottleneck.designs import chain

        return chain(middle=middle)

    (point,) = sweep_function(design, {"middle": [3]}, cluster=cluster.scheduler_address).points
    assert point.result.bottleneck.name == "middle"


def test_ctrl_c_keeps_finished_points_and_frees_the_workers(folder, cluster):
    status, points = interrupt_an_endless_point(folder, "--cluster", cluster.scheduler_address)
    assert (status, [point["result"]["verdict"] for point in points]) == (3, ["finished"])


def test_a_lost_scheduler_ends_the_sweep(sweep, folder, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 2)
    with start_cluster(0, folder) as doomed, ThreadPoolExecutor() as background:
        background.submit(lambda: (wait_until(lambda: doomed.scheduler.tasks), doomed.close()))
        status, _, err = sweep("mine.py", "-D", "n=1,2", "--jobs", 1, "--cluster", doomed.scheduler_address)
    assert status == 2
    assert "scheduler was lost" in err


def test_an_address_without_a_scheduler_is_an_error(sweep, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        status, _, err = sweep("mine.py", "--cluster", f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
    assert status == 2
    assert "no Dask scheduler answers" in err


def test_without_dask_the_error_names_the_extra(sweep, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = sweep("mine.py", "--cluster", "unused")
    assert status == 2
    assert "stallscope[dask]" in err
