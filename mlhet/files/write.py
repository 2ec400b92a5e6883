"""Files are written whole or not at all, and never over data. Streams are written in place."""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from mlhet.core.errors import InputError, listing
from mlhet.files.existing import columns_of, has_same_header, is_never_a_result, is_result_table, start_of

_MOST_LINKS = 40


def write_whole(path: str | Path, content: str | bytes) -> None:
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    given = Path(path)
    try:
        if (descriptor := _descriptor(given)) is not None:
            sys.stdout.flush()
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif given.exists() and not given.is_file():  # a device or a pipe cannot be replaced
            given.write_bytes(data)
        else:
            _check_no_data_is_lost(given, data)
            _replace(_resolved(given), data)
    except BrokenPipeError:  # the reader has had enough, which is no error
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def check_destination(path: Path, inputs: Iterable[Path] = (), option: str | None = None) -> None:
    """Refuse a file that cannot be written or that plainly holds data, before any work is done."""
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
    elif is_never_a_result(start_of(path)):
        problem = "it holds data, not an earlier result"
    elif twin := _with_same_columns(path, inputs):
        problem = f"it is a table like {twin}, and its data would be lost"
    else:
        return
    raise InputError(f"Cannot write {path}: {problem}. Choose another name.", option)


def _check_no_data_is_lost(path: Path, data: bytes) -> None:
    """Only now are the new columns known, and a table that has just these is an earlier result."""
    start = start_of(path)
    columns = columns_of(start)
    if is_never_a_result(start) or (
        columns and not has_same_header(start, data) and not is_result_table(columns)
    ):
        holds = f"a table ({listing(columns, 4)})" if columns else "data"
        raise InputError(
            f"Cannot write {path}: it holds {holds}, which would be lost. Choose another name, or delete it."
        )


def _with_same_columns(path: Path, inputs: Iterable[Path]) -> Path | None:
    """What `--output *.csv` makes of the first of several files."""
    columns = set(columns_of(start_of(path)))
    return next((each for each in inputs if columns and columns == set(columns_of(start_of(each)))), None)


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
