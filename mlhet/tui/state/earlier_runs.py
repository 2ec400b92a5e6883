"""Stored runs, as the start screen and the Runs pane offer them."""

from mlhet.core.errors import flag_of
from mlhet.core.studies import all_studies
from mlhet.runs.listing import EarlierRun
from mlhet.tui.state.command_line import Values, as_words


def question_of(study: str) -> str:
    found = all_studies().get(study)
    return found.question or found.description if found else study


def resuming_values(run: EarlierRun) -> Values:
    given = {"replicates": run.requested, "seed": run.setup.seed or None, "out": run.folder}
    words = {flag_of(name): as_words(value) for name, value in {**run.setup.changed(), **given}.items()}
    return {flag: each for flag, each in words.items() if each}
