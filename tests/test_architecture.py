"""What holds of the whole package, and that import-linter cannot check."""

import ast
import inspect
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

import mlhet
from mlhet.commands.catalog import COMMANDS, find_command, members_of
from mlhet.views import VIEWS

PACKAGE = Path(mlhet.__file__).parent
NODES = [node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
CLASSES = [node for node in NODES if isinstance(node, ast.ClassDef)]


def test_no_two_classes_share_a_name():
    """But for `Study`: a user's study in `core.data`, and the simulation study of docs/adding-a-study.md."""
    counts = Counter(node.name for node in CLASSES)
    assert {name: count for name, count in counts.items() if count > 1} == {"Study": 2}


def test_every_result_has_a_view():
    results = {node.name for node in CLASSES if "Result" in map(ast.unparse, node.bases)}
    assert results == set(VIEWS)
    assert all(callable(import_module(f"mlhet.views.{name}").report) for name in VIEWS.values())


def test_type_checkers_see_the_names_that_the_package_gives():
    tree = ast.parse((PACKAGE / "__init__.py").read_bytes())
    block = next(node for node in tree.body if isinstance(node, ast.If))
    seen = {alias.name: line.module.removeprefix("mlhet.") for line in block.body for alias in line.names}
    assert seen == mlhet._MODULES


@pytest.mark.parametrize("name", mlhet._MODULES)
def test_the_api_reference_has_every_public_name(name):
    assert f"`{name}" in (PACKAGE.parent / "docs/api.md").read_text(encoding="utf-8")
    assert inspect.getdoc(getattr(mlhet, name))


@pytest.mark.parametrize("name", [name for top in COMMANDS for name in members_of(top)])
def test_a_commands_settings_have_their_own_flags_and_labels(name):
    settings = find_command(name).settings
    assert (
        len({each.flag for each in settings})
        == len({each.option.label for each in settings})
        == len(settings)
    )
