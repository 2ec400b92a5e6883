"""A real Dask scheduler and workers, each a process of its own, bound to loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from mlhet import InputError, report_runs, run_study
from mlhet.core.errors import Cancelled
from mlhet.core.work import Work

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        contact = folder / "scheduler.json"
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", contact)
        while not contact.exists() or not contact.read_text().rstrip().endswith("}"):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(contact.read_text())["address"]

    def add_workers(self, count):
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self._folder]
        workers = [self._start("dask_worker", self.address, *options) for _ in range(count)]
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)
        return workers

    def _start(self, program, *options):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *options, *LOOPBACK]
        process = self._stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self._stack.callback(process.kill)
        return process


class Watcher(Work):
    """Calls `action` once, as soon as `when(work)` holds."""

    def __init__(self, when, action):
        super().__init__()
        self.when, self.action = when, action

    def check(self):
        if self.action and self.when(self):
            self.action, action = None, self.action
            action()
        super().check()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def test_two_workers_of_which_one_is_killed_give_the_single_core_result(cluster):
    workers = cluster.add_workers(2)
    work = Watcher(lambda work: work.done >= 40, workers[0].kill)
    spread = run_study("sim", replicates=400, scheduler=cluster.address, out="run", work=work)
    single = run_study("sim", replicates=400, jobs=1)
    assert [worker.poll() for worker in workers] == [-9, None]
    assert (spread.records(), spread.summary) == (single.records(), single.summary)
    assert report_runs("run").records() == single.records()


def test_a_run_waits_for_workers_and_outlives_its_scheduler(cluster, toy):
    waiting = Watcher(lambda work: work.label == "Waiting for Dask workers", lambda: waiting.cancel())
    with pytest.raises(Cancelled):
        run_study("petals", scheduler=cluster.address, work=waiting)

    cluster.add_workers(1)
    with pytest.raises(InputError, match="a worker lacks version 1 of the study toy"):
        run_study("toy", scheduler=cluster.address)

    work = Watcher(lambda work: work.done >= 10, cluster.scheduler.kill)
    with pytest.raises(InputError, match="Lost the connection"):
        run_study("petals", replicates=400, scheduler=cluster.address, out="run", work=work)
    assert 10 <= report_runs("run").replicates < 400
    resumed = run_study("petals", replicates=400, out="run")
    assert resumed.records() == run_study("petals", replicates=400, jobs=1).records()


def test_a_worker_without_mlhet_is_a_clear_error(cluster, monkeypatch, tmp_path):
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare" / "mlhet.py").write_text("raise ModuleNotFoundError('No module named mlhet')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "bare"))
    cluster.add_workers(1)
    with pytest.raises(InputError, match=r"No module named mlhet.*Start the workers"):
        run_study("sim", replicates=2, scheduler=cluster.address)


@pytest.mark.parametrize("listening", [False, True])
def test_a_port_with_no_scheduler_is_a_clear_error(mlhet, monkeypatch, listening):
    monkeypatch.setattr("mlhet.runs.cluster.SECONDS_TO_CONNECT", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        if not listening:
            server.close()
        outcome = mlhet("run", "sim", "--scheduler", address)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert f"Cannot reach a Dask scheduler at {address}" in outcome.err


def test_the_folder_records_the_workers_numpy_and_not_the_clients(cluster, tmp_path, monkeypatch):
    import numpy as np

    workers_version = np.__version__
    cluster.add_workers(1)
    monkeypatch.setattr(np, "__version__", "2.99.0")
    run_study("petals", replicates=2, scheduler=cluster.address, out=tmp_path / "run")
    lines = (tmp_path / "run/replicates-1-of-1.jsonl").read_text().splitlines()
    assert [json.loads(line).get("numpy") for line in lines] == ["2.99.0", workers_version, None, None]
    assert len(report_runs([tmp_path / "run"]).finished) == 2
