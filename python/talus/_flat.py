"""The differentiable scalars of a value as one vector, in the order of Talus's `flattened()`."""
import enum
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._bulk import refuse_masked
from ._classes import builds_for, key_of
from ._leaves import Splitter, Tree
from ._sparse import fields_from_scipy, scipy_from_compressed_rows
from ._types import Kind, Type


class _Parts(NamedTuple):
    #: The arrays that hold the differentiable scalars.
    arrays: list[NDArray[Any]]
    #: Makes the value again, and takes a new array for each of those from the iterator.
    join: Callable[[Any], Any]


def _scalar_count(array: NDArray[Any]) -> int:
    return array.size * (2 if array.dtype.kind == "c" else 1)


def _as_result(leaf: Tree, array: NDArray[Any]) -> Any:
    if leaf.type.dtype is None:
        return leaf.type.unpack(array, list(leaf.shape[:leaf.type.depth]))
    return array if leaf.type.element else array.item()


def _split_as(described: Type, value: Any, caller: str, path: str) -> _Parts:
    splitter = Splitter(caller)
    tree = splitter.split(described, value, path)
    varying = [leaf.number or 0 for leaf in tree.varying_leaves()]

    def join(arrays: Any) -> Any:
        new = {number: next(arrays) for number in varying}
        return tree.join([_as_result(leaf, new[number] if number in new else splitter.leaves[number].copy())
                          for number, leaf in enumerate(tree.leaves())])

    return _Parts([splitter.leaves[number] for number in varying], join)


def _split_named(value: Any, caller: str, path: str) -> _Parts | None:
    """None if its type is not differentiable. Of a generic type's instances, it takes the one that a literal would."""
    faults: list[Exception] = []
    for build in builds_for(value):
        fits = []
        instances: list[Type] = build.types[value._talus_key]
        for described in sorted(instances, key=lambda each: each.holds(Kind.FLOAT)):
            if not described.is_differentiable:
                return None
            try:
                fits.append(_split_as(described, value, caller, path))
            except (TypeError, ValueError) as fault:
                faults.append(fault)
        if fits:
            return min(fits, key=lambda parts: sum(map(_scalar_count, parts.arrays)))
    raise faults[0] if faults else TypeError(f"{caller}: '{path}' is a {value._talus_key[1]}, but this process has "
                                             "loaded no module with that type")


def _split(value: Any, caller: str, path: str) -> _Parts:
    if value is None or isinstance(value, str | enum.Enum):
        return _Parts([], lambda _: value)
    if key_of(value):
        parts = _split_named(value, caller, path)
        if parts is None and not path.endswith("]"):
            raise TypeError(f"{caller}: '{path}' is a {value._talus_key[1]}, which is not Differentiable")
        return parts or _Parts([], lambda _: value)
    if isinstance(value, list | tuple):
        items = [_split(item, caller, f"{path}[{index}]") for index, item in enumerate(value)]
        sequence = tuple if isinstance(value, tuple) else list
        return _Parts([array for item in items for array in item.arrays],
                      lambda arrays: sequence([item.join(arrays) for item in items]))
    if hasattr(value, "tocsr"):
        *shape, starts, columns, stored = fields_from_scipy(value)
        inner = _split(stored, caller, path)
        return _Parts(inner.arrays,
                      lambda arrays: scipy_from_compressed_rows(inner.join(arrays), columns, starts, tuple(shape)))
    refuse_masked(value)
    array = np.asarray(value)
    if array.dtype.kind == "b":
        return _Parts([], lambda _: value)
    if array.dtype.kind not in "cfiu":
        raise TypeError(f"{caller}: '{path}' must be numbers, a Talus struct or enum, or a list or tuple of those, "
                        f"not {type(value).__name__}")
    # Python's integers stand for floating numbers wherever Talus takes those.
    return _Parts([array if array.dtype.kind in "cf" else array.astype(np.float64)],
                  next if array.ndim or isinstance(value, np.ndarray) else lambda arrays: next(arrays).item())


def _wide(array: NDArray[Any]) -> type:
    return np.complex128 if array.dtype.kind == "c" else np.float64


def flatten(value: Any) -> NDArray[np.float64]:
    """The differentiable scalars of a value or a tangent, in the order of a Jacobian's rows and columns.

    For a function's several differentiated arguments, give them as a tuple.
    """
    arrays = _split(value, "flatten", "value").arrays
    pieces: list[NDArray[Any]] = [np.ravel(np.asarray(array, _wide(array))).view(np.float64) for array in arrays]
    return np.concatenate([np.empty(0), *pieces])


def unflatten(like: Any, vector: ArrayLike) -> Any:
    """A copy of `like` that holds `vector` in place of the scalars of `flatten(like)`."""
    parts = _split(like, "unflatten", "like")
    refuse_masked(vector)
    scalars = np.asarray(vector)
    if scalars.dtype.kind not in "fiu":
        raise TypeError(f"unflatten: 'vector' must hold real numbers, not {scalars.dtype}")
    bounds = np.cumsum([0, *map(_scalar_count, parts.arrays)])
    if scalars.shape != (bounds[-1],):
        raise ValueError(f"unflatten: 'like' has {bounds[-1]} scalars, but 'vector' has the shape {scalars.shape}")
    doubles: Any = np.ascontiguousarray(scalars, np.float64)
    return parts.join(doubles[start:end].view(_wide(array)).astype(array.dtype).reshape(array.shape)
                      for array, start, end in zip(parts.arrays, bounds, bounds[1:]))
