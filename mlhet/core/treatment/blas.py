"""The matrix products here are small: BLAS's own threads slow them, most of all on a busy server."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A decorator for the analyses. It also keeps their rounding the same on any number of cores."""
    with threadpool_limits(1):
        yield
