"""Case files as people save and type them."""

import json

import msgspec
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from support import case, harness, load, negation, run, tensor, write_cases
from webnn_harness.cases.entry import Outline, describe_case
from webnn_harness.cases.files import collect, read_case_file
from webnn_harness.cases.jsontext import decode_at, decode_exactly, decode_line_at
from webnn_harness.cases.loading import InvalidCase
from webnn_harness.model.errors import UsageError

NAME = 'négation // "一", ] /* */'
CLEAN = json.dumps({"tests": [negation(NAME)]}, indent=1, ensure_ascii=False)


def saved(folder, content, name="neg.json"):
    path = folder / "suite" / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_forms_that_mean_the_same(tmp_path):
    forms = {
        "clean": CLEAN,
        "bom": "\ufeff" + CLEAN,
        "crlf": CLEAN.replace("\n", "\r\n"),
        "cr": CLEAN.replace("\n", " // note\r"),
        "comments": "/* it's \"quoted\n*/" + CLEAN.replace("\n", ' // a "note", ]\n') + "// end",
        "commas": CLEAN.replace("2.0\n", "2.0, // last\n").replace("}\n", "},\n"),
        "métadonnées 测试": CLEAN.replace("{", '{"by": {"tests": 1},', 1),
    }
    for name, text in forms.items():
        saved(tmp_path, text, f"{name}.json")
    done = run("suite", cwd=tmp_path)
    found = {(r["file"], r["name"], r["status"], r["compared"]) for r in done.report["results"]}
    assert found == {(name, NAME, "PASS", 2) for name in forms}


