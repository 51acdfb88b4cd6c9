"""Statuses, isolation, and every way in which a run can end."""

import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from scripted import flags
from support import (
    COMMAND,
    case,
    environment,
    harness,
    is_running,
    load,
    negation,
    numbered,
    run,
    tensor,
    wait_until,
    write_cases,
)
from webnn_adapters.reference import ReferenceDevice
from webnn_harness.adapter import Unsupported
from webnn_harness.host import host_platform
from webnn_harness.run.judge import judge

START_METHODS = pytest.mark.parametrize("method", ["fork", "spawn"])
CUES = {
    "off:1": ("FAIL", "wrong values"),
    "nan": ("FAIL", "is nan, expected"),
    "shape": ("FAIL", "wrong shape"),
    "type": ("FAIL", "wrong type"),
    "nothing": ("FAIL", "wrong outputs"),
    "modify": ("FAIL", "modified input"),
    "unsupported": ("UNSUPPORTED", "no kernel"),
    "error": ("ERROR", "ValueError: a bug"),
    "none": ("ERROR", "must return a mapping"),
    "sys.exit": ("ERROR", "SystemExit"),
    "memory": ("ERROR", "MemoryError"),
    "exit": ("CRASH", "exited with status 0"),
    "crash": ("CRASH", "SIGSEGV"),
    "killed": ("CRASH", "SIGKILL (out of memory?)"),
    "lost": ("CRASH", "its server went away"),
    "hang": ("TIMEOUT", "no answer within 3 s"),
}


@pytest.mark.parametrize(
    ("method", "options"),
    [("fork", {}), ("spawn", {}), ("fork", {"step": 0}), ("fork", {"step": 2})],
)
def test_each_fault_costs_exactly_its_own_case(tmp_path, method, options):
    cued = {20 * index + 20: cue for index, cue in enumerate(CUES)}
    numbered(tmp_path, 350)
    cues = flags(*(f"{number}={cue}" for number, cue in cued.items()), **options)
    done = run(
        "suite", *cues, "--timeout=3", cwd=tmp_path, env={"WEBNN_HARNESS_START_METHOD": method}
    )
    assert (done.returncode, done.report["run"]["finished"]) == (1, True)
    assert done.statuses == {
        f"case {n}": CUES[cued[n]][0] if n in cued else "PASS" for n in range(1, 351)
    }
    for number, cue in cued.items():
        assert CUES[cue][1] in done.results[f"case {number}"]["message"]
        assert ("last words" in done.results[f"case {number}"].get("log", "")) == (cue == "crash")


def test_results_do_not_depend_on_jobs(tmp_path):
    numbered(tmp_path, 300)
    cues = flags("7=exit", "8=exit", "150=off:9", "299=killed")
    one, five = (run("suite", *cues, "-j", jobs, cwd=tmp_path).report["results"] for jobs in (1, 5))
    assert one == five
    assert len(one) == 300


def test_a_real_crash_in_onnx_runtime(tmp_path):
    def division(name, a, b, quotient):
        a, b, quotient = (tensor([value], None, "int32") for value in (a, b, quotient))
        return case(name, "div", {"a": a, "b": b}, quotient)

    overflow = division("overflow", -(2**31), -1, -(2**31))
    write_cases(
        tmp_path / "div.json", division("before", 7, 2, 3), overflow, division("after", -7, 2, -3)
    )
    # Only x86 traps on this division.
    trap = "CRASH" if "-x86_64-" in host_platform() else "PASS"
    statuses = run("div.json", "-j1", cwd=tmp_path).statuses
    assert statuses == {"before": "PASS", "overflow": trap, "after": "PASS"}


