"""What the app remembers between starts. It works without them, so they are never an error."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path, user_config_path

_MOST_RECENT = 6


def sample_folder() -> Path:
    return user_cache_path("mlhet") / "sample_data"


def _path() -> Path:
    return user_config_path("mlhet") / "app.json"


@dataclass(frozen=True)
class RecentFile:
    path: str
    pane: str = ""
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Only earlier releases stored a pane and roles here. The history now holds them."""

    @classmethod
    def of(cls, stored: Any) -> "RecentFile":
        if isinstance(stored, str):
            return cls(stored)
        roles = {str(flag): tuple(map(str, words)) for flag, words in stored["roles"].items()}
        return cls(str(stored["path"]), str(stored["pane"]), roles)


@dataclass
class Preferences:
    light: bool = False
    recent: list[RecentFile] = field(default_factory=list)

    @classmethod
    def load(cls) -> "Preferences":
        try:
            stored = json.loads(_path().read_bytes())
            return cls(bool(stored["light"]), list(map(RecentFile.of, stored["recent"])))
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls()

    def save(self) -> None:
        from mlhet.files.write import write_whole  # which the first screen need not wait for

        with suppress(OSError, ValueError):
            _path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(_path(), json.dumps(asdict(self)), force=True)

    def remember(self, path: str) -> None:
        earlier = next((each for each in self.recent if each.path == path), RecentFile(path))
        recent = [earlier, *(each for each in self.recent if each.path != path)][:_MOST_RECENT]
        if recent != self.recent:
            self.recent = recent
            self.save()
