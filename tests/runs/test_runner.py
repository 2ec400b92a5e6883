import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from mlhet import InputError, report_runs, run_study
from mlhet.core.errors import Cancelled
from mlhet.core.studies.parameters import parameter
from mlhet.core.work import Work
from mlhet.runs.listing import list_runs

JOURNAL = Path("run/replicates-1-of-1.jsonl")


def numbers(result):
    return result.records(), result.summary, result.notes


def unbroken(replicates=10):
    return numbers(run_study("toy", replicates=replicates, jobs=1, out="unbroken"))


def test_a_replicate_comes_from_the_documented_stream(toy):
    stream = np.random.Generator(np.random.SFC64(np.random.SeedSequence(7, spawn_key=(3,))))
    assert run_study("toy", seed=7).records()[3] == {"replicate": 3, "x": stream.normal()}


def test_the_same_call_computes_nothing_and_writes_nothing(toy):
    first, stored = run_study("toy", out="run"), JOURNAL.read_bytes()
    assert numbers(run_study("toy", out="run")) == numbers(first)
    assert (toy.calls, JOURNAL.read_bytes()) == (10, stored)


def test_more_replicates_extend_a_run_and_fewer_summarise_its_first(toy):
    run_study("toy", replicates=6, jobs=1)
    longer, shorter = run_study("toy", replicates=10, jobs=1), run_study("toy", replicates=4)
    assert toy.calls == 10
    assert (numbers(shorter), numbers(longer)) == (unbroken(4), unbroken(10))


def test_each_setup_has_its_own_default_folder(toy):
    setups = [{}, {"seed": 1}, {"mean": 1}, {"mean": -1}, {"mean": 1.0}, {"mean": "0"}]
    folders = [run_study("toy", **setup).folders[0] for setup in setups]
    assert len(set(folders[:4])) == 4
    assert folders[4:] == [folders[2], folders[0]]
    assert folders[2].startswith("mlhet-runs/toy-mean-1.0-")


def test_a_file_cut_at_any_byte_resumes_to_the_same_result(toy):
    expected = numbers(run_study("toy", replicates=3, jobs=1, out="run"))
    whole = JOURNAL.read_bytes()
    for length in range(len(whole)):
        JOURNAL.write_bytes(whole[:length])
        assert numbers(run_study("toy", replicates=3, jobs=1, out="run")) == expected
        assert numbers(report_runs("run")) == expected
        assert JOURNAL.read_bytes().startswith(whole[:length])


@pytest.mark.parametrize(
    "line",
    [b"\0" * 40, b"\xff\xfe", b"[1]", b"[" * 100_000, b'{"index": 2}', b'{"index": 2, "rows": [{"x": [1]}]}'],
    ids=range(6),
)
def test_a_spoilt_line_is_computed_again(toy, line):
    run_study("toy", jobs=1, out="run")
    lines = JOURNAL.read_bytes().split(b"\n")
    JOURNAL.write_bytes(b"\n".join([*lines[:3], line, *lines[4:]]))
    resumed = run_study("toy", out="run")
    assert toy.calls == 11
    assert numbers(resumed) == unbroken()


def test_a_cancelled_run_shows_its_progress_and_resumes(toy):
    work = Work()
    toy.before = lambda call: call == 4 and work.cancel()
    with pytest.raises(Cancelled):
        run_study("toy", jobs=1, out="run", work=work)
    assert (work.done, work.total, work.partial().replicates) == (4, 10, 4)
    assert [(run.state, run.finished, run.requested) for run in list_runs(".")] == [("unfinished", 4, 10)]
    resumed = run_study("toy", jobs=1, out="run")
    assert toy.calls == 10
    assert numbers(resumed) == unbroken()


def test_a_replicate_cannot_move_the_progress_bar(toy):
    def replicate(parameters, generator, work):
        work.start("Inner", 1000)
        work.advance(500)
        return [{"x": 1}]

    toy.change(replicate=replicate)
    work = Work()
    run_study("toy", work=work)
    assert (work.label, work.done, work.total) == ("Replicates", 10, 10)


def test_a_failure_is_recorded_reported_and_tried_again(toy, mlhet):
    toy.fail_on(MemoryError("no room"), 3)
    result = run_study("toy", seed=5, jobs=1, out="run")
    assert (result.replicates, result.summary["x"].n) == (9, 9)
    assert "seed 5, replicate 2" in result.cautions[0]
    assert result.records()[2] == {"replicate": 2, "x": None, "error": "MemoryError: no room"}
    failed = mlhet("run", "report", "run", "--json").json["failed"]
    assert failed == [{"replicate": 2, "seed": 5, "error": "MemoryError: no room"}]

    expected = numbers(run_study("toy", seed=5, out="other"))
    assert numbers(run_study("toy", seed=5, out="run")) == numbers(report_runs("run")) == expected


