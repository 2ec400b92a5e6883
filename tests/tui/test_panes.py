import json
import re
import shlex
import time
from pathlib import Path

import numpy as np
import pytest

from mlhet.commands.catalog import COMMANDS, members_of
from mlhet.tui.app import PANES
from mlhet.tui.state.command_line import CommandLine
from mlhet.tui.state.requests import OpenFiles
from mlhet.tui.state.samples import SAMPLES
from mlhet.views.report import Chart

TRIAL = {
    "FILE": ("trial.csv",),
    "--arm": ("arm",),
    "--outcome": ("improvement",),
    "--lower-is-better": ("no",),
}


@pytest.mark.parametrize(
    ("pane", "command", "values"),
    [
        (
            "Effect",
            "",
            {"FILE": ("scores.csv", "scores_test.csv"), "--ci": ("delong",), "--partial": ("0.8", "1")},
        ),
        (
            "Compare",
            "",
            {"FILE": ("scores.csv",), "--score": ("score", "forest"), "--where": ("site!=north",)},
        ),
        ("Calculator", "het predict", {"--d": ("2",), "--f": ("-0.2",), "--subtypes": ("2",)}),
        ("Calculator", "het estimate", {"FILE": ("weights_north.csv", "weights_south.csv")}),
        ("Calculator", "power", {"--auc": ("0.7",), "--prevalence": ("0.3",)}),
        ("Sites", "", {"FILE": ("sites.csv",), "--covariates": ("age",), "--model": ("lda",)}),
        ("Trial", "itr explore", {**TRIAL, "--markers": ("crp", "sex"), "--lower-is-better": ("yes",)}),
        ("Runs", "run sim", {"--replicates": ("6",), "--features": ("40",)}),
    ],
)
async def test_the_command_shown_gives_the_same_result(session, mlhet, pane, command, values):
    async with session() as user:
        await user.start(pane, values, command)
        await user.press(*["left"] * (pane == "Effect"))
        await user.save("app.json")
        await user.press("ctrl+l", "enter")
        program, *arguments = shlex.split(user.app.clipboard)
        assert values.items() <= user.app.pane.finished.command.values.items()
    if pane == "Runs":
        Path("mlhet-runs").rename("earlier")  # or the command would only read the app's replicates
    assert program == "mlhet"
    assert mlhet(*arguments, "--json").json == json.loads(Path("app.json").read_text())


@pytest.mark.parametrize("index", range(len(SAMPLES)))
async def test_each_sample_opens_on_its_answer_and_no_tab_names_a_flag(session, index):
    async with session() as user:
        await user.press(*["down"] * index, "enter")
        pane = user.app.pane
        assert SAMPLES[index].pane == pane.NAME and pane.view.board.has_focus
        board = pane.view.board
        assert any(isinstance(panel.block, Chart) for panel in board.level.panels) and not board.panels_after
        names = [*pane.view.tabs.names, *(task.title for task in pane.TASKS)]
        assert len(names) == len(set(names))
        for name in pane.view.tabs.names:
            assert f"[{name}]" in user.screen and pane.finished.report.verdict[:40] in user.screen
            assert not re.search(r"(?<!-)--[a-z]", user.screen) and "fault" not in user.screen
            await user.press("]")


async def test_no_first_visit_is_an_error_and_every_command_has_a_place(session):
    async with session() as user:
        for key in range(3, len(PANES) + 1):
            await user.press(f"f{key}" if user.app.pane.NAME == "Calculator" else str(key))
            assert PANES[key - 1] == user.app.pane.NAME and "! " not in user.screen
        offered = {
            task.command for pane in user.app.panes.values() if hasattr(pane, "TASKS") for task in pane.TASKS
        }
    assert {name for group in COMMANDS for name in members_of(group)} <= offered


async def test_probabilities_get_a_tab_for_their_calibration(session):
    async with session() as user:
        await user.start("Effect", {"FILE": ("scores.csv",), "--score": ("forest",)})
        await user.go_to_tab("Calibration")
        assert "slope" in user.screen.lower() and "^g Calibration in full" in user.screen


