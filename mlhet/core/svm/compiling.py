"""Numba's options for the solvers' kernels, which are written to compile quickly.

Numba optimises a kernel again within each kernel that calls it, so a single fit drives its solver from
Python. No kernel allocates, and each has one signature: float64, int64 and C order.
"""

from typing import Any

PLAIN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
"""A kernel that allocates nothing. It skips Numba's reference counts, which cost more than the arithmetic."""

PART: dict[str, Any] = {**PLAIN, "no_cpython_wrapper": True}
"""Only kernels may call it: it lacks the code that would take its arguments from Python."""

INNER: dict[str, Any] = {**PLAIN, "fastmath": {"reassoc", "contract", "nsz"}}
"""Reordering sums lets them use vector instructions."""

INLINE: dict[str, Any] = {**INNER, **PART, "forceinline": True}
