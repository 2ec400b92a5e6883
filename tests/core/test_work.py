import os
import subprocess
import sys
import threading

import pytest

from mlhet import InputError
from mlhet.core import work as cores
from mlhet.core.errors import Cancelled
from mlhet.core.work import Work, allowed_cores, parallel_map


@pytest.mark.parametrize("jobs", [1, 3])
def test_answers_come_in_order(jobs):
    assert parallel_map(lambda x: x * x, range(500), jobs=jobs, work=Work()) == [x * x for x in range(500)]


def test_a_map_within_a_worker_stays_on_its_thread():
    def threads(_):
        inner = parallel_map(lambda _: threading.get_ident(), range(8), jobs=4, work=Work())
        return set(inner) == {threading.get_ident()}

    assert parallel_map(threads, range(4), jobs=2, work=Work()) == [True] * 4


def test_cancelling_skips_what_has_not_started():
    work, seen = Work(), []

    def item(index):
        seen.append(index)
        if index == 3:
            work.cancel()

    with pytest.raises(Cancelled):
        parallel_map(item, range(50), jobs=1, work=work)
    assert seen == [0, 1, 2, 3]


def test_cores_are_those_allocated(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)), raising=False)
    monkeypatch.delenv("SLURM_CPUS_ON_NODE", raising=False)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    assert allowed_cores() == 8
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    assert (allowed_cores(), allowed_cores(5)) == (3, 5)
    with pytest.raises(InputError, match="jobs="):
        allowed_cores(0)


@pytest.mark.parametrize(
    ("groups", "files", "quotas"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, [2]),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "300000 100000"}, [3]),
        (
            "5:memory:/docker/x\n4:cpu,cpuacct:/docker/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            [1],
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
        (None, {}, []),
    ],
)
def test_cpu_quotas(tmp_path, groups, files, quotas):
    for name, text in {
        "proc/self/cgroup": groups,
        **{f"sys/fs/cgroup/{n}": t for n, t in files.items()},
    }.items():
        if text:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
    assert cores.cpu_quotas(tmp_path) == quotas


def test_a_quota_limits_the_cores_of_a_large_host(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cores, "cpu_quotas", lambda: [2])
    assert cores.allowed_cores() == 2


@pytest.mark.skipif(cores.allowed_cores() < 2, reason="BLAS starts one thread on one core anyway")
def test_a_blas_that_loads_late_is_limited_too_and_freed_afterwards():
    code = """
import os, threadpoolctl
from mlhet.core.work import one_blas_thread
def threads(): print(*{each["num_threads"] for each in threadpoolctl.threadpool_info()})
first, second = one_blas_thread(), one_blas_thread()
first.__enter__(); second.__enter__(); first.__exit__(None, None, None)
import scipy.linalg
threads(); second.__exit__(None, None, None); threads(); print(os.environ["OPENBLAS_NUM_THREADS"])
"""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [
        b"1",
        b"2",
        b"2",
    ]
