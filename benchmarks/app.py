"""The app on a pseudo-terminal of 80x24: its launch, and one key at 10 million scores."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import MLHET, Row
from benchmarks.terminal import Terminal

_KEYS = 80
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


def _threshold_key(folder: str) -> Row:
    """The app's CPU time for a key, from reading it to writing the screen. Textual draws at 60 Hz, so the
    answer also waits for the next frame."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 10_000_000)
    np.save(Path(folder, "scores.npy"), np.column_stack([labels, rng.normal(labels - 0.5)]))
    waits, sizes = [], []
    with Terminal([MLHET, "tui", "scores.npy"], folder) as terminal:
        terminal.until(b"Sensitivity")
        terminal.until_quiet(1)
        process = psutil.Process(terminal.process.pid)
        before = sum(process.cpu_times()[:2])
        for _ in range(_KEYS):
            start = time.perf_counter()
            terminal.send(b"\x1b[C")
            answer = terminal.read(5)
            waits.append(time.perf_counter() - start)
            assert answer
            sizes.append(len(answer + terminal.until_quiet(0.07)))
        seconds = (sum(process.cpu_times()[:2]) - before) / _KEYS
        note = (
            f"CPU time. On screen after {1000 * statistics.median(waits):.0f} ms; "
            f"{statistics.median(sizes) / 1000:.1f} kB a key, {len(terminal.read(3))} bytes when idle"
        )
    return Row("Moving the threshold, 10 million scores", seconds, "One frame at 60 Hz", 1 / 60, 1, note)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        commands = [MLHET, "tui"], [sys.executable, "-c", _EMPTY_APP]
        ours, theirs = map(min, zip(*([_launch(c, folder) for c in commands] for _ in range(9)), strict=True))
        yield Row("Launch to the first screen", ours, "An empty Textual app", theirs, 1 / 1.5)
        yield _threshold_key(folder)
