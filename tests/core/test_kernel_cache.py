"""Kernels of our own, beside a copy of the core's compiling modules, each time in a new process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mlhet

HEAD = "from mlhet.core.compiled import kernel\n"
CALLER = HEAD + "from mlhet.core.callee import inner\n@kernel()\ndef outer(x):\n    return inner(x)\n"
CALLEE = HEAD + "@kernel()\ndef inner(x):\n    return x + {}\n"
PROGRAM = "from mlhet.core.caller import outer; print(outer(1), len(outer.stats.cache_hits))"


@pytest.fixture
def core(tmp_path):
    shutil.copytree(
        Path(mlhet.__file__).parent, tmp_path / "mlhet", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "mlhet/core/caller.py").write_text(CALLER)
    (tmp_path / "mlhet/core/callee.py").write_text(CALLEE.format(1))
    return tmp_path / "mlhet/core"


def answer_and_hits(core, before="", **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", before + PROGRAM]
    return tuple(
        map(int, subprocess.check_output(command, cwd=core.parents[1], env=inherited | environment).split())
    )


def test_loading_a_kernel_imports_no_other_packages_extension(core):
    about = core.parents[1] / "other-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: other\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[numba_extensions]\ninit = other:init\n")
    (about.parent / "other.py").write_text("def init():\n    print(7)\n")
    assert answer_and_hits(core) == (7, 2, 0)
    assert answer_and_hits(core) == (2, 1)


def test_the_cache_is_used_until_a_callee_changes_or_a_file_is_damaged(core):
    assert answer_and_hits(core) == (2, 0)
    assert answer_and_hits(core) == (2, 1)

    (core / "callee.py").write_text(CALLEE.format(5))
    assert answer_and_hits(core) == (6, 0)
    inner, outer = sorted(core.rglob("*.nbc"))  # the old ones are gone

    inner.write_bytes(b"")
    content = bytearray(outer.read_bytes())
    content[len(content) // 2] ^= 1
    outer.write_bytes(content)
    assert answer_and_hits(core) == (6, 0)
    assert answer_and_hits(core) == (6, 1)


def test_it_runs_where_no_folder_can_be_made(core):
    (core / "__pycache__").touch()
    assert answer_and_hits(
        core, XDG_CACHE_HOME=str(core / "__pycache__"), HOME=str(core / "__pycache__")
    ) == (2, 0)


def test_it_runs_where_the_disk_is_full(core):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
    assert answer_and_hits(core, no_room) == (2, 0)
    assert not list((core / "__pycache__").iterdir())


def test_kernels_are_compiled_though_numba_was_switched_off(core):
    assert answer_and_hits(core, NUMBA_DISABLE_JIT="1") == (2, 0)
