"""Replicates on the workers of a Dask cluster. They need no shared folder: only the client writes."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from itertools import islice
from typing import Any

from mlhet.core.errors import InputError, listing, require_extra
from mlhet.core.studies import find_study
from mlhet.core.studies.parameters import Parameters
from mlhet.core.studies.replicate import Replicate, run_replicate
from mlhet.core.studies.result import Setup
from mlhet.core.work import BLAS_THREADS, Work
from mlhet.runs.journal import Versions

SECONDS_TO_CONNECT = 4

_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_BETWEEN_HEAD_COUNTS = 1.0
# The queue is bounded, but long enough that short replicates keep the workers busy between polls.
_QUEUED_PER_THREAD, _LEAST_QUEUED = 16, 256


def check_address(address: str) -> None:
    require_extra("distributed", "cluster", "--scheduler")
    if ":" not in address.rpartition("://")[2]:
        raise InputError(
            f"--scheduler must be the address that `dask scheduler` prints, such as tcp://HOST:8786; "
            f"not {listing([repr(address)])}.",
            "--scheduler",
        )


def on_cluster(
    address: str,
    setup: Setup,
    indices: Sequence[int],
    keep: Callable[[Replicate, Versions | None], None],
    begin: Callable[[str], None],
    work: Work,
) -> None:
    """Call `keep` with each replicate and its worker's versions, and `begin` when workers come or go.

    Dask itself gives a lost worker's tasks to another.
    """
    with _connected(address) as client:
        try:
            _feed(client, setup, iter(indices), keep, begin, work)
        except (OSError, CancelledError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and client.status == "running":
                raise
            raise InputError(
                f"Lost the connection to the Dask scheduler at {address}. The replicates stored so far are "
                "safe: the same command carries on, with any scheduler or none.",
                "--scheduler",
            ) from None


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    from distributed import Client

    with _without_dask_log():
        try:
            _knock(address)
            client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except Exception as error:  # Dask's transports and its handshake have no common class of error
            cause = f"no answer in {SECONDS_TO_CONNECT} s" if isinstance(error, TimeoutError) else error
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}: {cause}. Check the address, and that "
                "`dask scheduler` is running there.",
                "--scheduler",
            ) from None
        try:
            yield client
        finally:
            with suppress(OSError):
                client.close()


def _knock(address: str) -> None:
    """Dask's own timeout leaves out the handshake, so a client waits for ever on a port that stays silent."""
    import asyncio

    from distributed import Security, rpc

    async def identity() -> dict[str, Any]:
        async with rpc(address, connection_args=Security().get_connection_args("client")) as server:
            return await server.identity()

    with ThreadPoolExecutor(1) as pool:  # a notebook's thread already runs an event loop
        answer = pool.submit(asyncio.run, asyncio.wait_for(identity(), SECONDS_TO_CONNECT)).result()
    if answer["type"] != "Scheduler":
        raise ConnectionError(f"a Dask {answer['type'].lower()} answers there")


@contextmanager
def _without_dask_log() -> Iterator[None]:
    """Dask logs a traceback for each failure that is reported here in a sentence."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _feed(
    client: Any,
    setup: Setup,
    waiting: Iterator[int],
    keep: Callable[[Replicate, Versions | None], None],
    begin: Callable[[str], None],
    work: Work,
) -> None:
    task = _task(asdict(setup))
    pending: dict[int, Any] = {}
    threads, counted = -1, -math.inf
    while True:
        work.check()
        if time.monotonic() - counted >= _SECONDS_BETWEEN_HEAD_COUNTS:
            threads_before, threads, counted = threads, sum(client.nthreads().values()), time.monotonic()
            if threads != threads_before:
                begin(f"Replicates, {threads} at a time" if threads else "Waiting for Dask workers")
        room = max(_QUEUED_PER_THREAD * threads, _LEAST_QUEUED) - len(pending)
        if batch := list(islice(waiting, max(room, 0))):
            pending.update(zip(batch, client.map(task, batch, pure=False), strict=True))
        if not pending:
            return
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        finished = [future for future in pending.values() if future.status == "finished"]
        for replicate, versions in client.gather(finished, errors="skip"):
            keep(replicate, versions)
            del pending[replicate.index]
        for index in [index for index, future in pending.items() if future.status in ("error", "cancelled")]:
            keep(_failure(pending.pop(index), index), None)


def _failure(future: Any, index: int) -> Replicate:
    """A replicate returns its own errors, so this is the death of its workers or a fault of the cluster."""
    from distributed import KilledWorker

    error = future.exception()
    if isinstance(error, KilledWorker):
        return Replicate.failed(index, error)
    if isinstance(error, CancelledError):
        raise error
    cause = str(error).partition("\n")[0]
    raise InputError(
        f"The cluster cannot run this study ({type(error).__name__}: {cause}). Start the workers "
        "from the environment in which this mlhet is installed.",
        "--scheduler",
    )


def _task(fields: dict[str, Any]) -> Callable[[int], object]:
    """The task for the workers. It is a closure, which Dask sends whole.

    A module's function is sent by name, and would crash a worker that lacks mlhet.
    """

    def replicate(index: int) -> object:
        from mlhet.runs import cluster, journal

        return cluster.on_worker(fields, index), journal.own_versions()

    return replicate


def on_worker(fields: dict[str, Any], index: int) -> Replicate:
    setup = Setup(**fields)
    parameters = setup.current_parameters()
    if parameters is None:
        raise ImportError(f"a worker lacks version {setup.version} of the study {setup.study}")
    _prepare(setup.study, parameters)
    return run_replicate(find_study(setup.study), parameters, setup.seed, index, Work())


@cache
def _prepare(study: str, parameters: Parameters) -> None:
    """One BLAS thread from here on, as in a local run, so that the rounding is the same."""
    from threadpoolctl import threadpool_limits

    os.environ[BLAS_THREADS] = "1"  # for a BLAS that loads later
    find_study(study).prepare(parameters)
    threadpool_limits(1)
