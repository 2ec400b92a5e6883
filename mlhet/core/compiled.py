"""How mlhet compiles its kernels."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from mlhet.core.kernel_cache import KernelCache
from mlhet.core.work import Work

Function = TypeVar("Function", bound=Callable[..., Any])


class _Compiling(event.Listener):
    """Numba sends these events when it really compiles, and not when it loads from its cache."""

    def on_start(self, event: object) -> None:
        Work.compiling += 1

    def on_end(self, event: object) -> None:
        Work.compiling -= 1


event.register("numba:compile", _Compiling())

# People set NUMBA_DISABLE_JIT to debug other programs. Our kernels rest on typed records and on integers
# that wrap, so they cannot run as plain Python.
numba.config.DISABLE_JIT = False


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with Numba: serial, releasing the GIL, and cached wherever a folder is writable.

    Callers run kernels on threads; two threads inside a `parallel=True` kernel abort the process.
    """

    def compile_(function: Function) -> Function:
        compiled = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
        with suppress(RuntimeError):  # Numba's word for "no folder to cache in"
            compiled._cache = KernelCache(function)  # what `cache=True` does, with our cache for Numba's
        # Numba would search every installed package for extensions, and import them, even to load a cached
        # kernel. It does so anyway when it compiles.
        compiled._compilation_chain_init_hook = lambda: None
        return cast(Function, compiled)

    return compile_
