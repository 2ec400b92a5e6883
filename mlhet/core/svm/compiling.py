"""Numba's options for the solvers' kernels. docs/methods/solvers.md says what keeps compiling short."""

from typing import Any

from numba.core.compiler import Compiler


class _OptimisedByCaller(Compiler):
    """A part's code is optimised within each kernel that calls it, so doing that first alone is lost time.

    Numba has no option for this. Should a release rename the method, parts only compile more slowly.
    """

    def compile_extra(self, func: Any) -> Any:
        library = self.state.targetctx.codegen().create_library(func.__qualname__)
        library.enable_object_caching()
        library._optimize_final_module = lambda: None
        self.state.library = library
        return super().compile_extra(func)


PLAIN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
"""A kernel that allocates nothing. It skips Numba's reference counts, which cost more than the arithmetic."""

PART: dict[str, Any] = {**PLAIN, "no_cpython_wrapper": True, "pipeline_class": _OptimisedByCaller}
"""Only kernels may call it: it lacks the code that would take its arguments from Python."""

INNER: dict[str, Any] = {**PLAIN, "fastmath": {"reassoc", "contract", "nsz"}}
"""Reordering sums lets them use vector instructions."""

INLINE: dict[str, Any] = {**INNER, **PART, "forceinline": True}