def test_the_summary_leads_with_the_worst_element_and_a_command_that_reruns_it(tmp_path):
    numbered(tmp_path, 3)
    done = harness("run", "suite", *flags("2=off:3:2"), cwd=tmp_path)
    heading, message, rerun = done.stdout.split("\n")[:3]
    assert heading == "FAIL (new failure) suite/neg?cpu::case 2"
    assert message == (
        "  wrong values: output[0] is -2.0000007, expected -2.0: off by 3 ULP (7.15e-07 absolute);"
        " the budget is 0 ULP; 2 of 4 elements missed"
    )
    command = rerun.replace("rerun: webnn-harness", " ".join(COMMAND))
    again = subprocess.run(
        command, shell=True, cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert "1 result: 1 FAIL" in again.stdout
    assert "\x1b" not in done.output


def test_console_noise_stays_with_the_failing_case(tmp_path):
    numbered(tmp_path, 2)
    done = run("suite", *flags("1=noise:0", "2=noise:5"), "-j1", cwd=tmp_path)
    assert "vendor noise" not in done.output
    assert "log" not in done.results["case 1"]
    assert done.results["case 2"]["log"] == "vendor noise\nmore noise\n"


def test_a_terminal_gets_a_progress_bar(tmp_path):
    numbered(tmp_path, 8)
    ours, theirs = pty.openpty()
    command = [*COMMAND, "run", "suite", *flags("any=slow:0.1")]
    env = environment(TERM="xterm")
    process = subprocess.Popen(command, cwd=tmp_path, env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", 0) as terminal, pytest.raises((OSError, EOFError)):
        while chunk := terminal.read(4096):
            shown += chunk
        raise EOFError
    assert process.wait() == 0
    assert "━" in shown.decode()
    assert b"all as expected" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (flags(open="absent"), "cpu is unavailable through scripted:Scripted: install the driver"),
        (flags(open="error"), "RuntimeError: no driver"),
        (flags(open="crash"), "driver mismatch"),
        ([*flags(), "--device=cpu,npu"], "this adapter has only cpu, gpu"),
        (flags(simulated=1), "--allow-simulated"),
        (flags("any=crash"), "on a trivial graph too"),
    ],
)
def test_a_device_that_is_not_there_is_never_green(tmp_path, arguments, message):
    numbered(tmp_path, 200)
    done = run("suite", *arguments, cwd=tmp_path)
    assert (done.returncode, done.report["run"]["finished"]) == (3, False)
    assert message in done.stderr
    assert len(done.results) < 20


def test_a_long_patch_of_crashes_is_not_a_dead_device(tmp_path):
    numbered(tmp_path, 30)
    done = run("suite", *flags("any=exit", "1=pass"), cwd=tmp_path)
    assert (done.returncode, list(done.statuses.values()).count("CRASH")) == (1, 29)


def test_a_device_that_admits_one_process(tmp_path):
    numbered(tmp_path, 20)
    options = flags("any=slow:0.02", open="once", counter=tmp_path / "taken")
    done = run("suite", *options, "-j4", cwd=tmp_path)
    assert (done.returncode, len(done.results)) == (0, 20)


def test_a_simulated_device_says_so(tmp_path):
    numbered(tmp_path, 1)
    done = run("suite", *flags(simulated=1), "--allow-simulated", cwd=tmp_path)
    assert (done.returncode, done.report["run"]["simulated"]) == (0, True)
    assert "SIMULATED" in done.stdout


def start(folder, *cues, method="fork"):
    numbered(folder, 40)
    (folder / "pids").mkdir(exist_ok=True)
    command = [
        *COMMAND,
        "run",
        "suite",
        *flags(*cues, pids=folder / "pids"),
        "-j2",
        "--json=r.json",
    ]
    env = environment(WEBNN_HARNESS_START_METHOD=method, TMPDIR=str(folder))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **pipes)


def noted_pids(folder):
    return [int(path.name) for path in (folder / "pids").iterdir()]


def assert_left_nothing(folder):
    wait_until(lambda: not any(map(is_running, noted_pids(folder))), 10)
    assert json.loads((folder / "r.json").read_text())["run"]["finished"] is False


@START_METHODS
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_a_report_and_no_process(tmp_path, number, method):
    process = start(tmp_path, "any=child", method=method)
    wait_until(lambda: len(noted_pids(tmp_path)) == 4)
    os.killpg(process.pid, number)
    _, errors = process.communicate(timeout=20)
    assert process.returncode == 128 + number
    assert f"interrupted by {number.name}" in errors
    assert_left_nothing(tmp_path)
    assert not list(tmp_path.glob("webnn-harness-*"))


@START_METHODS
def test_an_interruption_at_any_moment(tmp_path, method):
    for step in range(6):
        (tmp_path / "r.json").unlink(missing_ok=True)
        process = start(tmp_path, "any=slow:2", method=method)
        wait_until((tmp_path / "r.json").exists)
        time.sleep(step**2 * 0.008)
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=20)
        assert (process.returncode, "Traceback" in errors) == (130, False)
        assert_left_nothing(tmp_path)


