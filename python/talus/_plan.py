"""Says how native code is to call an entry over a batch, given plain buffers for its operands and results.

For each item it patches an image of the entry's frame to point at the operands, makes the call, and then follows the
pointers of the outputs, checks their sizes, and copies their numbers to the results.
"""
import enum
import functools
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ._entry import Entry, Port
from ._errors import StopError
from ._leaves import Shape, Tree
from ._native import bind_plan
from ._types import Kind, Type

_WORD = 8


class Narrowing(enum.IntEnum):
    """A narrow buffer holds in 32 bits what Talus has in 64."""

    NONE = 0
    FLOATS = 1
    INTEGERS = 2


class Action(enum.IntEnum):
    POINT_INSIDE = 0
    POINT_TO_OPERAND = 1
    COPY_OPERAND = 2
    #: Makes the pointer at `place` the base of the next level.
    FOLLOW = 3
    #: Fails with the complaint `subject`, unless the word at `place` is `offset`.
    EXPECT = 4
    COPY_RESULT = 5


class Step(NamedTuple):
    action: Action
    #: In bytes from the base of `level`, which for level 0 is the image.
    place: int
    #: The index of a buffer.
    subject: int = 0
    offset: int = 0
    size: int = 0
    level: int = 0


class Buffer(NamedTuple):
    narrowing: Narrowing
    size: int
    strides: list[int]


class Output(NamedTuple):
    type: Type
    place: int


def _size_of(leaf: Tree) -> int:
    return int(math.prod(leaf.shape) * leaf.dtype.itemsize)


def buffer_for(leaf: Tree, batch: Shape, is_narrow: bool = False) -> Buffer:
    """The buffer has the axes `batch` before the leaf's own. Along one of length 1, all items share it."""
    narrowing = Narrowing.NONE if not is_narrow else Narrowing.INTEGERS if leaf.dtype.kind == "i" else Narrowing.FLOATS
    size = _size_of(leaf)
    return Buffer(narrowing, size * math.prod(batch),
                  [0 if length == 1 else size * math.prod(batch[axis + 1:]) for axis, length in enumerate(batch)])


def _row(leaf: Tree) -> Tree:
    """One element of a leaf that is a nested array."""
    assert leaf.type.element
    return Tree(leaf.type.element, leaf.path, number=leaf.number, shape=leaf.shape[1:])


