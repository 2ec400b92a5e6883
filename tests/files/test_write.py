import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from mlhet import InputError
from mlhet.files.write import check_destination, write_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    path = tmp_path / "result.csv"
    path.write_text("old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_whole(path, "new", force=True)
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
