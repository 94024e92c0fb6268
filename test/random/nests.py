"""The core of programs for the vectorizer: loops over long arrays whose passes are independent, or nearly so."""
from core import CORE
from generator import Callee, Generator, Scope, Variable, require
from grammar import Choices, Grammar

EXPRESSIONS: dict[str, Choices] = {
    **CORE.expressions,
    "Real": [
        (8, "(`Real` + `Real`)"), (3, "(`Real` - `Real`)"), (10, "(`Small` * `Real`)"), (8, "`Small`"),
        (8, "`@Vector`[`Index`]"), (2, "(`Real` / (2.0 + `Small`))"), (1, "exp(`Small`)"), (1, "log(2.0 + `Small`)"),
        (0.5, "pow(`Small`, 3)"), (0.5, "abs(`Real` - `c`)"), (1, "max(`Real`, `Real` + `c`)"),
        (3, "(`Bool` ? `Real` : `Real`)"), (1, "(Double(`Index`) * 0.03)"), (3, "`call Real`"),
        (1, "Point(x: `Real`, y: `Real`).turned(by: `Real`).y"), (0.5, "`each`(dot(`@Vector`, `@Vector`) / 9)"),
        (0.5, "derivative(at: `Real`) { `nested``fn a:Real` `Real` }"),
        (0.5, "gradient(at: `Real`) { `nested``fn a:Real` `Real` }"),
        # The lanes that skip these would stop, or make a NaN.
        (1, "(`i=@Index` + 2 < n ? `@Vector`[`i` + 2] : `Real`)"), (1, "(`a=@Real` > 0.2 ? sqrt(`a`) : `Real`)"),
        (0.5, "(`i=@Index` != 0 ? `@Vector`[(n - 1) / `i`] : `Real`)"),
        (0.5, "(neighbours[`i=@Index`].isEmpty ? `Real` : `@Vector`[neighbours[`i`][0]])"),
    ],
    "Bool": [(8, "(`Real` < `c` - 0.5)"), (2, "(`Index` < `Index`)"), (2, "(`Index` % 3 == 0)"),
             (1, "(`Index` == `Index`)"), (1, "(`Bool` && `Bool`)"), (1, "(`Bool` || `Bool`)"), (0.5, "(n > 16)")],
    "Index": [*CORE.expressions["Index"], (6, "links[`@Index`]"), (6, "`@Index`"),
              (0.5, "Int(Double(n - 1) * sigmoid(`Real`))")],
    "Range": [(6, "(0..<n)"), (2, "(1..<n)"), (2, "(0..<`Count`)"), (2, "(`Index`..<n)"), (1, "(0..<n).reversed()"),
              (0.5, "(`Index`..<n).reversed()"), (1, "(`i=Index`..<min(`i` + `range 2 5`, n))"),
              (1, "(0..<`range 3 9`)"), (0.5, "stride(from: 0, to: n, by: 2)")],
    "Vector": [(3, "(0..<n).map { `each``fn i:Index` `Real` }"), (2, "`@Vector`.map { `each``fn a:Real` `Real` }"),
               (1, "Array(repeating: `Real`, count: n)"), (1, "(`@Vector` * `Small`)"), (1, "sin(`@Vector`)"),
               (0.5, "(`Bool` ? `@Vector` : `@Vector`)")],
}

