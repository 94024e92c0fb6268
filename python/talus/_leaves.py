"""A Talus function as JAX and PyTorch want it: from a flat list of arrays to another."""
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from ._entry import Port
from ._types import Kind, Type


class Differentiable(Protocol):
    """What JAX and PyTorch need of a `talus.Function`."""

    __name__: str
    __signature__: inspect.Signature
    parameters: list[Port]
    differentiated: tuple[str, ...]

    @property
    def result_type(self) -> Type: ...

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

    def vjp(self, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]: ...

    def vjp_types(self) -> list[Type]: ...


@dataclasses.dataclass
class Tree:
    """The structure of a value whose leaves have been taken out.

    A leaf is a real or complex scalar or array, or any other that is already a tensor of the framework. The rest, such
    as strings and plain integers, stay in the tree as constants.
    """

    type: Type
    path: str
    children: list["Tree"] | None = None
    is_leaf: bool = False
    constant: Any = None

    @staticmethod
    def split(described: Type, value: Any, path: str, leaves: list[Any], is_foreign: Callable[[Any], bool]) -> "Tree":
        """Appends the value's leaves to `leaves`."""
        if described.dtype is not None and (described.dtype.kind in "fc" or is_foreign(value)):
            leaves.append(value)
            return Tree(described, path, is_leaf=True)
        if described.dtype is not None or described.kind in (Kind.STRING, Kind.ENUM):
            return Tree(described, path, constant=value)
        return Tree(described, path, [Tree.split(part_type, part, path + step, leaves, is_foreign)
                                      for step, part_type, part in described.parts(described.coerce(value))])

    def leaves(self) -> Iterator["Tree"]:
        if self.is_leaf:
            yield self
        for child in self.children or ():
            yield from child.leaves()

    def join(self, leaves: Iterator[Any]) -> Any:
        if self.children is None:
            return next(leaves) if self.is_leaf else self.constant
        return self.type.assemble([child.join(leaves) for child in self.children])

    def _in_tangent(self) -> Iterator[tuple["Tree", bool]]:
        for index, child in enumerate(self.children or ()):
            yield child, bool(self.type.element) or self.type.fields[index].in_tangent

    def split_tangent(self, tangent_type: Type, tangent: Any) -> list[Any]:
        """An entry for each leaf, which is None if the tangent leaves it out."""
        if self.children is None:
            return [tangent] if self.is_leaf else []
        parts = tangent_type.parts(tangent)
        return [leaf for child, is_kept in self._in_tangent()
                for leaf in (child.split_tangent(*next(parts)[1:]) if is_kept else [None for _ in child.leaves()])]

    def join_tangent(self, tangent_type: Type, leaves: Iterator[Any]) -> Any:
        """The reverse of `split_tangent`."""
        if self.children is None:
            return self.join(leaves)
        fields = iter(tangent_type.fields)
        parts = []
        for child, is_kept in self._in_tangent():
            if is_kept:
                parts.append(child.join_tangent(tangent_type.element or next(fields).type, leaves))
            else:
                child.join(leaves)
        return tangent_type.assemble(parts)


class FlatCall:
    """One call, whose arguments have been split into `leaves`."""

    def __init__(self, function: Differentiable, arguments: Sequence[Any], is_foreign: Callable[[Any], bool]) -> None:
        self.function = function
        self.leaves: list[Any] = []
        self.trees = [Tree.split(port.type, argument, port.name, self.leaves, is_foreign)
                      for port, argument in zip(function.parameters, arguments)]

    def arguments(self, leaves: Sequence[Any]) -> list[Any]:
        remaining = iter(leaves)
        return [tree.join(remaining) for tree in self.trees]

    def split_result(self, result: Any) -> tuple[Tree, list[Any]]:
        """Integers and Booleans are leaves here too, since the framework may not take them for constants."""
        leaves: list[Any] = []
        return Tree.split(self.function.result_type, result, "result", leaves, lambda _: True), leaves

    def value(self, leaves: Sequence[Any]) -> tuple[Tree, list[Any]]:
        tree, results = self.split_result(self.function(*self.arguments(leaves)))
        return tree, [np.asarray(result, leaf.type.dtype) for leaf, result in zip(tree.leaves(), results)]

    def check_differentiable(self, wanted: Sequence[bool]) -> None:
        """Raises if a leaf whose derivative is `wanted` is outside `wrt:`, where it would else get a silent zero."""
        remaining = iter(wanted)
        for tree in self.trees:
            if any([next(remaining) for _ in tree.leaves()]) and tree.path not in self.function.differentiated:
                raise TypeError(f"'{self.function.__name__}' exports no derivative with respect to '{tree.path}'")

    def pull_back(self, leaves: Sequence[Any], result: Tree, seeds: Sequence[Any]) -> list[Any]:
        """An adjoint or None for each leaf, from a seed for each leaf of the result."""
        function = self.function
        seed_type, *adjoint_types = function.vjp_types()
        _, adjoints = function.vjp(*self.arguments(leaves), result.join_tangent(seed_type, iter(seeds)))
        found = zip(adjoint_types, adjoints if len(adjoint_types) > 1 else [adjoints])
        flat = [adjoint for tree in self.trees
                for adjoint in (tree.split_tangent(*next(found)) if tree.path in function.differentiated
                                else [None for _ in tree.leaves()])]
        # A real leaf may have been given for a complex parameter.
        return [adjoint if adjoint is None or np.iscomplexobj(leaf) else np.real(adjoint)
                for leaf, adjoint in zip(leaves, flat)]
