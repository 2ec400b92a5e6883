"""The app's history: for each result its command, its verdict and the time, and never a row of data.

Each entry is a small JSON file of its own, put in place whole. So two apps at once lose nothing, even on a
file system without locks, and nor does one that is killed.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from platformdirs import user_state_path

from mlhet.core.data.options import user_path

_FORMAT = {"format": "mlhet history entry", "version": 1}
_OFF = "off"
"""A file of this name turns the history off, in apps that are already running too."""


def _store() -> Path:
    return user_state_path("mlhet") / "history"


def _digest(*parts: object) -> str:
    return hashlib.blake2s(json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()


def this_folder() -> str:
    with suppress(OSError):  # it has been deleted
        return str(Path.cwd())
    return ""


def stamps_of(paths: Iterable[str]) -> dict[str, str]:
    """For each file, a text that changes when it does."""
    stamps = dict.fromkeys(paths, "")
    for path in stamps:
        with suppress(OSError, ValueError):
            found = user_path(path).stat()
            stamps[path] = f"{found.st_size} {found.st_mtime_ns}"
    return stamps


@dataclass(frozen=True)
class HistoryEntry:
    time: datetime
    folder: str
    """Where the app was started. The command's paths are relative to it."""
    pane: str
    command: str
    values: Mapping[str, tuple[str, ...]]
    """The words after each flag."""
    line: str
    """The same, for a shell."""
    verdict: str
    figures: Mapping[str, float]
    """The few numbers by which it is compared with a later result, such as the AUC."""
    stamps: Mapping[str, str]
    """The stamps of the files that it read, which tell whether they have changed since."""

    @cached_property
    def identity(self) -> str:
        """The same work with the same verdict is stored once."""
        return f"{_digest(self.folder)}-{_digest(self.command, self.values, self.verdict)}"

    @property
    def _path(self) -> Path:
        """Names sort by time and tell the folder, so that only the entries that are wanted are read."""
        return _store() / f"{self.time.astimezone(UTC):%Y%m%dT%H%M%S%f}-{self.identity}.json"

    def store(self) -> None:
        """Unless the history is off. It raises `OSError` if the disk refuses."""
        if not is_on():
            return
        _store().mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._path.with_suffix(f".{os.getpid()}.part")
        try:
            with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                json.dump(_FORMAT | asdict(self) | {"time": self.time.isoformat()}, file, indent=1)
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
        for name in _names():
            if name.endswith(f"{self.identity}.json") and name < self._path.name:
                (_store() / name).unlink(missing_ok=True)

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def _read(path: Path) -> HistoryEntry:
    stored = json.loads(path.read_bytes())
    if not _FORMAT.items() <= stored.items():
        raise ValueError("written by a later version")
    return HistoryEntry(
        time=datetime.fromisoformat(stored["time"]),
        values={flag: tuple(map(str, words)) for flag, words in stored["values"].items()},
        figures={name: float(value) for name, value in stored["figures"].items()},
        stamps={path: str(stamp) for path, stamp in stored["stamps"].items()},
        **{key: str(stored[key]) for key in ("folder", "pane", "command", "line", "verdict")},
    )


def _names() -> list[str]:
    with suppress(OSError):
        return sorted((path.name for path in _store().iterdir() if path.name != _OFF), reverse=True)
    return []


def stored_entries(folder: str | None = None) -> Iterator[HistoryEntry]:
    """The newest first, of one folder or of all. What cannot be read is passed over, and left as it is."""
    wanted = "" if folder is None else f"-{_digest(folder)}-"
    for name in _names():
        if wanted in name and name.endswith(".json"):
            with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
                yield _read(_store() / name)


def clear() -> None:
    for name in _names():
        (_store() / name).unlink(missing_ok=True)


def is_on() -> bool:
    return not os.path.lexists(_store() / _OFF)


def turn(on: bool) -> None:
    _store().mkdir(mode=0o700, parents=True, exist_ok=True)
    if on:
        (_store() / _OFF).unlink(missing_ok=True)
    else:
        (_store() / _OFF).touch(mode=0o600)