@pytest.mark.parametrize(
    ("error", "raised"), [(InputError("Too few."), InputError), (ZeroDivisionError("Too few."), RuntimeError)]
)
def test_a_run_with_nothing_but_failures_is_an_error(toy, error, raised):
    toy.fail_on(error, *range(100))
    with pytest.raises(raised, match=r"Every replicate failed.*Too few"):
        run_study("toy")


def test_undefined_values_are_the_same_fresh_and_read_back(toy):
    rows = [
        {"x": np.float32(0.1), "hit": np.True_, "chosen": "X1"},
        {"x": np.inf, "hit": False, "chosen": ""},
    ]
    toy.change(replicate=lambda *_: rows)
    fresh = run_study("toy", out="run")
    assert numbers(report_runs("run")) == numbers(fresh)
    assert fresh.notes == ("Undefined values are left out of: x (10 of 20).",)
    assert {name: each.n for name, each in fresh.summary.items()} == {"x": 10, "hit": 20}


@pytest.mark.parametrize(
    ("change", "message"), [({"mean": 2}, "its mean= is 0.0, not 2.0"), ({"seed": 1}, "seed= is 0, not 1")]
)
def test_another_setup_is_refused(toy, change, message):
    run_study("toy", out="run")
    with pytest.raises(InputError, match=message):
        run_study("toy", out="run", **change)


def test_another_study_is_refused(toy):
    run_study("toy", out="run")
    with pytest.raises(InputError, match="its study is toy, not sim"):
        run_study("sim", out="run")


def test_a_run_of_another_algorithm_can_be_read_but_not_continued(toy):
    before = run_study("toy", out="run")
    toy.change(version=2)
    with pytest.raises(InputError, match="version 1 of the study's algorithm, not 2"):
        run_study("toy", out="run")
    assert "can be read, but not continued" in report_runs("run").cautions[0]
    assert report_runs("run").summary == before.summary


def test_a_run_resumes_after_its_study_gains_a_parameter(toy):
    @dataclass(frozen=True)
    class More(toy.study.parameters):
        shape: str = parameter("normal", "The shape.")

    run_study("toy", replicates=4, jobs=1)
    toy.change(parameters=More)
    assert (run_study("toy", jobs=1).replicates, toy.calls) == (10, 10)


def test_a_second_writer_of_a_shard_is_refused_and_another_shard_is_not(toy):
    seen = []

    def intrude(call):
        if call == 1:
            seen.extend([list_runs(".")[0].state, run_study("toy", out="run", shard="2/2").replicates])
            with pytest.raises(InputError, match="Another process is writing shard 1/2"):
                run_study("toy", out="run", shard="1/2")

    toy.before = intrude
    assert run_study("toy", jobs=1, out="run", shard="1/2").replicates == 5
    assert seen == ["running", 5]
    assert list_runs(".")[0].state == "finished"


def test_shards_that_start_together_share_one_new_folder(toy):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: run_study("toy", replicates=16, out="run", shard=f"{i}/8"), range(8)))
    assert numbers(report_runs("run")) == unbroken(16)


def test_a_file_system_without_locks_or_links_will_do(toy, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", unsupported)
    monkeypatch.setattr(Path, "hardlink_to", unsupported)
    assert run_study("toy", out="run").replicates == report_runs("run").replicates == 10


def test_a_file_of_another_run_is_noticed(toy):
    run_study("toy", out="run", shard="1/2")
    run_study("toy", out="other", shard="2/2", mean=3)
    shutil.copy("other/replicates-2-of-2.jsonl", "run")
    with pytest.raises(InputError, match="belongs to another run"):
        report_runs("run")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "damaged"),
        ('{"name": "a web app"}', "not the manifest of an mlhet run"),
        (json.dumps({"format": "mlhet-run", "format_version": 1}), "damaged"),
        (json.dumps({"format": "mlhet-run", "format_version": 2}), "Upgrade mlhet"),
    ],
)
def test_a_manifest_that_cannot_be_read_is_left_alone(toy, content, message):
    Path("manifest.json").write_text(content)
    with pytest.raises(InputError, match=message):
        run_study("toy", out=".")
    assert [path.read_text() for path in Path().iterdir()] == [content]


@pytest.mark.parametrize(
    "bad",
    [
        {"replicates": 0},
        {"replicates": 10**7},
        {"seed": -1},
        {"jobs": 0},
        {"shard": "3/2"},
        {"shard": "0/0"},
        {"shard": "1"},
        {"median": 1},
        {"scheduler": ""},
    ],
)
def test_bad_options_are_refused_before_a_folder_is_made(toy, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        run_study("toy", **bad)
    assert not list(Path().iterdir())
