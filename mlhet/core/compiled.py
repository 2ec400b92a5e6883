"""How mlhet compiles its kernels."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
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


def _on_one_stack_block(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` with room for all of its nested calls, which takes a fifth off a compilation.

    CPython keeps call frames in blocks of 16 kB, and hands a block back to the operating system as soon as it
    is empty. Numba's compiler recurses in and out of such blocks thousands of times. This function claims a
    frame of 512 kB, so CPython makes a block of 1 MB, and the compiler's frames fit in the rest of it.
    """
    return function(*arguments)


_on_one_stack_block.__code__ = _on_one_stack_block.__code__.replace(co_stacksize=1 << 16)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with Numba: serial, releasing the GIL, and cached wherever a folder is writable.

    Callers run kernels on threads; two threads inside a `parallel=True` kernel abort the process.
    """

    def compile_(function: Function) -> Function:
        compiled = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
        with suppress(RuntimeError):  # Numba's word for "no folder to cache in"
            compiled._cache = KernelCache(function)  # what `cache=True` does, with our cache for Numba's
        compiled.compile = partial(_on_one_stack_block, compiled.compile)
        return cast(Function, compiled)

    return compile_
