"""Keys act on the row under the cursor, and each has one meaning."""

import pytest

from tests.tui.conftest import SITES, TRIAL


async def test_a_site_is_left_out_and_compared_in_two_keys_and_comes_back_with_one(session, mlhet):
    async with session() as user:
        await user.start("Sites", SITES)
        first, names = user.app.pane.finished, [name for name, _ in user.app.pane.view.board.panel.block.rows]
        await user.press("down")
        assert f"ROC at {names[1]}" in user.screen and f"ROC at {names[0]}" not in user.screen
        await user.press("x")
        data = user.app.pane.finished.report.data
        old, new = (f"{each['new_site_auc'].value:.2f}" for each in (first.report.data, data))
        assert f"Without {names[1]}: AUC {new} (was {old})" in user.screen and f"(mean {new})" in user.screen
        await user.press("u")
        assert user.app.pane.finished is first and user.app.pane.is_current() and "Without" not in user.screen
    direct = mlhet(
        "het", "sites", "sites.csv", "--repeats=1", "--seed=3", f"--where=site!={names[1]}", "--json"
    )
    assert data["f"].value == direct.json["f"]["value"]


@pytest.mark.parametrize("key", "xo")
async def test_a_marker_is_left_out_or_kept_alone(session, key):
    async with session() as user:
        await user.start("Trial", TRIAL)
        await user.go_to_tab("Markers")
        marker = user.app.pane.view.board.panel.table.rows[0][0]
        await user.press(key)
        (left,) = user.app.pane.finished.command.values["--markers"]
        assert (left == marker) == (key == "o") and "[Markers]" in user.screen


async def test_only_one_group_is_kept_and_the_menu_finds_the_key_by_another_word(session):
    async with session() as user:
        await user.start("Effect", {"FILE": ("scores.csv",), "--by": ("site",)})
        site = user.app.pane.view.board.panel.stands_for.level
        await user.type(["ctrl+p", *"drop", "enter"])
        assert user.app.pane.finished.command.values["--where"] == (f"site!={site}",)
        await user.press("u", "home", "o")
        values = user.app.pane.finished.command.values
        assert values["--where"] == (f"site={site}",) and "--by" not in values


async def test_esc_goes_back_a_question_and_then_a_pane(session):
    async with session("trial.csv") as user:
        await user.press("f7")
        await user.answer("sex")
        await user.press("escape")
        assert "Which column holds the arm?" in user.screen and not user.app.pane.choices.get("--arm")
        await user.press("escape")
        assert user.app.pane.NAME == "Data"


async def test_esc_cancels_no_job(session, gate):
    async with session("scores.csv") as user:
        await user.start("Sites", SITES)
        await user.fill("--seed", "4")
        gate.clear()
        await user.send("enter", "escape", "escape")
        gate.set()
        await user.settle()
        assert user.app.panes["Sites"].finished.command.values["--seed"] == ("4",)


async def test_the_threshold_for_90_per_cent_sensitivity_takes_five_keys_and_outlasts_compare(session):
    async with session("scores.csv") as user:
        await user.type(["t", "enter", *"90", "enter"])
        assert 0.9 <= user.result.sensitivity.value < 0.91
        threshold = user.result.threshold
        await user.press("f4", "f3")
        assert user.app.pane.sliders.fields[0].value == pytest.approx(threshold, rel=1e-3)


async def test_d_goes_along_to_the_plan_which_takes_per_cent_and_says_why_it_needs_more_sites(session):
    async with session() as user:
        await user.type(["f5", *"1.5", "down", *"0.6", "down", "4", "enter", "f5", *"plan", "enter"])
        assert "needs 16 sites" in user.screen and "With unlimited subjects, 3" in user.screen
        sweep, forecast = (panel.block for panel in user.app.pane.view.board.level.panels)
        assert sweep.y_range[1] >= 16 and max(forecast.series[0].x) >= 16
        await user.type([*["down"] * 4, *"75"])
        assert user.app.pane.finished.command.values["--target"] == ("0.75",)
