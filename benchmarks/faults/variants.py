"""How to declare a faulty variant of the reference, and the back end that has it."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

from webnn_adapters.reference import ReferenceDevice
from webnn_harness.model.errors import CaseError
from webnn_harness.operators.evaluation import evaluate
from webnn_harness.operators.record import Arguments
from webnn_harness.operators.registry import OPERATORS

FOLDER = Path(__file__).parent
FLOATS = "float32 float16"
INTEGERS = "int64 uint64 int32 uint32 int8 uint8"


class Fault(NamedTuple):
    operator: str
    mistake: str
    device: Callable
    """Makes the faulty back end."""
    in_validation: bool = False

    def __str__(self):
        return f"{self.operator}: {self.mistake}"


def batches():
    """Each folder here is a batch, each of its files a family, with lists of faults in `FAULTS`."""
    return sorted({path.parent.name for path in FOLDER.glob("*/*.py")})


def load_batch(batch):
    """Its faults, by family."""
    modules = (import_module(f"{batch}.{p.stem}") for p in sorted((FOLDER / batch).glob("*.py")))
    return {
        module.__name__.partition(".")[2]: [one for group in module.FAULTS for one in group]
        for module in modules
    }


def fault(operators, mistake, compute, types=None, when=None, after=None):
    """For each operator, a variant in which `compute(site)` replaces the reference.

    It applies only to these `types` of data, only `when(site)` holds, and only `after` one of
    these operators, whose output must be hidden, as a fusion needs.
    """

    def variant(a):
        applies = (
            (types is None or a.data_type in types.split())
            and (after is None or a.follows(after))
            and (when is None or when(a))
        )
        return compute(a) if applies else a.right()

    return [
        Fault(name, mistake, partial(_Miscomputing, name, variant)) for name in operators.split()
    ]


def boundary_fault(operators, mistake, spoil):
    """A variant that returns `spoil(values, inputs)` for each output that the operator gives."""
    return [Fault(name, mistake, partial(_Spoiling, name, spoil)) for name in operators.split()]


def validation_fault(operators, mistake, change):
    """A variant whose builder goes by `change(record)` instead of the operator's record."""
    return [
        Fault(name, mistake, partial(_Misvalidating, change(OPERATORS[name])), in_validation=True)
        for name in operators.split()
    ]


def changed(arguments, **changes):
    return Arguments(**vars(arguments) | changes)


class Site:
    """One call in a graph. Its arguments are attributes, with floats widened to float64."""

    def __init__(self, arguments, node, graph, producers):
        vars(self).update(vars(arguments))
        self.arguments, self.node, self.graph = arguments, node, graph
        self.first = "trueValue" if node.operator == "where" else next(iter(node.operands))
        self.x = getattr(arguments, self.first, None)
        """The first operand that holds data."""
        self.data_type = graph.descriptors[node.operands[self.first]].data_type
        self.before = producers.get(node.operands[self.first])
        """The site that gave `x`, if any did."""

    def right(self, operator=None, /, **changes):
        """The true result for these changes of the arguments, or that of another operator."""
        if "x" in changes:
            changes[self.first] = changes.pop("x")
        record = OPERATORS[operator or self.node.operator]
        return record.reference(changed(self.arguments, **changes))

    def rounded(self, values):
        """As the data's own float type would hold them."""
        return through(values, self.data_type.numpy)

    def is_constant(self, parameter):
        return self.node.operands.get(parameter) in self.graph.constants

    @property
    def is_exposed(self):
        return self.node.outputs[0] in self.graph.outputs

    @property
    def readers(self):
        return [node for node in self.graph.nodes if self.node.outputs[0] in node.operands.values()]

    def follows(self, operators):
        before = self.before
        return bool(before) and before.node.operator in operators.split() and not before.is_exposed


def through(values, dtype):
    """After a round trip through another type."""
    values = np.asarray(values)
    return values.astype(dtype).astype(values.dtype)


f16, f32, f64, i32 = (partial(through, dtype=name) for name in ("f2", "f4", "f8", "i4"))


def operands_through(dtype):
    """A computation in which every operand with data makes a round trip through another type."""

    def compute(a):
        names = (name for name in a.node.operands if name not in ("condition", "indices"))
        return a.right(**{name: through(getattr(a, name), dtype) for name in names})

    return compute


def in_tail(width, compute):
    """A computation that is wrong only in the elements left over after whole vectors."""

    def mixed(a):
        size = a.output.size
        left_over = (np.arange(size) >= size - size % width) & (size > width)
        return np.where(left_over.reshape(a.output.shape), compute(a), a.right())

    return mixed


def padded_first(a, **how):
    """A convolution or a pooling of an image that `np.pad` has padded."""
    widths = {"n": (0, 0), "c": (0, 0), "h": a.padding[:2], "w": a.padding[2:]}
    layout = vars(a).get("inputLayout") or a.layout
    return a.right(x=np.pad(a.x, [widths[letter] for letter in layout], **how), padding=[0] * 4)


def with_bits(values, bits):
    """Rounded to this many significant bits, like a hardware estimate."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(np.ldexp(fraction, bits)), exponent - bits)


def half_away(values):
    return np.trunc(values + np.copysign(0.5, values))


class _Miscomputing(ReferenceDevice):
    def __init__(self, operator, variant):
        super().__init__()
        self.operator, self.variant = operator, variant

    def run(self, graph, inputs):
        values, producers = {**graph.constants, **inputs}, {}
        for node in graph.nodes:

            def reference(arguments, node=node):
                site = Site(arguments, node, graph, producers)
                producers.update(dict.fromkeys(node.outputs, site))
                return self.variant(site) if node.operator == self.operator else site.right()

            records = {node.operator: replace(OPERATORS[node.operator], reference=reference)}
            results = evaluate(replace(graph, nodes=(node,), outputs=node.outputs), values, records)
            for name, result in results.items():
                # A slip in a declaration must not count as an exposure.
                assert result.shape == graph.descriptors[name].shape, "the variant changes a shape"
            values |= results
        return {name: values[name] for name in graph.outputs}


class _Spoiling(ReferenceDevice):
    def __init__(self, operator, spoil):
        super().__init__()
        self.operator, self.spoil = operator, spoil

    def run(self, graph, inputs):
        outputs = {name: np.array(values) for name, values in super().run(graph, inputs).items()}
        for node in graph.nodes:
            if node.operator == self.operator:
                given = [inputs[name] for name in node.operands.values() if name in inputs]
                for name in outputs.keys() & node.outputs:
                    outputs[name] = self.spoil(outputs[name], given)
        return outputs


class _Misvalidating(ReferenceDevice):
    def __init__(self, record):
        super().__init__()
        self.record = record

    def validate(self, draft):
        with patch.dict(OPERATORS, {self.record.name: self.record}):
            try:
                return super().validate(draft)
            except CaseError as error:
                # A case that expects a refusal need not name every output of the accepted call.
                if error.place != ("outputs",):
                    raise
                return {}
