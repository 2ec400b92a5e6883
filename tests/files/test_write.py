import gzip
import os
import stat
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from mlhet import InputError
from mlhet.files.write import check_destination, write_whole
from mlhet.views.formats import Format


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    path = tmp_path / "result.csv"
    path.write_text("old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_whole(path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result.csv", "old")]


def test_replacing_keeps_the_link_and_the_permissions(tmp_path):
    private, link = tmp_path / "private.csv", tmp_path / "link.csv"
    private.touch(0o600)
    link.symlink_to(private)
    write_whole(link, "é")
    assert link.is_symlink() and private.read_bytes() == "é".encode()
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_refused_under_any_name(tmp_path, link):
    source = tmp_path / "scores.csv"
    source.touch()
    link(source, tmp_path / "other.csv")
    with pytest.raises(InputError, match="already reads"):
        check_destination(tmp_path / "other.csv", [source])


def test_a_stored_run_is_not_written_over(tmp_path):
    (tmp_path / "manifest.json").touch()
    check_destination(tmp_path / "summary.json")
    with pytest.raises(InputError, match="belongs to the run"):
        check_destination(tmp_path / "manifest.json")


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_a_stream_is_written_where_it_stands(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (log := tmp_path / "job.log").write_text("epoch,loss\n1,0.5\n2,0.4\n")
    with log.open("a") as stream:
        Path("link").symlink_to(f"/dev/fd/{stream.fileno()}")
        check_destination(path := Path(name.format(stream.fileno())))
        write_whole(path, "result\n")
        stream.write("done\n")
    assert log.read_text() == "epoch,loss\n1,0.5\n2,0.4\nresult\ndone\n"


def test_standard_output_appended_to_a_log(tmp_path):
    (log := tmp_path / "job.log").write_text("started\n")
    command = [sys.executable, "-m", "mlhet", "convert", "--d", "1", "--json", "--output", "/dev/stdout"]
    with log.open("a") as stream:
        subprocess.run(command, stdout=stream, check=True)
    assert log.read_text().startswith("started\n{")


DATA = [
    b"label,score\n1,0.5\n0,0.2\n",
    b"y,p\r\n1,0.5\r\n",
    b"Trial 7\n\narm;outcome\nA;0,5\nB;0,2\nA;1\n",
    b"id\tage\nx\t51\ny\t60\n",
    b" 1.0e+00  2.5e-01\n-1.0e+00  3.5e-01\n 1.0e+00  1.5e-01\n",
    b'"label" "score"\n"1" 1 0.5\n"2" 0 0.25\n',
    b"0.5\n0.25\n0.75\n",
    b'{"label": 1, "score": 0.5}\n',
    "label\tscore\n1\t0.5\n".encode("utf-16"),
    gzip.compress(b"label,score\n1,0.5\n"),
]


@pytest.mark.parametrize("data", DATA)
def test_data_is_never_written_over(mlhet, samples, data):
    Path("a.csv").write_bytes(data)
    status, _, err = mlhet("effect", "--output", "a.csv", samples / "scores.csv")
    assert status == 2 and "Cannot write a.csv" in err
    assert Path("a.csv").read_bytes() == data


def test_a_table_like_an_input_is_refused_before_the_work(tmp_path):
    for name in "ab":  # though their columns are those of a result
        (tmp_path / name).write_text(f"study,auc,auc_low,auc_high\n{name},0.7,0.6,0.8\n")
    check_destination(tmp_path / "a")
    with pytest.raises(InputError, match="a table like"):
        check_destination(tmp_path / "a", [tmp_path / "b"])


def test_a_table_is_replaced_by_one_with_its_columns_alone(tmp_path):
    write_whole(path := tmp_path / "held_out.csv", "subject,site,score\na,x,1\n")
    write_whole(path, "subject,site,score\nb,y,2\n")
    with pytest.raises(InputError, match=r"a table \(subject, site, score\)"):
        write_whole(path, "subject,site,label,score\nb,y,1,2\n")


@pytest.mark.parametrize("format", get_args(Format))
def test_an_earlier_result_is_written_over(mlhet, samples, format):
    groups = "".join(f"{i % 2},{i * 7 % 11},site {i // 8}\n" for i in range(800))
    Path("many.csv").write_text(f"label,score,site\n{groups}")
    commands = [
        ["effect", "many.csv", "--by", "site"],
        ["het", "curve"],
        ["het", "predict", "--d", 1, "--f", 0.5],
        ["convert", "--d", 1],
        ["effect", samples / "scores.csv"],
    ]
    for command in commands:
        status, _, err = mlhet(*command, "--format", format, "--output", "result")
        assert status == 0, err


def test_saved_weights_replace_those_of_other_sites(tmp_path):
    write_whole(path := tmp_path / "weights.csv", "feature,weight A,weight B\nx,1,2\n")
    write_whole(path, new := "feature,weight B,weight C,weight D\nx,1,2,3\n")
    assert path.read_text() == new