async def test_probabilities_go_on_to_each_sites_calibration_and_back(session):
    async with session() as user:
        await user.start("Effect", {"FILE": ("scores.csv",), "--score": ("forest",)})
        await user.press("right")
        sizes = user.app.pane.finished.command
        await user.press("ctrl+g")
        await user.go_to_tab("Sites")
        assert "Observed/expected of forest by site" in user.screen and "Threshold" not in user.screen
        assert str(user.app.pane.finished.command) == "mlhet calibration scores.csv --score forest"
        await user.press("ctrl+g")
        assert user.app.pane.finished.command == sizes
        await user.press("f9", "down", "enter")
        assert user.app.pane.finished.command.name == "calibration"


@pytest.mark.parametrize("pane", ["f3", "f4"])
async def test_another_table_opens_on_its_effect_sizes_after_a_calibration(session, pane):
    async with session() as user:
        await user.start("Effect", {"FILE": ("scores.csv",), "--score": ("forest",)})
        await user.press("ctrl+g", "f2", pane)
        await user.open("scores_test.csv")
        await user.press(*["f3"] * (pane != "f3"))
        assert str(user.app.pane.finished.command) == "mlhet effect scores_test.csv"


async def test_a_heat_map_is_not_cut_to_make_room_for_other_tabs_charts(session):
    names = ("amsterdam", "barcelona", "copenhagen", "dublin")
    generator = np.random.default_rng(0)
    rows = [
        ",".join(map(str, [site, at % 2, *generator.normal(at % 2, 1, 6)]))
        for site in names
        for at in range(40)
    ]
    Path("named.csv").write_text("\n".join(["site,label,f1,f2,f3,f4,f5,f6", *rows]))
    async with session(size=(120, 35)) as user:
        await user.start("Sites", {"FILE": ("named.csv",), "--repeats": ("1",)})
        await user.go_to_tab("Features")
        assert re.search(" +".join(names), user.screen), user.screen


async def test_every_task_of_the_calculator_opens_working_on_its_first_slider(session):
    async with session() as user:
        await user.press("f5")
        pane = user.app.pane
        for task in pane.TASKS:
            await user.type(["f5", *task.title, "enter"])
            before = pane.finished
            assert before.command.name == task.command and pane.sliders.fields[0].has_focus
            await user.press("right")
            assert pane.is_current() and pane.finished.command != before.command


async def test_a_slider_follows_the_mouse_and_a_pinned_curve_stays(session):
    async with session() as user:
        await user.press("f5", "p")
        row = next(at for at, line in enumerate(user.screen.splitlines()) if "Shared pattern (f)" in line)
        await user.pilot.click(offset=(user.screen.splitlines()[row].rindex("─"), row))
        await user.press("up")
        assert user.app.pane.finished.command.values["--f"] == ("1",)
        _, now, pinned, *_ = user.app.pane.view.board.level.panels[0].block.series
        assert pinned.name == "pinned: Shared pattern (f) 0.5" and now.y[-1] > pinned.y[-1]


async def test_the_calculator_takes_d_from_the_scores(session):
    async with session("scores.csv") as user:
        d = user.result.d_ml_auc.value
        await user.press("f5", "ctrl+g")
        assert user.app.pane.finished.command.values["--d"] == (f"{d:.4g}",)


async def test_a_guessed_setting_shows_the_value_in_use(session):
    async with session("scores.csv") as user:
        await user.press("ctrl+e")
        assert re.search(r"True labels +diagnosis", user.screen) and "Random seed" not in user.screen


async def test_no_one_threshold_is_shown_as_in_use_where_each_score_has_its_own(session):
    async with session() as user:
        await user.start("Compare", {"FILE": ("scores.csv",), "--score": ("score", "forest")})
        assert "--label" in user.app.pane.in_use and "--threshold" not in user.app.pane.in_use


