"""A function or one of its derivatives over a batch, in one native loop."""
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._bulk import Rows, refuse_masked
from ._entry import Entry
from ._function import Function, one_or_all
from ._leaves import Shape, Splitter, Tree, branch, check_leaf
from ._members import BoundMethod
from ._plan import Plan, buffer_for
from ._types import Kind, Type

Outputs = tuple[Any, ...]

#: For each method of `Function`: its entry, the argument that follows the function's own, and what it gives.
_METHODS: dict[str, tuple[str, str | None, Callable[[Outputs], Any]]] = {
    "__call__": ("value", None, lambda outputs: one_or_all(outputs) if outputs else None),
    "gradient": ("gradient", None, lambda outputs: one_or_all(outputs[1:])),
    "value_and_gradient": ("gradient", None, lambda outputs: (outputs[0], one_or_all(outputs[1:]))),
    "jvp": ("jvp", "along", tuple),
    "vjp": ("vjp", "seed", lambda outputs: (outputs[0], one_or_all(outputs[1:]))),
    "jacobian": ("jacobian", None, one_or_all),
    "hessian": ("hessian", None, one_or_all),
    "hvp": ("hvp", "along", one_or_all),
}


class _Mapped(NamedTuple):
    value: Any
    #: For each `vmap`, outermost first: an axis, None, or a structure of them like the value's.
    axes: Sequence[Any]


def _is_axis(axis: Any) -> bool:
    return axis is None or isinstance(axis, int | np.integer)


def _list_depth(value: Any) -> int:
    if type(value) is Rows and value.records is not None:
        return value.records.ndim
    return 1 + (_list_depth(value[0]) if value else 0) if type(value) in (list, tuple, Rows) else 0


def _array_depth(described: Type) -> int:
    return 1 + _array_depth(described.element) if described.kind == Kind.ARRAY and described.element else 0


def _first_difference(tree: Tree, other: Tree) -> str:
    pairs = zip(tree.children or (), other.children or ()) if tree.constant == other.constant else ()
    return next((_first_difference(*pair) for pair in pairs if pair[0] != pair[1]), tree.path)


