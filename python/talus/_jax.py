"""Talus functions under JAX's transformations, as callbacks with a custom VJP."""
import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ._errors import StopError
from ._leaves import Differentiable, FlatCall, Tree
from ._types import Kind, Type


def _register(described: Type) -> None:
    """Makes the classes of structs pytrees. Strings and enums are static."""
    for part in [field.type for field in described.fields] + ([described.element] if described.element else []):
        _register(part)
    if described.kind == Kind.STRUCT:
        static = [field.name for field in described.fields if field.type.kind in (Kind.STRING, Kind.ENUM)]
        data = [field.name for field in described.fields if field.name not in static]
        # JAX raises if another function has registered this class already.
        with contextlib.suppress(ValueError):
            jax.tree_util.register_dataclass(described.python_type, data, static)


def _holds(described: Type, kinds: set[Kind]) -> bool:
    parts = [field.type for field in described.fields] + ([described.element] if described.element else [])
    return described.kind in kinds or any(_holds(part, kinds) for part in parts)


def _blank(described: Type) -> Any:
    """A value of a type that holds only scalars."""
    return 0 if described.dtype is not None else described.assemble([_blank(field.type) for field in described.fields])


def _sample_result(call: FlatCall, leaves: Sequence[Any], result: Any) -> Any:
    """A value with the shapes of the result."""
    function = call.function
    if result is not None:
        return result(*call.arguments(leaves)) if callable(result) else result
    if not _holds(function.result_type, {Kind.ARRAY, Kind.MATRIX, Kind.TENSOR}):
        return _blank(function.result_type)
    is_traced = [isinstance(leaf, jax.core.Tracer) for leaf in leaves]
    try:
        return function(*call.arguments([np.ones(leaf.shape, leaf.dtype) if traced else leaf
                                         for leaf, traced in zip(leaves, is_traced)]))
    except StopError as error:
        if any(is_traced):
            error.add_note("It was tried on ones, to learn the shape of its result. Give 'result' to as_jax instead.")
        raise


def _call_back(body: Callable[..., list[Any]], shapes: Sequence[Any], *operands: Any) -> list[Any]:
    def convert(*arrays: Any) -> list[Any]:
        return [np.zeros(shape.shape, shape.dtype) if value is None else np.asarray(value, shape.dtype)
                for shape, value in zip(shapes, body(*map(np.asarray, arrays)))]

    # Outside a trace a direct call is faster, and keeps the type of an exception.
    if not any(isinstance(operand, jax.core.Tracer) for operand in operands):
        return [jnp.asarray(value) for value in convert(*operands)]
    return list(jax.pure_callback(convert, shapes, *operands, vmap_method="sequential"))


def _conjugate(array: Any) -> Any:
    """JAX's cotangent of a complex number is the conjugate of Talus's, which is the pair of its slopes."""
    return jnp.conj(array) if jnp.iscomplexobj(array) else array


def _flat_function(call: FlatCall, result: Tree, shapes: list[Any]) -> Any:
    def value(*leaves: Any) -> list[Any]:
        return _call_back(lambda *arrays: call.value(arrays)[1], shapes, *leaves)

    def forward(*primals: Any) -> tuple[list[Any], list[Any]]:
        call.check_differentiable([primal.perturbed for primal in primals])
        leaves = [primal.value for primal in primals]
        return value(*leaves), leaves

    def backward(leaves: list[Any], seeds: list[Any]) -> tuple[Any, ...]:
        seeds = [jnp.zeros(shape.shape, shape.dtype) if isinstance(seed, jax.custom_derivatives.SymbolicZero)
                 or seed.dtype == jax.dtypes.float0 else seed for shape, seed in zip(shapes, seeds)]
        adjoints = _call_back(lambda *arrays: call.pull_back(arrays[:len(leaves)], result, arrays[len(leaves):]),
                              [jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves], *leaves,
                              *map(_conjugate, seeds))
        return tuple(_conjugate(adjoint) if jnp.issubdtype(adjoint.dtype, jnp.inexact) else None
                     for adjoint in adjoints)

    flat = jax.custom_vjp(value)
    flat.defvjp(forward, backward, symbolic_zeros=True)
    return flat


def as_jax(function: Differentiable, result: Any) -> Callable[..., Any]:
    if _holds(function.result_type, {Kind.STRING, Kind.ENUM}):
        raise TypeError(f"'{function.__name__}' gives {function.result_type}, but JAX takes only numbers")
    for described in [port.type for port in function.parameters] + [function.result_type]:
        _register(described)

    @functools.wraps(function, updated=())
    def apply(*args: Any, **kwargs: Any) -> Any:
        call = FlatCall(function, function.__signature__.bind(*args, **kwargs).args,
                        lambda value: isinstance(value, jax.Array))
        leaves = [jnp.asarray(leaf) for leaf in call.leaves]
        tree, samples = call.split_result(_sample_result(call, leaves, result))
        shapes = [jax.ShapeDtypeStruct(np.shape(sample), jax.dtypes.canonicalize_dtype(leaf.type.dtype))
                  for leaf, sample in zip(tree.leaves(), samples)]
        return tree.join(iter(_flat_function(call, tree, shapes)(*leaves)))

    return apply
