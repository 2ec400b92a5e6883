from pytest import approx


def test_json_has_the_three_figures(mlhet):
    document = mlhet("convert", "--d", 2, "--json").json
    assert [document[key] for key in ("accuracy", "auc", "d")] == approx([0.841345, 0.921350, 2], abs=1e-6)


def test_n_adds_intervals(mlhet):
    assert mlhet("convert", "--accuracy", 0.8, "--n", 100, "--json").json["accuracy_sd"] == approx(0.04)
    assert "0.800 [0.711, 0.867]" in mlhet("convert", "--accuracy", 0.8, "--n", 100).out


def test_a_percentage_is_refused(mlhet):
    status, _, err = mlhet("convert", "--accuracy", 80)
    assert status == 2 and "give 0.8" in err