def run_script(script, *arguments, cwd):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(
        command, cwd=cwd, env=environment(), capture_output=True, text=True, check=False
    )


def interrupted_in_import(module, *arguments, cwd):
    script = f"""
import signal, sys
from webnn_harness.cli.main import console_main

def interrupt(event, details):
    if event == "import" and details[0] == "{module}":
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
console_main()
"""
    done = run_script(script, *arguments, cwd=cwd)
    return done.returncode, done.stderr


INTERRUPTED = 130, "webnn-harness: interrupted by SIGINT\n"


@pytest.mark.parametrize("arguments", [["run", "--help"], ["run", "--no-such-flag"]])
def test_an_interruption_in_the_last_import_is_not_lost(tmp_path, arguments):
    status, errors = interrupted_in_import("webnn_harness.cli.output", *arguments, cwd=tmp_path)
    assert (status, errors.splitlines(keepends=True)[-1]) == INTERRUPTED


@pytest.mark.parametrize("command", ["run", "check", "rebaseline"])
@pytest.mark.parametrize("module", ["webnn_harness.cli.flags", "datetime", "decimal", "numpy"])
def test_an_interruption_in_an_import_leaves_no_old_report(tmp_path, module, command):
    (tmp_path / "r.json").write_text('{"run": {"finished": true}}')
    assert interrupted_in_import(module, command, "--json=r.json", cwd=tmp_path) == INTERRUPTED
    assert json.loads((tmp_path / "r.json").read_text())["run"]["finished"] is False


@pytest.mark.parametrize("command", ["run", "check", "rebaseline"])
def test_a_new_report_is_not_taken_for_a_case_file(tmp_path, command):
    done = harness(command, numbered(tmp_path, 1), "--json=out.js", cwd=tmp_path)
    assert done.returncode == 0
    assert json.loads((tmp_path / "out.js").read_text())["run"]["finished"] is True


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signal masks")
def test_a_held_signal_waits_though_another_thread_takes_it(tmp_path):
    script = """
import os, signal, threading, time
from webnn_harness.cli import main
from webnn_harness.run.lifetime import signals_held

def command(_):
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
    with signals_held():
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.1)
        print("whole")
    time.sleep(30)

main.main = command
main.console_main()
"""
    done = run_script(script, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (143, "whole\n")


@START_METHODS
def test_workers_die_with_a_killed_parent(tmp_path, method):
    (tmp_path / "r.json").write_text('{"run": {"finished": true}}')
    process = start(tmp_path, "any=child", method=method)
    wait_until(lambda: len(noted_pids(tmp_path)) == 4)
    process.kill()
    process.communicate()
    assert_left_nothing(tmp_path)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_is_quiet_and_not_green(tmp_path, stream):
    numbered(tmp_path, 3)
    reader, writer = os.pipe()
    os.close(reader)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writer}
    command = [*COMMAND, "run", "suite", "--json=r.json"]
    done = subprocess.run(command, cwd=tmp_path, env=environment(), text=True, **pipes)
    os.close(writer)
    assert done.returncode == 141
    assert "Traceback" not in (done.stderr or "")
    assert json.loads((tmp_path / "r.json").read_text())["run"]["finished"] is (stream == "stdout")


def test_a_large_filled_input_is_whole_and_a_change_to_it_shows(tmp_path):
    size = [5_000_001]
    cases = (case(str(n), "neg", {"input": tensor(n, size)}, tensor(-n, size)) for n in (1, 2))
    write_cases(tmp_path / "large.json", *cases)
    results = run("large.json", *flags("2=modify"), cwd=tmp_path).results
    assert (results["1"]["status"], results["1"]["compared"]) == ("PASS", *size)
    assert results["2"]["kind"] == "modified input"


def test_a_crash_while_closing_is_noted(tmp_path):
    numbered(tmp_path, 1)
    note = "while closing the cpu, a worker was killed by SIGABRT"
    assert run("suite", *flags(close="crash"), cwd=tmp_path).report["run"]["notes"] == [note]
    assert run("suite", *flags(), cwd=tmp_path).report["run"]["notes"] == []


