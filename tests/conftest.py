import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from mlhet import cli

# The same examples at every run, and no verdict that rests on the machine's speed.
settings.register_profile(
    "steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")


def pytest_make_parametrize_id(val, argname):
    """Keeps a file's bytes out of its test's name.

    A gzip or zip file holds the time of its making, and parallel workers must agree on every name.
    """
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def reference_data():
    """Real data sets and other tools' answers, which are not ours to ship."""
    folder = os.environ.get("MLHET_REFERENCE_DATA")
    if not folder:
        pytest.skip("MLHET_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "sample_data"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def mlhet(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, from an empty folder: `mlhet("effect", path, "--json").json`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
