"""The replicates on disk: a JSON Lines file for each shard, with one writer that only ever appends.

One writer to a file is what makes appending safe on NFS. A line that was cut short does not parse, so its
replicate counts as not done and is computed again; nothing is ever repaired or rewritten.
"""

import json
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from mlhet.core.errors import InputError
from mlhet.core.studies.parameters import Value
from mlhet.core.studies.replicate import Replicate
from mlhet.runs.lock import exclusive, is_held
from mlhet.runs.manifest import Manifest
from mlhet.runs.options import MAX_REPLICATES
from mlhet.runs.shard import Shard
from mlhet.version import __version__

_FILES = "replicates-*.jsonl"
_SECONDS_BETWEEN_SYNCS = 0.25

Versions: TypeAlias = dict[str, str]


def own_versions() -> Versions:
    import numpy as np

    return {"mlhet": __version__, "numpy": np.__version__}


@dataclass
class Stored:
    replicates: dict[int, Replicate] = field(default_factory=dict)
    requested: int = 0

    def add(self, replicates: Iterable[Replicate]) -> None:
        """A replicate counts once, by its index, and a success takes the place of a failure."""
        for replicate in replicates:
            if not self.has_finished(replicate.index):
                self.replicates[replicate.index] = replicate
            self.requested = max(self.requested, replicate.index + 1)

    def has_finished(self, index: int) -> bool:
        return index in self.replicates and self.replicates[index].error is None


def read_journals(folder: Path, manifest: Manifest) -> Stored:
    """What all shards have stored so far. Their writers may still be at work."""
    stored = Stored()
    for path in sorted(folder.glob(_FILES)):
        requested = 0
        for entry in _entries(path):
            if "run" not in entry:
                stored.add(_replicate_in(entry))
            elif entry["run"] != manifest.id:
                raise InputError(f"{path} belongs to another run than its folder does. Move it out.")
            elif _is_count(entry.get("requested")):
                requested = entry["requested"]
        stored.requested = max(stored.requested, requested)
    return stored


def is_being_written(folder: Path) -> bool:
    return any(is_held(_lock_of(path)) for path in folder.glob(_FILES))


def last_written(folder: Path) -> float:
    return max(path.stat().st_mtime for path in [folder, *folder.glob(_FILES)])


class Journal:
    """A shard's file, open for appending from any thread."""

    def __init__(self, path: Path, file: BinaryIO, heading: dict[str, Any]) -> None:
        self._path, self._file, self._heading = path, file, heading
        self._turn = threading.Lock()
        self._synced = time.monotonic()
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        self._mid_line = file.read(1) not in (b"", b"\n")

    def begin(self, versions: Versions) -> None:
        """A heading says what computed the replicates under it."""
        self._versions = versions
        self.write(self._heading | versions)

    def append(self, replicate: Replicate, versions: Versions | None = None) -> None:
        """`versions` are those of the worker that computed it, if another process did."""
        if versions and versions != self._versions:
            self.begin(versions)
        outcome = {"rows": replicate.rows} if replicate.error is None else {"error": replicate.error}
        self.write({"index": replicate.index, **outcome})

    def write(self, entry: dict[str, Any]) -> None:
        """The line reaches the operating system at once, where it outlives this process however that ends."""
        line = json.dumps(entry, allow_nan=False).encode() + b"\n"
        with self._turn, _explained(self._path):
            rest = b"\n" + line if self._mid_line else line
            self._mid_line = True
            while rest:
                rest = rest[self._file.write(rest) :]
            self._mid_line = False
        if time.monotonic() - self._synced >= _SECONDS_BETWEEN_SYNCS:
            self.sync()

    def sync(self) -> None:
        self._synced = time.monotonic()
        with _explained(self._path):
            os.fsync(self._file.fileno())


@contextmanager
def open_journal(folder: Path, manifest: Manifest, shard: Shard, requested: int) -> Iterator[Journal]:
    path = folder / f"replicates-{shard.number}-of-{shard.count}.jsonl"
    busy = InputError(
        f"Another process is writing {f'shard {shard} of ' if shard.count > 1 else ''}{folder}. Wait for it "
        "or stop it; `mlhet run report` shows how far it is.",
        "--out",
    )
    with _explained(path):
        lock = exclusive(_lock_of(path), busy)
    with lock:
        with _explained(path):
            file = path.open("a+b", buffering=0)
        try:
            journal = Journal(path, file, {"run": manifest.id, "requested": requested})
            journal.begin(own_versions())
            yield journal
            journal.sync()
        finally:
            with _explained(path):  # NFS may report a full disk only now
                file.close()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. The replicates stored so far are safe: once that is put "
            "right, the same command carries on.",
            "--out",
        ) from None


def _lock_of(path: Path) -> Path:
    return path.with_name(f".{path.stem}.lock")


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    try:
        with path.open("rb") as file:
            for line in file:
                try:
                    entry = json.loads(line)
                except (ValueError, RecursionError):
                    continue
                if isinstance(entry, dict):
                    yield entry
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value <= MAX_REPLICATES


def _replicate_in(entry: dict[str, Any]) -> Iterator[Replicate]:
    """The entry's replicate, if it is one."""
    rows, error = entry.get("rows"), entry.get("error")
    if not _is_count(entry.get("index")):
        return
    if isinstance(error, str):
        yield Replicate(entry["index"], error=error)
    elif isinstance(rows, list) and all(map(_is_row, rows)):
        yield Replicate(entry["index"], tuple(rows))


def _is_row(row: object) -> bool:
    return isinstance(row, dict) and all(isinstance(value, Value) for value in row.values())
