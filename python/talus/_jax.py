"""Talus functions in JAX: one primitive, whose parameter is a `Form`, and which XLA runs as a custom call."""
import contextlib
import dataclasses
import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._bulk import Rows
from ._forms import Arrays, Differentiable, Form, Mode, describe_call, sample_result
from ._leaves import Shape, Splitter, Tree, check_leaf, holds
from ._native import offer_to_xla, xla_handler
from ._plan import Plan
from ._types import Kind, Type

_TARGET = "talus_call"
#: With x64 off, 64-bit numbers that JAX has not yet rounded travel as pairs of these.
_BITS = np.dtype(np.uint32)

talus_p = Primitive("talus")
talus_p.multiple_results = True
jax.ffi.register_ffi_target(_TARGET, xla_handler(), platform="cpu")
jax.tree_util.register_pytree_node(Rows, lambda rows: (list(rows), None), lambda _, items: list(items))


def _canonical(dtype: Any) -> Any:
    return jax.dtypes.canonicalize_dtype(dtype)


def _varying_axes(avals: Sequence[Any]) -> frozenset[Any]:
    """The axes of a `shard_map` along which any of them differs between devices."""
    # JAX 0.10 has moved them.
    return frozenset().union(*(aval.manual_axis_type.varying if hasattr(aval, "manual_axis_type")
                               else getattr(aval, "vma", ()) for aval in avals))


def _bind(operands: Sequence[Any], form: Form) -> Arrays:
    avals = [jax.typeof(operand) for operand in operands]
    if axes := _varying_axes(avals):
        # The transpose of this cast sums the gradient of a shared operand over the devices.
        operands = [jax.lax.pcast(operand, tuple(axes - _varying_axes([aval])), to="varying")
                    for operand, aval in zip(operands, avals)]
    return list(talus_p.bind(*operands, form=form))


class _Jax:
    def apply(self, form: Form, operands: Arrays) -> Arrays:
        return _bind(operands, form)

    def zeros(self, shape: Shape, dtype: Any) -> Any:
        return jnp.zeros(shape, _canonical(dtype))


def _result_types(*operands: Any, form: Form) -> list[Any]:
    avals = [jax.core.ShapedArray(form.batch + leaf.shape, _canonical(leaf.dtype)) for leaf in form.results]
    if axes := _varying_axes(operands):
        sharding = jax.NamedSharding(operands[0].sharding.mesh, jax.sharding.PartitionSpec())
        varying = ({"manual_axis_type": operands[0].manual_axis_type.update(varying=axes)}
                   if hasattr(operands[0], "manual_axis_type") else {"vma": axes})
        return [aval.update(sharding=sharding, **varying) for aval in avals]
    return avals


def _layout(form: Form, operands: Sequence[Any], results: Sequence[Any]) -> tuple[Any, ...]:
    narrow = [array.dtype not in (leaf.dtype, _BITS)
              for leaf, array in zip(form.operands + form.results, [*operands, *results])]
    return form, tuple(operand.shape[:len(form.batch)] for operand in operands), tuple(narrow)


_plan: Callable[..., Plan] = functools.lru_cache(maxsize=1024)(Form.plan)


@functools.cache
def _plan_number(*layout: Any) -> int:
    return offer_to_xla(_plan(*layout))


def _evaluate(*operands: Any, form: Form) -> Arrays:
    """Outside `jit` nothing need be compiled, and a stop keeps its type."""
    arrays = [np.require(operand, None, ["C_CONTIGUOUS", "ALIGNED"]) for operand in operands]
    results = [np.empty(each.shape, each.dtype) for each in _result_types(form=form)]
    _plan(*_layout(form, arrays, results)).run([array.ctypes.data for array in arrays + results])
    return [jnp.asarray(result) for result in results]


def _lower(context: Any, *operands: Any, form: Form) -> Any:
    number = _plan_number(*_layout(form, context.avals_in, context.avals_out))
    return jax.ffi.ffi_lowering(_TARGET)(context, *operands, plan=np.uint64(number))


def _refuse_device(*_: Any, form: Form) -> None:
    raise ValueError(f"'{form.call.function.__name__}' runs only on the CPU; put its arguments there, or call it "
                     "under jax.default_device(jax.devices('cpu')[0])")


def _jvp(operands: Sequence[Any], tangents: Sequence[Any], *, form: Form) -> tuple[Arrays, Arrays]:
    steps = [None if isinstance(tangent, ad.Zero) or tangent.dtype == jax.dtypes.float0 else tangent
             for tangent in tangents]
    gradient = None
    if form.call.has_gradient and (form.is_value or form.mode == Mode.BOTH):
        value, *gradient = talus_p.bind(*operands, form=dataclasses.replace(form, mode=Mode.BOTH))
        results = [value] if form.is_value else [value, *gradient]
    else:
        results = talus_p.bind(*operands, form=form)
    found = form.tangents(_Jax(), list(operands), steps, gradient)
    return results, [ad.Zero(jax.typeof(result).to_tangent_aval()) if tangent is None else tangent.astype(result.dtype)
                     for result, tangent in zip(results, found)]


