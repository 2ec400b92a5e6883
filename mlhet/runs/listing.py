"""Earlier runs, with what is needed to open or resume them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mlhet.core.errors import InputError
from mlhet.core.studies.result import Setup
from mlhet.runs.journal import is_being_written, last_written, read_journals
from mlhet.runs.manifest import DEFAULT_ROOT, MANIFEST, read_manifest
from mlhet.runs.options import Folder


@dataclass(frozen=True)
class EarlierRun:
    """`report_runs(folder)` opens it, and `run_study` with its setup, `requested` and `folder` resumes it."""

    folder: Path
    setup: Setup
    requested: int
    finished: int
    failed: int
    running: bool
    modified: float
    """Seconds since the epoch."""

    @property
    def state(self) -> str:
        if self.running:
            return "running"
        if self.finished == self.requested > 0:
            return "finished"
        return "unfinished" if self.setup.current_parameters() is not None else "other version"


def list_runs(root: Folder = DEFAULT_ROOT) -> list[EarlierRun]:
    """The runs under `root`, newest first. Folders that cannot be read as runs are passed over."""
    runs = []
    for folder in run_folders(Path(root)):
        with suppress(InputError, OSError):
            runs.append(_described(folder))
    return sorted(runs, key=lambda run: -run.modified)


def _described(folder: Path) -> EarlierRun:
    manifest, running = read_manifest(folder), is_being_written(folder)
    stored = read_journals(folder, manifest)
    finished = sum(map(stored.has_finished, stored.replicates))
    failed = len(stored.replicates) - finished
    return EarlierRun(
        folder, manifest.setup, stored.requested, finished, failed, running, last_written(folder)
    )


def run_folders(root: Path) -> list[Path]:
    """One or two levels down: a table keeps the runs of its settings in a folder of its own."""
    return sorted(path.parent for depth in ("*", "*/*") for path in root.glob(f"{depth}/{MANIFEST}"))
