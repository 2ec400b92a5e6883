"""Whole jobs, by keyboard."""

import csv
import json
from pathlib import Path

import pytest

sizes = pytest.mark.parametrize("size", [(80, 24), (200, 50)])


@sizes
async def test_a_score_file_to_a_saved_table(session, mlhet, size):
    async with session(size=size) as user:
        await user.open("scores.csv")
        assert all(part in user.screen for part in ("Sensitivity", "d_ML AUC", "1 − specificity", "●"))
        before = user.result.sensitivity.value
        await user.press("shift+right", "right")
        threshold, after = user.result.threshold, user.result.sensitivity.value
        assert threshold > 0 and after < before and f"Sensitivity     {after:.3f}" in user.screen
        await user.save("table.csv")
        assert "Saved table.csv" in user.screen
    assert (
        Path("table.csv").read_text()
        == mlhet("effect", "scores.csv", "--threshold", threshold, "--format", "csv").out
    )
    assert float(next(csv.DictReader(Path("table.csv").read_text().splitlines()))["sensitivity"]) == after


@sizes
async def test_a_multi_site_table_to_a_study_plan(session, mlhet, size):
    async with session(size=size) as user:
        await user.open("sites.csv")
        await user.press("f6", "ctrl+r")
        assert "f among these sites" in user.screen
        await user.press("ctrl+g")
        await user.fill("--target", "0.7")
        assert "70.0% at a new site needs" in user.screen
        await user.save("plan.json")
    saved = json.loads(Path("plan.json").read_text())
    direct = mlhet("het", "plan", "sites.csv", "--target", 0.7, "--json").json
    assert saved["sites"] == direct["sites"]
    assert saved["ceiling"] == pytest.approx(direct["ceiling"], abs=1e-3)  # the form shows four digits


@sizes
async def test_a_trial_to_a_saved_rule_and_on_to_new_patients(session, mlhet, size):
    async with session(size=size) as user:
        await user.press("f7")
        await user.open("trial.csv")
        await user.choose("--arm", "arm")
        await user.choose("--outcome", "improvement")
        await user.choose("--candidates", "age", "bmi")
        await user.press("ctrl+r")
        assert "Selected age" in user.screen
        await user.press("ctrl+s", "enter")
        await user.choose("TASK", "predict")
        await user.open("new_patients.csv")
        await user.press("ctrl+r")
        in_app = user.app.pane.finished.report.data["recommended"]
    recommended = mlhet("itr", "predict", "itr-select-rule.json", "new_patients.csv", "--json").json[
        "recommended"
    ]
    assert recommended == list(in_app) and set(recommended) == {"standard", "biologic"}
