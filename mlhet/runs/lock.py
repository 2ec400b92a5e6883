"""Locks that the operating system lets go when their process ends, even by `kill -9`.

Linux carries `flock` over NFS. Some cluster file systems are mounted without locks; a run goes ahead there,
since a second writer can only repeat replicates or spoil lines, and neither changes the result.
"""

import fcntl
import time
from pathlib import Path
from typing import BinaryIO

# Try a few times: `is_held` takes the lock for an instant, and that must not turn a writer away.
_ATTEMPTS, _SECONDS_APART = 5, 0.05


def exclusive(path: Path, busy: Exception) -> BinaryIO:
    """Lock `path` until the returned file is closed, or raise `busy`."""
    file = path.open("ab")
    for _ in range(_ATTEMPTS):
        if not _is_refused(file, fcntl.LOCK_EX):
            return file
        time.sleep(_SECONDS_APART)
    file.close()
    raise busy


def is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _is_refused(file, fcntl.LOCK_SH)
    except OSError:
        return False


def _is_refused(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
