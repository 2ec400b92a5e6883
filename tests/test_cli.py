import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mlhet import __version__
from mlhet.commands.catalog import COMMANDS, members_of

EVERY_COMMAND = ["samples", *(name for top in COMMANDS for name in members_of(top))]


def shell(line, **environment):
    program = f"{shlex.quote(sys.executable)} -m mlhet"
    script = f'set -o pipefail; mlhet() {{ {program} "$@"; }}; {line}'
    return subprocess.run(["bash", "-c", script], capture_output=True, env={**os.environ, **environment})


def test_version(mlhet):
    assert mlhet("--version") == (0, f"mlhet {__version__}\n", "")


@pytest.mark.parametrize("name", ["tui", *EVERY_COMMAND])
def test_help_has_an_example(mlhet, name):
    status, out, _ = mlhet(*name.split(), "--help")
    assert status == 0 and f"mlhet {name}" in out.partition("Example")[2]


def test_a_mistyped_command_gets_a_suggestion(mlhet):
    status, _, err = mlhet("efect")
    assert status == 2 and "Did you mean 'effect'?" in err


def test_a_bad_value_is_refused_in_plain_words(mlhet):
    status, _, err = mlhet("run", "select", "--method", "lasso")
    assert status == 2 and "--method must be one of" in err and "not lasso" in err
    assert (
        mlhet("run", "select", "--method", "SAS", "--replicates", 1, "--json").json["options"]["method"]
        == "sas"
    )


def test_completion():
    completing = {"_MLHET_COMPLETE": "complete_bash", "COMP_WORDS": "mlhet het p", "COMP_CWORD": "2"}
    assert shell("mlhet", **completing).stdout.split() == [b"predict", b"plan", b"pool"]


def test_the_format_follows_the_ending_of_the_output(mlhet):
    assert mlhet("convert", "--auc", 0.8, "--output", "out.md") == (0, "", "")
    assert Path("out.md").read_text() == mlhet("convert", "--auc", 0.8, "--format", "markdown").out


@pytest.mark.parametrize("name", ["roc.png", "table.XLSX", "loop"])
def test_an_output_that_could_not_be_opened_is_refused(mlhet, name):
    Path("loop").symlink_to("loop")
    status, _, err = mlhet("convert", "--auc", 0.8, "--output", name)
    assert status == 2 and name in err and not Path(name).exists()


def test_a_dash_is_standard_output(mlhet):
    assert mlhet("convert", "--auc", 0.8, "--output", "-") == mlhet("convert", "--auc", 0.8)


def test_a_closed_standard_output_is_no_fault(mlhet):
    assert shell("mlhet convert --auc 0.8 --output out.md >&-").returncode == 0


@pytest.mark.parametrize("group", [[], ["het"], ["itr"], ["run"]])
def test_no_command_is_described_in_half_a_sentence(mlhet, group):
    assert "..." not in mlhet(*group, "--help").out.partition("Commands:")[2]


def test_output_never_replaces_an_input(mlhet, samples):
    shutil.copy(samples / "scores.csv", "scores.csv")
    assert mlhet("effect", "scores.csv", "--output", "./scores.csv").status == 2
    assert shell("mlhet effect - --output scores.csv < scores.csv").returncode == 2
    assert Path("scores.csv").read_bytes() == (samples / "scores.csv").read_bytes()


def test_a_missing_extra_names_the_install_command(mlhet, samples, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, err = mlhet("effect", samples / "scores.csv", "--plot", "roc.png")
    assert (status, out) == (2, "") and 'pip install ".[plot]"' in err


def test_our_own_fault_exits_with_1_and_no_traceback(mlhet, monkeypatch):
    monkeypatch.setattr("mlhet.core.effects.conversion.convert", lambda **_: 1 / 0)
    status, _, err = mlhet("convert", "--d", 1)
    assert status == 1 and "fault in mlhet" in err and "Traceback" not in err


@pytest.mark.parametrize("format", ["table", "json"])
def test_a_closed_pipe_is_no_error(samples, format):
    ended = shell(f"mlhet effect {shlex.quote(str(samples / 'scores.csv'))} --format {format} | true")
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_an_ascii_locale_gets_ascii(mlhet):
    Path("scores.csv").write_text("label,größe\n0,1\n1,3\n0,2\n1,4\n0,3.5\n", encoding="utf-8")
    ended = shell("mlhet effect scores.csv", LC_ALL="C")
    assert ended.returncode == 0 and ended.stdout.isascii() and b"Sensitivity" in ended.stdout


def test_the_app_needs_a_terminal():
    ended = shell("mlhet tui < /dev/null")
    assert ended.returncode == 2 and b"needs a terminal" in ended.stderr


def test_the_shipped_samples_are_what_the_package_generates(mlhet, samples):
    def contents(folder):
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}

    assert mlhet("samples", "new").status == mlhet("samples", "new").status == 0
    assert contents("new") == contents(samples)
    Path("new/trial.csv").write_text("mine")
    assert mlhet("samples", "new").status == 2 and Path("new/trial.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import mlhet.cli, mlhet.tui.launch", {"numpy", "pandas", "scipy", "numba", "sklearn"}),
        ("import mlhet; [getattr(mlhet, name) for name in mlhet.__all__]", {"typer", "textual"}),
        ("from mlhet import cli; assert not cli.run(['convert', '--auc', '0.8'])", {"pydantic"}),
    ],
)
def test_imports_stay_lazy(code, absent):
    printed = subprocess.check_output(
        [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True
    )
    assert not absent & set(printed.split())


def test_help_shows_no_default_for_an_empty_list(mlhet):
    assert "()" not in mlhet("effect", "--help").out


def test_a_tilde_is_home_wherever_a_file_is_named(mlhet, monkeypatch, tmp_path):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    assert mlhet("samples", "~/data").status == 0
    assert mlhet("effect", "~/data/scores.csv", "--output=~/result.md").status == 0
    assert "AUC 0.83" in (home / "result.md").read_text() and not Path("~").exists()


@pytest.mark.parametrize("line", ["samples", "effect", "run sim --replicates 1 --out"])
def test_an_empty_name_is_not_the_current_folder(mlhet, line):
    status, _, err = mlhet(*line.split(), "")
    assert status == 2 and "an empty one" in err and not any(Path().iterdir())


def test_a_dash_is_no_file_for_any_option_that_writes(samples, tmp_path):
    done = shell(f"cd {tmp_path}; mlhet het sites {samples / 'sites.csv'} --scores - --output report.txt")
    assert done.stdout.startswith(b"subject,site,label,score") and not (tmp_path / "-").exists()


def test_a_second_class_or_column_never_replaces_the_first(mlhet):
    rows = (f"{'abc'[i % 3]},{i % 7},{i % 2},{i % 5}\n" for i in range(60))
    Path("s.csv").write_text("label,score,sex,site\n" + "".join(rows))
    start = ["effect", "s.csv", "--negative", "rest", "--json", "--positive"]
    status, _, err = mlhet(*start, "a", "--positive", "b")
    assert status == 2 and '--positive "a,b"' in err
    assert "--by is given more than once" in mlhet(*start, "a", "--by", "sex", "--by", "site").err
    result = mlhet(*start, "a,b", "--positive", "a,b", "--seed", 1, "--seed", 2).json
    assert (result["results"][0]["n_positive"], result["options"]["seed"]) == (40, 2)