def _conjugate(array: Any) -> Any:
    """JAX's cotangent of a complex number is the conjugate of Talus's, which is the pair of its slopes."""
    return jnp.conj(array) if jnp.iscomplexobj(array) else array


def _transpose(cotangents: Sequence[Any], *operands: Any, form: Form) -> Arrays:
    seeds = [None if isinstance(seed, ad.Zero) else _conjugate(seed) for seed in cotangents]
    adjoints = form.adjoints(_Jax(), list(operands), seeds, [ad.is_undefined_primal(each) for each in operands])
    return [None if adjoint is None else _conjugate(form.sum_shared(adjoint, operand.aval.shape))
            for operand, adjoint in zip(operands, adjoints)]


def _batch(operands: Sequence[Any], axes: Sequence[int | None], *, form: Form) -> tuple[Arrays, list[int]]:
    length = next(operand.shape[axis] for operand, axis in zip(operands, axes) if axis is not None)
    moved = [jnp.expand_dims(operand, 0) if axis is None else jnp.moveaxis(operand, axis, 0)
             for operand, axis in zip(operands, axes)]
    results = talus_p.bind(*moved, form=dataclasses.replace(form, batch=(length, *form.batch)))
    return results, [0] * len(results)


talus_p.def_impl(_evaluate)
talus_p.def_abstract_eval(_result_types)
mlir.register_lowering(talus_p, _refuse_device)
mlir.register_lowering(talus_p, _lower, platform="cpu")
ad.primitive_jvps[talus_p] = _jvp
ad.primitive_transposes[talus_p] = _transpose
batching.primitive_batchers[talus_p] = _batch


def _register(described: Type) -> None:
    """Makes the classes of structs pytrees. Strings and enums are static."""
    for part in described.part_types:
        _register(part)
    if described.kind == Kind.STRUCT:
        static = [field.name for field in described.fields
                  if (field.type.element if field.type.kind == Kind.OPTIONAL and field.type.element else
                      field.type).kind in (Kind.STRING, Kind.ENUM)]
        data = [field.name for field in described.fields if field.name not in static]
        # JAX raises if another function has registered this class already.
        with contextlib.suppress(ValueError):
            jax.tree_util.register_dataclass(described.python_type, data, static)


class _Splitter(Splitter):
    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, jax.Array)

    def take(self, described: Type, value: Any) -> tuple[Any, Shape]:
        if holds(value, self.is_tensor):
            value = jnp.asarray(value)
        if not self.is_tensor(value):
            return super().take(described, value)
        check_leaf(described, "f" if jnp.issubdtype(value.dtype, jnp.floating) else value.dtype.kind, value.dtype,
                   value.shape)
        return value.astype(_canonical(described.number_type)), value.shape


def _operand(leaf: Tree, value: Any) -> Any:
    if isinstance(value, jax.Array) or _canonical(leaf.dtype) == leaf.dtype:
        return value
    return value.reshape(-1).view(_BITS)


def _result(function: str, value: Any) -> Any:
    narrow = value.astype(_canonical(value.dtype))
    if value.dtype.kind == "i" and (narrow != value).any():
        raise ValueError(f"{function}: its result {value[narrow != value][0]} does not fit 32 bits; "
                         "set 'jax_enable_x64'")
    return jnp.asarray(narrow)


def as_jax(function: Differentiable, result: Any) -> Callable[..., Any]:
    name = function.__name__
    if function.result_type.holds(Kind.STRING, Kind.ENUM):
        raise TypeError(f"'{name}' gives {function.result_type}, but JAX takes only numbers")
    for described in [port.type for port in function.parameters] + [function.result_type]:
        _register(described)

    @functools.wraps(function, updated=())
    def apply(*args: Any, **kwargs: Any) -> Any:
        splitter = _Splitter(name)
        trees = tuple(splitter.split(port.type, argument, port.name)
                      for port, argument in zip(function.parameters, function.arguments(args, kwargs)))
        leaves = splitter.leaves
        rounded = [leaf.path for tree in trees for leaf in tree.leaves()
                   if leaves[leaf.number or 0].dtype != leaf.dtype]
        if rounded:
            warnings.warn(f"{name}: JAX has cut '{rounded[0]}' to 32 bits, where Talus takes 64. Call jax.config."
                          "update('jax_enable_x64', True), or pass data as NumPy arrays that JAX does not trace.",
                          stacklevel=2)
        known = [None if isinstance(leaf, jax.core.Tracer) else np.asarray(leaf) for leaf in leaves]
        if all(leaf is not None for leaf in known):
            call, values = describe_call(function, trees, splitter, function(*(tree.join(known) for tree in trees)))
            return call.result.join([_result(name, value) for value in values])

        if result is None:
            sample = sample_result(function, trees, known)
        else:
            sample = result(*(tree.join(leaves) for tree in trees)) if callable(result) else result
        call, _ = describe_call(function, trees, splitter, sample, is_stated=result is not None)
        return call.result.join(_bind(list(map(_operand, call.inputs, leaves)), Form(call)))

    return apply
