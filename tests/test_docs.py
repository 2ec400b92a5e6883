"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    words = (shlex.split(line, comments=True) for line in lines if line.startswith("mlhet "))
    return [arguments for _, *arguments in words if arguments[0] != "tui"]


def named(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if any(kind == "python" or commands(text) for kind, text in blocks(p))],
    ids=named,
)
def test_examples_run(page, mlhet, samples):
    shutil.copytree(samples, "sample_data")
    names = {}
    for language, text in blocks(page):
        if language == "python":
            exec(compile(text, named(page), "exec"), names)
            continue
        for arguments in commands(text):
            status, _, err = mlhet(*arguments)
            assert status == 0, f"mlhet {shlex.join(arguments)}\n{err}"


def test_links_lead_to_files_and_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in PAGES:
        for name, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                f"{named(page)}: {name}#{anchor}"
            )


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for _, text in blocks(PAGES[0]) for line in text.splitlines() if "pytest -n" in line]
    assert command in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize(
    "command",
    [
        "effect scores.csv --by site --score forest --threshold youden",
        "calibration scores.csv --score forest",
        "compare scores.csv scores_test.csv",
        "het sites sites.csv --repeats 1 --folds 2",
        "het fit sites.csv --where site=east",
        "het curve studies.csv",
    ],
)
def test_the_reference_has_every_json_key(command, mlhet, samples):
    def keys(value):
        for item in value if isinstance(value, list) else ():
            yield from keys(item)
        for key, item in value.items() if isinstance(value, dict) else ():
            yield re.sub("^(observed_expected|intercept|slope|brier)_", "", key)
            yield from () if key in ("options", "indicators") else keys(item)

    result = mlhet(*(samples / word if word.endswith(".csv") else word for word in command.split()), "--json")
    documented = re.findall(r"`(\w+)`", (ROOT / "docs/json.md").read_text(encoding="utf-8"))
    assert set(keys(result.json)) <= set(documented)
