"""The app on a pseudo-terminal of 80x24: its launch, a step of a slider, and a page of the grid."""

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
_TUI = [MLHET, "tui"]
_LEFT, _RIGHT, _PAGE_DOWN, _F5 = b"\x1b[D", b"\x1b[C", b"\x1b[6~", b"\x1b[15~"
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


def _key(work: str, folder: str, files: list[str], first: bytes, ready: bytes, keys: list[bytes]) -> Row:
    """The app's CPU time for a key, from reading it to writing the screen. Textual draws at 60 Hz, so the
    answer also waits for the next frame."""
    waits, sizes = [], []
    with Terminal([*_TUI, *files], folder) as terminal:
        if first:
            terminal.until(b"Samples")
            terminal.send(first)
        terminal.until(ready)
        terminal.until_quiet(2)
        process = psutil.Process(terminal.process.pid)
        before = sum(process.cpu_times()[:2])
        for key in keys:
            start = time.perf_counter()
            terminal.send(key)
            answer = terminal.read(5)
            waits.append(time.perf_counter() - start)
            assert answer
            sizes.append(len(answer + terminal.until_quiet(0.07)))
        terminal.until_quiet()  # a busy machine may still owe the last key its frame
        seconds = (sum(process.cpu_times()[:2]) - before) / len(keys)
        note = (
            f"CPU time. On screen after {1000 * statistics.median(waits):.0f} ms; "
            f"{statistics.median(sizes) / 1000:.1f} kB a key, {len(terminal.read(3))} bytes when idle"
        )
    return Row(work, seconds, "One frame at 60 Hz", 1 / 60, 1, note)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        commands = _TUI, [sys.executable, "-c", _EMPTY_APP]
        ours, theirs = map(min, zip(*([_launch(c, folder) for c in commands] for _ in range(9)), strict=True))
        yield Row("Launch to the first screen", ours, "An empty Textual app", theirs, 1 / 1.5)

        there_and_back = ([_RIGHT] * (_KEYS // 4) + [_LEFT] * (_KEYS // 4)) * 2
        yield _key("A step of the calculator's slider", folder, [], _F5, b"new site", there_and_back)

        rng = np.random.default_rng(0)
        labels = rng.integers(0, 2, 10_000_000)
        np.save(Path(folder, "scores.npy"), np.column_stack([labels, rng.normal(labels - 0.5)]))
        work = "Moving the threshold, 10 million scores"
        yield _key(work, folder, ["scores.npy"], b"", b"Sensitivity", [_RIGHT] * _KEYS)

        rows = rng.normal(size=(1000, 10)).round(3).astype(str)
        text = "".join(",".join(row) + "\n" for row in rows)
        Path(folder, "long.csv").write_text(",".join("abcdefghij") + "\n" + text * 1000)
        yield _key(
            "A page of the grid, 1 million rows", folder, ["long.csv"], b"", b"numbers", [_PAGE_DOWN] * _KEYS
        )