def test_bare_special_values_keep_their_meaning(tmp_path):
    inputs, expected = (
        tensor(["-0", 0, "Infinity", "NaN"]),
        tensor(["-Infinity", "Infinity", 0, "NaN"]),
    )
    text = json.dumps({"tests": [case("bare", "reciprocal", {"input": inputs}, expected)]})
    for word in ("-0", "Infinity", "-Infinity", "NaN"):
        text = text.replace(f'"{word}"', word)
    assert run(saved(tmp_path, text), cwd=tmp_path).statuses == {"bare": "PASS"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neg.json:1: the file is empty"),
        (CLEAN[: CLEAN.index('"graph"')], "neg.json:5:4: the file ends too soon"),
        (CLEAN.replace('"graph":', '"graph"'), "neg.json:5:12: Expecting ':' delimiter"),
        (CLEAN.replace('   "graph"', '<<<<<<< HEAD\n "graph"'), "neg.json:5: a merge conflict"),
        (CLEAN + CLEAN, "Extra data"),
        (CLEAN + "/* open", "This comment is never closed"),
        ('{"tests": [],\n"tests": []}', 'neg.json:2:10: The key "tests" is repeated'),
        ('{"tests": {}}', '"tests" must be a list'),
        ('{"tests": [,]}', "Expecting value"),
        (CLEAN.replace('"tests"', '"test"'), "holds no cases"),
        (json.dumps([negation("a")]), "holds no cases"),
        ('{"tests": [' + "[" * 100_000, "nested too deeply"),
        ('{"tests": [\n{"other":' + "[" * 100_000 + "}\n]}", "neg.json:2:1: This is nested too"),
        ('{"tests": [\n{"other":[' + "9" * 4301 + "]}\n]}", "neg.json:2:1: A number here is too"),
        ('{"tests": [' + "9" * 5000 + "]}", "too long"),
        (CLEAN.encode("utf-16"), "neg.json:1: is not UTF-8"),
        (CLEAN.replace("一", "").encode("latin-1"), "neg.json:4: is not UTF-8"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_an_unreadable_file_stops_the_run_even_beside_good_ones(tmp_path, content, message):
    saved(tmp_path, content)
    saved(tmp_path, CLEAN, "good.json")
    done = run("suite", "--adapter=reference", cwd=tmp_path)
    assert (done.returncode, done.report["run"]["finished"]) == (2, False)
    assert message in done.stderr


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with saved(tmp_path, "").open("wb") as file:
        file.truncate(2**30)
    assert "larger than the limit of 512 MiB" in harness("list", "suite", cwd=tmp_path).stderr


def test_a_bad_case_gives_its_line_and_does_not_stop_the_others(tmp_path):
    cases = (
        negation("first"),
        negation("short", expected=[1.0]),
        negation("twice"),
        7,
        negation("first"),
    )
    text = json.dumps({"tests": cases}, indent=1)
    text = text.replace('"name": "twice",', '"name": "twice", "tags": [],\n"tags": [],')
    lines = text.split("\n")
    done = run(saved(tmp_path, text), cwd=tmp_path)
    assert sorted(done.statuses.values()) == ["INVALID"] * 4 + ["PASS"]
    assert (done.returncode, done.statuses["first"]) == (1, "PASS")
    data_lines = [number for number, line in enumerate(lines, 1) if '"data"' in line]
    assert f"neg.json:{data_lines[3] - 1}: 'short'" in done.results["short"]["message"]
    second_key = lines.index('"tags": [],') + 1
    repeated = f"neg.json:{second_key}: 'twice', tags: this key is repeated"
    assert repeated in done.results["twice"]["message"]
    assert "duplicate name: the case on line 3" in done.results["first (duplicate 2)"]["message"]


def test_other_json_in_a_folder_is_named_and_passed_over(tmp_path):
    saved(tmp_path, CLEAN)
    saved(tmp_path, '{"name": "a package"}', "package.json")
    saved(tmp_path, b"\0\5\26\7", "._neg.json")
    for _ in range(2):  # The second run also meets the first one's report.
        done = harness("run", "suite", "--json", "suite/report.json", cwd=tmp_path)
        assert done.returncode == 0
        assert "package.json:1: holds no cases" in done.stdout
    assert harness("run", "suite/package.json", cwd=tmp_path).returncode == 2


def test_two_files_with_one_name(tmp_path):
    for folder in ("a/suite", "b/suite", "c/other"):
        write_cases(tmp_path / folder / "neg.json", negation("same"))
    done = harness("run", "a", "b", cwd=tmp_path)
    assert done.returncode == 2
    assert "are both suite/neg" in done.stderr
    done = run("a", "c", "a/suite/neg.json", cwd=tmp_path)
    assert [result["suite"] for result in done.report["results"]] == ["other", "suite"]


json_values = st.recursive(
    st.none() | st.integers() | st.text('"\\/*,]}\n a'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("/*,", max_size=2), inner),
    max_leaves=8,
)


@given(st.lists(json_values, max_size=4), st.text('"/,]} a'))
def test_comments_never_change_the_values(tmp_path_factory, cases, comment):
    text = json.dumps({"tests": cases}, indent=0).replace("\n", f" /*{comment}*/ //{comment}\n")
    entries = read_case_file(saved(tmp_path_factory.getbasetemp(), text)).entries
    assert [decode_exactly(entry.text) for entry in entries] == cases


PLACES_IN_A_CASE = [
    '{"name":%s}',
    '{"tags":[%s],"other":[%s]}',
    '{"graph":%s,"inputs":{"x":{"type":"int8"}}}',
    '{"graph":{"other":%s},"expected":{"type":%s}}',
    '{"graph":{"expectedError":%s}}',
    '{"graph":{"operators":[{"name":"add","arguments":[%s]},%s]}}',
    '{"graph":{"inputs":{"x":{"data":%s}}}}',
    '{"graph":{"inputs":{"x":{"dta":[%s],"descriptor":{"dataType":"int8"}}}}}',
    '{"graph":{"expectedOutputs":{"x":{"descriptor":{"dataType":%s}},"y":{"descriptor":%s}}}}',
]


@settings(max_examples=1000)
@given(
    st.from_regex(r"-?[0-9]{1,25}(\.[0-9]{0,25})?([eE][-+]?[0-9]{1,3})?", fullmatch=True)
    | st.floats().map(json.dumps)
    | st.text(st.characters(exclude_categories=())).map(json.dumps)
    | st.text("\\\t\x00\x7fu0dn/", max_size=7).map('"{}"'.format)
    | st.sampled_from(["null", "true", "tru", "{}", "[]", "[1,]", '{"a":1,}', '{"name":"neg"}'])
    | st.text('{}[]",:\\\t\x0c 1eNa.-+', max_size=6),
    st.sampled_from(PLACES_IN_A_CASE),
    st.sampled_from(["", ",", " ,\t", ",,", "]}", ",{}"]),
)
def test_the_quick_decoders_agree_with_the_standard_one(value, place, rest):
    def outcome(decode, *arguments):
        try:
            return repr(decode(*arguments))
        except json.JSONDecodeError as error:
            return error.args

    def described(decode, *more):
        case, end = decode(f"[\n{place.replace('%s', value)}{rest}\n", 2, *more)
        return describe_case(case, None, "", 1, ""), end

    quickly = msgspec.json.Decoder(Outline).decode
    assert outcome(described, decode_line_at, quickly) == outcome(described, decode_at)
    assume(isinstance(outcome(json.loads, f"[{value}]"), str))
    standard = json.JSONDecoder(parse_constant=str).decode
    meant = "-0.0" if value == "-0" else value
    assert outcome(decode_exactly, f"[{value}]") == outcome(standard, f"[{meant}]")


@settings(max_examples=500)
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text('{}[]",:/*\\\n-0e\0', max_size=3))
def test_any_edit_reads_or_names_its_line(tmp_path_factory, at, cut, typed):
    path = saved(tmp_path_factory.getbasetemp(), CLEAN[:at] + typed + CLEAN[at + cut :])
    try:
        assert all(entry.line >= 1 for entry in read_case_file(path).entries)
    except UsageError as error:
        assert str(error).removeprefix(f"{path}:")[0].isdigit()


def test_nothing_in_a_folder_is_passed_over_in_silence(tmp_path):
    saved(tmp_path, CLEAN, "commented.jsonc")
    saved(tmp_path, '{"tests": [], "tolerance": {}}', "hollow.json")
    write_cases(tmp_path / "outside" / "neg.json", negation("a"))
    for link, target in [("suite/linked", "outside"), ("suite/up", "."), ("outside/in", "suite")]:
        (tmp_path / link).symlink_to(tmp_path / target, target_is_directory=True)
    files, notes = collect([tmp_path / "suite"])
    assert [str(file.key) for file in files] == ["linked/neg", "suite/commented", "suite/hollow"]
    assert [note.partition("hollow.json: ")[2] for note in notes] == [
        "its list of tests is empty",
        '"tolerance" has no effect outside a case',
    ]
    (tmp_path / "empty").mkdir()
    with pytest.raises(UsageError, match="empty: the folder holds no case files"):
        collect([tmp_path / "suite", tmp_path / "empty"])


def test_the_limit_on_nesting_holds_for_a_case_that_expects_an_error():
    written = case("deep", "neg", {}, {}, {"input": json.loads("[" * 99 + "]" * 99)})
    del written["graph"]["expectedOutputs"]
    written["graph"]["expectedError"] = "TypeError"
    with pytest.raises(InvalidCase, match="nested more than 64 deep"):
        load(written)
