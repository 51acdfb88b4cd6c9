"""The files of the built-in suite."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from webnn_harness.cases.writer import format_cases
from webnn_harness.generate.coverage import from_record
from webnn_harness.generate.families import add_call, family_of
from webnn_harness.generate.graphs import (
    activations,
    casts,
    gathers,
    long_axes,
    quantized,
    rewrites,
    transformers,
)
from webnn_harness.generate.graphs.net import hidden_and_exposed
from webnn_harness.generate.scene import compose
from webnn_harness.generate.sketch import main_operand
from webnn_harness.generate.validation import validation_cases
from webnn_harness.model.case import Case
from webnn_harness.operators.record import Operator
from webnn_harness.operators.registry import OPERATORS

_GRAPHS = {
    "graphActivations": activations.patterns,
    "graphCasts": casts.patterns,
    "graphGathers": gathers.patterns,
    "graphLongAxes": long_axes.patterns,
    "graphQuantized": quantized.patterns,
    "graphRewrites": rewrites.patterns,
    "graphTransformers": transformers.patterns,
}

STEMS = (*OPERATORS, *_GRAPHS)
"""The names of the files, without `.json`."""


def _operator_cases(operator: Operator) -> Iterator[Case]:
    for t in main_operand(operator).allowed:
        own = family_of(operator).variations(operator.name, t)
        for one in chain(from_record(operator, t), own):
            draw = partial(add_call, name=operator.name, data_type=t, pins=one.pins)
            yield compose(f"{operator.name} {t} {one.topic}", draw, one.tags, one.tolerance)
    yield from validation_cases(operator)


def file_cases(stem: str) -> Iterator[Case]:
    if stem in OPERATORS:
        return _operator_cases(OPERATORS[stem])
    return chain.from_iterable(map(hidden_and_exposed, _GRAPHS[stem]()))


def file_text(stem: str) -> str:
    return format_cases(file_cases(stem), _mark(stem))


def _mark(stem: str) -> dict[str, str]:
    """It names the file, so that a user's copy under another name does not count as generated."""
    return {"generated": f"{stem}.json, by webnn-harness generate"}


def is_generated(path: Path) -> bool:
    """Whether the generator wrote this file, and so may replace or delete it."""
    first_line = format_cases([], _mark(path.stem)).splitlines()[0].encode(errors="replace")
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(first_line)) == first_line
