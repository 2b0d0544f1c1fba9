"""A network as plain data: what a case asks to build, and the graph that the sandbox returns.

The grading process reads these types, so this module imports no framework. Handouts store
encoded graphs, so a new field needs a default.
"""

from __future__ import annotations

import math
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from grader.cases import Case, Observation
from grader.text import Text

MAX_NODES = 4000
MAX_STACK_DEPTH = 12
MAX_WORD_LENGTH = 80

# Keys of `CaseOutput.details`. All but the graph are absent unless the network was run.
GRAPH = "graph"
INFERENCE = "inference"  # One array for each output, as "inference[0]".
TRAINING = "training"  # Likewise.
STATISTICS = "statistics"  # The update of the non-trainable weights in one training step.
PENALTY = "penalty"  # The sum of the regularisation losses.
INPUT_GRADIENT = "input gradient"
UNREACHED = "unreached"  # The number of trainable weights whose gradient is zero or not finite.
TRAINING_RUN = "training run"  # A JSON `BuildCheck`, where `Build.training_steps` asks for it.

# Node kinds that have a name in the code. `graph_operations.OPERATIONS` lists all executable kinds.
INPUT = "Input"
FOREIGN_INPUT = "another Input"
CONVOLUTION = "Conv2D"
NORMALIZATION = "BatchNormalization"
PADDING = "ZeroPadding2D"
RECTIFIER = "LeakyReLU"
UPSAMPLING = "UpSampling2D"
ADD = "Add"
CONCATENATE = "Concatenate"
CONSTANT = "constant"
WEIGHT = "weight"
OPAQUE = "custom"  # A call that could not be traced.

type Word = Annotated[str, Meta(max_length=MAX_WORD_LENGTH, pattern=r"\A[ -~]*\Z")]
type Count = Annotated[int, Meta(ge=0, le=10**9)]
type Shape = Annotated[tuple[Count | None, ...], Meta(max_length=8)]
# The frames of the student's file, outermost first, as (top-level definition, line).
type CallStack = Annotated[tuple[tuple[Word, Count], ...], Meta(max_length=MAX_STACK_DEPTH)]


class Build(Struct, frozen=True, kw_only=True):
    """The `args` of a network's case. The function is called as `f(input, *arguments)`."""

    shape: tuple[int | None, ...]  # Of the symbolic input, without the batch axis.
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] = {}
    makes_layer: bool = False  # Call it as `f(*arguments)(input)` instead.
    run_on: tuple[int, ...] = ()  # The shape of a batch to run. Without one, nothing runs.
    seed: int = 0  # For the weights and the batch.
    # Do not run a transparent graph of built-in layers. The solution's must be transparent.
    trusts_graph: bool = False
    # Another call that one model would contain. The two must share no layer name and no weight.
    second_call: Build | None = None
    training_steps: int = 0  # Train on `run_on`, as the build check of an untraceable network.

    def case(self, task: str, name: Text) -> Case:
        return Case(task, name, msgspec.structs.asdict(self))


class Node(Struct, frozen=True, omit_defaults=True):
    """One operation of a network, in a form that does not depend on how it was written."""

    kind: Word
    settings: Annotated[dict[Word, Word], Meta(max_length=40)] = {}
    inputs: Annotated[tuple[Count, ...], Meta(max_length=64)] = ()  # Indices of earlier nodes.
    stride: Annotated[float, Meta(ge=1e-3, le=1e3)] = 1  # Its input's height over its output's.
    weight_group: Count = 0  # Nodes with the same non-zero value share their weights.
    label: Word = ""  # The built-in Keras layer that a primitive operation is part of.
    # Indices in `Graph.call_stacks`.
    created_at: Count = 0
    called_at: Count = 0
    padded_at: Count = 0  # The padding layer that was merged into a convolution.

    @property
    def signature(self) -> tuple[object, ...]:
        """The fields that determine the computation, except for the sharing of weights."""
        return self.kind, sorted(self.settings.items()), self.inputs


class Weight(Struct, frozen=True, order=True, omit_defaults=True):
    role: Word
    shape: Annotated[tuple[Count, ...], Meta(max_length=8)]
    trainable: bool
    constrained: bool
    initial_value: Word = ""  # What is unusual about it, such as "zero". Empty if nothing is.


class Conflict(Struct, frozen=True):
    """A layer that prevents the function's results from forming one correct model."""

    name: Word
    shares_weights: bool  # Otherwise, another layer has the same name.
    created_at: Count = 0


class Graph(Struct, frozen=True):
    nodes: Annotated[list[Node], Meta(min_length=1, max_length=MAX_NODES)]
    outputs: Annotated[list[Count], Meta(min_length=1, max_length=64)]
    shapes: list[Shape]  # Of the outputs, without the batch axis.
    weights: Annotated[list[Weight], Meta(max_length=4 * MAX_NODES)]  # Sorted.
    is_model: bool
    # Whether the nodes are canonical and complete, so that comparing them decides the verdict.
    transparent: bool
    call_stacks: Annotated[list[CallStack], Meta(max_length=4 * MAX_NODES)] = []
    conflict: Conflict | None = None
    result_line: Count = 0  # Where the result was created or returned, or 0.

    def __post_init__(self) -> None:
        for index, node in enumerate(self.nodes):
            if any(source >= index for source in node.inputs):
                raise ValueError(f"node {index} reads {node.inputs}, expected earlier nodes")
        if max(self.outputs) >= len(self.nodes):
            raise ValueError(f"outputs {self.outputs} exceed the {len(self.nodes)} nodes")
        if len(self.shapes) != len(self.outputs):
            raise ValueError(f"found {len(self.shapes)} shapes for {len(self.outputs)} outputs")

    @property
    def is_connected(self) -> bool:
        return all(node.kind != FOREIGN_INPUT for node in self.nodes)

    @property
    def parameter_count(self) -> int:
        return sum(math.prod(weight.shape) for weight in self.weights)

    def get_call_stack(self, index: int) -> CallStack:
        return self.call_stacks[index] if index < len(self.call_stacks) else ()


def encode_detail(value: Struct) -> np.ndarray:
    """`value` as JSON in a byte array, for `CaseOutput.details`."""
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def decode_detail[T](details: Observation, name: str, expected_type: type[T]) -> T | None:
    """None unless the untrusted `details[name]` holds a well-formed `expected_type`."""
    try:
        return msgspec.json.decode(details[name].tobytes(), type=expected_type)
    except (KeyError, ValueError, RecursionError, msgspec.DecodeError):
        return None


def read_graph(details: Observation) -> Graph | None:
    return decode_detail(details, GRAPH, Graph)


def to_word(text: str) -> str:
    """`text` as a valid `Word`."""
    return ascii(text)[1:-1][:MAX_WORD_LENGTH]
