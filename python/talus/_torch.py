"""Talus functions under PyTorch's autograd."""
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ._function import Function
from ._leaves import FlatCall


def _to_arrays(tensors: Sequence[Any]) -> list[Any]:
    return [tensor.numpy(force=True) for tensor in tensors]


def _to_tensor(leaf: Any) -> Any:
    if isinstance(leaf, list | tuple) and any(map(torch.is_tensor, leaf)):
        return torch.stack([_to_tensor(item) for item in leaf])
    # Through NumPy, which does not round Python's floats to single precision.
    return leaf if torch.is_tensor(leaf) else torch.tensor(np.asarray(leaf))


class _Call(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, call: FlatCall, result_trees: list[Any], *tensors: Any) -> tuple[Any, ...]:
        context.call = call
        context.result, results = call.value(_to_arrays(tensors))
        result_trees.append(context.result)
        context.save_for_backward(*tensors)
        return tuple(torch.as_tensor(result, device=tensors[0].device if tensors else None) for result in results)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[misc]
    def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
        tensors = context.saved_tensors
        adjoints = context.call.pull_back(_to_arrays(tensors), context.result, _to_arrays(seeds))
        return None, None, *(
            torch.as_tensor(adjoint, dtype=tensor.dtype, device=tensor.device) if needed and adjoint is not None else None
            for tensor, adjoint, needed in zip(tensors, adjoints, context.needs_input_grad[2:]))


def as_torch(function: Function) -> Callable[..., Any]:
    def apply(*args: Any, **kwargs: Any) -> Any:
        call = FlatCall(function, function.__signature__.bind(*args, **kwargs).args, torch.is_tensor)
        tensors = [_to_tensor(leaf) for leaf in call.leaves]
        call.check_differentiable([tensor.requires_grad and torch.is_grad_enabled() for tensor in tensors])
        result_trees: list[Any] = []
        results = _Call.apply(call, result_trees, *tensors)
        return result_trees[0].join(iter(results))

    apply.__name__ = function.__name__
    return apply
