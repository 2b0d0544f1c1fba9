"""Functions of PyTorch tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import torch._dynamo  # Optimizers import it on first use, which would count as the student's time.
import torch.nn.functional as F
from torch import nn

from grader.cases import Case, Observation
from grader.core.output import Tree
from grader.execution.backends.base import (
    Backend,
    FlatFunction,
    Pullback,
    Tensor,
    has_float64_arguments,
)
from grader.execution.backends.seeding import draw_seed
from grader.text import Text

NUMPY_FLOAT_DTYPES = (torch.float16, torch.float32, torch.float64)


class TorchBackend(Backend):
    raises_on_lost_gradient = True

    def configure_process(self, use_fast_path: bool) -> None:
        # One thread gives the same sums on every machine. Submissions run in parallel instead.
        torch.set_num_threads(1)
        torch.set_num_interop_threads(1)
        torch.compile = _skip_compilation
        torch.seed = torch.random.seed = lambda: torch.manual_seed(draw_seed()).initial_seed()

    def to_tensor(self, array: np.ndarray) -> Tensor:
        # PyTorch's indices and class labels are int64.
        return torch.from_numpy(np.array(array, np.int64 if array.dtype == np.int32 else None))

    def to_array(self, value: Any) -> Tree:
        if isinstance(value, torch.Tensor):
            if value.layout is not torch.strided:
                value = value.to_dense()
            if value.is_floating_point() and value.dtype not in NUMPY_FLOAT_DTYPES:
                value = value.float()
            value = value.numpy(force=True)
        return super().to_array(value)

    def cast_tensor(self, value: Any, dtype: np.dtype) -> Tensor:
        torch_dtype = self.to_tensor(np.zeros((), dtype)).dtype
        if isinstance(value, list | tuple) and value:
            return torch.stack([self.cast_tensor(item, dtype) for item in value])
        return torch.as_tensor(value, dtype=torch_dtype)

    @contextmanager
    def enter_case(self, case: Case) -> Iterator[Observation]:
        default_dtype = torch.get_default_dtype()
        if has_float64_arguments(case):  # New tensors and modules must match the arguments.
            torch.set_default_dtype(torch.float64)
        try:
            with torch.enable_grad(), super().enter_case(case) as details:
                yield details
        finally:
            torch.set_default_dtype(default_dtype)

    def evaluate_vjp(
        self, function: FlatFunction, primals: list[Tensor], track_parameters: bool
    ) -> tuple[list[Any], Pullback]:
        # Autograd rejects an in-place op on a leaf tensor, but differentiates one on a clone.
        outputs = function([primal.requires_grad_().clone() for primal in primals])

        def compute_gradients(
            cotangents: dict[int, np.ndarray],
        ) -> list[tuple[Tensor, Tensor | None]]:
            indices = [
                index
                for index in cotangents
                if isinstance(outputs[index], torch.Tensor) and outputs[index].requires_grad
            ]
            if not indices:
                return [(primal, None) for primal in primals]
            targets = [outputs[index] for index in indices]
            weights = [self.to_tensor(cotangents[i]).to(outputs[i].dtype) for i in indices]
            sources = [*primals, *(_find_parameters(targets) if track_parameters else ())]
            gradients = torch.autograd.grad(targets, sources, weights, allow_unused=True)
            return list(zip(sources, gradients, strict=True))

        return outputs, compute_gradients

    def run_warm_up(self) -> None:
        """PyTorch resolves its kernels on first use."""

        def use_common_ops(x: Tensor, labels: Tensor) -> Tensor:
            a, b = x.transpose(0, 1).contiguous().view(2, 4, 4).chunk(2)
            y = (a @ b).masked_fill(a > 2, float("-inf")).softmax(-1) / 2 + torch.sigmoid(a) ** 2
            y = torch.cat([y.exp().log(), torch.where(a > 0, a.tanh(), -b).abs().sqrt()], dim=-1)
            y = nn.Linear(8, 4)(F.dropout(F.relu(y[0] - y.mean(-1, keepdim=True)[0]), 0.5))
            y = torch.stack([y * torch.ones_like(y), torch.einsum("ij,jk->ik", y, y)]).sum(0)
            return F.cross_entropy(y.clamp(min=0), labels) + y.max(-1).values.var()

        arguments = {"x": np.ones((4, 2, 4), np.float32), "labels": np.zeros(4, np.int32)}
        for _ in range(3):
            self.evaluate_case(use_common_ops, Case("", Text(), arguments, gradients=("x",)))
        layer = nn.Linear(2, 2)
        layer.load_state_dict(layer.state_dict())
        layer(torch.ones(2)).sum().backward()
        torch.optim.Adam(layer.parameters()).step()


def _skip_compilation(model: Callable[..., Any] | None = None, **_options: Any) -> Any:
    """Replaces `torch.compile`, which starts a C++ compiler, with the equivalent eager code."""
    return _skip_compilation if model is None else model


def _find_parameters(outputs: list[Tensor]) -> list[Tensor]:
    """The module parameters that `outputs` depend on, in a deterministic order."""
    nodes = [torch.autograd.graph.get_gradient_edge(output).node for output in outputs]
    nodes = list(dict.fromkeys(nodes))
    visited = set(nodes)
    for node in nodes:  # Breadth-first: the list grows during the loop.
        for successor, _ in node.next_functions:
            if successor is not None and successor not in visited:
                visited.add(successor)
                nodes.append(successor)
    leaves = (getattr(node, "variable", None) for node in nodes)
    return [leaf for leaf in leaves if isinstance(leaf, nn.Parameter)]


BACKEND = TorchBackend()
