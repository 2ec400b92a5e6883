"""Long computations: their progress, their cancellation, and the cores that they share."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import ClassVar, TypeVar

from mlhet.core.data.options import MAX_JOBS
from mlhet.core.errors import Cancelled, InputError
from mlhet.core.result import Result

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_thread = threading.local()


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


def allowed_cores(jobs: int | None = None) -> int:
    """`jobs` if given; else the cores that this process may use, which may be fewer than the host's."""
    if jobs is not None:
        if not 1 <= jobs <= MAX_JOBS:
            raise InputError(f"--jobs must be from 1 to {MAX_JOBS}, not {jobs}.", "--jobs")
        return jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allocation = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    return max(1, min(cores, int(allocation))) if allocation.isdecimal() else cores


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

    It also serves as a decorator of a whole analysis.
    """
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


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
