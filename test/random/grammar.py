"""What random programs are made of: weighted templates for each sort of value, and for statements.

A sort is a type with an invariant, chosen so that no program can stop. The global `n` is at least 2.
Holes stand between backquotes:

    `Real`        an expression of that sort
    `@Real`       a variable or a part of one; `!Real` is one that can be assigned to
    `a=@Real`     the same, which a later `a` repeats; `~a=@Real` only chooses it
    `a`           otherwise, a new name that other holes cannot use
    `a:Real`      a new constant, in sight from the next brace or line; `a:!Real` is a new variable
    `fn a:Real`   the parameters of a closure; after `open a:Real`, it may change what it captures
    `block`       statements; `body Real` ends them with a `return`
    `call Real`   a call of a generated function; `call` is one with an `inout` parameter
    `loop`, `each`, `nested`, `parallel`    what follows is in a loop, repeated, differentiated again, or on threads
    `break`, `continue`, `return`, `print`  those statements, where they are allowed
    `whole`       this takes O(n) time, so a linear program has it in no loop
    `dear`        its gradient is dearer than itself by its nature, so no linear program has it
    `closed`      what follows sees no differentiable variable
    `sealed`      what follows changes no variable that is now in sight; `result` is a `Real` that uses the later ones
    `c`           a literal between 0.1 and 1
    `range 5 9`   a whole literal within those bounds
    `self:Body`   brings `self` into sight; `self:!Body` lets it be assigned to
"""
from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

Choices = list[tuple[float, str]]

EXPORT = "@export "
"""Stands where a declaration may need the attribute that lets another module differentiate it."""

FLATTENED = "weigh({}.flattened())"
"""The digest of most sorts."""


class Sort(NamedTuple):
    type: str
    simplest: str
    digest: str = ""
    """A `Double` that depends on all of the value `{}`."""
    point: str = ""
    """The shape of an input, where the simplest value will not do."""


class Rule(NamedTuple):
    """A hand-written derivative, from its result type on. `value` calls the function on `first` and `last`."""
    parameters: tuple[str, ...]
    result: str
    template: str


class Form(NamedTuple):
    """A declaration other than a plain function, and a use of it, which is a statement if it has no result.

    `name` is its name in both. Only what has no `EXPORT` in it may be generic.
    """
    result: str
    declaration: str
    use: str


@dataclass(frozen=True)
class Grammar:
    sorts: dict[str, Sort] = field(default_factory=dict)
    values: Choices = field(default_factory=list)
    """The sorts of variables, parameters and results. They are differentiable."""
    inputs: Choices = field(default_factory=list)
    parts: dict[str, Choices] = field(default_factory=dict)
    """The parts of a variable. `?` stands for `@` or `!`."""
    expressions: dict[str, Choices] = field(default_factory=dict)
    endings: dict[str, str] = field(default_factory=dict)
    """Where an expression must end and no variable fits, these still depend on the input."""
    opening: list[str] = field(default_factory=list)
    """The first statements of the function that is differentiated. They give the others variables to work on."""
    statements: Choices = field(default_factory=list)
    kernels: Choices = field(default_factory=list)
    """The loops that the optimizer and reverse mode treat specially, and near misses."""
    rules: list[Rule] = field(default_factory=list)
    forms: list[Form] = field(default_factory=list)
    styles: Choices = field(default_factory=list)
    queries: dict[str, Choices] = field(default_factory=dict)
    """By style, what is asked of the function `f` at `x`. All answers with the label "gradient" must agree."""
    closing: Choices = field(default_factory=list)
    """One more query, whatever the style."""
    support: list[str] = field(default_factory=list)
    """The files in Inputs that the templates use."""

    def weighted(self, factor: float) -> Grammar:
        """With its expressions and statements that much likelier beside those of another grammar."""
        def scaled(choices: Choices) -> Choices:
            return [(weight * factor, choice) for weight, choice in choices]

        return replace(self, expressions={sort: scaled(choices) for sort, choices in self.expressions.items()},
                       statements=scaled(self.statements), queries={s: scaled(q) for s, q in self.queries.items()})

    def __add__(self, other: Grammar) -> Grammar:
        return Grammar(**joined(vars(self), vars(other)))


def variables(*sorts: str) -> list[str]:
    return [f"var `a:!{sort}` = `{sort}`" for sort in sorts]


def joined(first: Any, second: Any) -> Any:
    if isinstance(first, dict):
        return first | {key: joined(first[key], value) if key in first else value for key, value in second.items()}
    return first + second
