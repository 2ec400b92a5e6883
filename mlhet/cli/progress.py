"""Progress on stderr: a bar in a terminal, and now and then a line in a log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat

from mlhet.core.work import Work
from mlhet.views.progress import progress_line

_SECONDS_BETWEEN_LOG_LINES = 30


@contextmanager
def watched(ascii_only: bool) -> Iterator[Work]:
    work, finished = Work(), threading.Event()

    def watch() -> None:
        with suppress(OSError):  # the terminal may hang up
            (_draw_bar if sys.stderr.isatty() else _log)(work, finished, ascii_only)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield work
    finally:
        finished.set()
        watcher.join()


def _draw_bar(work: Work, finished: threading.Event, ascii_only: bool) -> None:
    if finished.wait(0.2):
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        while not finished.wait(0.1):
            live.update(Text(progress_line(work, min(console.width, 100), ascii_only)), refresh=True)


def _log(work: Work, finished: threading.Event, ascii_only: bool) -> None:
    for pause in chain([3], repeat(_SECONDS_BETWEEN_LOG_LINES)):
        if finished.wait(pause):
            return
        print(progress_line(work, 80, ascii_only=True), file=sys.stderr, flush=True)
