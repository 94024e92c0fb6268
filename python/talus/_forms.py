"""The derivatives of a call, to any order, as functions from one flat list of arrays to another.

With directions v₁ … vₙ and a seed s, the forms are these. Each is linear in each of those, and symmetric in the
directions, so its own derivatives in either mode are forms again.

    FORWARD   Dⁿf(x)[v₁, …, vₙ], which for n = 0 is the value
    REVERSE   the gradient in x of ⟨s, Dⁿf(x)[v₁, …, vₙ]⟩
    GRADIENT  the same with no seed, for a scalar f
    BOTH      the value of a scalar f and its gradient, from one run
"""
import dataclasses
import enum
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from ._bulk import Rows
from ._entry import Entry, Port
from ._errors import OrderError, StopError
from ._leaves import Shape, Splitter, Tree, check_leaf
from ._plan import Plan, buffer_for
from ._types import Kind, Type

#: An array of a framework for each leaf, or None for zeros.
Arrays = list[Any]


class Differentiable(Protocol):
    """What JAX and PyTorch need of a `talus.Function`."""

    __name__: str
    parameters: list[Port]
    differentiated: tuple[str, ...]
    result_type: Type

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

    def arguments(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Sequence[Any]: ...

    def entry(self, kind: str, directions: int = 0) -> Entry | None: ...


class Framework(Protocol):
    def apply(self, form: "Form", operands: Arrays) -> Arrays: ...

    def zeros(self, shape: Shape, dtype: Any) -> Any: ...


def _blank(described: Type) -> Any:
    """A value of a type that holds only scalars."""
    return False if described.kind == Kind.BOOL else 0 if described.dtype is not None else described.assemble(
        [_blank(field.type) for field in described.fields])


def sample_result(function: Differentiable, trees: Sequence[Tree], known: Arrays) -> Any:
    """A value with the shapes of the result. `known` has None for each leaf whose numbers are being traced."""
    if not function.result_type.holds(Kind.ARRAY, Kind.MATRIX, Kind.TENSOR, Kind.OPTIONAL, Kind.STRING, Kind.ENUM,
                                      Kind.VARIANT):
        return _blank(function.result_type)

    def attempt(fill: Callable[[Shape], Any]) -> Any:
        leaves = [value if value is not None else np.asarray(fill(leaf.shape), leaf.dtype)
                  for leaf, value in zip((leaf for tree in trees for leaf in tree.leaves()), known)]
        return function(*(tree.join(leaves) for tree in trees))

    try:
        return attempt(np.ones)
    except StopError as error:
        if all(value is not None for value in known):
            raise
        try:
            # A matrix of ones is singular.
            return attempt(lambda shape: 0.5 + (np.eye(shape[0], shape[1]) if len(shape) == 2 else np.zeros(shape)))
        except StopError:
            error.add_note(f"'{function.__name__}' was tried on ones, to learn the shape of its result. "
                           "Give 'result' to as_jax or as_torch instead.")
        raise


class Call:
    """A function, with the structure and the shapes of its arguments and its result."""

    def __init__(self, function: Differentiable, arguments: tuple[Tree, ...], result: Tree) -> None:
        self.function, self.arguments, self.result = function, arguments, result
        self.differentiated = [tree for tree in arguments if tree.path in function.differentiated]
        self.inputs = [leaf for tree in arguments for leaf in tree.leaves()]
        self.outputs = list(result.leaves())
        #: The leaves of a direction, and those of a seed.
        self.active = [leaf for tree in self.differentiated for leaf in tree.varying_leaves()]
        self.varying = list(result.varying_leaves())
        self.has_gradient = function.entry("gradient") is not None

    def check_differentiable(self, wanted: Sequence[bool]) -> None:
        """Raises if a leaf whose derivative is `wanted` is outside `wrt:`, where it would else get a silent zero."""
        for tree in self.arguments:
            if tree.path not in self.function.differentiated and any(_pick(list(tree.leaves()), wanted)):
                raise TypeError(f"'{self.function.__name__}' exports no derivative with respect to '{tree.path}'; "
                                "name it in the 'wrt:' of '@differentiable', or stop its gradient")


_cached_call: Callable[..., Call] = functools.lru_cache(maxsize=4096)(Call)


class _ShapeSplitter(Splitter):
    """For a value that a user gave only for its shapes. It may hold tracers, or anything else that has a shape."""

    def is_tensor(self, value: Any) -> bool:
        return type(value) is Rows or hasattr(value, "shape")

    def take(self, described: Type, value: Any) -> tuple[Any, Shape]:
        shape = tuple(map(int, np.shape(value)))
        check_leaf(described, described.number_type.kind, None, shape)
        return None, shape


def describe_call(function: Differentiable, trees: tuple[Tree, ...], given: Splitter, sample: Any,
                  is_stated: bool = False) -> tuple[Call, Arrays]:
    """Also gives the leaves of the sample. A result is in bulk only if an argument of its sort was `given` so."""
    splitter = (_ShapeSplitter if is_stated else Splitter)(function.__name__, given.seen_in_bulk)
    return _cached_call(function, trees, splitter.split(function.result_type, sample, "result")), splitter.leaves


def _pick(leaves: Sequence[Tree], arrays: Sequence[Any]) -> Arrays:
    return [arrays[leaf.number or 0] for leaf in leaves]


def _spread(leaves: Sequence[Tree], arrays: Arrays, count: int) -> Arrays:
    by_number = {leaf.number: array for leaf, array in zip(leaves, arrays)}
    return [by_number.get(number) for number in range(count)]


def _any(arrays: Arrays) -> bool:
    return any(array is not None for array in arrays)


def _sum_over(array: Any, axes: Sequence[int]) -> Any:
    return array.sum(tuple(axes)) if axes else array


class Mode(enum.Enum):
    FORWARD = "jvp"
    REVERSE = "vjp"
    GRADIENT = "gradient"
    BOTH = "value_and_gradient"


@dataclasses.dataclass(frozen=True, repr=False)
class Form:
    """Its operands are the call's leaves, those of each direction, and those of the seed.

    Each has the axes of `batch` before its own, though any of them may have the length 1.
    """

    call: Call
    mode: Mode = Mode.FORWARD
    directions: int = 0
    batch: Shape = ()

    def __repr__(self) -> str:
        return self.call.function.__name__ + ("" if self.is_value else f".{self.mode.value}[{self.order}]")

    @property
    def order(self) -> int:
        return self.directions + (self.mode != Mode.FORWARD)

    @property
    def is_value(self) -> bool:
        return self.order == 0

    @property
    def _groups(self) -> list[list[Tree]]:
        return [self.call.active] * self.directions + [self.call.varying] * (self.mode == Mode.REVERSE)

    @property
    def operands(self) -> list[Tree]:
        return self.call.inputs + [leaf for group in self._groups for leaf in group]

    @property
    def results(self) -> list[Tree]:
        if self.mode == Mode.FORWARD:
            return self.call.varying if self.directions else self.call.outputs
        return self.call.outputs * (self.mode == Mode.BOTH) + self.call.active

    def _find_entry(self) -> Entry | None:
        entry = self.call.function.entry
        if self.mode == Mode.FORWARD:
            return entry("jvp", self.directions - 1) if self.directions else entry("value")
        if self.mode == Mode.REVERSE:
            return entry("vjp", self.directions)
        return entry("hvp") if self.directions == 1 else entry("gradient", self.directions)

    def _entry(self) -> Entry:
        if entry := self._find_entry():
            return entry
        name = self.call.function.__name__
        if self.order > 1:
            raise OrderError(f"'{name}' exports no derivative of order {self.order}; mark it "
                             f"'@differentiable(reverse, order: {self.order})', and build it again")
        raise TypeError(f"'{name}' exports no {self.mode.value}, which needs '@differentiable', and rules that serve "
                        "its mode")

    def plan(self, batches: Sequence[Shape], narrow: Sequence[bool]) -> Plan:
        """`batches` are the leading axes of the operands. `narrow` has a flag for each operand and result."""
        call, entry = self.call, self._entry()

        def tangents_of(trees: list[Tree], ports: list[Port], start: int, is_input: bool) -> list[Tree]:
            leaves = [leaf for tree in trees for leaf in tree.varying_leaves()]
            numbers = {leaf.number: start + index for index, leaf in enumerate(leaves)}
            # A tangent may repeat integers of its value, such as the indices of a sparse matrix.
            return [tree.tangent(port.type, lambda leaf: numbers.get(leaf.number, leaf.number if is_input else None))
                    for tree, port in zip(trees, ports)]

        inputs, start = list(call.arguments), len(call.inputs)
        for _ in range(self.directions):
            inputs += tangents_of(call.differentiated, entry.inputs[len(inputs):], start, True)
            start += len(call.active)
        if self.mode == Mode.REVERSE:
            inputs += tangents_of([call.result], entry.inputs[-1:], start, True)
            if any(leaf.dtype.kind not in "fc" for leaf in inputs[-1].leaves()):
                raise TypeError(f"'{entry.function}' gives {call.result.type}, whose indices cannot be traced; "
                                "give its values alone")

        outputs: list[Tree | None]
        if self.is_value:
            outputs = [call.result] if len(entry.outputs) == 1 else list(call.result.children or ())
        else:
            trees = [call.result] if self.mode == Mode.FORWARD else call.differentiated
            outputs = [call.result if self.mode == Mode.BOTH else None] * (len(entry.outputs) - len(trees))
            outputs += tangents_of(trees, entry.outputs[len(outputs):], int(self.mode == Mode.BOTH), False)
        return Plan(entry, inputs, outputs, self.batch, list(map(buffer_for, self.operands, batches, narrow)),
                    [buffer_for(leaf, self.batch, flag) for leaf, flag in zip(self.results, narrow[len(batches):])],
                    "traced code needs shapes that do not depend on the data, which 'result=' can state")

    def _split(self, arrays: Sequence[Any]) -> tuple[Arrays, list[Arrays]]:
        rest = iter(arrays)
        return [next(rest) for _ in self.call.inputs], [[next(rest) for _ in group] for group in self._groups]

    def _run(self, framework: Framework, mode: Mode, point: Arrays, groups: list[Arrays]) -> Arrays:
        """Applies the form of the same call and batch that takes these directions and seed."""
        form = Form(self.call, mode, len(groups) - (mode == Mode.REVERSE), self.batch)
        # A first JVP may be wanted only to be transposed.
        if form.order > 1:
            form._entry()
        operands = point + [array for group in groups for array in group]
        return framework.apply(form, [
            framework.zeros((1,) * len(self.batch) + leaf.shape, leaf.dtype) if array is None else array
            for leaf, array in zip(form.operands, operands)])

    def _slope(self, gradient: Arrays, direction: Arrays) -> Any:
        terms = [_sum_over((slope.conj() * step).real if leaf.dtype.kind == "c" else slope * step,
                           range(len(self.batch), slope.ndim))
                 for leaf, slope, step in zip(self.call.active, gradient, direction) if step is not None]
        return functools.reduce(operator.add, terms)

    def tangents(self, framework: Framework, operands: Arrays, steps: Arrays, gradient: Arrays | None = None) -> Arrays:
        """The tangent of each result. For the value of a scalar f, `gradient` spares finding that."""
        call = self.call
        (point, groups), (point_steps, group_steps) = self._split(operands), self._split(steps)
        call.check_differentiable([step is not None for step in point_steps])
        direction = _pick(call.active, point_steps)
        if self.is_value or self.mode == Mode.BOTH:
            if not _any(direction):
                return [None] * len(self.results)
            if not call.has_gradient:
                return _spread(call.varying, self._run(framework, Mode.FORWARD, point, [direction]), len(call.outputs))
            slope = self._slope(gradient or self._run(framework, Mode.GRADIENT, point, []), direction)
            return [slope] + ([] if self.is_value else self._run(framework, Mode.GRADIENT, point, [direction]))
        changed = [[direction, *groups]] * _any(direction)
        changed += [[*groups[:index], step, *groups[index + 1:]] for index, step in enumerate(group_steps)
                    if _any(step)]
        terms = [self._run(framework, self.mode, point, each) for each in changed]
        return [functools.reduce(operator.add, parts) for parts in zip(*terms)] or [None] * len(self.results)

    def adjoints(self, framework: Framework, operands: Arrays, seeds: Arrays, wanted: Sequence[bool]) -> Arrays:
        """An adjoint, over the whole batch, for each operand that is `wanted`. A complex one is a pair of slopes."""
        call = self.call
        (point, groups), (point_wanted, groups_wanted) = self._split(operands), self._split(wanted)
        if self.is_value:
            seeds = _pick(call.varying, seeds)
        if not _any(seeds):
            return [None] * len(operands)

        adjoints: Arrays = []
        if not any(_pick(call.active, point_wanted)):
            pass
        elif self.is_value and call.has_gradient:
            adjoints = [slope * seeds[0].reshape(self.batch + (1,) * len(leaf.shape))
                        for leaf, slope in zip(call.active, self._run(framework, Mode.GRADIENT, point, []))]
        elif self.mode == Mode.FORWARD:
            adjoints = self._run(framework, Mode.REVERSE, point, [*groups, seeds])
        else:
            adjoints = self._run(framework, self.mode, point, [seeds, *groups])
        adjoints = _spread(call.active, adjoints, len(point))

        for index, flags in enumerate(groups_wanted):
            others = groups[:index] + groups[index + 1:]
            if not any(flags):
                adjoints += [None] * len(flags)
            elif self.mode == Mode.FORWARD:
                adjoints += self._run(framework, Mode.REVERSE, point, [*others, seeds])
            else:
                adjoints += self._run(framework, self.mode if index < self.directions else Mode.FORWARD, point,
                                      [seeds, *others])
        return [adjoint if flag else None for adjoint, flag in zip(adjoints, wanted)]

    def sum_shared(self, adjoint: Any, shape: Shape) -> Any:
        """Adds up an adjoint over the axes of the batch along which its operand, of `shape`, was shared."""
        return _sum_over(adjoint, [axis for axis, length in enumerate(self.batch) if shape[axis] != length]).reshape(
            shape)
