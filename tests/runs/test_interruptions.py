"""Real processes, stopped in every way that a run must survive."""

import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mlhet import report_runs, run_study

COMMAND = [sys.executable, "-c", "from mlhet.cli import main; main()", "run", "sim", "--out", "run"]
JOURNAL = Path("run/replicates-1-of-1.jsonl")


@pytest.fixture(scope="module")
def single_core(tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    run_study("sim", replicates=1, out=folder)  # compiled before any limit is set
    return lambda replicates: run_study("sim", replicates=replicates, jobs=1, out=folder)


def assert_resumes(mlhet, single_core):
    stored, before = report_runs("run"), JOURNAL.read_bytes()
    total = stored.finished[-1].index + 10
    assert mlhet("run", "sim", "--out", "run", "--replicates", total).status == 0
    resumed, expected = report_runs("run"), single_core(total)
    assert (resumed.records(), resumed.summary) == (expected.records(), expected.summary)
    assert JOURNAL.read_bytes().removeprefix(before).count(b'"index"') == total - stored.replicates


def heed_signals():
    """A test run in the background or under nohup would pass on its own deafness."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize(
    ("name", "status"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGHUP", 130), ("SIGKILL", -9)]
)
def test_a_stopped_run_carries_on(mlhet, single_core, name, status):
    command = [*COMMAND, "--replicates", "100000", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_signals) as process:
        try:
            while not JOURNAL.exists() or JOURNAL.read_bytes().count(b"\n") < 10:
                assert process.poll() is None
                time.sleep(0.01)
            assert "Another process" in mlhet("run", "sim", "--out", "run", "--replicates", 100000).err
            process.send_signal(getattr(signal, name))
            assert "Traceback" not in process.communicate(timeout=120)[1]
            assert process.returncode == status
        finally:
            process.kill()
    assert_resumes(mlhet, single_core)


def test_a_run_that_fills_the_disk_carries_on(mlhet, single_core):
    """A limit on file size fails a write part-way, as a full disk or a quota does."""
    full = subprocess.run(
        COMMAND,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (full.returncode, full.stdout, JOURNAL.stat().st_size) == (2, "", 2000)
    assert "the same command carries on" in full.stderr
    assert_resumes(mlhet, single_core)