class _BatchSplitter(Splitter):
    """Each leaf gets an axis in front for each `vmap`, of length 1 if that one does not map it."""

    def __init__(self, function: str, levels: int) -> None:
        super().__init__(function)
        self.axes: Sequence[Any] = ()
        self.lengths: list[int | None] = [None] * levels

    def is_tensor(self, value: Any) -> bool:
        return any(axis is not None for axis in self.axes) and hasattr(value, "__array__")

    def split_mapped(self, described: Type, value: Any, path: str, axes: Sequence[Any]) -> Tree:
        self.axes = axes
        if all(map(_is_axis, axes)):
            return self.split(described, value, path)
        if described.dtype is not None:
            raise ValueError(f"{self.function}: 'in_axes' for '{path}' must be an integer or None")
        value = described.coerce(value)
        parts = list(described.parts(value))
        by_level = [[axis] * len(parts) if _is_axis(axis) else [part for *_, part in described.parts(
            described.coerce(axis))] for axis in axes]
        return branch(described, value, path, (
            self.split_mapped(part_type, part, path + step, part_axes)
            for (step, part_type, part), *part_axes in zip(parts, *by_level, strict=True)))

    def split(self, described: Type, value: Any, path: str) -> Tree:
        mapped = [axis for axis in self.axes if axis is not None]
        if mapped and described.innermost.kind in (Kind.STRUCT, Kind.VARIANT):
            if (depth := _list_depth(value) - _array_depth(described)) > 0:
                if mapped != [0] * depth:
                    raise ValueError(f"{self.function}: '{path}' is a list of {described}, so it needs the axis 0 of "
                                     "one vmap for each level of lists")
                value = self._stack(described, value, path, depth)
        return super().split(described, value, path)

    def _stack(self, described: Type, items: Any, path: str, depth: int) -> Any:
        """One value, whose numbers have an axis in front for each level of lists."""
        shape = []
        items = [items]
        for _ in range(depth):
            lengths = {len(row) if isinstance(row, list | tuple) else 0 for row in items}
            if len(lengths) != 1 or 0 in lengths:
                raise ValueError(f"{self.function}: the lists of '{path}' must have one length, which is not 0")
            shape.append(lengths.pop())
            items = [item for row in items for item in row]
        splitters = [Splitter(self.function, ()) for _ in items]
        first, *others = (splitter.split(described, item, path) for splitter, item in zip(splitters, items))
        for index, other in enumerate(others, 1):
            if other != first:
                raise ValueError(f"{self.function}: items 0 and {index} differ in the shape, case or text of "
                                 f"'{_first_difference(first, other)}', but vmap maps only numbers; use a loop")
        return first.join([np.stack(leaves).reshape(*shape, *leaves[0].shape)
                           for leaves in zip(*(splitter.leaves for splitter in splitters))])

    def take(self, described: Type, value: Any) -> tuple[Any, Shape]:
        if all(axis is None for axis in self.axes):
            array, shape = super().take(described, value)
            return array.reshape((1,) * len(self.axes) + shape), shape
        refuse_masked(value)
        array = np.asarray(value)
        for level, axis in enumerate(self.axes):
            if axis is None:
                array = np.expand_dims(array, level)
                continue
            if not level - array.ndim <= axis < array.ndim - level:
                raise ValueError(f"has no axis {axis} to map over, since its shape is {array.shape[level:]}; "
                                 "give None in 'in_axes' for an argument that all items share")
            array = np.moveaxis(array, axis if axis < 0 else axis + level, level)
            if self.lengths[level] not in (None, array.shape[level]):
                raise ValueError(f"has {array.shape[level]} items, but an earlier argument has {self.lengths[level]}")
            self.lengths[level] = array.shape[level]
        shape = array.shape[len(self.axes):]
        check_leaf(described, array.dtype.kind, array.dtype, shape)
        return np.require(array, described.number_type, ["C_CONTIGUOUS", "ALIGNED"]), shape


@functools.lru_cache(maxsize=256)
def _plan(entry: Entry, inputs: tuple[Tree, ...], outputs: tuple[Tree, ...], batch: Shape,
          batches: tuple[Shape, ...]) -> Plan:
    operands = map(buffer_for, (leaf for tree in inputs for leaf in tree.leaves()), batches)
    results = [buffer_for(leaf, batch) for tree in outputs for leaf in tree.leaves()]
    return Plan(entry, inputs, outputs, batch, list(operands), results,
                "under vmap, each item's result must have the shape of the first", skips_first=True)


