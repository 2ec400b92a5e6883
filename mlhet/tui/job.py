"""Work done off the screen's thread, so that the screen never freezes."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from textual.message_pump import MessagePump

from mlhet.core.errors import Cancelled, Wording
from mlhet.core.work import Work
from mlhet.tui.state.wording import by_name, problem_text

_SECONDS_BETWEEN_LOOKS = 0.2

_running: set["Job"] = set()


class Job:
    """Calls `function(work)` on a thread, then `then(job)` on the owner's. `watch(work)` is called on a
    second thread a few times a second until then.

    These are daemon threads and not Textual's workers, because quitting waits for those.
    """

    def __init__(
        self,
        owner: MessagePump,
        function: Callable[[Work], Any],
        then: Callable[["Job"], object],
        watch: Callable[[Work], object] | None = None,
    ) -> None:
        self.owner, self._function, self._then, self._watch = owner, function, then, watch
        self.work = Work()
        self.value: Any = None
        self.error: Exception | None = None
        self.ended = threading.Event()
        self._start()

    def _start(self) -> None:
        _running.add(self)
        threading.Thread(target=self._run, daemon=True).start()
        if self._watch:
            threading.Thread(target=self._keep_watch, args=(self._watch,), daemon=True).start()

    def _run(self) -> None:
        try:
            self.value = self._function(self.work)
        except Exception as error:
            self.error = error
        self.ended.set()
        with suppress(RuntimeError):  # the app has closed
            self.owner.call_later(self._then, self)
        _running.discard(self)

    def _keep_watch(self, watch: Callable[[Work], object]) -> None:
        while not self.ended.wait(_SECONDS_BETWEEN_LOOKS):
            with suppress(RuntimeError, Cancelled):
                watch(self.work)

    def is_running(self) -> bool:
        """Until its owner has been told that it ended."""
        return self in _running

    def result(self) -> Any:
        """For work that has no excuse to fail."""
        if self.error:
            raise self.error
        return self.value

    def problem(self, wording: Wording = by_name) -> str:
        return problem_text(self.error, wording)


def any_running() -> bool:
    return bool(_running)


def stop_all(seconds: float = 2) -> bool:
    """Cancel every job, give them a moment to end, and say whether they did."""
    jobs, deadline = list(_running), time.monotonic() + seconds
    for job in jobs:
        job.work.cancel()
    return all(job.ended.wait(max(deadline - time.monotonic(), 0)) for job in jobs)
