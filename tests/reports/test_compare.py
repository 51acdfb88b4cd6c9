import json

import pytest
from msgspec.structs import replace

from reports.samples import CPU, NPU, command, measured, report, result, save
from webnn_harness.model.result import Outcome, Status
from webnn_harness.reports.compare import compare

CRASH = Outcome(Status.CRASH)


def changes(old, new):
    return {kind: len(found) for kind, found in compare(old, new).differences.items() if found}


@pytest.mark.parametrize(
    ("old", "new", "kind", "green"),
    [
        (measured(3), measured(3), None, True),
        (measured(3), measured(1), None, True),
        (CRASH, CRASH, None, True),
        (measured(3), measured(9), "lost headroom", True),
        (measured(3), measured(3, budget=4), "lost headroom", True),
        (measured(3), replace(measured(3), emulated=True), "now emulated", True),
        (measured(3), measured(11), "regressed", False),
        (measured(17), measured(18), "worse", False),
        (measured(99), measured(20, missed=2), "worse", False),
        (measured(99), measured(20), "better", True),
        (measured(99), CRASH, "failing differently", False),
        (CRASH, measured(0), "fixed", True),
    ],
)
def test_each_kind_of_change(old, new, kind, green):
    reports = [report(result("a", outcome, known=True)) for outcome in (old, new)]
    assert changes(*reports) == ({kind: 1} if kind else {})
    assert compare(*reports).green is green


def test_targets_pair_up_across_machines_but_never_across_devices():
    old = report(result("a"))
    for other in (replace(CPU, platform="mac"), replace(CPU, adapter="other", platform="mac")):
        assert changes(old, report(result("a", CRASH, target=other))) == {"regressed": 1}
    assert changes(old, report(result("a", target=NPU))) == {"added": 1, "removed": 1}
    two = report(*(result("a", target=replace(CPU, platform=name)) for name in ("mac", "win")))
    assert changes(old, two) == {"added": 2, "removed": 1}


def test_no_evidence_is_not_green():
    whole = report(result("a"))
    assert not compare(whole, report(result("b"))).green
    assert not compare(whole, replace(whole, stopped="killed")).green


def test_a_device_that_the_new_run_lacks_is_not_green():
    both, one = report(result("a"), result("a", target=NPU)), report(result("a"))
    [doubt] = compare(both, one).doubts
    assert doubt == f"the new run has no result to compare for acme npu on {NPU.platform}"
    assert compare(one, both).green


def test_the_command(tmp_path, capsys):
    newer = replace(CPU, runtime="acme 2.0")
    old = report(result("tight", measured(1)), result("broken"), result("gone"))
    outcomes = {"tight": measured(9), "broken": measured(64), "fresh": measured(0)}
    new = report(*(result(name, outcome, target=newer) for name, outcome in outcomes.items()))
    paths = save(tmp_path / "old.json", old), save(tmp_path / "new.json", new)
    assert command("report", "--compare", *paths, "--json", "-", "--markdown", tmp_path / "m") == 1
    out, text = capsys.readouterr()
    assert [(c["change"], c["id"].partition("::")[2]) for c in json.loads(out)["changes"]] == [
        ("regressed", "broken"),
        ("lost headroom", "tight"),
        ("removed", "gone"),
        ("added", "fresh"),
    ]
    for shown in (text, (tmp_path / "m").read_text(encoding="utf-8")):
        for part in ("acme 1.0", "acme 2.0", "10% used", "90% used", "1 regressed"):
            assert part in shown
    assert command("report", "--compare", paths[1], paths[1]) == 0
    assert "3 results compared: no change" in capsys.readouterr().out