class Batched:
    """What `vmap` gives. `levels` holds `in_axes` and `out_axes` for each `vmap`, outermost first."""

    def __init__(self, function: Function, method: str, bound: tuple[Any, ...], levels: list[tuple[Any, int]]) -> None:
        self.function, self.method, self.bound, self.levels = function, method, bound, levels
        kind = _METHODS[method][0]
        self._call = function.native(kind)
        entry = function.entry(kind)
        assert entry
        self._entry = entry
        if any(port.type.holds(Kind.STRING, Kind.ENUM) for port in entry.outputs):
            raise TypeError(f"'{function.__name__}' gives {function.result_type}, but vmap stacks only numbers, and no "
                            "text or enum without payloads")

    def _inputs(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[_Mapped]:
        function, extra = self.function, _METHODS[self.method][1]
        by_level = [[axes] * len(args) if _is_axis(axes) else axes for axes, _ in self.levels]
        if any(len(axes) != len(args) for axes in by_level):
            raise ValueError(f"{function.__name__}: 'in_axes' must have an entry for each of the {len(args)} arguments")
        given = (*self.bound, *(_Mapped(value, axes) for value, *axes in zip(args, *by_level)))
        named = {name: _Mapped(value, [0] * len(self.levels)) for name, value in kwargs.items()}
        if extra is None:
            inputs = list(function.arguments(given, named))
        else:
            arguments, last = function.split_extra(extra, given, named)
            inputs = [*function.arguments(arguments, {}), last]
            if (count := len(function.differentiated)) > 1 and extra == "along":
                if not isinstance(last.value, tuple | list) or len(last.value) != count:
                    raise TypeError(f"{function.__name__}: 'along' must hold a tangent for each of "
                                    f"{function.differentiated}")
                by_level = [[axes] * count if _is_axis(axes) else axes for axes in last.axes]
                inputs[-1:] = [_Mapped(value, axes) for value, *axes in zip(last.value, *by_level, strict=True)]
        return [each if isinstance(each, _Mapped) else _Mapped(each, [None] * len(self.levels)) for each in inputs]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        entry, rank = self._entry, len(self.levels)
        operands = _BatchSplitter(entry.function, rank)
        inputs = tuple(operands.split_mapped(port.type, value, port.name, axes)
                       for port, (value, axes) in zip(entry.inputs, self._inputs(args, kwargs)))
        batch = tuple(length for length in operands.lengths if length is not None)
        if len(batch) != rank:
            raise ValueError(f"{entry.function}: 'in_axes' must map at least one array")

        # The first item tells the shapes of the results.
        first = [np.ones(leaf.shape[rank:], leaf.dtype) if 0 in leaf.shape[:rank] else leaf[(0,) * rank]
                 for leaf in operands.leaves]
        samples = Splitter(entry.function)
        outputs = tuple(samples.split(port.type, value, port.name)
                        for port, value in zip(entry.outputs, self._call(*(tree.join(first) for tree in inputs))))
        results = [np.empty(batch + sample.shape, sample.dtype) for sample in samples.leaves]
        if 0 not in batch:
            for result, sample in zip(results, samples.leaves):
                result[(0,) * rank] = sample
            plan = _plan(entry, inputs, outputs, batch, tuple(leaf.shape[:rank] for leaf in operands.leaves))
            plan.run([array.ctypes.data for array in operands.leaves + results])
        for level, (_, axis) in reversed(list(enumerate(self.levels))):
            if axis != 0:
                results = [np.moveaxis(result, level, axis if axis < 0 else axis + level) for result in results]
        return _METHODS[self.method][2](tuple(tree.join(results) for tree in outputs))

    def __reduce__(self) -> tuple[Any, ...]:
        return Batched, (self.function, self.method, self.bound, self.levels)


def vmap(function: Callable[..., Any], in_axes: Any = 0, out_axes: int = 0) -> Callable[..., Any]:
    """Maps a Talus function, or a derivative such as `f.gradient`, over an axis of its arguments, as `jax.vmap` does.

    `in_axes` is an axis for all arguments, or a tuple with an axis or None for each. A struct is mapped field by field,
    and a list of structs item by item.
    """
    if not _is_axis(in_axes) and (isinstance(in_axes, str | Mapping) or not isinstance(in_axes, Sequence)):
        raise TypeError(f"vmap: 'in_axes' must be an integer, or a tuple with an entry for each argument: {in_axes!r}")
    levels = [(in_axes, out_axes)]
    if isinstance(function, Batched):
        return Batched(function.function, function.method, function.bound, levels + function.levels)
    bound: tuple[Any, ...] = ()
    if isinstance(function, BoundMethod):
        bound, function = (function.instance,), function.function
    elif isinstance(function, functools.partial) and not function.keywords:
        bound, function = function.args, function.func
    if isinstance(function, Function):
        return Batched(function, "__call__", bound, levels)
    owner = getattr(function, "__self__", None)
    if not isinstance(owner, Function) or function.__name__ not in _METHODS:
        raise TypeError(f"vmap takes a Talus function or one of its {', '.join(list(_METHODS)[1:])}; not {function!r}")
    return Batched(owner, function.__name__, bound, levels)
