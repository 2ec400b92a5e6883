"""One replicate of a study, which depends on nothing but the parameters, the seed and its index."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mlhet.core.errors import Cancelled
from mlhet.core.studies.parameters import Parameters, Value
from mlhet.core.studies.protocol import Study
from mlhet.core.work import Work, as_worker


@dataclass(frozen=True, slots=True)
class Replicate:
    index: int
    """From 0."""
    rows: tuple[Mapping[str, Value], ...] = ()
    """In plain Python values, with None for undefined, so that they are the same once stored and read."""
    error: str | None = None
    """Why it failed, if it did."""

    @classmethod
    def failed(cls, index: int, error: BaseException) -> "Replicate":
        return cls(index, error=f"{type(error).__name__}: {error}"[:500])


class _OwnWork(Work):
    """Is cancelled with the run, but keeps a replicate's stages off the run's progress bar."""

    def __init__(self, run: Work) -> None:
        super().__init__()
        self._run = run

    def check(self) -> None:
        self._run.check()


def run_replicate(study: Study, parameters: Parameters, seed: int, index: int, work: Work) -> Replicate:
    """A failure is returned, not raised, so that it is recorded and the run goes on."""
    import numpy as np

    generator = np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(index,))))
    try:
        with as_worker():
            rows = study.replicate(parameters, generator, _OwnWork(work))
        return Replicate(index, tuple({name: _plain(value) for name, value in row.items()} for row in rows))
    except Cancelled:
        raise
    except Exception as error:
        return Replicate.failed(index, error)


def _plain(value: Any) -> Value:
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, int | float | str | None):
        raise TypeError(f"a row holds numbers and text, not a {type(value).__name__}")
    return None if isinstance(value, float) and not math.isfinite(value) else value
