"""How mlhet compiles its kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with Numba: serial, releasing the GIL, and cached wherever a folder is writable.

    Callers run kernels on threads; two threads inside a `parallel=True` kernel abort the process.
    """

    def compile_(function: Function) -> Function:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # Numba's word for "no folder to cache in"
            return cast(Function, numba.njit(**settings)(function))

    return compile_
