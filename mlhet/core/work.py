"""Long computations: their progress, their cancellation, and the cores that they share."""

import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from mlhet.core.data.options import Jobs, checked
from mlhet.core.errors import Cancelled
from mlhet.core.result import Result

Item = TypeVar("Item")
Answer = TypeVar("Answer")

BLAS_THREADS = "OPENBLAS_NUM_THREADS"

_thread = threading.local()
_blas_lock, _blas_limit, _blas_users = threading.Lock(), ExitStack(), 0


class Work:
    """The link between a computation and whoever waits for it.

    The computation calls `start` and `advance`, and may set `partial`. A progress bar or a pane
    reads the attributes at its own pace, and may call `cancel` from any thread.
    """

    compiling: ClassVar[int] = 0
    """Above 0 while a kernel compiles, which every computation of the process may be waiting for."""

    def __init__(self) -> None:
        self.partial: Callable[[], Result] | None = None
        """Builds the result so far; called from the watcher's thread."""
        self.cancelled = False
        self._lock = threading.Lock()
        self.start("", None)

    def start(self, label: str, total: int | None, done: int = 0) -> None:
        """Begin a stage of `total` steps (None if unknown), `done` of them finished earlier."""
        self.label, self.total, self.done = label, total, done
        self._began, self._done_before = time.monotonic(), done

    def advance(self, steps: int = 1) -> None:
        """Count finished steps, then stop if asked to."""
        with self._lock:
            self.done += steps
        self.check()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def cancel(self) -> None:
        self.cancelled = True

    @property
    def seconds_left(self) -> float | None:
        steps = self.done - self._done_before
        if self.total is None or steps <= 0:
            return None
        return max(self.total - self.done, 0) * (time.monotonic() - self._began) / steps


@checked
def allowed_cores(jobs: Jobs = None) -> int:
    """`jobs` if given; else the cores that this process may use, which may be fewer than the host's."""
    if jobs is not None:
        return jobs
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    allocation = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    if allocation.isdecimal():
        limits.append(int(allocation))
    return max(1, min([*limits, *cpu_quotas()]))


@cache
def cpu_quotas(root: Path = Path("/")) -> list[int]:
    """The CPU quotas, in cores, of this process's control groups and those above them: a container's, say."""
    quotas = []
    mount = root / "sys/fs/cgroup"
    with suppress(OSError):  # not Linux
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            names = (
                ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            )  # version 1 or 2
            for group in (Path(path), *Path(path).parents):
                folder = mount / controllers / group.relative_to("/")
                with suppress(OSError):
                    quota, period = " ".join((folder / name).read_text() for name in names).split()
                    if quota.isdecimal():  # no quota is "max" or -1
                        quotas.append(math.ceil(int(quota) / int(period)))
    return quotas


@contextmanager
def as_worker() -> Iterator[None]:
    """Mark this thread as one of several workers: `parallel_map` within it stays on this thread."""
    before = getattr(_thread, "is_worker", False)
    _thread.is_worker = True
    try:
        yield
    finally:
        _thread.is_worker = before


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads slow small products, most of all on a busy server, and change the rounding.

    It also serves as a decorator of a whole analysis. The limit is the process's, so where analyses
    overlap, as in the app, the first to begin sets it and the last to end lifts it.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_blas_limited())
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@contextmanager
def _blas_limited() -> Iterator[None]:
    """SciPy brings a BLAS of its own, which may load only later. It then reads the environment."""
    import numpy  # noqa: F401  # so that there is a loaded BLAS to learn the usual number of threads from

    loaded = _thread_pools(len(sys.modules))
    usual = {library["filepath"]: library["num_threads"] for library in loaded.select(user_api="blas").info()}
    before, os.environ[BLAS_THREADS] = os.environ.get(BLAS_THREADS), "1"
    try:
        with loaded.limit(limits=1):
            yield
    finally:
        os.environ.pop(BLAS_THREADS, None)
        if before is not None:
            os.environ[BLAS_THREADS] = before
        for library in _thread_pools(len(sys.modules)).select(user_api="blas").lib_controllers:
            if library.filepath not in usual:
                library.set_num_threads(max(usual.values(), default=1))


@lru_cache(1)
def _thread_pools(modules_imported: int) -> Any:
    """Finding them takes milliseconds, and only an import brings a new one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def parallel_map(
    function: Callable[[Item], Answer], items: Iterable[Item], *, jobs: int | None, work: Work
) -> list[Answer]:
    """`function` of each item, in order, on threads.

    Threads, because process pools cannot start inside the app; so the work must release the GIL
    (`nogil` kernels, BLAS). BLAS gets one thread whatever `jobs` is, which keeps rounding the same.
    An error or Ctrl-C cancels `work`, so that items which call `work.check()` end early.
    """

    def answer(item: Item) -> Answer:
        work.check()
        with as_worker():
            return function(item)

    if getattr(_thread, "is_worker", False):
        return [answer(item) for item in items]

    cores = allowed_cores(jobs)
    answers: list[Answer] = []
    pending: deque[Future[Answer]] = deque()
    with one_blas_thread(), ThreadPoolExecutor(cores) as pool:
        try:
            for item in items:
                pending.append(pool.submit(answer, item))
                if len(pending) > 64 * cores:
                    answers.append(pending.popleft().result())
            answers.extend(future.result() for future in pending)
        except BaseException:
            work.cancel()
            raise
    return answers
