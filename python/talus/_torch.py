"""Talus functions in PyTorch: one custom operator that runs a `Form`, inside a node that knows its derivatives."""
import dataclasses
import functools
import itertools
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from ._forms import Arrays, Differentiable, Form, describe_call, sample_result
from ._leaves import Shape, Splitter, check_leaf, holds
from ._types import Kind, Type

# An operator takes only tensors and numbers, so it is given the number of its form.
_forms: dict[int, Form] = {}
_numbers = itertools.count()
_plan = functools.lru_cache(maxsize=1024)(Form.plan)


@functools.cache
def _number_of(form: Form) -> int:
    number = next(_numbers)
    _forms[number] = form
    return number


def _dtype(dtype: Any) -> Any:
    return getattr(torch, dtype.name)


def _empty_results(number: int, operands: Sequence[Any]) -> Arrays:
    form = _forms[number]
    return [torch.empty(form.batch + leaf.shape, dtype=_dtype(leaf.dtype), device="cpu") for leaf in form.results]


def _run(number: int, operands: Sequence[Any]) -> Arrays:
    form = _forms[number]
    tensors = [operand.to(_dtype(leaf.dtype)).resolve_conj().resolve_neg().contiguous()
               for leaf, operand in zip(form.operands, operands)]
    results = _empty_results(number, operands)
    plan = _plan(form, tuple(tuple(tensor.shape[:len(form.batch)]) for tensor in tensors),
                 (False,) * (len(tensors) + len(results)))
    plan.run([tensor.data_ptr() for tensor in tensors + results])
    return results


torch.library.define("talus::call", "(int form, Tensor[] operands) -> Tensor[]")
torch.library.impl("talus::call", "default", _run)
torch.library.register_fake("talus::call", _empty_results)


@dataclasses.dataclass
class _Task:
    form: Form
    #: The results, if the function has been run already.
    known: Arrays | None = None


class _Torch:
    def apply(self, form: Form, operands: Arrays) -> Arrays:
        return list(_Node.apply(_Task(form), *operands))

    def zeros(self, shape: Shape, dtype: Any) -> Any:
        return torch.zeros(shape, dtype=_dtype(dtype), device="cpu")