async def test_the_result_follows_a_file_that_grows(session, monkeypatch):
    monkeypatch.setattr("mlhet.tui.panes.table._SECONDS_BETWEEN_POLLS", 0.02)
    Path("live.csv").write_text("label,score\n0,1\n1,3\n0,2\n1,4\n")
    async with session("live.csv") as user:
        assert user.result.auc.value == 1
        with Path("live.csv").open("a") as file:
            file.write("1,0\n1,0\n")
        await user.until(lambda: user.result.auc.value == 0.5)


async def test_a_marker_opens_to_the_outcome_by_arm_and_its_table_sorts_and_filters(session):
    async with session() as user:
        await user.start("Trial", {**TRIAL, "--markers": ("age", "bmi", "crp", "sex")})
        await user.go_to_tab("Markers")
        await user.type(["s", *"marker high", "enter", "/", *"adj<0.01", "enter"])
        assert [row[0] for row in user.app.pane.view.board.panel.shown_table().rows] == ["crp", "age"]
        await user.press("down", "enter")
        assert "Markers › age" in user.screen and "biologic" in user.screen
        await user.press("escape")
        assert "[Markers]" in user.screen and "2 of 4" in user.screen


async def test_roles_filters_and_joins_in_data_hold_in_the_analysis(session, mlhet):
    Path("a.csv").write_text("who,kind,ward\n" + "".join(f"p{i},{i % 2},{'xyz'[i % 3]}\n" for i in range(90)))
    Path("b.csv").write_text("who,level\n" + "".join(f"p{i},{i % 7 + i % 2}\n" for i in reversed(range(90))))
    async with session("a.csv") as user:
        assert "a.csv · 90 rows · 3 columns · filter: none" in user.screen and "3 values" in user.screen
        await user.type(["j", *"b.csv", "enter", "enter", "right", "L", "right"])
        await user.type(["/", "ctrl+u", *"wart=x", "enter"])
        assert 'Did you mean "ward"?' in user.screen and "--where" not in user.app.pane.table.values
        await user.type(["ctrl+u", *"ward!=x", "enter", "right", "S", "s", "s"])
        assert (
            "60 rows · 4 columns" in user.screen and "SCORE" in user.screen and user.app.pane.grid.cell == "7"
        )
        await user.press("enter", "enter")
        auc = user.result.auc.value
        await user.press("f2", "u", "f3")
        assert user.result.n_positive == 45
    options = "--join b.csv --on who --where ward!=x --label kind --score level --json"
    assert auc == mlhet("effect", "a.csv", *options.split()).json["results"][0]["auc"]["value"]


async def test_the_grid_reaches_the_last_cell_of_a_long_and_wide_table(session):
    head = ",".join(f"c{at}" for at in range(40))
    Path("long.csv").write_text(head + "\n" + "".join(f"{i}," * 39 + f"{7 * i}\n" for i in range(3000)))
    async with session("long.csv") as user:
        await user.type(["end", "n", *"c39", "enter"])
        assert "20993" in user.screen and "row 3,000 of 3,000, column 40 of 40" in user.screen


async def test_a_number_at_the_edge_of_the_grid_is_whole_or_marked_as_cut(session):
    Path("wide.csv").write_text(",".join("abcdefghij") + "\n" + (",".join(["123456789"] * 10) + "\n") * 3)
    async with session("wide.csv", size=(83, 24)) as user:
        assert set(re.findall(r"123\S*", user.screen.splitlines()[6])) == {"123456789", "123456…"}


async def test_the_history_sets_results_side_by_side_reopens_them_and_saves_them_all(session):
    async with session("scores.csv", size=(160, 40)) as user:
        first = user.app.pane.finished
        await user.press("right", "right", "right")
        await user.choose("--score", "forest")
        await user.press("f9", "space")
        assert len(user.app.sitting.history) == 3  # the three steps are one
        assert user.screen.count("[Summary]") == 2
        await user.press("space")
        await user.save("all.html")
        await user.press("enter")
        assert user.app.pane.finished is first and user.app.pane.is_current()
    page = Path("all.html").read_text()
    assert all(part in page for part in ("--threshold", "--score forest", "image/svg"))


