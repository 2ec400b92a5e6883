"""Files are written whole or not at all, and only over earlier results of their kind.

Streams are written in place.
"""

import io
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from mlhet.core.errors import InputError
from mlhet.files.existing import Kind, header, marked_kind

_MOST_LINKS = 40


class WouldReplace(InputError):
    """A refusal that `force` lifts."""

    def __init__(self, path: Path, reason: str, option: str | None = None) -> None:
        advice = "Choose another name, or replace it with --force."
        super().__init__(f"Cannot write {path}: {reason}. {advice}", option)
        self.path, self.reason = path, reason


def write_whole(path: str | Path, content: str | bytes, *, force: bool = False) -> None:
    given, data = Path(path), _encoded(content)
    try:
        if (descriptor := _descriptor(given)) is not None:
            sys.stdout.flush()
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif given.exists() and not given.is_file():  # a device or a pipe cannot be replaced
            given.write_bytes(data)
        else:
            if not force:
                check_replaceable(given, data)
            _replace(_resolved(given), data)
    except BrokenPipeError:  # the reader has had enough, which is no error
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def check_destination(
    path: Path,
    inputs: Iterable[Path] = (),
    option: str | None = None,
    *,
    kind: Kind | None = None,
    force: bool = False,
) -> None:
    """Refuse, before any work is done, a file that cannot be written or must not be replaced by a `kind`.

    Not even `force` replaces one of the inputs.
    """
    inputs, folder = list(inputs), _resolved(path).parent
    is_stream = _descriptor(path) is not None
    if any(_same_file(path, source) for source in inputs if not is_stream or source != path):
        problem = "this command already reads or writes that file"
    elif is_stream:
        return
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
        if kind and not force:
            _check_before_the_work(path, kind, inputs, option)
        return
    raise InputError(f"Cannot write {path}: {problem}. Choose another name.", option)


def check_replaceable(path: Path, content: str | bytes) -> None:
    """Raise `WouldReplace` unless the file is missing, empty, or an earlier result of this kind."""
    new = io.BytesIO(_encoded(content))
    kind = marked_kind(new) or "table"
    _check_before_the_work(path, kind)
    if kind == "table" and _holds_something(path) and _header_of(path) != header(new):
        raise WouldReplace(path, "its first line is not this table's header, so it may hold your own data")


def _check_before_the_work(
    path: Path, kind: Kind, inputs: Iterable[Path] = (), option: str | None = None
) -> None:
    """The checks that need no result. A table's header is compared later, once it is known."""
    if not _holds_something(path):
        return
    try:
        with path.open("rb") as file:
            found = marked_kind(file)
    except OSError:
        raise WouldReplace(path, "it cannot be read, to see what it holds", option) from None
    if found not in (None, kind):
        raise WouldReplace(path, f"it holds a {found}, not a {kind}", option)
    if found is None and kind != "table":
        raise WouldReplace(path, f"it is not a {kind} as mlhet wrote it", option)
    if kind == "table":  # a shell expands `--output *.csv` so that a data file becomes the output
        for source in filter(_holds_something, inputs):
            if _header_of(source) == _header_of(path):
                raise WouldReplace(path, f"it is a table like {source}", option)


def _holds_something(path: Path) -> bool:
    return _descriptor(path) is None and path.is_file() and path.stat().st_size > 0


def _header_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return header(file)


def _encoded(content: str | bytes) -> bytes:
    return content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content


def _descriptor(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout stands for. Opening it afresh would empty a log."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and _resolved(path.parent) == _resolved(Path("/dev/fd")):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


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


def _same_file(path: Path, source: Path) -> bool:
    source = Path("/dev/stdin") if str(source) == "-" else source
    if path.exists() and source.exists():
        return path.is_file() and path.samefile(source)
    return _resolved(path) == _resolved(source)
