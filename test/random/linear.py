"""The core of programs whose time is linear in `n`, on which the cost of gradients is measured.

A statement in a loop takes O(1) time, so a derivative that touches a whole array in each pass stands out.
"""
from core import CORE
from generator import DEEPEST_LOOP, Callee, Generator, Scope, Variable, require
from grammar import Choices, Grammar

EXPRESSIONS: dict[str, Choices] = {
    **{sort: CORE.expressions[sort] for sort in ("Small", "Bool", "Index")},
    "Real": [(8, "(`Real` + `Real`)"), (8, "(`Small` * `Real`)"), (5, "`Small`"), (1, "max(`Real`, `Real` + `c`)"),
             (2, "(`Bool` ? `Real` : `Real`)"), (0.5, "withoutDerivative(at: `Real`)"), (1, "(`Maybe` ?? `Real`)"),
             (4, "`call Real`"), (4, "`Vector`[`Index`]"), (0.5, "`@Body`.energy"), (0.5, "`@List`.last!"),
             (1, "`each`dot(`Vector`, `Vector`)"), (0.5, "derivative(at: `Real`) { `nested``fn a:Real` `Real` }"),
             (0.5, "gradient(at: `Real`) { `nested``fn a:Real` `Real` }")],
    "Range": [(5, "(0..<n)"), (2, "(1..<n)"), (1, "(0..<n).reversed()"), (0.5, "stride(from: 0, to: n, by: 2)")],
    "Vector": [(3, "(`Bool` ? `Vector` : `Vector`)"), (3, "`whole`(`Vector` * `Small`)"),
               (2, "`whole`sin(`Vector`)"), (2, "(0..<n).map { `each``fn i:Index` `Real` }"),
               (1, "`whole`Array(repeating: `Real`, count: n)"), (0.5, "`whole`ramp(n)")],
    "List": [(1, "[`Real`, `Real`]"), (3, "`Vector`")],
    "Body": [(4, "`whole`Body(mass: `Real`, path: `Vector`, tag: `Index`)"), (1, "(`Bool` ? `@Body` : `@Body`)")],
    "Maybe": [(1, "positive(`Real` + `c`)")],
    "Pair": [(1, "`whole`(`Real`, `Vector`)")],
}

STATEMENTS: Choices = [
    (5, "`!Real` = `Real`"), (7, "`!Real` += `Real`"), (2, "`!Real` *= `Small`"), (2, "let `a:Real` = `Real`"),
    (3, "`call`"), (1, "`!Vector`.swapAt(`Index`, `Index`)"), (1, "`!Body`.push(`Real`, at: `Index`)"),
    (2, "`!List`.append(`Real`)"), (2, "if `a=!List`.count > 1 {\nlet `b:Real` = `a`.removeLast()\n`block`}"),
    (1, "`~a=!Vector``~b=!Vector`let `t` = `a`\n`a` = `b`\n`b` = `t`"),
    (1, "if `@Index` == 1 {\n`!Real` += `@Vector`.sum()\n}"),
    (3, "if `Bool` {\n`block`}"), (2, "if `Bool` {\n`block`} else {\n`block`}"), (1, "if `Bool` {\n`continue`\n}"),
    (1, "for _ in 0..<`range 2 3` {\n`block`}"),
]

KERNELS: Choices = [
    (30, "for `i:Index` in `Range` {\n`loop``block`}"), (5, "for `i:Later` in 1..<n {\n`loop``block`}"),
    (8, "var `k` = 0\nwhile `k` < n {\n`loop`let `i:Index` = `k`\n`k` += 1\n`block`}"),
    (3, "for (`i:Index`, `a:Real`) in `Vector`.enumerated() {\n`loop``block`}"),
]

LINEAR = Grammar(sorts=CORE.sorts, parts=CORE.parts, expressions=EXPRESSIONS, statements=STATEMENTS, kernels=KERNELS,
                 values=[(8, "Real"), (8, "Vector"), (2, "List"), (2, "Body"), (1, "Pair")],
                 inputs=[(6, "Vector"), (1, "Body"), (1, "Pair")],
                 endings={**CORE.endings, "Vector": "`@Vector`", "Body": "`whole`" + CORE.endings["Body"]},
                 rules=[rule for rule in CORE.rules if set(rule.parameters) == {"Real"}], support=CORE.support,
                 styles=[(1, "first order")])


class LinearGenerator(Generator):
    """Its functions declare some variables, and then change them in loops over `n` that do not nest."""
    core = LINEAR

    def allows(self, mark: str, scope: Scope) -> bool:
        return mark == "whole" and scope.loops < DEEPEST_LOOP

    def bias(self, choice: str) -> float:
        return self.biases.setdefault(choice, self.random.choice((0.1, 0.5, 1, 1, 1, 4)))

    def statement_template(self, scope: Scope) -> str:
        if not any(variable.is_mutable for variable in scope.variables):
            return "var `a:!Real` = `Real`"
        if scope.loops < DEEPEST_LOOP and scope.nesting > 0:
            return self.choose(self.grammar.kernels)
        template = self.choose(self.grammar.statements)
        require(scope.nesting > 0 or "`block`" not in template)
        return template

    def entry(self, style: str) -> tuple[Callee, str]:
        sort = self.choose(LINEAR.inputs)
        opening = ["var `a:!Real` = `Real`\nvar `b:!Vector` = `Vector`\nvar `d:!Vector` = sin(`Vector`)"]
        opening += [self.random.choice(feature.grammar.opening) for feature in self.features if feature.grammar.opening]
        return self.define(Scope(loops=DEEPEST_LOOP - 1), [Variable(self.new_name(), sort)], "Real",
                           length=self.random.randint(1, 2), opening=opening), sort
