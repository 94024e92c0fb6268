"""Grows one case from a seed, by filling the templates of a grammar."""
from __future__ import annotations

import random
import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from core import CORE
from features import SORTS, Feature
from grammar import EXPORT, Choices, Form
from tree import BLOCK, STATEMENT, Case, Function, Node

DEEPEST_LOOP = 3
HIGHEST_ORDER = 2
MOST_FUNCTIONS = 4
MODULE_COUNT = 3
TOLERANCE = 1e-9
FEATURE_WEIGHT = 2.5
ORDERS = {"printing": 1, "first order": 1, "second order": 2, "third order": 3}
SQUARES = ("Grid", "Matrix")

# Half of the cases avoid these, and so are dense loops over arrays.
ELABORATE = re.compile("Bod|Shape|Maybe|Pair|Map|Matrix|List|call|nested|parallel")
# With long arrays, cases avoid these, whose cost is in n².
QUADRATIC = re.compile("Grid|Matrix|Flat|Bodies|outer")


class Unavailable(Exception):
    """The template needs something that this place lacks."""


class Variable(NamedTuple):
    name: str
    sort: str
    is_mutable: bool = False


class Scope(NamedTuple):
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
        return self._replace(variables=self.variables + tuple(variables))

    def deeper(self) -> Scope:
        return self._replace(fuel=self.fuel - 1)


