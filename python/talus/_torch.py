"""Talus functions under PyTorch's autograd."""
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ._leaves import Differentiable, FlatCall


def _to_arrays(tensors: Sequence[Any]) -> list[Any]:
    return [tensor.numpy(force=True) for tensor in tensors]


def _to_tensor(leaf: Any) -> Any:
    if isinstance(leaf, list | tuple) and any(map(torch.is_tensor, leaf)):
        return torch.stack([_to_tensor(item) for item in leaf])
    # `torch.tensor` would round Python's floats to single precision, but keeps those of a NumPy array.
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
    def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
        return None, None, *_PullBack.apply(context, *context.saved_tensors, *seeds)


class _PullBack(torch.autograd.Function):  # type: ignore[misc]
    """The backward pass, as a node whose own backward pass raises, so that a second derivative is an error.

    PyTorch's `once_differentiable` does not serve: under it a second derivative can silently be zero.
    """

    @staticmethod
    def forward(_: Any, context: Any, *operands: Any) -> tuple[Any, ...]:
        tensors, seeds = operands[:len(context.call.leaves)], operands[len(context.call.leaves):]
        adjoints = context.call.pull_back(_to_arrays(tensors), context.result, _to_arrays(seeds))
        return tuple(None if adjoint is None or not needed
                     else torch.as_tensor(adjoint, dtype=tensor.dtype, device=tensor.device)
                     for tensor, adjoint, needed in zip(tensors, adjoints, context.needs_input_grad[2:]))

    @staticmethod
    def backward(*_: Any) -> None:
        raise RuntimeError("PyTorch cannot differentiate twice through Talus; use the function's hvp or hessian")


def as_torch(function: Differentiable) -> Callable[..., Any]:
    def apply(*args: Any, **kwargs: Any) -> Any:
        call = FlatCall(function, function.__signature__.bind(*args, **kwargs).args, torch.is_tensor)
        tensors = [_to_tensor(leaf) for leaf in call.leaves]
        call.check_differentiable([tensor.requires_grad and torch.is_grad_enabled() for tensor in tensors])
        result_trees: list[Any] = []
        results = _Call.apply(call, result_trees, *tensors)
        return result_trees[0].join(iter(results))

    apply.__name__ = function.__name__
    return apply
