"""Grows one case from a seed, by filling the templates of grammar.py."""
from __future__ import annotations

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import grammar
from grammar import SORTS, Choices
from tree import BLOCK, STATEMENT, Case, Function, Node

DEEPEST_LOOP = 3
HIGHEST_ORDER = 2
MOST_FUNCTIONS = 4
MODULE_COUNT = 3
INPUTS: Choices = [(12, "Vector"), (2, "Real"), (3, "Body"), (2, "Pair"), (1, "Grid"), (1, "Matrix"), (1, "Shape")]

# Half of the cases avoid these, and so are dense loops over arrays.
ELABORATE = re.compile("Bod|Shape|Maybe|Pair|Map|Matrix|List|call|nested|parallel")


class Unavailable(Exception):
    """The template needs something that this place lacks."""


class Variable(NamedTuple):
    name: str
    sort: str
    is_mutable: bool = False


@dataclass(frozen=True)
class Scope:
    variables: tuple[Variable, ...] = ()
    fuel: int = 2
    """How much deeper an expression may grow."""
    nesting: int = 2
    """How much deeper blocks may nest."""
    loops: int = 0
    order: int = 1
    """How many derivatives are taken of this code."""
    result: str = ""
    can_break: bool = False
    can_print: bool = False

    def seeing(self, variables: Sequence[Variable]) -> Scope:
        return replace(self, variables=self.variables + tuple(variables))

    def deeper(self) -> Scope:
        return replace(self, fuel=self.fuel - 1)


class Callee(NamedTuple):
    name: str
    parameters: tuple[Variable, ...]
    result: str
    made_in: Scope

    def suits(self, scope: Scope) -> bool:
        return (scope.loops <= self.made_in.loops and scope.order <= self.made_in.order
                and scope.can_print >= self.made_in.can_print)


def require(condition: object) -> None:
    if not condition:
        raise Unavailable


class Filling:
    """One template, as it is filled from left to right."""

    def __init__(self, generator: Generator, scope: Scope, names: dict[str, str | Node]) -> None:
        self.generator, self.scope, self.names = generator, scope, dict(names)
        self.outer_scopes: list[Scope] = []
        self.pending: list[Variable] = []
        self.binds: list[str] = []

    def fill(self, sort: str, template: str) -> Node:
        parts: list[str | Node] = []
        for position, piece in enumerate(template.split("`")):
            parts.append(self.hole(piece) if position % 2 else self.literal(piece))
        self.reveal()
        return Node(sort, tuple(parts), tuple(self.binds))

    def reveal(self) -> None:
        if self.pending:
            self.scope, self.pending = self.scope.seeing(self.pending), []

    def literal(self, text: str) -> str:
        for mark in re.findall(r"[{}\n]", text):
            if mark == "{":
                self.outer_scopes.append(self.scope)
            self.reveal()
            if mark == "}":
                self.scope = self.outer_scopes.pop()
        return text

    def hole(self, hole: str) -> str | Node:
        generator, scope = self.generator, self.scope
        word, _, argument = hole.partition(" ")
        if hole in self.names:
            return self.names[hole]
        if word == "fn":
            return self.parameters(argument)
        if word == "body":
            return generator.body(scope, argument)
        if word == "call":
            return generator.call(scope, argument)
        if hole == "block":
            return generator.block(scope, generator.random.randint(1, 3))[0]
        if hole in ("loop", "each", "nested", "parallel"):
            return self.enter(hole)
        if hole in ("break", "continue", "return", "print"):
            return self.special_statement(hole)
        if hole == "c":
            return f"{generator.random.uniform(0.1, 1):.4f}"
        if "=" in hole:
            name, _, wanted = hole.removeprefix("~").partition("=")
            self.names[name] = self.hole(wanted)
            return "" if hole[0] == "~" else self.names[name]
        if hole[0] in "@!":
            return generator.place(scope, hole[1:], hole[0] == "!")
        return generator.expression(scope, hole) if hole in SORTS else self.declare(hole)

    def declare(self, hole: str) -> str:
        label, _, sort = hole.partition(":")
        name = self.names[label] = self.generator.new_name()
        self.binds.append(name)
        if sort:
            self.pending.append(Variable(name, sort.removeprefix("!"), sort[0] == "!"))
        return name

    def parameters(self, declarations: str) -> str:
        captured = tuple(variable._replace(is_mutable=False) for variable in self.scope.variables)
        self.scope = replace(self.scope, variables=captured, result="", can_break=False)
        listed = ", ".join(f"{self.declare(hole)}: {SORTS[hole.split(':')[1]].type}" for hole in declarations.split())
        self.reveal()
        return f"({listed}) in"

    def enter(self, kind: str) -> str:
        scope = self.scope
        if kind in ("loop", "each"):
            self.scope = replace(scope, loops=scope.loops + 1, can_break=scope.can_break or kind == "loop")
        else:
            self.scope = replace(scope, order=scope.order + (kind == "nested"), can_print=False)
        require(self.scope.loops <= DEEPEST_LOOP and self.scope.order <= self.generator.highest_order)
        return ""

    def special_statement(self, keyword: str) -> str | Node:
        if keyword == "return":
            require(self.scope.result)
            return Node("", ("return ", self.generator.expression(self.scope, self.scope.result)))
        if keyword == "print":
            require(self.scope.can_print)
            return Node("", ('print("trace", ', self.generator.expression(self.scope, "Real"), ")"))
        require(self.scope.can_break)
        return keyword