class Callee(NamedTuple):
    name: str
    use: str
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
        self.sealed_count = 0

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
        if word in ("fn", "open"):
            return self.parameters(argument, may_change=word == "open")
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
        if hole in ("whole", "dear"):
            require(generator.allows(hole, scope))
            return ""
        if hole == "closed":
            self.scope = scope._replace(variables=tuple(v for v in scope.variables if v.sort == "Index"))
            return ""
        if hole == "sealed":
            self.scope = scope._replace(variables=tuple(v._replace(is_mutable=False) for v in scope.variables))
            self.sealed_count = len(scope.variables)
            return ""
        if hole == "result":
            return generator.digested(generator.expression(scope, "Real"), scope, self.sealed_count)
        if word == "range":
            return str(generator.random.randint(*map(int, argument.split())))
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
        name = self.names[label] = label if label == "self" else self.generator.new_name()
        self.binds.append(name)
        if sort:
            self.pending.append(Variable(name, sort.removeprefix("!"), sort[0] == "!"))
        return "" if label == "self" else name

    def parameters(self, declarations: str, may_change: bool) -> str:
        captured = tuple(v._replace(is_mutable=v.is_mutable and may_change) for v in self.scope.variables)
        self.scope = self.scope._replace(variables=captured, result="", can_break=False)
        listed = []
        for hole in declarations.split():
            sort = hole.partition(":")[2]
            listed.append(f"{self.declare(hole)}: {'inout ' * (sort[0] == '!')}{SORTS[sort.removeprefix('!')].type}")
        self.reveal()
        return f"({', '.join(listed)}) in"

    def enter(self, kind: str) -> str:
        scope = self.scope
        if kind in ("loop", "each"):
            self.scope = scope._replace(loops=scope.loops + 1, can_break=scope.can_break or kind == "loop")
        else:
            self.scope = scope._replace(order=scope.order + (kind == "nested"), can_print=False)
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
    core = CORE

    def __init__(self, number: int, features: Sequence[Feature], is_long: bool) -> None:
        self.number, self.features, self.is_long = number, features, is_long
        self.grammar = sum((feature.grammar.weighted(FEATURE_WEIGHT) for feature in features), self.core)
        self.random = random.Random(number)
        self.name_count = 0
        self.function_count = 0
        self.functions: list[Function] = []
        self.callees: list[Callee] = []
        self.highest_order = min((feature.highest_order for feature in features if feature.highest_order),
                                 default=HIGHEST_ORDER + (self.random.random() < 0.1))
        if is_long:
            self.highest_order = min(self.highest_order, HIGHEST_ORDER)
        self.is_plain = self.random.random() < (0.2 if features else 0.5)
        self.is_terse = self.is_plain or bool(features)
        self.styles = [(weight, style) for weight, style in self.grammar.styles if ORDERS[style] <= self.highest_order]
        self.known_holders: dict[str, set[str]] = {}
        self.biases: dict[str, float] = {}
        self.running_weights: dict[int, list[float]] = {}

    def allows(self, mark: str, scope: Scope) -> bool:
        """Whether a template with the mark `whole` or `dear` may stand here."""
        return True

    def new_name(self) -> str:
        self.name_count += 1
        return f"v{self.name_count}"

    def choose(self, choices: Choices) -> str:
        if id(choices) not in self.running_weights:
            self.running_weights[id(choices)] = list(accumulate(w * self.bias(choice) for w, choice in choices))
        return self.random.choices(choices, cum_weights=self.running_weights[id(choices)])[0][1]

    def bias(self, choice: str) -> float:
        """Each case favours some templates and lacks others, so that rare pairs meet."""
        if choice not in self.biases:
            is_rare = self.is_plain and ELABORATE.search(choice) or self.is_long and QUADRATIC.search(choice)
            self.biases[choice] = 0.03 if is_rare else self.random.choice((0.1, 0.5, 1, 1, 1, 4))
        return self.biases[choice]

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

    def holders(self, sort: str) -> set[str]:
        """The sorts that have a part of this sort, at any depth."""
        if sort not in self.known_holders:
            parts = self.grammar.parts.get(sort, [])
            direct = {name for _, part in parts for name in re.findall(r"\?([A-Z]\w*)", part)}
            self.known_holders[sort] = direct.union(*map(self.holders, direct))
        return self.known_holders[sort]

    def place(self, scope: Scope, sort: str, is_assigned: bool) -> Node:
        whole = [v.name for v in scope.variables if v.sort == sort and v.is_mutable >= is_assigned]
        node_sort, part = "" if is_assigned else sort, None
        parts = self.grammar.parts.get(sort, [])
        # Features add many parts, and a search among them that cannot succeed takes most of a case's time.
        if self.features and not whole:
            require(any(v.is_mutable >= is_assigned and v.sort in self.holders(sort) for v in scope.variables))
        if parts and (not whole or self.random.random() < (0.55 if sort == "Real" else 0.3)):
            mark, inner = "!" if is_assigned else "@", scope._replace(fuel=min(scope.fuel, 1))
            part = self.first_available(
                lambda: self.fill(inner, node_sort, re.sub(r"\?(?=[A-Z])", mark, self.choose(parts))),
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
        if not node and scope.fuel <= 0 and sort in self.grammar.endings:
            node = self.first_available(lambda: self.fill(scope.deeper(), sort, self.grammar.endings[sort]), 1)
        if not node and scope.fuel > -2:
            node = self.first_available(
                lambda: self.fill(scope.deeper(), sort, self.choose(self.grammar.expressions[sort])), 6)
        require(node or "ramp(n)" not in SORTS[sort].simplest or self.allows("whole", scope))
        return node or Node(sort, (SORTS[sort].simplest,))

    def statement_template(self, scope: Scope) -> str:
        kind, sort = self.random.random(), self.choose(self.grammar.values)
        if not any(variable.is_mutable for variable in scope.variables) and scope.variables:
            copied = self.random.choice(scope.variables).sort
            return f"var `a:!{copied}` = `@{copied}`" if copied in self.grammar.parts else "var `a:!Real` = `Real`"
        if self.random.random() < (0.6 if self.is_plain else 0.15) and scope.nesting > 0:
            return self.choose(self.grammar.kernels)
        if kind < 0.15:
            return f"var `a:!{sort}` = `{sort}`"
        if kind < 0.22:
            return f"let `a:{sort}` = `{sort}`"
        if kind < 0.28:
            return f"`!{sort}` = `{sort}`"
        template = self.choose(self.grammar.statements)
        require(scope.nesting > 0 or "`block`" not in template and "`loop`" not in template)
        return template

    def block(self, scope: Scope, count: int, opening: Sequence[str] = ()) -> tuple[Node, Scope]:
        statements: list[Node] = []
        while len(statements) < len(opening) + count:
            fuel = self.random.randint(1, 2) - (self.is_terse and self.random.random() < 0.6)
            filling = Filling(self, scope._replace(fuel=fuel, nesting=scope.nesting - 1), {})
            try:
                is_opening = len(statements) < len(opening)
                template = opening[len(statements)] if is_opening else self.statement_template(scope)
                statements.append(filling.fill(STATEMENT, template + "\n"))
            except Unavailable:
                continue
            scope = filling.scope._replace(nesting=scope.nesting)
        return Node(BLOCK, tuple(statements)), scope

    def body(self, scope: Scope, result: str, count: int = 0, opening: Sequence[str] = ()) -> Node:
        """Statements, and a result that depends on most of what they computed."""
        known = len(scope.variables)
        count = count or self.random.randint(0, 2 if scope.nesting > 0 else 0)
        statements, scope = self.block(scope._replace(result=result), count, opening)
        if not result:
            return statements
        value = self.expression(scope._replace(fuel=1, nesting=0), result)
        if result == "Real":
            value = self.digested(value, scope, known)
        return Node("", (statements, "return ", value, "\n"))

    def digested(self, value: Node, scope: Scope, known: int) -> Node:
        """Adds to a `Real` most of the variables that follow the first `known` ones."""
        for variable in scope.variables[known:]:
            if (variable.sort == "Real" or self.allows("whole", scope)) and self.random.random() < 0.85:
                term = Node("Real", (SORTS[variable.sort].digest.format(variable.name),))
                value = Node("Real", ("(", value, self.random.choice((" + ", " - ", " + 0.7 * ")), term, ")"))
        return value

    def call(self, scope: Scope, result: str) -> Node:
        known = [callee for callee in self.callees if callee.result == result and callee.suits(scope)]
        if known and self.random.random() < 0.6:
            callee = self.random.choice(known)
        else:
            require(self.function_count < MOST_FUNCTIONS and scope.variables)
            callee = self.new_callee(scope, result)
        return self.fill(scope._replace(fuel=min(scope.fuel, 1)), result, callee.use, name=callee.name)

    def new_callee(self, scope: Scope, result: str) -> Callee:
        forms = [form for form in self.grammar.forms if form.result == result]
        if forms and self.random.random() < 0.8:
            return self.define_form(scope, self.random.choice(forms))
        rules = [rule for rule in self.grammar.rules if rule.result == result]
        if rules and self.random.random() < 0.25:
            rule = self.random.choice(rules)
            parameters = [Variable(self.new_name(), sort) for sort in rule.parameters]
            return self.define(scope._replace(fuel=1, nesting=0), parameters, result, rule.template)
        in_sight = [v.sort for v in scope.variables if v.sort != "Later"] + ["Real", "Vector"]
        sorts = (self.choose(self.grammar.values), *self.random.choices(in_sight, k=self.random.randint(0, 2)))
        parameters = [Variable(self.new_name(), sort) for sort in sorts]
        if not result:
            differentiable = {sort for _, sort in self.grammar.values}
            assignable = [v.sort for v in scope.variables if v.is_mutable and v.sort in differentiable]
            require(assignable)
            parameters.insert(0, Variable(self.new_name(), self.random.choice(assignable), True))
        return self.define(scope._replace(nesting=1), parameters, result)

    def new_function_name(self) -> str:
        self.function_count += 1
        return f"f{self.number}x{self.function_count}"

    def define_form(self, caller: Scope, form: Form) -> Callee:
        name = self.new_function_name()
        scope = caller._replace(variables=(), fuel=1, nesting=1, result="", can_break=False)
        declaration = self.fill(scope, "", form.declaration + "\n", name=name)
        export = self.export(scope, form.result, has_rule="@derivative" in form.declaration)
        return self.add(Callee(name, form.use, form.result, scope), declaration, export)

    def define(self, caller: Scope, parameters: list[Variable], result: str, rule: str = "",
               length: int = 0, opening: Sequence[str] = ()) -> Callee:
        name = self.new_function_name()
        scope = caller._replace(variables=tuple(parameters), can_break=False, can_print=caller.can_print and not rule)
        names = tuple(parameter.name for parameter in parameters)
        listed = ", ".join(f"_ {p.name}: {'inout ' * p.is_mutable}{SORTS[p.sort].type}" for p in parameters)
        # To run again, a function that changes an array must keep a copy of it.
        may_rerun = not rule and (result == "Real" or self.allows("dear", scope))
        attribute = "@recompute " if may_rerun and self.random.random() < 0.15 else ""
        arrow = f" -> {SORTS[result].type}" if result else ""
        parts: list[str | Node] = [f"{EXPORT}{attribute}public func {name}({listed}){arrow} {{\n",
                                   self.body(scope, result, length or self.random.randint(1, 3), opening), "}\n"]
        if rule:
            parts += [f"@derivative(of: {name})\npublic func {name}Rule({listed}) -> ",
                      self.fill(scope, "", rule + "\n", value=f"{name}({', '.join(names)})", first=names[0],
                                last=names[-1])]
        arguments = ", ".join(f"&`!{p.sort}`" if p.is_mutable else f"`{p.sort}`" for p in parameters)
        callee = Callee(name, f"`name`({arguments})", result, scope)
        return self.add(callee, Node("", tuple(parts), names), self.export(scope, result, has_rule=bool(rule)))

    def export(self, scope: Scope, result: str, has_rule: bool = False) -> str:
        passes_function = "Map" in (result, *(variable.sort for variable in scope.variables))
        travels = scope.order > HIGHEST_ORDER or passes_function or self.random.random() < 0.2
        return "@inlinable" if travels and not has_rule else f"@differentiable(reverse, order: {scope.order})"

    def add(self, callee: Callee, declaration: Node, export: str) -> Callee:
        module = max([self.random.randrange(MODULE_COUNT)] + [function.module for function in self.functions])
        self.functions.append(Function(callee.name, declaration, export, module))
        self.callees.append(callee)
        return callee

    def entry(self, style: str) -> tuple[Callee, str]:
        """Defines the function that is differentiated, and gives the sort of its input too."""
        sort = "Vector" if self.is_plain and self.random.random() < 0.7 else self.choose(self.grammar.inputs)
        if self.is_long and sort in SQUARES:
            sort = "Vector"
        sort = next((feature.input for feature in self.features if feature.input), sort)
        # A further derivative costs the oracle one more run for each input.
        order = ORDERS[style]
        if self.is_long:
            self.highest_order = order
        scope = Scope(order=order, can_print=style == "printing", loops=order - 1 + (sort in SQUARES) + self.is_long)
        # The templates of features are larger, and long arrays slower.
        length = self.random.randint(3, 5) + 2 * self.is_plain - 2 * (bool(self.features) or self.is_long)
        opening = self.random.sample(self.grammar.opening, min(len(self.grammar.opening), 1))
        return self.define(scope, [Variable(self.new_name(), sort)], "Real", length=length, opening=opening), sort

    def case(self) -> Case:
        style = self.choose(self.styles)
        entry, sort = self.entry(style)
        scope = entry.made_in._replace(variables=())
        queries = ['show("value", `f`(`x`))', 'show("gradient", gradient(at: `x`, of: `f`))']
        if style in self.grammar.queries:
            queries.append(self.choose(self.grammar.queries[style]))
        if self.grammar.closing:
            queries.append(self.choose(self.grammar.closing))
        lines = [self.fill(scope, STATEMENT, query + "\n", f=entry.name, x="x") for query in queries]
        point = f"let x = scattered({SORTS[sort].point or SORTS[sort].simplest}, {self.number})\n"
        tolerance = max([TOLERANCE] + [feature.tolerance for feature in self.features])
        return Case(self.number, tuple(self.functions), Node("", (point, *lines)), tuple(self.grammar.support),
                    tolerance)