def test_the_rerun_command_overrides_the_project_as_the_run_did(tmp_path):
    numbered(tmp_path, 1)
    (tmp_path / "pyproject.toml").write_text(
        '[tool.webnn-harness]\nadapter="reference"\ndevice="gpu"'
    )
    (target,) = run("suite", "--adapter=onnxruntime", "--device=cpu", cwd=tmp_path).report["run"][
        "targets"
    ]
    assert target["flags"] == ["--adapter", "onnxruntime", "--device", "cpu"]


def test_an_adapter_at_the_top_of_the_project_is_found_from_below(tmp_path):
    numbered(tmp_path, 1)
    (tmp_path / "pyproject.toml").write_text('[tool.webnn-harness]\nadapter="mine:Scripted"')
    (tmp_path / "mine.py").write_text("from scripted import Scripted")
    assert run(".", cwd=tmp_path / "suite").returncode == 0


def test_cases_that_advance_together_keep_their_own_results(tmp_path):
    cases = [negation(f"case {n}", [float(n)] * (1 + n % 3)) for n in range(400)]
    cases[150] = negation("case 150", expected=[7.0, 7.0])
    cases[151]["graph"]["operators"][0]["name"] = "nge"
    write_cases(tmp_path / "neg.json", *cases)
    statuses = run("neg.json", "-j1", cwd=tmp_path).statuses
    assert len(statuses) == 400
    assert {name: status for name, status in statuses.items() if status != "PASS"} == {
        "case 150": "FAIL",
        "case 151": "INVALID",
    }


@pytest.mark.parametrize("cues", [["any=reuse"], ["199=stage", "200=stage", "201=stage"]])
def test_a_back_end_may_reuse_the_buffers_of_an_earlier_case(tmp_path, cues):
    numbered(tmp_path, 300)
    done = run("suite", *flags(*cues), "-j1", cwd=tmp_path)
    assert (done.returncode, len(done.results)) == (0, 300)


@pytest.mark.parametrize(("cue", "kind"), [("vast", "wrong shape"), ("stop", "StopIteration")])
def test_a_failure_keeps_its_kind_though_cases_advance_in_steps(tmp_path, cue, kind):
    numbered(tmp_path, 1)
    assert run("suite", *flags(f"any={cue}"), cwd=tmp_path).results["case 1"]["kind"] == kind


@pytest.mark.parametrize("options", [{}, {"step": 1}])
def test_what_a_back_end_prints_stays_with_its_case_among_many(tmp_path, options):
    numbered(tmp_path, 300)
    cues = flags("any=off:1", "200=noise:1", "210=crash", **options)
    done = run("suite", *cues, "-j1", cwd=tmp_path)
    logs = {name: result["log"] for name, result in done.results.items() if result.get("log")}
    assert logs.keys() == {"case 200", "case 210"}
    assert logs["case 200"] == "vendor noise\nmore noise\n"
    assert logs["case 210"].startswith("last words\n")


@pytest.mark.parametrize("cue", ["off:1", "crash", "hang"])
def test_a_case_keeps_what_it_printed_in_earlier_steps(tmp_path, cue):
    numbered(tmp_path, 300)
    done = run("suite", *flags(f"210={cue}", step=2, talk=1), "-j1", "--timeout=2", cwd=tmp_path)
    assert done.results["case 210"]["log"].startswith("step 0\nstep 1\nstep 2\n")
    assert done.results["case 210"]["log"].count("step 0") == 1


@pytest.mark.parametrize(("size", "status"), [(4, "UNSUPPORTED"), (10**6, "PASS")])
def test_only_small_cases_wait_for_each_other(size, status):
    class Refusing(ReferenceDevice):
        def run_in_steps(self, graph, inputs):
            raise Unsupported("in steps")

    loaded = load(case("neg", "neg", {"input": tensor(1, [size])}, tensor(-1, [size])))
    assert judge(loaded, Refusing()).status == status


@pytest.mark.parametrize(("selection", "opened"), [([], 3), (["-k", "neg1"], 1)])
def test_no_more_devices_are_opened_than_there_are_cases(tmp_path, selection, opened):
    for file in range(3):
        numbered(tmp_path, 1, f"neg{file}")
    options = flags("any=slow:0.5", open="count", counter=tmp_path / "opened")
    assert run("suite", *selection, *options, "-j8", cwd=tmp_path).returncode == 0
    assert 1 <= len((tmp_path / "opened").read_text()) <= opened
