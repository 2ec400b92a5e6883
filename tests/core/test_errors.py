import pickle

import pytest

from mlhet import InputError
from mlhet.core.errors import in_python, in_shell, listing, worded


@pytest.mark.parametrize(
    ("text", "shell", "python"),
    [
        ("--per-class is 0.", "--per-class is 0.", "per_class= is 0."),
        ("Use --missing=drop.", "Use --missing drop.", 'Use missing="drop".'),
        ("(--fdr=0.1), or --no-header", "(--fdr 0.1), or --no-header", "(fdr=0.1), or header=False"),
        ('Give --decimal=",".', 'Give --decimal ",".', 'Give decimal=",".'),
    ],
)
def test_each_front_end_names_an_option_in_its_own_way(text, shell, python):
    assert (worded(text, in_shell), str(InputError(text))) == (shell, python)


@pytest.mark.parametrize("text", ['The column "--x" is empty.', "a--b", "Run `mlhet effect --by=site`."])
def test_users_names_and_whole_commands_stay_as_they_are(text):
    assert worded(text, in_python) == text


def test_an_error_keeps_its_option_between_processes():
    copy = pickle.loads(pickle.dumps(InputError("Raise --folds.", "--folds")))
    assert (copy.message, copy.option) == ("Raise --folds.", "--folds")


def test_names_with_commas_stay_apart_in_a_list():
    assert listing(["svm, north", "svm, south", "x"], 2) == "svm, north; svm, south and more"
    assert listing("abc", 2) == "a, b and more"
