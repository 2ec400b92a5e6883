"""Files are written whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from mlhet.core.errors import InputError


def write_whole(path: str | Path, content: str | bytes) -> None:
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    given = Path(path)
    try:
        if given.exists() and not given.is_file():  # a device or a pipe cannot be replaced
            given.write_bytes(data)
        else:
            _replace(_resolved(given), data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _resolved(path: Path) -> Path:
    """`Path.resolve` raises a RuntimeError for a loop of links, before Python 3.13."""
    return Path(os.path.realpath(path))


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".mlhet-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        if draft.exists():
            draft.unlink()


def check_destination(path: Path, inputs: Iterable[Path] = (), option: str | None = None) -> None:
    """Refuse a file that cannot be written or that would replace an input, before any work is done."""
    folder = _resolved(path).parent
    if any(_same_file(path, source) for source in inputs):
        problem = "this command already reads or writes that file"
    elif path.is_dir():
        problem = "it is a folder"
    elif _resolved(path).is_symlink():
        problem = "it is a link that leads back to itself"
    elif not folder.is_dir():
        problem = f"there is no folder {path.parent}"
    elif (folder / "manifest.json").exists() and (path.name == "manifest.json" or path.suffix == ".jsonl"):
        problem = "that name belongs to the run stored in the folder"
    elif not os.access(path if path.exists() else folder, os.W_OK):
        problem = "it is read-only" if path.exists() else "its folder is read-only"
    else:
        return
    raise InputError(f"Cannot write {path}: {problem}. Choose another name.", option)


def _same_file(path: Path, source: Path) -> bool:
    source = Path("/dev/stdin") if str(source) == "-" else source
    if path.exists() and source.exists():
        return path.is_file() and path.samefile(source)
    return _resolved(path) == _resolved(source)
