"""What the app remembers between starts. It works without them, so they are never an error."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from platformdirs import user_config_path

from mlhet.files.write import write_whole

_MOST_RECENT = 6


def _path() -> Path:
    return user_config_path("mlhet") / "app.json"


@dataclass
class Preferences:
    light: bool = False
    recent: list[str] = field(default_factory=list)

    @classmethod
    def load(cls) -> "Preferences":
        try:
            stored = json.loads(_path().read_bytes())
            return cls(bool(stored["light"]), [str(name) for name in stored["recent"]])
        except (OSError, ValueError, TypeError, KeyError):
            return cls()

    def save(self) -> None:
        with suppress(OSError, ValueError):
            _path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(_path(), json.dumps(asdict(self)))

    def remember(self, paths: Sequence[Path]) -> None:
        recent = list(dict.fromkeys([*(str(path.absolute()) for path in paths), *self.recent]))[:_MOST_RECENT]
        if recent != self.recent:
            self.recent = recent
            self.save()
