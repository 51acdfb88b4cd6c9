import json
from itertools import permutations

import pytest
from msgspec.structs import replace

from reports.samples import CPU, GELU, NPU, command, measured, report, result, save
from webnn_harness.model.errors import UsageError
from webnn_harness.model.report import Change, Mention, Report
from webnn_harness.model.result import Outcome, Status
from webnn_harness.reports.merge import merge, read_and_merge

MAC = replace(CPU, platform="mac-aarch64-neon")


def shard(index, count, selection="all", targets=(CPU,)):
    results = (result(f"case {index}", target=target) for target in targets)
    return report(*results, shard=(index, count), selection=selection)


def merged(*reports, **keywords):
    return merge({f"{index}.json": one for index, one in enumerate(reports)}, **keywords)


def test_complete_shards_are_one_whole_run():
    whole = merged(*(shard(i, 2, targets=[target]) for i in (2, 1) for target in (CPU, MAC, NPU)))
    assert (whole.green, whole.shard, whole.selection, len(whole.results)) == (True, None, "all", 6)


def test_two_selections_can_each_be_complete():
    assert merged(shard(1, 2), shard(2, 2), shard(1, 1, "other")).green


@pytest.mark.parametrize(
    ("reports", "cause"),
    [
        ([shard(1, 3), shard(3, 3)], "missing shard 2/3 of acme cpu on linux-x86_64-avx2"),
        ([shard(1, 2), shard(1, 2)], "missing shard 2/2"),
        ([shard(1, 2, targets=[CPU, NPU]), shard(2, 2)], "missing shard 2/2 of acme npu"),
        ([shard(1, 2), shard(2, 2, targets=[MAC])], "each platform needs all its shards"),
        ([shard(1, 2), shard(2, 3), shard(3, 3)], "different numbers of shards"),
        ([shard(1, 2), shard(2, 2, "other")], "select different cases"),
        ([shard(1, 9999)], "9/9999, ... of"),
        ([shard(1, 2), replace(shard(2, 2), stopped="SIGTERM")], "1.json: SIGTERM"),
        ([report(result("a")), Report(stopped="no device")], "1.json: no device"),
        ([report(result("a")), Report()], "1.json: the run has no results"),
    ],
)
def test_a_gap_is_never_green(reports, cause):
    whole = merged(*reports)
    assert cause in whole.stopped
    assert not whole.green


def test_a_file_given_twice_counts_once(tmp_path):
    path = save(tmp_path / "a" / "r.json", report(result("a"), seconds=2.0))
    assert read_and_merge([path, path, tmp_path], keep_repeats=True) == read_and_merge([path])


@pytest.mark.parametrize(
    ("results", "status", "change", "outcomes"),
    [
        ([result("a"), result("a", measured(50))], "FAIL", Change.FLAKY, 2),
        ([result("a"), result("a", measured(50), known=True)], "FAIL", Change.FLAKY, 2),
        ([result("a", measured(50)), result("a", Outcome(Status.CRASH))], "FAIL", Change.FLAKY, 2),
        ([result("a", measured(1)), result("a", measured(9))], "PASS", None, 1),
    ],
)
def test_no_result_hides_another(results, status, change, outcomes):
    (one,), (other,) = (merged(*map(report, order)).results for order in permutations(results))
    assert one == other
    assert (one.status, one.change, len(one.observed)) == (status, change, outcomes)
    assert len(merged(*map(report, results), keep_repeats=True).results) == 2


def test_the_ceiling_of_two_failures_covers_both():
    many, large = result("a", measured(16, missed=8)), result("a", measured(512))
    ((signature,),) = (r.observed for r in merged(report(many), report(large)).results)
    assert str(signature) == "wrong values: at most 8 elements, 512 ULP"


def test_a_case_that_ran_anywhere_is_neither_stale_nor_skipped():
    mentions = [Mention(GELU, name, CPU) for name in ("b", "gone")]
    whole = merged(report(result("a"), stale=mentions, skipped=mentions), report(result("b")))
    assert whole.stale == whole.skipped == mentions[1:]


def test_mixed_runtimes_and_simulators_show():
    other = replace(CPU, runtime="acme 2.0", simulated=True)
    whole = merged(shard(1, 2), shard(2, 2, targets=[other]))
    assert whole.notes == ["acme cpu on linux-x86_64-avx2 mixes acme 1.0 and acme 2.0"]
    assert whole.targets == [other, CPU]


def test_the_command_exits_like_run(tmp_path, capsys):
    one, two = (save(tmp_path / "in" / f"{i}.json", shard(i, 2)) for i in (1, 2))
    assert command("report", one, two) == command("report", one.parent) == 0
    assert command("report", one, two, save(tmp_path / "f", report(result("f", measured(99))))) == 1
    assert command("report", one, "--json", tmp_path / "out.json") == 1
    assert "UNFINISHED, with 0 unexpected so far: missing shard 2/2" in capsys.readouterr().out
    assert command("report", tmp_path / "out.json") == 1


@pytest.mark.parametrize("inputs", [["absent.json"], ["empty"], ["--compare", "empty", "empty"]])
def test_an_unreadable_input_leaves_no_old_green_report(tmp_path, monkeypatch, inputs):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    out = save(tmp_path / "out.json", report(result("a")))
    with pytest.raises(UsageError, match=inputs[-1]):
        command("report", *inputs, "--json", out)
    assert not json.loads(out.read_bytes())["run"]["finished"]


def test_what_an_archiver_leaves_in_a_folder_is_no_report(tmp_path):
    save(tmp_path / "shard.json" / "1.json", report(result("a")))
    (tmp_path / "._1.json").write_bytes(b"\0\5\26\7")
    assert command("report", tmp_path) == 0


def test_wrong_usage(tmp_path):
    path = save(tmp_path / "r.json", report(result("a")))
    (tmp_path / "empty").mkdir()
    for arguments, message in [
        ([], "give either"),
        ([path, "--compare", path, path], "give either"),
        ([path, "--html", path], "would overwrite"),
        ([tmp_path / "empty"], "holds no JSON report"),
        (["--compare", path, path, "--junit", tmp_path / "x"], "not --junit"),
    ]:
        with pytest.raises(UsageError, match=message):
            command("report", *arguments)
