"""Three of LAPACK's routines, called so that other threads go on meanwhile.

`scipy.linalg` holds the GIL throughout. On a matrix of a few thousand rows that stops the other workers, and
the app's screen, for up to a second at a time. `scipy.linalg.cython_lapack` publishes the same routines as C
functions, and ctypes releases the GIL around those.

Each function overwrites its matrix, which must be symmetric, float64 and in C order.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import LowLevelCallable
from scipy.linalg import cython_lapack


def solve_positive(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """matrix⁻¹·vector, for a positive definite matrix."""
    solution, n = np.array(vector, dtype=float), len(matrix)
    _call("dposv", b"L", n, 1, matrix, n, solution, n)
    return solution


def whitened_rows(covariance: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rows W for which W·Wᵀ is rows·covariance⁻¹·rowsᵀ. They overwrite `rows`."""
    n = len(covariance)
    _call("dpotrf", b"L", n, covariance, n)
    _call("dtrtrs", b"L", b"N", b"N", n, len(rows), covariance, n, rows, n)
    return rows


def tridiagonal(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The diagonal and the values beside it, after a rotation that clears the rest.

    The last coordinate is not turned.
    """
    n = len(matrix)
    diagonal, beside, reflections = np.empty((3, n))
    _call("dsytrd", b"U", n, matrix, n, diagonal, beside, reflections, np.empty(64 * n), 64 * n)
    return diagonal, beside[:-1]


def _call(name: str, *arguments: bytes | int | np.ndarray) -> None:
    """With LAPACK's own arguments, less the last one, in which it reports a failure."""
    failure = ctypes.c_int64(0)
    _routine(name)(*map(_pointer, arguments), ctypes.byref(failure))
    if failure.value:
        raise np.linalg.LinAlgError(f"LAPACK's {name} failed with code {failure.value}.")


def _pointer(argument: bytes | int | np.ndarray) -> object:
    if isinstance(argument, bytes):
        return argument
    if isinstance(argument, int):
        # A build with 32-bit integers reads the first half, which is the same number on x86 and ARM.
        return ctypes.byref(ctypes.c_int64(argument))
    if argument.dtype != float or not argument.flags.c_contiguous:
        raise TypeError("LAPACK needs an array of float64 in C order.")
    return ctypes.byref(ctypes.c_double.from_buffer(argument.data))


@cache
def _routine(name: str) -> Callable[..., None]:
    function = LowLevelCallable.from_cython(cython_lapack, name)
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.CFUNCTYPE(None)(address_of(function.function, function.signature.encode()))