class Generator:
    def __init__(self, number: int) -> None:
        self.number = number
        self.random = random.Random(number)
        self.name_count = 0
        self.function_count = 0
        self.functions: list[Function] = []
        self.callees: list[Callee] = []
        self.highest_order = HIGHEST_ORDER + (self.random.random() < 0.1)
        self.is_plain = self.random.random() < 0.5
        # Each case favours some templates and lacks others, so that rare pairs meet.
        self.biases: dict[str, float] = {}

    def new_name(self) -> str:
        self.name_count += 1
        return f"v{self.name_count}"

    def choose(self, choices: Choices) -> str:
        for _, choice in choices:
            if choice not in self.biases:
                is_rare = self.is_plain and ELABORATE.search(choice)
                self.biases[choice] = 0.03 if is_rare else self.random.choice((0.1, 0.5, 1, 1, 1, 4))
        return self.random.choices([choice for _, choice in choices], [w * self.biases[c] for w, c in choices])[0]

    def fill(self, scope: Scope, sort: str, template: str, **names: str | Node) -> Node:
        return Filling(self, scope, names).fill(sort, template)

    @staticmethod
    def first_available(attempt: Callable[[], Node], tries: int) -> Node | None:
        for _ in range(tries):
            try:
                return attempt()
            except Unavailable:
                pass
        return None

    def place(self, scope: Scope, sort: str, is_assigned: bool) -> Node:
        whole = [v.name for v in scope.variables if v.sort == sort and v.is_mutable >= is_assigned]
        node_sort, part = "" if is_assigned else sort, None
        if sort in grammar.PARTS and (not whole or self.random.random() < (0.55 if sort == "Real" else 0.3)):
            mark, inner = "!" if is_assigned else "@", replace(scope, fuel=min(scope.fuel, 1))
            part = self.first_available(
                lambda: self.fill(inner, node_sort, self.choose(grammar.PARTS[sort]).replace("?", mark)),
                4 if whole else 12)
        if part:
            return part
        require(whole)
        recent = max(self.random.randrange(len(whole)), self.random.randrange(len(whole)))
        return Node(node_sort, (whole[recent],))

    def expression(self, scope: Scope, sort: str) -> Node:
        node = None
        if scope.fuel <= 0 or self.random.random() < (0.7 if sort == "Index" else 0.3):
            node = self.first_available(lambda: self.place(scope, sort, False), 1)
        if not node and scope.fuel <= 0 and sort in grammar.ENDINGS:
            node = self.first_available(lambda: self.fill(scope.deeper(), sort, grammar.ENDINGS[sort]), 1)
        if not node and scope.fuel > -2:
            node = self.first_available(
                lambda: self.fill(scope.deeper(), sort, self.choose(grammar.EXPRESSIONS[sort])), 6)
        return node or Node(sort, (SORTS[sort].simplest,))

    def statement_template(self, scope: Scope) -> str:
        kind, sort = self.random.random(), self.choose(grammar.VALUES)
        if not any(variable.is_mutable for variable in scope.variables) and scope.variables:
            copied = self.random.choice(scope.variables).sort
            return f"var `a:!{copied}` = `@{copied}`" if copied in grammar.PARTS else "var `a:!Real` = `Real`"
        if self.random.random() < (0.6 if self.is_plain else 0.15) and scope.nesting > 0:
            return self.choose(grammar.KERNELS)
        if kind < 0.15:
            return f"var `a:!{sort}` = `{sort}`"
        if kind < 0.22:
            return f"let `a:{sort}` = `{sort}`"
        if kind < 0.28:
            return f"`!{sort}` = `{sort}`"
        template = self.choose(grammar.STATEMENTS)
        require(scope.nesting > 0 or "`block`" not in template and "`loop`" not in template)
        return template

    def block(self, scope: Scope, count: int) -> tuple[Node, Scope]:
        statements: list[Node] = []
        while len(statements) < count:
            fuel = self.random.randint(1, 2) - (self.is_plain and self.random.random() < 0.6)
            filling = Filling(self, replace(scope, fuel=fuel, nesting=scope.nesting - 1), {})
            try:
                statements.append(filling.fill(STATEMENT, self.statement_template(scope) + "\n"))
            except Unavailable:
                continue
            scope = replace(filling.scope, nesting=scope.nesting)
        return Node(BLOCK, tuple(statements)), scope

    def body(self, scope: Scope, result: str, count: int = 0) -> Node:
        """Statements, and a result that depends on most of what they computed."""
        known = len(scope.variables)
        count = count or self.random.randint(0, 2 if scope.nesting > 0 else 0)
        statements, scope = self.block(replace(scope, result=result), count)
        if not result:
            return statements
        value = self.expression(replace(scope, fuel=1, nesting=0), result)
        if result == "Real":
            for variable in scope.variables[known:]:
                if self.random.random() < 0.85:
                    term = Node("Real", (SORTS[variable.sort].digest.format(variable.name),))
                    value = Node("Real", ("(", value, self.random.choice((" + ", " - ", " + 0.7 * ")), term, ")"))
        return Node("", (statements, "return ", value, "\n"))

    def call(self, scope: Scope, result: str) -> Node:
        known = [callee for callee in self.callees if callee.result == result and callee.suits(scope)]
        if known and self.random.random() < 0.6:
            callee = self.random.choice(known)
        else:
            require(self.function_count < MOST_FUNCTIONS and scope.variables)
            callee = self.new_callee(scope, result)
        holes = [f"&`!{p.sort}`" if p.is_mutable else f"`{p.sort}`" for p in callee.parameters]
        return self.fill(replace(scope, fuel=min(scope.fuel, 1)), result, f"{callee.name}({', '.join(holes)})")

    def new_callee(self, scope: Scope, result: str) -> Callee:
        rules = [rule for rule in grammar.RULES if rule[1] == result]
        if rules and self.random.random() < 0.25:
            sorts, _, rule = self.random.choice(rules)
            parameters = [Variable(self.new_name(), sort) for sort in sorts]
            return self.define(replace(scope, fuel=1, nesting=0), parameters, result, rule)
        in_sight = [v.sort for v in scope.variables if v.sort != "Later"] + ["Real", "Vector"]
        sorts = (self.choose(grammar.VALUES), *self.random.choices(in_sight, k=self.random.randint(0, 2)))
        parameters = [Variable(self.new_name(), sort) for sort in sorts]
        if not result:
            assignable = [v.sort for v in scope.variables if v.is_mutable and v.sort != "Index"]
            require(assignable)
            parameters.insert(0, Variable(self.new_name(), self.random.choice(assignable), True))
        return self.define(replace(scope, nesting=1), parameters, result)

    def define(self, caller: Scope, parameters: list[Variable], result: str, rule: str = "", count: int = 0) -> Callee:
        self.function_count += 1
        name = f"f{self.number}x{self.function_count}"
        scope = replace(caller, variables=tuple(parameters), can_break=False, can_print=caller.can_print and not rule)
        listed = ", ".join(f"_ {p.name}: {'inout ' * p.is_mutable}{SORTS[p.sort].type}" for p in parameters)
        attribute = "@recompute " if not rule and self.random.random() < 0.15 else ""
        arrow = f" -> {SORTS[result].type}" if result else ""
        parts: list[str | Node] = [f"{attribute}public func {name}({listed}){arrow} {{\n",
                                   self.body(scope, result, count or self.random.randint(1, 3)), "}\n"]
        if rule:
            names = [parameter.name for parameter in parameters]
            parts += [f"@derivative(of: {name})\npublic func {name}Rule({listed}) -> ",
                      self.fill(scope, "", rule + "\n", value=f"{name}({', '.join(names)})", first=names[0],
                                last=names[-1])]
        travels = scope.order > HIGHEST_ORDER or any(p.sort == "Map" for p in parameters) or self.random.random() < 0.2
        export = "@inlinable" if travels and not rule else f"@differentiable(reverse, order: {scope.order})"
        module = max([self.random.randrange(MODULE_COUNT)] + [function.module for function in self.functions])
        self.functions.append(Function(name, Node("", tuple(parts), tuple(p.name for p in parameters)), export, module))
        self.callees.append(Callee(name, tuple(parameters), result, scope))
        return self.callees[-1]

    def case(self) -> Case:
        style = self.choose([(6, "first order"), (3, "second order"), (0.7, "printing")])
        sort = "Vector" if self.is_plain and self.random.random() < 0.7 else self.choose(INPUTS)
        # A second derivative costs the oracle one more run for each input.
        scope = Scope(order=1 + (style == "second order"), can_print=style == "printing",
                      loops=(style == "second order") + (sort in ("Grid", "Matrix")))
        length = self.random.randint(3, 5) + 2 * self.is_plain
        entry = self.define(scope, [Variable(self.new_name(), sort)], "Real", count=length)
        queries = ['show("value", `f`(`x`))', 'show("gradient", gradient(at: `x`, of: `f`))']
        if style != "printing":
            queries.append(self.choose(grammar.CURVATURES if style == "second order" else grammar.GRADIENTS))
        start = "Shape.line(ramp(n), 0.5)" if sort == "Shape" else SORTS[sort].simplest
        lines = [self.fill(scope, STATEMENT, query + "\n", f=entry.name, x="x") for query in queries]
        point = f"let x = scattered({start}, {self.number})\n"
        return Case(self.number, tuple(self.functions), Node("", (point, *lines)))