# What one pass does.
STATEMENTS: Choices = [
    (6, "var `a:!Real` = `Real`"), (2, "let `i:Index` = `Index`"), (4, "`!Real` = `Real`"), (5, "`!Real` += `Real`"),
    (2, "`!Real` *= `Small`"), (1, "`call`"), (4, "if `Bool` {\n`block`}"),
    (3, "if `Bool` {\n`block`} else {\n`block`}"), (1, "if `Bool` {\n`continue`\n}"), (0.3, "if `Bool` {\n`return`\n}"),
    (0.7, "`~a=@Real`let `t` = log(`a`) * `Real`\nlet `b:Real` = `a` > 0.3 ? `t` : `Real`"),
    (4, "var `s:!Real` = `Real`\nfor `j:Index` in `Range` {\n`loop``block``s` = `c` * `s` + `Small`\n}"),
    (2, "var `s:!Real` = 0.0\nfor `j:Index` in `Range` {\n`loop``s` += 0.1 * `Real`\n}"),
    (3, "var `s:!Real` = `Real`\nfor `j:Index` in neighbours[`Index`] {\n`loop``block``s` += `Small`\n}"),
    (2, "var `s:!Real` = `Real`\nfor `j:Index` in `Range` {\n`loop``s` = `c` * `s` + `Small`\nif `Bool` {\nbreak\n}\n"
        "`block`}"),
    (2, "var `s:!Real` = `Real`\nvar `k` = `Index`\nwhile `k` < n && `Bool` {\n`loop`let `j:Index` = `k`\n"
        "`k` += 1 + `Index` % 3\n`block``s` = sin(`s` + `Real`)\n}\n`s` += 0.1 * Double(`k`)"),
    (1, "var `m` = -2.0\nvar `k` = 0\nfor `j:Index` in 0..<n {\n`loop`let `v` = `Small` + 0.001 * Double(`j`)\n"
        "if `v` > `m` {\n`m` = `v`\n`k` = `j`\n}\n}\nlet `a:Real` = `m`\nlet `i:Index` = `k`"),
    (2, "var `a` = [`Real`, `Real`, `Real`]\nif `Bool` {\n`a`[`Index` % 3] += `Real`\n}\n"
        "let `b:Real` = `a`[`Index` % 3] * sin(`a`[1])"),
    (1.5, "var `a` = Array(repeating: `Real`, count: `Index` % 4 + 1)\nfor `j:Index` in `a`.indices {\n"
          "`loop``a`[`j`] *= `Small`\n}\nlet `b:Real` = `a`.last! + weigh(`a`)"),
    (2, "var `a` = Array(repeating: `Real`, count: 3 + n % 2)\nif `Bool` {\n`a`[`range 0 2`] = `Real`\n}\n"
        "for `j` in 0..<`Index` % 4 {\n`loop``a`[`j`] += `Small`\n}\nlet `b:Real` = weigh(`a`)"),
    (1, "var `a:!Vector` = `Vector`\n`block`let `b:Real` = `a`[`Index`]"),
    (1, "var `p` = Point(x: `Real`, y: `Real`)\nfor _ in 0..<`Index` % 4 {\n`loop``p` = `p`.turned(by: `Real`)\n}\n"
        "let `a:Real` = `p`.x"),
    (0.7, "let `m` = Matrix<Double>(rows: 2, columns: 2, elements: [`Small`, `Small`, `c`, `Real`])\n"
          "let `a:Real` = matmul(matmul(`m`, `m`), [`Real`, `c`])[1]"),
]

PASS = "for `i:Index` in `Range` {\n`loop``sealed``block`"
KEEP = "}\nvar `b:!Vector` = `a`"

