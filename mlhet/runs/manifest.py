"""A run folder's name and its manifest, which is written once and says what the replicates are."""

import hashlib
import json
import os
import re
import secrets
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mlhet.core.errors import InputError, flag_of, listing
from mlhet.core.studies.result import Setup
from mlhet.version import __version__

FORMAT, FORMAT_VERSION = "mlhet-run", 1
MANIFEST = "manifest.json"
DEFAULT_ROOT = Path("mlhet-runs")

_MAX_BYTES = 1_000_000
_FIELDS = {"id": str, "study": str, "algorithm_version": int, "parameters": dict, "seed": int}


@dataclass(frozen=True)
class Manifest:
    setup: Setup
    id: str
    """Repeated in each shard's file, so that a file copied in from another run is noticed."""


def folder_name(setup: Setup) -> str:
    """The study and its changed options, with a digest that keeps similar and shortened names apart."""
    words = re.sub(r"[^A-Za-z0-9.]+", "-", " ".join([setup.study, *setup.options()]))
    return f"{words[:80].rstrip('-')}-{_digest(replace(setup, parameters=setup.changed()))[:6]}"


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        with path.open("rb") as file:
            stored = json.loads(file.read(_MAX_BYTES))
    except (FileNotFoundError, NotADirectoryError):
        cause = f"it holds no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a run folder: {cause}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        stored = None
    damaged = InputError(f"{path} is damaged, or is not the manifest of an mlhet run.")
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise damaged
    if stored.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{folder} is in run format {listing([stored.get('format_version')])}, and this mlhet reads "
            f"format {FORMAT_VERSION}. Upgrade mlhet."
        )
    if not all(isinstance(stored.get(name), kind) for name, kind in _FIELDS.items()):
        raise damaged
    setup = Setup(stored["study"], stored["algorithm_version"], stored["parameters"], stored["seed"])
    return Manifest(setup, stored["id"])


def claim_folder(folder: Path, setup: Setup) -> Manifest:
    """Make `folder` the run folder of `setup`, or check that it already is."""
    try:
        if not (folder / MANIFEST).exists():
            _create(folder, setup)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(
            f"Cannot make the run folder {folder}: {cause}. Choose another --out.", "--out"
        ) from None
    manifest = read_manifest(folder)
    if found := differences(manifest.setup, setup):
        raise InputError(
            f"{folder} holds another run: {found}. Repeat that run's command, or choose another --out.",
            "--out",
        )
    return manifest


def differences(stored: Setup, wanted: Setup) -> str:
    """What keeps the replicates of two setups from being pooled, in words; empty if nothing does."""
    if stored.study != wanted.study:
        return f"its study is {stored.study}, not {wanted.study}"
    if stored.version != wanted.version:
        return f"it was made by version {stored.version} of the study's algorithm, not {wanted.version}"
    has, wants = _settings(stored), _settings(wanted)
    return "; ".join(
        f"its {flag_of(name)} is {has.get(name, 'unset')}, not {wants.get(name, 'unset')}"
        for name in has | wants
        if has.get(name) != wants.get(name)
    )


def _settings(setup: Setup) -> dict[str, object]:
    """A parameter that a study has gained since a run was made counts as its default."""
    current = setup.current_parameters()
    values = {**(setup.parameters if current is None else asdict(current)), "seed": setup.seed}
    return {name: value for name, value in values.items() if value is not None}


def _digest(setup: Setup) -> str:
    return hashlib.sha256(json.dumps(asdict(setup), sort_keys=True).encode()).hexdigest()[:16]


def _create(folder: Path, setup: Setup) -> None:
    """The jobs of an array may all get here at once. Linking is atomic, on NFS too, so one of them wins."""
    stored = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "id": _digest(setup),
        "study": setup.study,
        "algorithm_version": setup.version,
        "parameters": setup.parameters,
        "seed": setup.seed,
        "mlhet": __version__,
    }
    folder.mkdir(parents=True, exist_ok=True)
    draft, path = folder / f".{MANIFEST}.{secrets.token_hex(8)}", folder / MANIFEST
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(json.dumps(stored, indent=2) + "\n")
            file.flush()
            os.fsync(file.fileno())
        try:
            path.hardlink_to(draft)
        except OSError:
            if not path.exists():  # no other job won: this file system has no links
                draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
