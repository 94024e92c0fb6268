"""A value as JAX, PyTorch and `vmap` want it: a flat list of arrays, and the structure that held them."""
import dataclasses
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ._bulk import SOURCES, Rows, as_numbers
from ._types import Kind, Type

Shape = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Tree:
    """A leaf is a number or an array of numbers. Strings, and the cases of enums, stay in the tree as constants."""

    type: Type
    path: str
    children: tuple["Tree", ...] | None = None
    #: For a leaf, its position in the flat list.
    number: int | None = None
    shape: Shape = ()
    constant: Any = None

    @property
    def dtype(self) -> Any:
        return self.type.number_type

    def leaves(self) -> Iterator["Tree"]:
        if self.number is not None:
            yield self
        for child in self.children or ():
            yield from child.leaves()

    def _in_tangent(self) -> list["Tree"]:
        return [child for index, child in enumerate(self.children or ()) if self.type.is_in_tangent(index)]

    def varying_leaves(self) -> Iterator["Tree"]:
        """Those that have a derivative."""
        if self.number is not None and self.dtype.kind in "fc":
            yield self
        for child in self._in_tangent():
            yield from child.varying_leaves()

    def tangent(self, tangent_type: Type, renumber: Callable[["Tree"], int | None]) -> "Tree":
        if tangent_type.kind == Kind.ENUM:
            return Tree(tangent_type, self.path, constant=self.constant)
        if self.children is None:
            number = None if self.number is None else renumber(self)
            return dataclasses.replace(self, type=tangent_type, number=number)
        if tangent_type.cases:
            payload = self.children[0].tangent(tangent_type.cases[self.constant].type, renumber)
            return Tree(tangent_type, self.path, (payload,), constant=self.constant)
        return Tree(tangent_type, self.path, tuple(
            child.tangent(tangent_type.element or tangent_type.fields[index].type, renumber)
            for index, child in enumerate(self._in_tangent())))

    def join(self, leaves: Sequence[Any], assemble: Callable[[Type, list[Any]], Any] = Type.assemble) -> Any:
        if self.children is None:
            return self.constant if self.number is None else leaves[self.number]
        parts = [child.join(leaves, assemble) for child in self.children]
        if self.type.cases:
            parts = [parts[0] if tag == self.constant else None for tag in range(len(self.type.cases))]
        return assemble(self.type, parts)


def branch(described: Type, value: Any, path: str, children: Iterable[Tree]) -> Tree:
    """The tree of a coerced value that has parts."""
    return Tree(described, path, tuple(children), constant=value._talus_case if described.cases else None)


def check_leaf(described: Type, dtype_kind: str, dtype: object, shape: Shape) -> None:
    if dtype_kind not in SOURCES[described.number_type.kind] and 0 not in shape:
        raise TypeError(f"must be {described}, not an array of {dtype}")
    if described.dtype is None:
        if len(shape) < described.depth or shape[described.depth:] != described.row_shape:
            raise ValueError(f"must be {described}, of the shape {described.bulk_shape}, but its shape is {shape}")
    elif described.rank not in (None, len(shape)):
        raise ValueError(f"must be {described}, of rank {described.rank}, but its shape is {shape}")


class Splitter:
    """Takes the leaves out of values, as NumPy arrays. A framework's subclass takes its tensors too."""

    def __init__(self, function: str, keeps_in_bulk: Container[Kind] = frozenset(Kind)) -> None:
        self.function = function
        #: The innermost kinds for which an array of structs or a nested array may be one leaf.
        self.keeps_in_bulk = keeps_in_bulk
        #: Those that came as an array, and not as a list.
        self.seen_in_bulk: set[Kind] = set()
        self.leaves: list[Any] = []

    def is_tensor(self, value: Any) -> bool:
        return False

    def take(self, described: Type, value: Any) -> tuple[Any, Shape]:
        """The leaf, and its shape."""
        if described.dtype is None:
            array = as_numbers(described.pack(value))
        else:
            array = np.asarray(described.coerce(value), described.dtype)
        return array, array.shape

    def _is_leaf(self, described: Type, value: Any) -> bool:
        if described.dtype is not None:
            return True
        return described.innermost.kind in self.keeps_in_bulk and described.number_type is not None and (
            self.is_tensor(value) or described.pack(value) is not None)

    def split(self, described: Type, value: Any, path: str) -> Tree:
        try:
            if self._is_leaf(described, value):
                leaf, shape = self.take(described, value)
                self.leaves.append(leaf)
                if described.dtype is None and type(value) is not Rows:
                    self.seen_in_bulk.add(described.innermost.kind)
                return Tree(described, path, number=len(self.leaves) - 1, shape=shape)
            value = described.coerce(value)
        except (TypeError, ValueError) as error:
            fault = TypeError if isinstance(error, TypeError) else ValueError
            raise fault(f"{self.function}: '{path}' {error}") from None
        if described.kind in (Kind.STRING, Kind.ENUM):
            return Tree(described, path, constant=value)
        return branch(described, value, path, (self.split(part_type, part, path + step)
                                               for step, part_type, part in described.parts(value)))


def holds(value: Any, is_tensor: Callable[[Any], bool]) -> bool:
    """Whether it is a list that has a tensor in it."""
    return type(value) is not Rows and isinstance(value, list | tuple) and any(
        is_tensor(item) or holds(item, is_tensor) for item in value)
