"""The app on a pseudo-terminal of 80x24: its launch, and one key at 10 million scores."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import MLHET, Row
from benchmarks.terminal import Terminal

_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("Samples")

Empty().run()
"""


def _launch(command: list[str], folder: str) -> float:
    start = time.perf_counter()
    with Terminal(command, folder) as terminal:
        terminal.until(b"Samples")
        return time.perf_counter() - start


def _threshold_keys(folder: str) -> tuple[float, float, int]:
    """The median seconds from a key to the last byte of its answer, the bytes of one, and those when idle."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 10_000_000)
    np.save(Path(folder, "scores.npy"), np.column_stack([labels, rng.normal(labels - 0.5)]))
    seconds, sizes = [], []
    with Terminal([MLHET, "tui", "scores.npy"], folder) as terminal:
        terminal.until(b"Sensitivity")
        terminal.until_quiet(1)
        for _ in range(41):
            start = time.perf_counter()
            terminal.send(b"\x1b[C")
            answer, end = terminal.read(5), time.perf_counter()
            while more := terminal.read(0.1):
                answer, end = answer + more, time.perf_counter()
            assert answer
            seconds.append(end - start)
            sizes.append(len(answer))
        return statistics.median(seconds), statistics.median(sizes), len(terminal.read(3))


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        commands = [MLHET, "tui"], [sys.executable, "-c", _EMPTY_APP]
        ours, theirs = map(min, zip(*([_launch(c, folder) for c in commands] for _ in range(9)), strict=True))
        yield Row("Launch to the first screen", ours, "An empty Textual app", theirs, 1 / 1.5)
        seconds, size, idle = _threshold_keys(folder)
        note = f"{size / 1000:.1f} kB sent a key, {idle} bytes when idle"
        yield Row("Moving the threshold, 10 million scores", seconds, "One frame at 60 Hz", 1 / 60, 1, note)
