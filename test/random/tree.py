"""Programs as trees of text, which the generator grows and the reducer prunes."""
from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

STATEMENT = "statement"
BLOCK = "block"


@dataclass(frozen=True, eq=False)
class Node:
    """Any node may stand in for another of its sort. One with no sort must stay."""
    sort: str
    parts: tuple[str | Node, ...]
    binds: tuple[str, ...] = ()

    @cached_property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    def walk(self) -> Iterator[Node]:
        yield self
        for part in self.parts:
            if isinstance(part, Node):
                yield from part.walk()

    def replacing(self, old: Node, new: Node) -> Node:
        """Shares every subtree that does not hold `old`."""
        if self is old:
            return new
        parts = tuple(part if isinstance(part, str) else part.replacing(old, new) for part in self.parts)
        return self if parts == self.parts else replace(self, parts=parts)


@dataclass(frozen=True)
class Function:
    name: str
    declaration: Node
    export: str
    """The attribute that lets another module differentiate it."""
    module: int


@dataclass(frozen=True)
class Case:
    """One program: functions, callees first, and the statements that print their values and derivatives."""
    number: int
    functions: tuple[Function, ...]
    queries: Node
    support: tuple[str, ...]
    tolerance: float

    def used_functions(self) -> list[Function]:
        text, used = self.queries.text, []
        for function in reversed(self.functions):
            if re.search(rf"\b{function.name}(?!\d)", text):
                used.append(function)
                text += function.declaration.text
        return used[::-1]

    def walk(self) -> Iterator[Node]:
        yield from self.queries.walk()
        for function in reversed(self.used_functions()):
            yield from function.declaration.walk()

    def replacing(self, old: Node, new: Node) -> Case:
        functions = tuple(replace(f, declaration=f.declaration.replacing(old, new)) for f in self.functions)
        return replace(self, functions=functions, queries=self.queries.replacing(old, new))
