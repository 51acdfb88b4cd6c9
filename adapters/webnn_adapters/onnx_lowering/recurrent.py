"""GRU and LSTM. A cell is a sequence of one step."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from webnn_adapters.onnx_lowering.builder import Builder, Lowering, Value
from webnn_adapters.onnx_lowering.layout import concat, reshape, take, transpose
from webnn_harness.operators.record import Arguments

_DIRECTIONS = {"forward": "forward", "backward": "reverse", "both": "bidirectional"}


def _weights(b: Builder, a: Arguments, gates: str) -> list[Any]:
    """ONNX's W, R and B, with their gates in the order `gates`."""
    rows = np.arange(len(gates) * a.hiddenSize).reshape(len(gates), -1)
    order = rows[[a.layout.index(gate) for gate in gates]].reshape(-1)
    weights = [take(b, weight, order, 1) for weight in (a.weight, a.recurrentWeight)]
    if not (a.bias or a.recurrentBias):
        return [*weights, None]
    zeros = b.filled(0, a.input.data_type, a.weight.shape[:2])
    biases = [take(b, bias or zeros, order, 1) for bias in (a.bias, a.recurrentBias)]
    return [*weights, concat(b, biases, 1)]


def _attributes(a: Arguments, direction: str) -> dict[str, Any]:
    attributes = {"hidden_size": a.hiddenSize, "direction": _DIRECTIONS[direction]}
    # The defaults are ONNX's too, and QNN refuses a node that names them.
    if a.activations not in (("sigmoid", "tanh"), ("sigmoid", "tanh", "tanh")):
        sides = 2 if direction == "both" else 1
        attributes["activations"] = [name.title() for name in a.activations] * sides
    return attributes


def _gru(b: Builder, a: Arguments) -> Sequence[str]:
    inputs = a.input, *_weights(b, a, "zrn"), None, a.initialHiddenState
    attributes = _attributes(a, a.direction)
    history, hidden = b.ops("GRU", 2, *inputs, linear_before_reset=a.resetAfter, **attributes)
    return [hidden, history] if a.returnSequence else [hidden]


def _lstm(b: Builder, a: Arguments) -> Sequence[str]:
    weights = _weights(b, a, "iofg")
    if a.peepholeWeight:
        return _lstm_with_peepholes(b, a, weights)
    inputs = a.input, *weights, None, a.initialHiddenState, a.initialCellState
    history, *states = b.ops("LSTM", 3, *inputs, **_attributes(a, a.direction))
    return [*states, history] if a.returnSequence else states


def _lstm_with_peepholes(b: Builder, a: Arguments, weights: list[Any]) -> Sequence[str]:
    """WebNN's output gate peeps at the previous cell state, and ONNX's at the new one.

    So the sequence is unrolled: ONNX's LSTM gives each cell state, and that gate is spelled out.
    """
    sides, *state_shape = a.weight.shape[0], a.input.shape[1], a.hiddenSize
    zeros = b.filled(0, a.input.data_type, (sides, *state_shape))
    steps = [take(b, a.input, [time], 0) for time in range(a.steps)]
    results = []
    for side in range(sides):
        given = (
            *weights,
            a.peepholeWeight,
            a.initialHiddenState or zeros,
            a.initialCellState or zeros,
        )
        *parameters, hidden, cell = (x and take(b, x, [side], 0) for x in given)
        step = _peephole_step(b, a, *parameters)
        history = {}
        for time in range(a.steps)[:: -1 if side == 1 or a.direction == "backward" else 1]:
            hidden, cell = step(steps[time], hidden, cell)
            history[time] = hidden
        results.append([hidden, cell])
        if a.returnSequence:
            joined = concat(b, [history[time] for time in range(a.steps)], 0)
            results[-1].append(reshape(b, joined, (a.steps, 1, *state_shape)))
    return [concat(b, parts, len(parts[0].shape) - 3) for parts in zip(*results, strict=True)]


def _peephole_step(
    b: Builder, a: Arguments, weight: Value, recurrent: Value, bias: Value | None, peephole: Value
) -> Callable[[Value, Value, Value], tuple[Value, Value]]:
    gate, _, squash = (name.title() for name in a.activations)
    rows = np.arange(a.hiddenSize, 2 * a.hiddenSize)  # The output gate is the second.
    matrices = [transpose(b, take(b, x, rows, 1), (0, 2, 1)) for x in (weight, recurrent)]
    biases = [take(b, bias, rows + start, 1) for start in (0, 4 * a.hiddenSize)] if bias else []
    output_peephole = take(b, peephole, rows, 1)

    def step(x: Value, hidden: Value, cell: Value) -> tuple[Value, Value]:
        inputs = x, weight, recurrent, bias, None, hidden, cell, peephole
        _, _, new_cell = b.ops("LSTM", 3, *inputs, **_attributes(a, "forward"))
        total = b.op("Mul", output_peephole, cell)
        for term in b.op("MatMul", x, matrices[0]), b.op("MatMul", hidden, matrices[1]), *biases:
            total = b.op("Add", total, term)
        new_hidden = b.op("Mul", b.op(gate, total), b.op(squash, new_cell))
        return Value(new_hidden, x.data_type, cell.shape), Value(new_cell, x.data_type, cell.shape)

    return step


def cell(sequence: Callable[[Builder, Arguments], Sequence[str]]) -> Lowering:
    def lower(b: Builder, a: Arguments) -> Sequence[str]:
        one = Arguments(**vars(a), steps=1, direction="forward", returnSequence=False)
        for name, x in vars(a).items():
            if isinstance(x, Value):
                setattr(one, name, reshape(b, x, (1, *x.shape)))
        one.initialHiddenState, one.initialCellState = one.hiddenState, vars(one).get("cellState")
        data_type, shape = a.output.data_type, a.output.shape
        return [reshape(b, Value(x, data_type, (1, *shape)), shape) for x in sequence(b, one)]

    return lower


LOWERINGS: dict[str, Lowering] = {
    "gru": _gru,
    "gruCell": cell(_gru),
    "lstm": _lstm,
    "lstmCell": cell(_lstm),
}