class _Node(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(task: _Task, *operands: Any) -> tuple[Any, ...]:
        return tuple(task.known or torch.ops.talus.call(_number_of(task.form), operands))

    @staticmethod
    def setup_context(context: Any, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        task, *operands = inputs
        context.form = task.form
        context.set_materialize_grads(False)
        context.save_for_backward(*operands)
        context.save_for_forward(*operands)
        context.mark_non_differentiable(*(output for leaf, output in zip(task.form.results, outputs)
                                          if leaf.dtype.kind not in "fc"))

    @staticmethod
    def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
        form, operands, wanted = context.form, list(context.saved_tensors), context.needs_input_grad[1:]
        form.call.check_differentiable(wanted)
        return None, *(None if adjoint is None else form.sum_shared(adjoint, operand.shape)
                       for operand, adjoint in zip(operands, form.adjoints(_Torch(), operands, list(seeds), wanted)))

    @staticmethod
    def jvp(context: Any, _: None, *steps: Any) -> tuple[Any, ...]:
        form = context.form
        # PyTorch turns forward mode off in here, so that an outer `jvp` would silently get zeros.
        with forward_ad._set_fwd_grad_enabled(True):
            operands = [forward_ad.unpack_dual(operand).primal for operand in context.saved_tensors]
            tangents = form.tangents(_Torch(), operands, list(steps))
            return tuple(None if leaf.dtype.kind not in "fc" else tangent.to(_dtype(leaf.dtype)) if tangent is not None
                         else _Torch().zeros(form.batch + leaf.shape, leaf.dtype)
                         for leaf, tangent in zip(form.results, tangents))

    @staticmethod
    def vmap(info: Any, axes: Sequence[int | None], task: _Task, *operands: Any) -> tuple[Any, ...]:
        moved = [operand.unsqueeze(0) if axis is None else operand.movedim(axis, 0)
                 for operand, axis in zip(operands, axes[1:])]
        results = _Torch().apply(dataclasses.replace(task.form, batch=(int(info.batch_size), *task.form.batch)), moved)
        return tuple(results), (0,) * len(results)


def _stack(value: Any, dtype: Any) -> Any:
    if holds(value, torch.is_tensor):
        return torch.stack([_stack(item, dtype) for item in value])
    return value if torch.is_tensor(value) else torch.tensor(value, dtype=dtype, device="cpu")


class _Splitter(Splitter):
    def is_tensor(self, value: Any) -> bool:
        return bool(torch.is_tensor(value))

    def take(self, described: Type, value: Any) -> tuple[Any, Shape]:
        dtype = _dtype(described.number_type)
        if isinstance(value, torch.SymInt | torch.SymFloat):
            value = int(value) if isinstance(value, torch.SymInt) else float(value)
        if holds(value, torch.is_tensor):
            value = _stack(value, dtype)
        if not torch.is_tensor(value):
            return super().take(described, value)
        if value.device.type != "cpu":
            raise ValueError(f"is on the device '{value.device}', but Talus runs on the CPU; pass its .cpu()")
        if value.layout != torch.strided:
            raise TypeError("is not a dense tensor; pass its .to_dense()")
        kind = "c" if value.is_complex() else "f" if value.is_floating_point() else (
            "b" if value.dtype == torch.bool else "i")
        shape = tuple(map(int, value.shape))
        check_leaf(described, kind, value.dtype, shape)
        return value.to(dtype), shape


def _numbers_in(leaf: Any) -> Any:
    """None for a tensor that is being traced or transformed."""
    if not torch.is_tensor(leaf):
        return leaf
    is_plain = type(leaf) in (torch.Tensor, torch.nn.Parameter) and not torch.compiler.is_compiling() and (
        not torch._C._are_functorch_transforms_active() and not torch._C._len_torch_dispatch_stack())
    return leaf.numpy(force=True) if is_plain else None


def _without_structs(value: Any) -> Any:
    if hasattr(type(value), "__dataclass_fields__"):
        fields = {name: _without_structs(getattr(value, name)) for name in type(value).__dataclass_fields__}
        return fields if getattr(type(value), "_talus_case", None) is None else {type(value).__name__: fields}
    if type(value) in (list, tuple):
        return [_without_structs(item) for item in value]
    return value


def _outline(described: Type) -> tuple[Any, ...]:
    """What `_with_structs` needs of a type, in a form that `torch.compile` can read."""
    return (described.kind.name if described.holds(Kind.STRUCT) else "", described.python_type,
            [_outline(part) for part in described.part_types])


def _with_structs(outline: tuple[Any, ...], value: Any) -> Any:
    kind, struct, parts = outline
    if not kind or value is None or isinstance(value, torch.Tensor) and kind != "OPTIONAL":
        return value
    if kind == "OPTIONAL":
        return _with_structs(parts[0], value)
    if kind == "ARRAY":
        return [_with_structs(parts[0], item) for item in value]
    fields = [_with_structs(part, item) for part, item in zip(parts, value)]
    if kind == "VARIANT":
        return [field for field in fields if field is not None][0]
    return struct(*fields) if kind == "STRUCT" else tuple(fields)


_operators: "weakref.WeakValueDictionary[str, Operator]" = weakref.WeakValueDictionary()


@torch.compiler.allow_in_graph  # type: ignore[misc]
def _apply(key: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """`torch.compile` runs this on fake tensors, and does not read it. So structs pass as dictionaries and tuples."""
    return _operators[key].apply(args, dict(kwargs),
                                 lambda described, parts: tuple(parts) if described.kind in (Kind.STRUCT, Kind.VARIANT)
                                 else described.assemble(parts))


class Operator:
    """A Talus function of tensors."""

    def __init__(self, function: Differentiable, result: Any) -> None:
        self.__name__ = function.__name__
        self._function, self._result = function, result
        self._outline = _outline(function.result_type)
        # Text, since `torch.compile` would make a variable of a number that it sees change.
        self._key = str(next(_numbers))
        _operators[self._key] = self

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not torch.compiler.is_dynamo_compiling():
            return self.apply(args, kwargs, Type.assemble)
        named = {name: _without_structs(value) for name, value in kwargs.items()}
        return _with_structs(self._outline, _apply(self._key, _without_structs(args), named))

    def apply(self, args: Sequence[Any], kwargs: dict[str, Any], assemble: Any) -> Any:
        function, splitter = self._function, _Splitter(self.__name__)
        trees = tuple(splitter.split(port.type, argument, port.name)
                      for port, argument in zip(function.parameters, function.arguments(args, kwargs)))
        leaves = splitter.leaves
        known = [_numbers_in(leaf) for leaf in leaves]
        is_known = all(leaf is not None for leaf in known)
        if is_known or self._result is None:
            sample = function(*(tree.join(known) for tree in trees)) if is_known else sample_result(
                function, trees, known)
        else:
            sample = self._result(*(tree.join(leaves) for tree in trees)) if callable(self._result) else self._result
        call, values = describe_call(function, trees, splitter, sample, not is_known and self._result is not None)
        if not is_known and function.result_type.holds(Kind.STRING, Kind.ENUM):
            raise TypeError(f"'{self.__name__}' gives {function.result_type}, but traced code takes only numbers")

        tensors = [leaf if torch.is_tensor(leaf) else torch.from_numpy(np.array(leaf)) for leaf in leaves]
        call.check_differentiable([tensor.requires_grad and torch.is_grad_enabled() for tensor in tensors])
        if not call.outputs:
            return call.result.join([], assemble)
        task = _Task(Form(call), [torch.from_numpy(value) for value in values] if is_known else None)
        return call.result.join(_Node.apply(task, *tensors), assemble)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles name this class, so it must keep its name, module and parameters."""
        return Operator, (self._function, self._result)

    def __repr__(self) -> str:
        return f"{self._function!r}.as_torch()"