async def test_the_panels_of_a_figure_are_saved_one_by_one(session):
    async with session() as user:
        await user.press("f5")
        await user.save("fig-panel.svg")
    assert len(list(Path().glob("fig-panel-?.svg"))) > 1


async def test_a_run_grows_is_cancelled_and_is_extended_from_the_list(session, slow_jobs, mlhet):
    async with session() as user:
        await user.press("f8")
        assert "Which study?" in user.screen and user.screen.count("?") > len(members_of("run"))
        await user.press("enter")
        await user.send(*"100000", "ctrl+r")
        await user.until(lambda: "/100,000" in user.screen and "paper's lowest" in user.screen)
        await user.press("ctrl+c")
        assert "Ctrl+R resumes it" in user.screen and user.app.pane.finished is None
    stored = mlhet("run", "report", next(Path("mlhet-runs").iterdir()), "--json").json["replicates"]
    async with session() as user:
        await user.press("f8", "ctrl+o")
        assert f"unfinished, {stored:,} of 100,000" in user.screen
        await user.press("enter")
        await user.fill("--replicates", str(stored + 3))
        assert user.app.pane.choices.get("--replicates") == (str(stored + 3),)
        await user.press("ctrl+r")
        assert user.app.pane.finished.report.data["replicates"] == stored + 3


async def test_a_published_table_is_chosen_from_a_list_and_then_waits(session):
    async with session() as user:
        await user.press("f8")
        await user.answer("tables")
        await user.press("enter")
        assert "Which table?" in user.screen and "Gaussian kernel" in user.screen
        await user.press("down", "enter")
        assert user.app.pane.choices.get("TABLE") == ("S2",) and not user.app.pane.runner.command


async def test_a_question_offers_no_answer_that_would_only_ask_again(session):
    head, first, *rest = Path("trial.csv").read_text().splitlines()
    cells = first.split(",")
    cells[head.split(",").index("age")] = ""
    Path("trial.csv").write_text("\n".join([head, ",".join(cells), *rest]))
    async with session() as user:
        await user.start("Trial", {**TRIAL, "--markers": ("age",)})
        assert user.app.pane.asker.listed == ["impute", "drop"]
        await user.press("ctrl+e")
        assert re.search(r"Horizon +the last round time.*…", user.screen)
        assert "A table with a row for each patient." in user.screen


async def test_a_first_result_that_takes_long_leaves_no_blank_screen(session, slow_jobs, monkeypatch):
    def until_cancelled(command, work):
        while True:
            work.advance(0)
            time.sleep(0.01)

    monkeypatch.setattr(CommandLine, "run", until_cancelled)
    async with session() as user:
        user.app.post_message(OpenFiles(["sites.csv"], "Sites"))
        await user.until(lambda: "The other panes can be used" in user.screen)
        await user.press("ctrl+c")
        assert "Cancelled" in user.screen and "The other panes" not in user.screen


async def test_every_patient_can_be_found_among_the_recommendations(session, mlhet):
    mlhet("itr", "fit", "trial.csv", "--arm=arm", "--outcome=improvement", "--markers=age", "--save=r.json")
    async with session() as user:
        await user.start("Trial", {"FILE": ("trial.csv",), "RULE": ("r.json",)}, "itr predict")
        assert len(user.app.pane.view.board.panel.table.rows) == 600


async def test_a_small_screen_says_how_to_reach_the_next_task_and_to_start_a_study(session):
    async with session() as user:
        await user.press("f7")
        assert "F7" in user.screen.splitlines()[1]
        await user.press("f8", "enter")
        assert "Ctrl+R runs it" in user.screen and "models?" in user.screen


async def test_a_list_of_files_or_of_columns_to_omit_asks_a_real_question(session):
    async with session() as user:
        await user.press("f7", "enter")
        assert "Which file?" in user.screen
        await user.press("escape")
        await user.start("Sites", {"FILE": ("sites.csv",), "--repeats": ("1",)})
        await user.go_to("--exclude")
        assert "Which columns should be left out?" in user.screen
