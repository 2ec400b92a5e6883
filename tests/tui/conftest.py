import gc
import shutil
from contextlib import asynccontextmanager

import pytest

from benchmarks.user import User
from mlhet.files.tables import keep_tables
from mlhet.tui.app import MlhetApp
from mlhet.tui.job import stop_all


@pytest.fixture
def session(tmp_path, monkeypatch, samples):
    """`async with session("scores.csv") as user`, in a folder that holds the samples."""
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / ".home"))
    monkeypatch.setattr("mlhet.tui.type_ahead._LONGEST_HOLD", 180)  # however busy the machine is
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # as the command does

    @asynccontextmanager
    async def start(*files, size=(80, 24), **options):
        app = MlhetApp(files, **options)
        async with app.run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            yield user
        assert stop_all(120)
        if app.fault:
            raise app.fault

    yield start
    gc.set_threshold(*thresholds)
    keep_tables(False)
