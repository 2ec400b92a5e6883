"""What the benchmarks share: a row of the results, and ways to time a call or a whole process."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

MLHET = str(Path(sys.executable).with_name("mlhet"))


@dataclass(frozen=True)
class Row:
    """Times are in seconds. `target` is the least ratio of the peer's time to ours."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    note: str = ""

    @property
    def met(self) -> bool:
        return self.target is None or (self.theirs or 0) / self.ours >= self.target


def best_time(call: Callable[[], object], repeats: int = 5) -> float:
    """The fastest of several calls, after one that warms up."""
    return best_times([call], repeats)[0]


def best_times(calls: Sequence[Callable[[], object]], repeats: int = 5) -> list[float]:
    """The same for calls that are compared. They take turns, so that a slow spell favours none."""
    rounds = [[seconds_for(call) for call in calls] for _ in range(1 + repeats)]
    return [min(times) for times in zip(*rounds[1:], strict=True)]


def seconds_for(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@dataclass(frozen=True)
class Process:
    seconds: float
    peak_megabytes: float
    output: str


def best_process(command: Sequence[object], repeats: int = 3) -> Process:
    """The fastest of several runs of a whole process, each in an empty folder."""
    return best_in_turns([command], repeats)[0]


def best_in_turns(commands: Sequence[Sequence[object]], repeats: int = 3) -> list[Process]:
    """Each command's fastest run. They take turns, so that a slow spell of the machine favours none."""
    rounds = [[_process(command) for command in commands] for _ in range(repeats)]
    return [min(runs, key=lambda process: process.seconds) for runs in zip(*rounds, strict=True)]


def within_limits(work: str, process: Process, seconds: float, megabytes: float) -> Row:
    """A row for work that has no peer, but may take only so much time and memory."""
    assert process.peak_megabytes < megabytes, f"{work} took {process.peak_megabytes:,.0f} MB."
    note = f"{process.peak_megabytes:,.0f} MB, of {megabytes:,}"
    return Row(work, process.seconds, "The time allowed", seconds, 1, note)


# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(f"\\n{time.perf_counter() - start} {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}", end="")
"""


def _process(command: Sequence[object]) -> Process:
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-c", _MEASURE, *map(str, command)]
        finished = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    output, _, figures = finished.stdout.rpartition("\n")
    seconds, kilobytes = map(float, figures.split())
    return Process(seconds, kilobytes / 1024, output)