# What the passes share.
KERNELS: Choices = [
    (5, "var `s` = `Real`\n" + PASS + "`s` += `result`\n}\nvar `t:!Real` = 0.1 * `s`"),
    (2, "var `s` = 0.0\nvar `k` = 0\n" + PASS + "if `Bool` {\n`s` -= `result`\n`k` += 1\n}\n}\n"
        "var `t:!Real` = `s` / Double(`k` + 1)"),
    (4, "var `a` = `Vector`\n" + PASS + "`a`[`i`] = `result`\n" + KEEP),
    (2, "var `a` = `Vector`\n" + PASS + "if `Bool` {\n`a`[`i`] = `a`[`i`] * `Small` + `result`\n}\n" + KEEP),
    (1, "var `a` = `Vector`\n" + PASS + "`a`[`i`] *= `Small`\n`a`[`i`] = sin(`a`[`i`]) + `result`\n" + KEEP),
    (3, "var `a` = `Vector`\n" + PASS + "`a`[`Index`] += `result`\nif `Bool` {\n`a`[`Index`] -= `Real`\n}\n" + KEEP),
    (1, "var `a` = `Vector`\n" + PASS + "`a`[`Index`] = `result`\n" + KEEP),
    # A pass reads what another writes, at a distance that may be less than the lanes.
    (2, "var `a` = `Vector`\nlet `d` = `range 1 9`\nfor `i:Index` in `d`..<n {\n`loop``sealed``block`"
        "`a`[`i`] = sin(`a`[`i` - `d`]) + `result`\n" + KEEP),
    (2, "var `a` = `Vector`\nlet `d` = n / `range 2 9`\nfor `i:Index` in 0..<n - `d` {\n`loop``sealed``block`"
        "`a`[`i` + `d`] = sin(`a`[`i`]) + `result`\n" + KEEP),
    (1, "var `f` = Array(repeating: `Real`, count: 3 * n + 1)\n" + PASS + "`f`[3 * `i`] = `result`\n"
        "`f`[3 * `i` + `range 1 3`] += `Real`\n}\nlet `t:Real` = weigh(`f`)"),
    (1.5, "var `f` = Array(repeating: `Real`, count: 4 * n + 3)\nlet `w` = n % 3 + 2\n" + PASS +
     "for `j:Index` in 0..<3 {\n`loop``f`[`w` * `i` + `j`] = `result`\n}\n}\nlet `t:Real` = weigh(`f`)"),
    (1, "var `f` = Array(repeating: `Real`, count: 4 * n)\n" + PASS + "for `j:Index` in 1..<4 {\n"
        "`loop``f`[`j` * n + `i`] = `f`[(`j` - 1) * n + `i`] * `Small` + `result`\n}\n}\nlet `t:Real` = weigh(`f`)"),
    (1, "var `g` = neighbours.map { $0.map { Double($0) / 30 } }\n" + PASS + "for `j:Index` in `g`[`i`].indices {\n"
        "`loop``g`[`i`][`j`] += `result`\n}\n}\nlet `t:Real` = weigh(`g`.flattened())"),
    (2, "var `p` = (0..<n).map { `fn k:Index` Point(x: `Real`, y: `c`) }\n" + PASS +
     "`p`[`i`] = `p`[`i`].turned(by: `result`)\nif `Bool` {\n`p`[`i`].y += `Real`\n}\n}\n"
     "var `b:!Vector` = links.map { `p`[$0].x - `p`[n - 1 - $0].y }"),
    (3, "var `v` = `Real`\nvar `s` = 0.0\n" + PASS + "`v` = `c` * `v` + `Small`\nlet `u:Real` = `v`\n`block`"
        "`s` += tanh(`u`) * `result`\n}\nlet `t:Real` = 0.1 * `s` + `v`"),
    (1.5, "var `m` = `Real`\n" + PASS + "`m` = max(`m`, `result` + 0.001 * Double(`i` + 1))\n}\nlet `t:Real` = `m`"),
    (1, "var `m` = 9.0\nvar `k` = 0\n" + PASS + "let `v` = sin(`result`) + 0.001 * Double(`i`)\n"
        "if `v` < `m` {\n`m` = `v`\n`k` = `i`\n}\n}\nlet `t:Real` = `m` * `@Vector`[`k`]"),
    (1, "var `a`: [Double] = []\nfor `i:Index` in 0..<n {\n`each``sealed``block``a`.append(`result`)\n" + KEEP),
    (2, "var `a` = `Vector`\nfor _ in 0..<`range 2 3` {\nvar `next` = `a`\nfor `i:Index` in 1..<n - 1 {\n"
        "`loop``sealed``block``next`[`i`] = `a`[`i`] + sin(`result`) * (`a`[`i` - 1] - `a`[`i` + 1])\n}\n`a` = `next`\n"
     + KEEP),
    (1.5, "let `a` = `Vector`\nlet `w` = n / `range 2 4`\nvar `s` = 0.0\nfor `i` in 0..<n - `w` {\n"
          "`loop`var `u` = 0.0\nfor `j` in `range 0 1`..<`w` {\n`u` += `a`[`j`] * `a`[`i` + `j`]\n}\n"
          "`s` += sin(`u`)\n}\nlet `t:Real` = `s`"),
    (1, "let `s` = parallelSum(0..<n) { `each``parallel``fn i:Index`\n`body Real`}\nlet `t:Real` = 0.1 * `s`"),
    (1, "let `a` = parallelMap(0..<n) { `each``parallel``fn i:Index`\n`body Real`" + KEEP),
    (2, "for `i:Index` in `Range` {\n`loop``block`}"),
]

QUERIES: dict[str, Choices] = {
    "first order": [(2, 'show("gradient", gradient(at: `x`, using: .forward(chunk: 1), of: `f`))'),
                    (1, 'show("gradient", pullback(at: `x`, of: `f`)(1.0))')],
    "second order": [(1, 'show("product", hessianVectorProduct(at: `x`, along: ramp(n), of: `f`))')],
}

NESTS = Grammar(sorts=CORE.sorts, expressions=EXPRESSIONS, statements=STATEMENTS, kernels=KERNELS, queries=QUERIES,
                parts={"Real": [(1, "`?Vector`[`Index`]")]}, endings=CORE.endings, values=[(6, "Real"), (1, "Vector")],
                styles=[(6, "first order"), (1, "second order")], support=[*CORE.support, "Nests.talus"])


class NestGenerator(Generator):
    """The function that is differentiated is a row of kernels."""
    core = NESTS

    def bias(self, choice: str) -> float:
        return self.biases.setdefault(choice, self.random.choice((0.1, 0.5, 1, 1, 1, 4)))

    def statement_template(self, scope: Scope) -> str:
        if scope.loops == 1 and scope.nesting > 2:
            return self.choose(self.grammar.kernels)
        template = self.choose(self.grammar.statements)
        require(scope.nesting > 0 or "`block`" not in template)
        return template

    def entry(self, style: str) -> tuple[Callee, str]:
        self.highest_order = 2
        scope = Scope(loops=1, nesting=3, order=1 + (style == "second order"))
        parameters = [Variable(self.new_name(), "Vector")]
        return self.define(scope, parameters, "Real", length=self.random.randint(1, 2)), "Vector"
