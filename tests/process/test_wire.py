"""The wire form of calls, and the reader of replies under fuzzing."""

import json
import struct
from contextlib import suppress
from io import BytesIO

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from webnn_adapters.wire import (
    REPLY_ERRORS,
    BackEndError,
    BadReply,
    Connection,
    call_to_json,
    read_reply,
)
from webnn_harness.adapter import DataType, Descriptor, to_bytes
from webnn_harness.model.graph import Call
from webnn_harness.operators.builder import GraphBuilder


def frame(header, payload=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return b"WNNH" + struct.pack("<IQ", len(text), len(payload)) + text + payload


def tensor(name, data_type, shape):
    return {"name": name, "dataType": data_type, "shape": shape}


def ok(*outputs, **more):
    return {"id": 1, "status": "ok", "outputs": list(outputs), **more}


class Canned(Connection):
    def __init__(self, reply):
        self.reply = reply

    def exchange(self, message, size):
        self.sent = b"".join(message)
        return BytesIO(self.reply).read


def run_against(connection, values=(1, 2), data_type=DataType.INT8):
    """Send a graph from `x` to `y`, both of which have this type."""
    values = np.array(values, data_type.numpy)
    builder = GraphBuilder()
    for name in "xy":
        builder.input(name, Descriptor(data_type, values.shape))
    graph = replace(builder.build([]), outputs=("y",), descriptors=builder.descriptors)
    return connection.run(graph, {"x": values}, {})


VALID = frame(ok(tensor("y", "int8", [2])), b"\1\2")
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


def mostly(likely):
    return st.integers(0, 7).flatmap(lambda roll: anything if roll == 7 else likely)


tensors = mostly(
    st.lists(
        mostly(
            st.builds(
                tensor,
                mostly(st.sampled_from("xy")),
                mostly(st.sampled_from(["int8", "int4", "float16"])),
                mostly(st.lists(mostly(st.sampled_from([2, 1, 0, 2**31])), max_size=2)),
            )
        ),
        max_size=2,
    )
)
headers = st.fixed_dictionaries(
    {
        "id": mostly(st.just(1)),
        "status": mostly(st.sampled_from(["ok", "ok", "ok", "error", "unavailable"])),
        "outputs": tensors,
    },
    optional={"modified": tensors, "message": mostly(st.text())},
)


@settings(max_examples=400)
@given(mostly(headers), st.binary(max_size=4))
@example(b"[" * 100_000, b"")
@example(b'{"id":' + b"9" * 5000 + b"}", b"")
@example(b"\xff", b"")
@example(ok(tensor("y", "int8", [1] * 100)), b"\0")
@example(ok(tensor("y", "int8", [0, 2**31, 2**31, 2**31])), b"")
@example(ok(tensor("y", "int8", [10**4000] * 2)), b"")
def test_any_header_gives_outputs_or_an_error_of_the_protocol(header, payload):
    with suppress(*REPLY_ERRORS):
        outputs = run_against(Canned(frame(header, payload)))
        assert (header["id"], header["status"]) == (1, "ok")
        assert [list(values.shape) for values in outputs.values()] == [
            output["shape"] for output in header["outputs"]
        ]


@given(st.integers(0, len(VALID) - 3), st.binary(min_size=1, max_size=3))
def test_a_damaged_reply_never_gives_other_values(position, damage):
    damaged = (VALID[:position] + damage + VALID[position + len(damage) :])[:-2] + VALID[-2:]
    with suppress(BadReply):
        assert read_reply(BytesIO(damaged).read, 1, "run").payload == [b"\1\2"]


def test_every_truncation_is_a_bad_reply():
    for length in range(len(VALID)):
        with pytest.raises(BadReply):
            read_reply(BytesIO(VALID[:length]).read, 1, "run")


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (ok() | {"id": True}, "'id' in a reply is True"),
        (ok() | {"status": "unavailable", "message": ""}, "no status of a reply to 'run'"),
        (ok(*[tensor("y", "int8", [])] * 2), "lists 'y' twice"),
        (ok(tensor("y", "bool", [])), "the data type 'bool'"),
        (ok(tensor("y", "int8", [2**20, 2**20])), "above the limit"),
    ],
)
def test_a_bad_header_names_its_fault(header, words):
    with pytest.raises(BadReply, match=words):
        run_against(Canned(frame(header)))


def test_a_message_can_always_be_written_to_a_report():
    with pytest.raises(BackEndError, match=r"^a\?b$"):
        run_against(Canned(frame({"id": 1, "status": "error", "message": "a\ud800b"})))


def test_bytes_do_not_pass_for_nibbles():
    with pytest.raises(BackEndError, match="'y' is int8, expected int4"):
        run_against(Canned(VALID), data_type=DataType.INT4)


@given(st.sampled_from(list(DataType)), st.lists(st.integers(0, 7), min_size=1, max_size=5))
def test_tensors_travel_as_webnn_stores_them(data_type, values):
    stored = to_bytes(np.array(values, data_type.numpy), data_type)
    connection = Canned(frame(ok(tensor("y", data_type, [len(values)])), stored))
    assert run_against(connection, values, data_type)["y"].tolist() == values
    header_bytes, payload_bytes = struct.unpack_from("<4xIQ", connection.sent)
    assert (payload_bytes, connection.sent[16 + header_bytes :]) == (len(stored), stored)


@pytest.mark.parametrize(
    ("option", "written", "sent"),
    [
        ("value", "NaN", '{"number": "NaN"}'),
        ("value", float("-inf"), '{"number": "-Infinity"}'),
        ("value", "-0", "-0.0"),
        ("value", 5, "5"),
        ("value", "5n", '{"bigint": "5"}'),
        ("value", 2**53 + 1, '{"bigint": "9007199254740993"}'),
        ("value", 10**20, "100000000000000000000"),
        ("value", {"operand": "x"}, "{}"),
        ("mode", "NaN", '"NaN"'),
        ("label", "123", '"123"'),
    ],
)
def test_options_keep_their_meaning(option, written, sent):
    call = Call("pad", {"input": "NaN", "beginningPadding": ["1"]}, {option: written}, ("y",))
    encoded = call_to_json(call)
    assert encoded["arguments"] == [{"operand": "NaN"}, [1], None]
    assert json.dumps(encoded["options"][option]) == sent
