import os
import threading

import pytest

from mlhet import InputError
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
