"""Whole commands on the samples: a first run against a later one, and against a script's imports alone."""

import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import MLHET, Row, best_in_turns, best_process

ROOT = Path(__file__).parents[1]
TRIAL = "sample_data/trial.csv --arm arm --outcome improvement"

README_SECONDS, OTHER_SECONDS = 3, 10
"""How much longer a first run may take."""
COMPILING_MOST = [
    f"itr fit {TRIAL} --markers crp,age --learner owl",
    f"itr select {TRIAL} --candidates age,bmi,crp --method published",
    f"itr select {TRIAL} --candidates age,bmi,crp --method riskrfe",
    "effect sample_data/scores.csv --ci bootstrap",
    "run select --method published --replicates 2",
    "run petals",
]
MARKERS = "age,sex,bmi,smoker,duration,severity,crp,albumin,genotype"
AGAINST_IMPORTS = {
    f"itr fit {TRIAL} --markers {MARKERS} --save rule.json": 1.3,
    f"itr explore {TRIAL} --markers {MARKERS}": 1.3,
    f"itr select {TRIAL} --candidates {MARKERS}": 1.3,
    "itr predict rule.json sample_data/new_patients.csv": 3,
    "het sites sample_data/sites.csv": 1.3,
}


def readme_commands() -> list[str]:
    """Its analyses, without the word `mlhet`."""
    text = (ROOT / "README.md").read_text(encoding="utf-8").replace("\\\n", " ")
    lines = re.findall(r"^mlhet (?!tui|samples)(.*)", text, re.MULTILINE)
    return [shlex.join(shlex.split(line, comments=True)) for line in lines]


def _command(line: str, folder: str, cache: str) -> list[object]:
    """`folder` keeps any rule that one command saves for the next, and `cache` the compiled kernels."""
    words = [
        ROOT / word
        if word.startswith("sample_data/")
        else Path(folder, word)
        if word.endswith(".json")
        else word
        for word in shlex.split(line)
    ]
    return ["env", f"NUMBA_CACHE_DIR={cache}", MLHET, *words]


def _title(line: str) -> str:
    return (
        "`mlhet " + re.sub(r" (--(arm|outcome|markers|candidates|save) \S+|\S+\.(csv|json))", "", line) + "`"
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        imports = [sys.executable, "-c", "import pandas, sklearn.svm"]
        for line, target in AGAINST_IMPORTS.items():
            ours, theirs = best_in_turns([_command(line, folder, folder), imports], 5)
            yield Row(
                f"{_title(line)} on the sample",
                ours.seconds,
                "Importing pandas and `sklearn.svm`",
                theirs.seconds,
                target,
            )

        for lines, allowed in ((readme_commands(), README_SECONDS), (COMPILING_MOST, OTHER_SECONDS)):
            for line in lines:
                warm = best_process(_command(line, folder, folder))
                with tempfile.TemporaryDirectory() as empty:
                    cold = best_process(_command(line, folder, empty), repeats=1)
                yield Row(
                    f"First run of {_title(line)}",
                    cold.seconds,
                    f"A later run, plus {allowed} s",
                    warm.seconds + allowed,
                    target=1,
                    note=f"A later run takes {warm.seconds:.2f} s",
                )
