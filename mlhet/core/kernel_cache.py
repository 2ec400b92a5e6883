"""Compiled kernels on disk, in a cache that cannot be stale and whose damage is harmless.

Numba's own cache watches only the file that defines a kernel, though the machine code holds every kernel
that it calls and every constant that it reads. This one is keyed on the source of the whole core.
Numba still chooses the folder, and turns a kernel into bytes and back.
"""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

_CHECKSUM_BYTES = hashlib.sha256().digest_size


@cache
def _source_digest() -> str:
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


class _KernelFiles:
    """A file for each signature and processor, which begins with its checksum. It needs no index."""

    def __init__(self, folder: Path, kernel: str) -> None:
        self._folder, self._kernel, self._source = folder, kernel, _source_digest()

    def _path(self, key: object) -> Path:
        variant = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self._folder / f"{self._kernel}.{self._source}.{variant}.nbc"

    def load(self, key: object) -> Any:
        """None if the kernel must be compiled."""
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(content).digest() == checksum:
                return pickle.loads(content)
        return None

    def save(self, key: object, compiled: Any) -> None:
        content, path = serialize.dumps(compiled), self._path(key)
        draft = path.with_suffix(f".{os.urandom(6).hex()}")
        try:
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        for other in self._folder.glob(f"{self._kernel}.*.nbc"):
            if self._source not in other.name:
                other.unlink(missing_ok=True)


class KernelCache(caching.FunctionCache):
    """Raises RuntimeError if no folder is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _KernelFiles(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own method first imports all of its compiler, which takes a third of a short command."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk or quota costs only the next start's time
            super().save_overload(signature, compiled)
