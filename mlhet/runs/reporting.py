"""Summarise runs from their folders, without computing or writing anything."""

import shlex
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from mlhet.core.data.options import checked, user_path
from mlhet.core.errors import InputError
from mlhet.core.studies.result import StudyResult, summarise
from mlhet.runs.journal import Stored, is_being_written, read_journals
from mlhet.runs.listing import run_folders
from mlhet.runs.manifest import MANIFEST, differences, read_manifest
from mlhet.runs.options import Folder, Replicates


@checked
def report_runs(folders: Folder | Iterable[Folder], *, replicates: Replicates = None) -> StudyResult:
    """Pool the folders of one run, finished or not. `replicates` keeps the first so many.

    A folder that holds run folders stands for them all.
    """
    given = [user_path(each) for each in ([folders] if isinstance(folders, str | PathLike) else folders)]
    paths = list(dict.fromkeys(path for each in given for path in _expanded(each)))
    if not paths:
        raise InputError("Name at least one run folder.")
    manifests = [read_manifest(path) for path in paths]
    setup, pooled = manifests[0].setup, Stored()
    running = any(map(is_being_written, paths))
    for path, manifest in zip(paths, manifests, strict=True):
        if found := differences(manifest.setup, setup):
            raise InputError(f"{path} cannot be pooled with {paths[0]}: {found}. Report them one at a time.")
        stored = read_journals(path, manifest)
        pooled.add(stored.replicates.values())
        pooled.requested = max(pooled.requested, stored.requested)

    requested = replicates or pooled.requested
    kept = [replicate for index, replicate in pooled.replicates.items() if index < requested]
    result = summarise(setup, kept, requested, [str(path) for path in paths])
    if len(kept) == requested:
        return result
    missing = f"{requested - len(kept):,} of {requested:,} replicates are missing."
    if running:
        return result.with_cautions(f"{missing} The run is still going.")
    if len(paths) > 1 or setup.current_parameters() is None:
        return result.with_cautions(missing)
    options = [*setup.options(), "--replicates", str(requested), "--out", str(paths[0])]
    return result.with_cautions(f"{missing} To compute them: `mlhet run {setup.study} {shlex.join(options)}`")


def _expanded(path: Path) -> list[Path]:
    if path.name == MANIFEST and path.is_file():
        return [path.parent]
    return [path] if (path / MANIFEST).exists() else run_folders(path) or [path]
