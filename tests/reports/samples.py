"""Reports made in memory, and the command run in this process where it opens no device."""

from hypothesis import strategies as st
from msgspec.structs import replace

from webnn_harness.baselines.verdict import verdict
from webnn_harness.cli.main import main
from webnn_harness.model.device import DEVICES
from webnn_harness.model.identity import FileKey
from webnn_harness.model.report import Mention, Report, Result, Target, report_order
from webnn_harness.model.result import Comparison, Element, Failure, Outcome, Status
from webnn_harness.model.signature import PASSES, signature_of, widest
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.reports import json_report

CPU = Target("acme", "cpu", "linux-x86_64-avx2", "acme 1.0", "kernels")
NPU = Target("acme", "npu", "linux-x86_64-sim", "acme 1.0", "model", simulated=True)
GELU = FileKey("suite", "gelu")
ODD_NAMES = [
    "<script>alert(1)</script><img src=x onerror=alert(2)>",
    "[required] [FAIL] a]]> b",
    "'single' \"double\" `tick` $HOME &amp; \\n",
    "bell\a escape\x1b[31m nul\0 end",
    "two\nlines\r\nor\tthree",
    "*bold* _it_ | cell | [link](x) # @all :smile: <!--",
    "ünï 漢 😀 \u202e\u2028\ufffe.",
]


def command(*arguments):
    return main(list(map(str, arguments)))


def measured(ulps, missed=1, budget=10):
    """A pass within the budget, or else wrong values."""
    if ulps <= budget:
        return Outcome(
            Status.PASS, comparison=Comparison(Tolerance("ULP", budget), 8, max_ulp=ulps)
        )
    found = Comparison(Tolerance("ULP", budget), 8, missed, max_ulp=ulps)
    return Outcome(Status.FAIL, Failure.VALUES.value, f"off by {ulps}", found)


def result(name, outcome=None, *, known=False, target=CPU, **more):
    outcome = outcome or measured(0)
    expected = more.pop("expected", (signature_of(outcome),) if known else (PASSES,))
    more = {"operators": ("gelu",), "data_types": ("float32",), "path": "suite/gelu.json"} | more
    return Result(GELU, name, target, outcome, expected, verdict([outcome], expected)[1], **more)


def report(*results, **more):
    targets = list(dict.fromkeys(item.target for item in results)) or [CPU]
    return Report(sorted(results, key=report_order), targets, **more)


def mixed():
    """One of everything that a report must show."""
    return report(
        result("passes", measured(5)),
        result("emulated", replace(measured(0), emulated=True), data_types=("float16",)),
        result("known", measured(20), known=True),
        result("refused", Outcome(Status.UNSUPPORTED, message="no kernel"), known=True, target=NPU),
        result("new", measured(40), operators=("exp",)),
        result("worse", measured(900), expected=(signature_of(measured(20)),)),
        result("fixed", expected=(signature_of(measured(20)),), target=NPU),
        result("crashes", Outcome(Status.CRASH, message="SIGSEGV", log="last words")),
        skipped=[Mention(GELU, "hangs", NPU, "it takes the driver down")],
    )


def save(path, written):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json_report.render(written), encoding="utf-8")
    return path


_text = st.text(max_size=12)
_texts = st.lists(_text, max_size=2).map(tuple)
_count = st.integers(0, 2**64 - 1)
_real = st.floats(0, 1e39).filter(lambda value: value == 0 or value > 1e-50)
_value = st.floats(allow_nan=False) | st.integers(-(2**63), 2**64 - 1)
_tolerance = st.builds(Tolerance, st.sampled_from(["ULP", "ATOL"]), _real | _count)
_element = st.builds(
    Element,
    _text,
    st.lists(_count, max_size=3).map(tuple),
    _value,
    _value,
    st.none() | _count,
    st.none() | _real,
)
_clean = st.builds(Comparison, _tolerance, _count, st.just(0), st.just(0), _count, _real, st.none())
_missed = st.builds(
    Comparison, _tolerance, _count, st.integers(1, 99), st.integers(0, 9), _count, _real, _element
)
_kinds = [
    (Status.PASS, None, st.none() | _clean),
    (Status.FAIL, Failure.VALUES.value, _missed),
    (Status.FAIL, Failure.SHAPE.value, st.none()),
    (Status.ERROR, "ValueError", st.none()),
    *((s, None, st.none()) for s in (Status.UNSUPPORTED, Status.INVALID, Status.TIMEOUT)),
]
_optional = st.none() | st.text(min_size=1, max_size=12)
_outcome = st.one_of(
    st.builds(Outcome, st.just(status), st.just(kind), _optional, found, st.booleans(), _optional)
    for status, kind, found in _kinds
)
_target = st.builds(
    Target,
    _text,
    st.sampled_from(DEVICES),
    st.sampled_from(["generic", "mac", "linux-x86_64-avx2"]),
    _text,
    _text,
    st.booleans(),
    _texts,
)


@st.composite
def reports(draw):
    targets = draw(st.lists(_target, min_size=1, max_size=3, unique_by=lambda target: target.key))
    name = st.sampled_from(ODD_NAMES) | _text.filter(str.strip)
    case = st.builds(FileKey, _text, _text), name, st.sampled_from(targets)
    results = []
    for _ in range(draw(st.integers(0, 3))):
        outcomes, allowed = (draw(st.lists(_outcome, min_size=1, max_size=2)) for _ in range(2))
        expected = widest(list(map(signature_of, allowed)))
        outcome, change = verdict(outcomes, expected)
        repeats = widest(list(map(signature_of, outcomes))) if len(outcomes) > 1 else ()
        rest = map(draw, (_optional, _texts, _texts, _texts, _optional))
        results.append(Result(*map(draw, case), outcome, expected, change, repeats, *rest))
    return Report(
        results,
        targets,
        draw(_optional),
        draw(st.sampled_from([None, (1, 1), (2, 7)])),
        draw(_text),
        draw(st.lists(st.builds(Mention, *case, _text), max_size=2)),
        draw(st.lists(st.builds(Mention, *case, st.just("")), max_size=2)),
        list(draw(_texts)),
        draw(st.integers(0, 2**34)) / 8,
        draw(st.integers(0, 2**20)) / 8,
    )
