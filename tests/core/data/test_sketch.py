import numpy as np
import pytest

from mlhet.core.data.sketch import Sketch, _distinct, _traces, tells_rows_apart


def rows(seed, n, digits=2, columns=3):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(n, columns)) + rng.normal(size=(n, 1))).round(digits)


@pytest.mark.parametrize(("shared", "others"), [(400, 0), (392, 0), (80, 0), (400, 800), (200, 200)])
def test_shared_rows_are_recognised_in_any_order_and_precision(shared, others):
    for seed in range(20):
        own = rows(seed, 400)
        new = np.vstack([rows(100 + seed, others), own[:shared][::-1]]).astype(np.float32).astype(float)
        assert Sketch.from_fields(Sketch.of(own).fields()).recognises(new)


@pytest.mark.parametrize(("digits", "columns"), [(2, 3), (1, 2), (2, 1), (0, 4), (0, 1), (-1, 1)])
@pytest.mark.parametrize("n", [40, 1000, 4000])
def test_rows_that_are_alike_by_chance_are_not(digits, columns, n):
    sketch = Sketch.of(rows(0, 1000, digits, columns))
    assert sum(sketch.recognises(rows(seed, n, digits, columns)) for seed in range(1, 101)) <= 1


def test_a_guess_at_one_value_of_a_known_subject_cannot_be_confirmed():
    """The best guess among 100 is the one that agrees most with its sum. Chance gets 1% right."""
    rng = np.random.default_rng(0)
    own = np.column_stack([rng.normal(size=300), rng.integers(100, size=300)])
    sums = Sketch.of(own).sums

    def is_guessed(known, secret):
        guesses = np.column_stack([np.full(100, known), np.arange(100.0)])
        keys = _distinct(guesses)[0]
        places, signs = _traces(keys, len(sums))
        return keys[np.argmax(signs * sums[places])] == _distinct(np.array([[known, secret]]))[0][0]

    assert np.mean([is_guessed(*row) for row in own]) < 0.08
    assert not any(Sketch.of(own).recognises(row[None]) for row in own[:50])


def test_saved_sketches_keep_their_meaning():
    values = np.column_stack([np.arange(20.0), np.full(20, np.nan)])
    assert Sketch.of(values).fields() == {
        "checksum": "5da5fe21afc40fd7",
        "twins": 0,
        "sums": [0, 0, 0, 2, -3, 1, -2, 0, 1, 1],
    }


def test_a_few_kinds_of_row_are_not_enough():
    assert tells_rows_apart(rows(0, 300))
    assert not tells_rows_apart(rows(0, 300, 1, 1))
