"""Which files are replaced, and which are refused."""

import gzip
from pathlib import Path

import pytest

from mlhet.files.write import WouldReplace, check_destination, write_whole

CONVERT = ["convert", "--d", 1]
USERS_FILES = [
    b"label,score\n1,0.5\n0,0.2\n",
    b"patient,bp,bp_low,bp_high\nP1,120,80,140\n",
    b"name,ward\nAda,north\nBo,south\n",
    b"Trial 7\n\narm;outcome\nA;0,5\nB;0,2\nA;1\n",
    b"0.5\n0.25\n0.75\n",
    b"# My manuscript\n\nThe analysis was done with mlhet 0.2.0.\n",
    b'{\n  "marker": "age", "above": 65, "then": "A", "else": "B"\n}\n',
    b'{\n  "verdict": "guilty",\n  "version": "1",\n  "options": {}\n}\n',
    b"<!DOCTYPE html>\n<html><p>My page</p></html>",
    b"\x89PNG\r\n\x1a\n a scan",
    b"%PDF-1.4 a paper",
    "label\tscore\n1\t0.5\n".encode("utf-16"),
    gzip.compress(b"label,score\n1,0.5\n"),
]
WAYS = {
    "report": [["--format", each, "--output"] for each in ("table", "json", "markdown", "html")],
    "table": [["--format", "csv", "--output"]],
}


@pytest.mark.parametrize("way", [*WAYS["report"], *WAYS["table"], ["--plot"]], ids=str)
def test_a_users_file_is_refused_whatever_it_holds(mlhet, way):
    path = Path("mine.png" if way == ["--plot"] else "mine")
    for content in USERS_FILES:
        path.write_bytes(content)
        status, _, err = mlhet(*CONVERT, *way, path)
        assert status == 2 and f"Cannot write {path}" in err and "--force" in err
        assert path.read_bytes() == content
    assert mlhet(*CONVERT, *way, path, "--force").status == 0
    assert path.read_bytes() != content


def test_a_result_replaces_one_of_its_kind_only(mlhet):
    for kind, ways in WAYS.items():
        for way in ways:
            assert mlhet(*CONVERT, *way, kind).status == 0
            assert mlhet("convert", "--d", 2, *way, kind).status == 0
    assert mlhet(*CONVERT, "--json", "--output", "table").status == 2
    assert "holds a report" in mlhet(*CONVERT, "--format", "csv", "--output", "report").err
    assert "header" in mlhet("het", "curve", "--format", "csv", "--output", "table").err


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
@pytest.mark.parametrize("panels", [[], ["--panels"]])
def test_a_figure_replaces_an_earlier_one(mlhet, name, panels):
    for d in (1, 2):
        status, _, err = mlhet("convert", "--d", d, "--plot", name, *panels)
        assert status == 0, err


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_a_report_that_was_edited_is_the_users(mlhet, name):
    mlhet(*CONVERT, "--output", name)
    Path(name).write_text(edited := "My remarks.\n" + Path(name).read_text())
    assert mlhet(*CONVERT, "--output", name).status == 2
    assert Path(name).read_text() == edited


def test_only_save_replaces_a_rule_and_save_replaces_nothing_else(mlhet, samples):
    fit = ["itr", "fit", samples / "trial.csv", "--arm=arm", "--outcome=improvement", "--markers=crp"]
    assert mlhet(*fit, "--save", "rule.json", "--output", "result.json").status == 0
    assert mlhet(*fit, "--save", "rule.json").status == 0
    rule = Path("rule.json").read_bytes()
    for way in (*WAYS["report"], *WAYS["table"]):
        assert "holds a treatment rule" in mlhet(*CONVERT, *way, "rule.json").err
    assert Path("rule.json").read_bytes() == rule
    assert "holds a report" in mlhet(*fit, "--save", "result.json").err


def test_force_does_not_replace_an_input(mlhet):
    Path("a.csv").write_text(table := "label,score\n1,0.5\n0,0.2\n")
    assert "already reads" in mlhet("effect", "a.csv", "--output", "a.csv", "--force").err
    assert Path("a.csv").read_text() == table


def test_a_table_like_an_input_is_refused_before_the_work(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(f"study,auc,auc_low,auc_high\n{name},0.7,0.6,0.8\n")
    check_destination(tmp_path / "a", kind="table")
    with pytest.raises(WouldReplace, match="a table like"):
        check_destination(tmp_path / "a", [tmp_path / "b"], kind="table")


def test_a_column_that_the_user_added_protects_a_table(tmp_path):
    write_whole(path := tmp_path / "held_out.csv", "site,auc\na,1\n")
    write_whole(path, "site,auc\nb,2\n")
    path.write_text("site,auc,remark\nb,2,odd\n")
    with pytest.raises(WouldReplace):
        write_whole(path, "site,auc\nb,2\n")


def test_the_marks_of_a_long_result_are_found(tmp_path):
    scores = "    0.5,\n" * 500_000
    ending = '  "understood": "",\n  "verdict": "",\n  "version": "0.2.0",\n  "options": {}\n}\n'
    for _ in range(2):
        write_whole(tmp_path / "a.json", f'{{\n  "scores": [\n{scores}0],\n{ending}')
    with pytest.raises(WouldReplace, match="holds a report"):
        write_whole(tmp_path / "a.json", "a,b\n")


def test_samples_replace_other_files_only_by_force(mlhet, samples):
    Path("scores.csv").write_text("mine")
    assert "--force" in mlhet("samples", ".").err
    assert mlhet("samples", ".", "--force").status == 0
    assert Path("scores.csv").read_bytes() == (samples / "scores.csv").read_bytes()