class Plan:
    """There is a tree for each input, and a tree or None for each output. `advice` follows a complaint of a shape."""

    def __init__(self, entry: Entry, inputs: Sequence[Tree], outputs: Sequence[Tree | None], batch: Shape,
                 operands: list[Buffer], results: list[Buffer], advice: str, skips_first: bool = False) -> None:
        self.entry, self.batch, self.advice, self.skips_first = entry, batch, advice, skips_first
        self.buffers = operands + results
        self.operand_count = len(operands)
        self.level_count = 1
        self.steps: list[Step] = []
        self.complaints: list[bytes] = []
        self.outputs: list[Output] = []
        self.image = bytearray()

        slots = [_WORD if tree.type.is_record else max(tree.type.size, _WORD) for tree in inputs]
        slot = self._reserve(sum(slots) + _WORD * len(outputs))
        for tree, size in zip(inputs, slots):
            self._store(tree, self._point_to_room(slot, tree.type.size) if tree.type.is_record else slot)
            slot += size
        for output, port in zip(outputs, entry.outputs):
            if output is None:
                pass
            elif output.number is not None and self._can_fill(output, port, results[output.number]):
                room = self._reserve(output.type.size)
                self.steps.append(Step(Action.POINT_INSIDE, slot, offset=room + 1))
                self._store_leaf(output, self.operand_count + output.number, room, 0)
            else:
                self.outputs.append(Output(output.type, self._point_to_room(slot, output.type.size)))
                self._load(output, 0, self.outputs[-1].place)
            slot += _WORD

    def _can_fill(self, leaf: Tree, port: Port, result: Buffer) -> bool:
        """Only an adjoint is sure to have the shape that is expected, which is that of its argument."""
        is_adjoint = self.entry.kind != "jvp" and port.name.startswith("d_")
        return self.entry.fills and is_adjoint and leaf.type.element is not None and not result.narrowing

    def _reserve(self, size: int) -> int:
        place = len(self.image)
        self.image += bytes(-(-size // _WORD) * _WORD)
        return place

    def _point_to_room(self, place: int, size: int) -> int:
        room = self._reserve(size)
        self.steps.append(Step(Action.POINT_INSIDE, place, offset=room))
        return room

    def _write(self, place: int, *words: int) -> None:
        struct.pack_into(f"{len(words)}q", self.image, place, *words)

    def _store(self, tree: Tree, place: int) -> None:
        described, children = tree.type, tree.children or ()
        if tree.number is not None:
            self._store_leaf(tree, tree.number, place, 0)
        elif described.kind == Kind.STRING:
            text = tree.constant.encode() + b"\0"
            room = self._point_to_room(place, len(text))
            self.image[room:room + len(text)] = text
        elif described.kind == Kind.ENUM:
            self._write(place, tree.constant)
        elif described.kind == Kind.VARIANT:
            self._write(place, tree.constant)
            self._store(children[0], place + described.cases[tree.constant].offset)
        elif described.kind == Kind.OPTIONAL:
            self._write(place, len(children))
            for child in children:
                self._store(child, place + described.offset)
        elif described.element:
            room = self._point_to_room(place, len(children) * described.element.size)
            self._write(place + _WORD, len(children))
            for index, child in enumerate(children):
                self._store(child, room + index * described.element.size)
        else:
            for field, child in zip(described.fields, children):
                self._store(child, place + field.offset)

    def _store_leaf(self, leaf: Tree, operand: int, place: int, offset: int) -> None:
        described = leaf.type
        if not described.element:
            self.steps.append(Step(Action.COPY_OPERAND, place, operand, offset, described.size))
            return
        if described.kind == Kind.TENSOR:
            self._write(self._point_to_room(place + _WORD, len(leaf.shape) * _WORD), *leaf.shape)
            self._write(place + 2 * _WORD, len(leaf.shape))
        else:
            self._write(place + _WORD, *leaf.shape[:described.rank])
        if described.depth <= 1:
            self.steps.append(Step(Action.POINT_TO_OPERAND, place, operand, offset))
            return
        row, room = _row(leaf), self._point_to_room(place, leaf.shape[0] * described.element.size)
        for index in range(leaf.shape[0]):
            self._store_leaf(row, operand, room + index * row.type.size, offset + index * _size_of(row))

    def _expect(self, tree: Tree, level: int, place: int, count: int, what: str) -> None:
        self._insist(level, place, count, f"'{tree.path}' has {{}} {what}, where {count} were expected")

    def _insist(self, level: int, place: int, word: int, complaint: str) -> None:
        self.steps.append(Step(Action.EXPECT, place, len(self.complaints), word, level=level))
        self.complaints.append(f"{complaint}; {self.advice}".encode())

    def _follow(self, level: int, place: int) -> None:
        self.steps.append(Step(Action.FOLLOW, place, level=level))
        self.level_count = max(self.level_count, level + 2)

    def _load(self, tree: Tree, level: int, place: int) -> None:
        described, children = tree.type, tree.children
        if tree.number is not None:
            self._load_leaf(tree, self.operand_count + tree.number, level, place, 0)
        elif children is None:
            return
        elif described.kind == Kind.VARIANT:
            case = described.cases[tree.constant]
            self._insist(level, place, tree.constant,
                         f"'{tree.path}' is case {{}}, where case {tree.constant}, '{case.name}', was expected")
            self._load(children[0], level, place + case.offset)
        elif described.kind == Kind.OPTIONAL:
            self._expect(tree, level, place, len(children), "values")
            for child in children:
                self._load(child, level, place + described.offset)
        elif described.element:
            self._expect(tree, level, place + _WORD, len(children), "elements")
            self._follow(level, place)
            for index, child in enumerate(children):
                self._load(child, level + 1, index * described.element.size)
        else:
            for field, child in zip(described.fields, children):
                self._load(child, level, place + field.offset)

    def _load_leaf(self, leaf: Tree, result: int, level: int, place: int, offset: int) -> None:
        described = leaf.type
        if described.kind == Kind.TENSOR:
            self._expect(leaf, level, place + 2 * _WORD, len(leaf.shape), "axes")
            self._follow(level, place + _WORD)
            for axis, length in enumerate(leaf.shape):
                self._expect(leaf, level + 1, axis * _WORD, length, f"elements along axis {axis}")
        elif described.element:
            for axis, what in enumerate(("rows", "columns") if described.kind == Kind.MATRIX else ("elements",)):
                self._expect(leaf, level, place + (axis + 1) * _WORD, leaf.shape[axis], what)
        if described.element:
            self._follow(level, place)
            level, place = level + 1, 0
        if described.depth <= 1:
            self.steps.append(Step(Action.COPY_RESULT, place, result, offset, _size_of(leaf), level))
            return
        row = _row(leaf)
        for index in range(leaf.shape[0]):
            self._load_leaf(row, result, level, index * row.type.size, offset + index * _size_of(row))

    @functools.cached_property
    def _native(self) -> Callable[[Sequence[int]], bytes | None]:
        return bind_plan(self)

    def run(self, addresses: Sequence[Any]) -> None:
        """The addresses are those of the operands and then of the results, which are contiguous and aligned."""
        if (failure := self._native(addresses)) is not None:
            message = failure.decode(errors="replace")
            raise (ValueError if message.startswith(f"{self.entry.function}: ") else StopError)(message)
