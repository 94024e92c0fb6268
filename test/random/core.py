"""The templates that every case draws on: loops, branches and mutation over `Double`s, arrays and a few other types.

Most of the quick tests use these alone. A change here changes their programs, and so which faults they catch.
"""
from grammar import Choices, Grammar, Rule, Sort

SORTS = {
    "Real": Sort("Double", "0.5", "{}"),
    "Small": Sort("Double", "0.5"),  # At most 1 in size.
    "Bool": Sort("Bool", "true"),
    "Index": Sort("Int", "0", "Double({})"),  # In 0..<n.
    "Later": Sort("Int", "1"),  # In 1..<n.
    "Count": Sort("Int", "n"),  # In 0...n.
    "Range": Sort("", "(0..<n)"),  # Of indices.
    "Vector": Sort("[Double]", "ramp(n)", "weigh({})"),  # Of n elements.
    "Flat": Sort("[Double]", "ramp(n * n)", "weigh({})"),
    "List": Sort("[Double]", "[0.5]", "weigh({})"),  # Not empty.
    "Grid": Sort("[[Double]]", "Array(repeating: ramp(n), count: n)", "weigh({}.flattened())"),
    "Matrix": Sort("Matrix<Double>", "Matrix<Double>.identity(n)", "weigh({}.flattened())"),
    "Body": Sort("Body", "Body(mass: 0.5, path: ramp(n), tag: 1)", "weigh({}.flattened())"),
    "Bodies": Sort("[Body]", "Array(repeating: Body(mass: 0.5, path: ramp(n), tag: 1), count: n)",
                   "weigh({}.flattened())"),
    "Shape": Sort("Shape", "Shape.empty", "weigh({}.flattened())", point="Shape.line(ramp(n), 0.5)"),
    "Maybe": Sort("Double?", "positive(0.5)", "({} ?? 0.25)"),
    "Pair": Sort("(Double, [Double])", "(0.5, ramp(n))", "({0}.0 + weigh({0}.1))"),
    "Map": Sort("(Double) -> Double", "scaler(0.5)", "{}(0.75)"),
}

VALUES: Choices = [(8, "Real"), (8, "Vector"), (1, "Flat"), (1.5, "List"), (2, "Grid"), (1.5, "Matrix"), (2, "Body"),
                   (1, "Bodies"), (1, "Shape"), (1, "Maybe"), (1, "Pair")]

INPUTS: Choices = [(12, "Vector"), (2, "Real"), (3, "Body"), (2, "Pair"), (1, "Grid"), (1, "Matrix"), (1, "Shape")]

PARTS: dict[str, Choices] = {
    "Real": [(10, "`?Vector`[`Index`]"), (2, "`?Vector`[`@Later` - 1]"), (2, "`?Flat`[`Index` * n + `Index`]"),
             (2, "`a=?List`[`Index` % `a`.count]"), (3, "`?Matrix`[`Index`, `Index`]"), (2, "`?Body`.mass"),
             (1, "`?Pair`.0")],
    "Vector": [(3, "`?Grid`[`Index`]"), (2, "`?Body`.path"), (1, "`?Pair`.1")],
    "Body": [(1, "`?Bodies`[`Index`]")],
}

EXPRESSIONS: dict[str, Choices] = {
    "Small": [(3, "sin(`Real`)"), (2, "tanh(`Real`)"), (2, "cos(`Real`)"), (1, "sigmoid(`Real`)"), (3, "`c`"),
              (0.3, "erf(`Real`)")],
    "Real": [
        (10, "(`Real` + `Real`)"), (6, "(`Real` - `Real`)"), (12, "(`Real` * `Real`)"), (6, "(`Small` * `Real`)"),
        (6, "`Small`"), (1, "(-`Real`)"), (2, "(`Real` / (2.0 + `Small`))"), (1, "(`a=Small` * `a`)"),
        (1, "exp(`Small`)"), (0.5, "log(2.0 + `Small`)"), (0.5, "sqrt(2.0 + `Small`)"), (0.3, "atan(`Real`)"),
        (0.3, "softplus(`Real`)"), (0.3, "pow(`Small`, 3.0)"), (0.3, "pow(2.0 + `Small`, `Small`)"),
        (0.3, "hypot(`Real`, 2.0 + `Small`)"), (0.3, "atan2(`Real`, 2.0 + `Small`)"), (0.7, "abs(`Real` - `c`)"),
        (1, "max(`Real`, `Real` + `c`)"), (1, "min(`Real` - `c`, `Real`)"), (0.2, "max(`a=@Real`, `a`)"),
        (0.3, "(`Real` * 0.0)"), (0.3, "(0.0 - `Real` * 1.0)"), (0.2, "floor(`Real` + `c`)"),
        (3, "(`Bool` ? `Real` : `Real`)"), (1, "(Double(`Index`) * `c`)"), (0.5, "withoutDerivative(at: `Real`)"),
        (1, "(`Maybe` ?? `Real`)"), (3, "`@Map`(`Real`)"), (0.7, "twice(`Map`, `Real`)"), (6, "`call Real`"),
        (0.5, "`each`unwind(`Map`, `Vector`)"),
        (0.5, "blend(`Real`, `Real`)"), (0.5, "`Body`.energy"), (0.5, "`Shape`.size()"), (0.5, "`@List`.last!"),
        (1, "`Vector`[`Index`]"), (1.5, "`each``Vector`.mean()"), (1.5, "`each`dot(`Vector`, `Vector`)"),
        (0.5, "`each``Vector`.max()!"), (0.3, "`each``List`.min()!"), (0.5, "`each``List`.sum()"),
        (0.4, "`each`logSumExp(`Vector`)"), (0.3, "`each`norm(2.0 + sin(`Vector`))"), (0.4, "`each``Matrix`.trace()"),
        (0.3, "`each`dot(`Pair`, `Pair`)"), (0.2, "`each``each`logDeterminant(dominant(`Matrix`))"),
        (0.7, "`Vector`.reduce(`Real`) { `each``fn a:Real b:Real` `a` * `c` + `Real` }"),
        (1, "(0..<`Count`).map { `each``fn i:Index` `Real` }.sum()"),
        (0.7, "parallelSum(0..<`Count`) { `each``parallel``fn i:Index`\n`body Real`}"),
        (0.7, "derivative(at: `Real`) { `nested``fn a:Real`\n`body Real`}"),
        (0.5, "gradient(at: `Real`) { `nested``fn a:Real`\n`body Real`}"),
    ],
    "Bool": [(8, "(`Real` < `c`)"), (3, "(`Real` > -`c`)"), (2, "(`Index` < `Index`)"), (2, "(`Index` % 2 == 0)"),
             (1, "(`Index` != `Index`)"), (1, "(`Bool` && `Bool`)"), (1, "(`Bool` || `Bool`)"), (0.5, "(n > 3)"),
             (0.5, "(`@List`.count > 2)")],
    "Index": [(2, "0"), (2, "1"), (1, "(n - 1)"), (2, "(n - 1 - `@Index`)"), (2, "((`@Index` + `Index`) % n)"),
              (1, "(`@Index` / 2)"), (1, "min(`@Index` + 1, n - 1)"), (0.5, "(`Bool` ? `Index` : `Index`)"),
              (3, "(`@Later` - 1)"), (3, "`@Later`"), (0.3, "(`@Body`.tag % n)")],
    "Count": [(10, "n"), (4, "`@Vector`.count"), (2, "`@Index`"), (2, "(`@Index` + 1)"), (2, "2"), (0.5, "(n - 2)")],
    "Range": [(5, "(0..<`Count`)"), (3, "(1..<n)"), (1, "(`Index`..<n)"), (2.5, "(0..<`Count`).reversed()"),
              (1, "(`Index`..<n).reversed()"), (0.5, "(0...`Index`)"),
              (0.5, "stride(from: n - 1, through: 0, by: -2)")],
    "Vector": [
        (2, "(`Vector` + `Vector`)"), (1, "(`Vector` - `Vector`)"), (2, "(`Vector` * `Vector`)"),
        (2, "(`Small` * `Vector`)"), (1, "(`Vector` + `Real`)"), (1.5, "tanh(`Vector`)"), (0.3, "softmax(`Vector`)"),
        (2.5, "Array(repeating: `Real`, count: n)"), (1.5, "Array(repeating: 0.0, count: n)"),
        (3, "`Vector`.map { `each``fn a:Real` `Real` }"), (3, "(0..<n).map { `each``fn i:Index` `Real` }"),
        (0.7, "zip(`Vector`, `Vector`).map { `each``fn a:Real b:Real` `Real` }"),
        (0.5, "Array(`Vector`.reversed())"), (1.5, "(`Bool` ? `Vector` : `Vector`)"), (3, "`call Vector`"),
        (1, "`~i=Index``@Flat`[(`i` * n)..<(`i` * n + n)]"), (0.5, "`Grid`[`Index`]"), (0.2, "`Vector`.sorted()"),
        (1, "`each`matmul(`Matrix`, `Vector`)"), (0.5, "`each`matmul(`Vector`, `Matrix`)"),
        (0.5, "`Matrix`.row(`Index`)"), (0.3, "`Matrix`.column(`Index`)"), (0.3, "shifted(`Vector`, `Vector`)"),
        (0.2, "`each``each`solve(dominant(`Matrix`), `Vector`)"), (0.3, "`@Bodies`.map { $0.mass }"),
        (0.4, "parallelMap(0..<n) { `each``parallel``fn i:Index` `Real` }"),
        (0.7, "gradient(at: `Vector`) { `each``nested``fn a:Vector`\n`body Real`}"),
        (0.2, "`~v=Vector`pullback(at: `Vector`, of: { `each``nested``fn a:Vector`\n`body Vector`})(`v`)"),
        (0.3, "`~v=Vector`differential(at: `Vector`, of: { `nested``fn a:Vector`\n`body Vector`})(`v`)"),
    ],
    "Flat": [(2, "Array(repeating: `Real`, count: n * n)"), (2, "`Grid`.flatMap { $0 }"), (1, "`Matrix`.flattened()"),
             (1, "(`Flat` * `Small`)")],
    "List": [(2, "[`Real`]"), (3, "[`Real`, `Real`, `Real`]"), (2, "`Vector`"), (2, "`Vector`[`Index`..<n]"),
             (1, "`Vector`[0..<(`Index` + 1)]"), (1, "sin(`List`)"), (1, "`call List`")],
    "Grid": [(2, "Array(repeating: `Vector`, count: n)"), (3, "(0..<n).map { `each``fn i:Index` `Vector` }"),
             (1, "`Grid`.map { `each``fn a:Vector` `Vector` }"), (0.5, "(`Bool` ? `Grid` : `Grid`)"),
             (1, "`call Grid`")],
    "Matrix": [(3, "Matrix<Double>(rows: n, columns: n) { `each``each``fn i:Index j:Index` `Real` }"),
               (2, "outer(`Vector`, `Vector`)"), (2, "`each`matmul(`Matrix`, tanh(`Matrix`))"),
               (1.5, "`Matrix`.transposed()"), (1, "(`Matrix` + `Matrix`)"), (1, "(`Matrix` * `Small`)"),
               (1, "Matrix(`Grid`)"), (0.2, "`each``each`inverse(dominant(`Matrix`))"), (1, "`call Matrix`"),
               (0.5, "`each`matmul(Matrix([`Vector`, `Vector`]).transposed(), Matrix([`Vector`, `Vector`]))")],
    "Body": [(4, "Body(mass: `Real`, path: `Vector`, tag: `Index`)"), (1, "(`Bool` ? `Body` : `Body`)"),
             (1, "`call Body`")],
    "Bodies": [(1, "Array(repeating: `Body`, count: n)"), (2, "(0..<n).map { `each``fn i:Index` `Body` }")],
    "Shape": [(2, "Shape.point(`Real`)"), (2, "Shape.line(`Vector`, `Real`)"), (3, "(`Bool` ? `Shape` : `Shape`)"),
              (1, "`call Shape`")],
    "Maybe": [(3, "positive(`Real` + `c`)"), (1, "`@Vector`.filter { $0 > `c` }.first"), (1, "`call Maybe`")],
    "Pair": [(3, "(`Real`, `Vector`)"), (1, "`call Pair`")],
    "Map": [(3, "{ `fn a:Real`\n`body Real`}"), (1, "scaler(`Real`)"), (1, "(`Bool` ? `Map` : `Map`)")],
}

ENDINGS = {
    "Small": "sin(`Real`)",
    "Bool": "(`Real` < `c` - 0.5)",
    "Vector": "(ramp(n) * `@Real`)",
    "Body": "Body(mass: `Real`, path: `Vector`, tag: 1)",
    "Matrix": "outer(`Vector`, `Vector`)",
}

STATEMENTS: Choices = [
    (5, "`!Real` = `Real`"), (7, "`!Real` += `Real`"), (2, "`!Real` -= `Real`"), (2, "`!Real` *= `Small`"),
    (2, "`!Vector` = `Vector`"), (1, "`!Vector` += `Vector`"), (0.5, "`!Vector` *= `Small`"), (3, "`call`"),
    (1, "`!Vector`.swapAt(`Index`, `Index`)"), (1, "`~i=Index``!Vector`[`i`..<n] = `Vector`[0..<(n - `i`)]"),
    (0.3, "`!Vector`.move(by: `Vector`)"), (1, "`!Body`.push(`Real`, at: `Index`)"), (0.5, "`!Body`.tag = `Index`"),
    (3, "`!List`.append(`Real`)"), (0.5, "`!List`.append(contentsOf: `Vector`)"), (2, "`!Index` = `Index`"),
    (2, "if `a=!List`.count > 1 {\nlet `b:Real` = `a`.removeLast()\n`block`}"),
    (0.7, "`~a=!Vector``a`.removeLast()\n`a`.append(`c`)"),
    (0.7, "`~a=!Vector``~b=!Vector`let `t` = `a`\n`a` = `b`\n`b` = `t`"),
    (0.7, "`~a=!Real``~b=!Real`let `t` = `a`\n`a` = `b`\n`b` = `t`"),
    (0.7, "let `f:Map` = `Map`"), (0.5, "var `i:!Index` = `Index`"), (0.5, "let (`a:Real`, `b:Vector`) = `Pair`"),
    (0.5, "let `a`: [Double]\nif `Bool` {\n`block``a` = `Vector`\n} else {\n`a` = `Vector`\n}\nlet `b:Vector` = `a`"),
    (3, "if `Bool` {\n`block`}"), (3, "if `Bool` {\n`block`} else {\n`block`}"),
    (0.7, "if let `a:Real` = `Maybe` {\n`block`} else {\n`block`}"),
    (0.7, "switch `Shape` {\ncase .empty:\nbreak\ncase .point(let `a`):\nif true {\nlet `b:Real` = `a`\n`block`}\n"
          "case .line(let `v`, let `w`):\nif `w` < `c` {\nlet `u:Vector` = `v`\n`block`}\n}"),
    (2, "if `Bool` {\n`block``break`\n}"), (2, "if `Bool` {\n`continue`\n}"), (0.7, "if `Bool` {\n`return`\n}"),
    (0.2, "guard let `a` = `Maybe` else {\n`return`\n}\nlet `b:Real` = `a`"), (4, "`print`"),

    # What is not used adds nothing to a derivative, even where it is NaN.
    (0.7, "`~a=@Real`let `t` = log(`a`) * `Real`\nlet `b:Real` = `a` > 0.3 ? `t` : `Real`"),
    (0.7, "`~a=@Vector`let `t` = sqrt(`a`) * `Vector`\nlet `b:Vector` = (0..<n).map { `a`[$0] > 0.3 ? `t`[$0] : `c` }"),

    (9, "for `i:Index` in `Range` {\n`loop``block`}"), (1.5, "for `i:Later` in 1..<n {\n`loop``block`}"),
    (1, "for `a:Real` in `Vector` {\n`loop``block`}"), (0.5, "for `a:Vector` in `@Grid` {\n`loop``block`}"),
    (0.5, "for (`i:Index`, `a:Real`) in `Vector`.enumerated() {\n`loop``block`}"),
    (1.5, "@checkpoint(slots: 1 + `Index`)\nfor `i:Index` in `Range` {\n`loop``block`}"),
    (0.5, "var `k` = 0\n@checkpoint(slots: 2)\nwhile `k` < n {\n`loop`let `i:Index` = `k`\n`k` += 1\n`block`}"),
    (1, "var `k` = `Index`\nwhile `k` < n {\n`loop`let `i:Index` = `k`\n`k` += 1\n`block`}\n`!Real` += Double(`k`)"),
    (0.7, "var `k` = `Count`\nwhile `k` > 0 {\n`loop``k` -= 1\nlet `i:Index` = `k`\n`block`}"),
    (0.7, "var `k` = 0\nwhile `k` < n && `Bool` {\n`loop`let `i:Index` = `k`\n`k` += 1 + `k` % 2\n`block`}"),
    (0.5, "var `k` = 0\nrepeat {\n`loop``k` += 1\n`block`} while `k` < 3 && `Bool`"),
]

KERNELS: Choices = [
    (3, "var `s` = `Real`\nfor `i:Index` in `Range` {\n`loop``s` += `Real`\n}\nvar `t:!Real` = `s`"),
    (2, "var `s` = 0.0\nfor `i:Index` in `Range` {\n`loop``block``s` += `Real`\n}\nlet `t:Real` = `s`"),
    (1, "var `s` = `Real`\nfor `i:Index` in `Range` {\n`loop`if `Bool` {\n`s` -= `Real`\n} else {\n"
        "`s` = `Real` - `s`\n}\n}\nlet `t:Real` = `s`"),
    (1.5, "for `i:Index` in `Range` {\n`loop``!Real` = `Real`\n}"),
    (1, "let `a:Real` = `Real`\n@checkpoint(slots: 2)\nfor `i:Index` in `Range` {\n"
        "`loop``!Real` += `a` * `Small`\n`block`}"),
    (1, "var `a:!Vector` = matmul(matmul(outer(`Vector`, `Vector`), outer(ramp(n), `Vector`)), `Vector`) * 0.1"),
    (3, "`~a=@Vector`var `t` = `c`\nfor `i` in `Range` {\n`loop`var `s` = 0.0\nfor `j` in 0..<n {\n"
        "`loop``s` = `s` * `c` + `a`[`j`] * Double(`i`)\n}\n`t` = `t` * `c` + `s`\n}\nvar `b:!Real` = `t` * 0.1"),
    (1.5, "`!Vector`[`Index`] = `c`"), (1, "for `i:Index` in `Range` {\n`loop``!Real` = `c`\n`block`}"),
    (2, "`~a=!Vector`for `i:Index` in `Range` {\n`loop``a`[`i`] = `Real`\n}"),
    (1.5, "`~a=!Vector`for `i:Index` in `a`.indices {\n`loop``a`[`i`] = `a`[`i`] * `Small` + `@Real`\n}"),
    (1.5, "`~a=!Vector`for `i:Later` in 1..<n {\n`loop``a`[`i`] += `Small` * `a`[`i` - 1]\n}"),
    (1, "var `a` = Array(repeating: `Real`, count: n)\n`a`[0] = `Real`\nfor `i:Later` in 1..<n {\n"
        "`loop``a`[`i`] = `Real`\n}\nvar `b:!Vector` = `a`"),
    (1, "var `a` = Array(repeating: `Real`, count: n)\nfor `i:Index` in `Range` {\n`loop``a`[`i`] += `Real`\n}\n"
        "var `b:!Vector` = `a`"),
    (1, "var `a`: [Double] = []\nfor `i:Index` in 0..<n {\n`loop``a`.append(`Real`)\n}\nvar `b:!Vector` = `a`"),
    (1.5, "var `a`: [Double] = []\nfor `i:Index` in `Range` {\n`loop``a`.append(`Real` * `@Vector`[`i`])\n}\n"
          "`a`.append(`c`)\nvar `b:!List` = `a`"),
    (1.5, "let `a:Vector` = `Vector`\n`block`for `i:Index` in `Range` {\n`loop``!Real` += `a`[`i`] * `Small`\n}"),
    (3, "`~a=@Vector``~b=@Vector`for `i:Index` in `Range` {\n`loop`var `s` = `b`[`i`]\n"
        "for `j:Index` in `Range` {\n`loop``s` += `a`[`j`] * `@Real`\n}\n`!Real` += `s` * `Small`\n}"),
    (2, "`~a=@Vector`var `b` = `Vector`\nfor `i:Index` in `Range` {\n`loop`var `s` = 0.0\n"
        "for `j:Index` in 0..<n {\n`loop``s` = `s` * `c` + `a`[`j`] * `a`[`i`]\n}\n`b`[`i`] = tanh(`s`)\n}\n"
        "var `d:!Vector` = `b`"),
    (1.5, "for `i:Index` in `Range` {\n`loop`var `a:!Vector` = Array(repeating: `@Real`, count: n)\n"
          "`a`[`Index`] += `Real`\n`block``!Real` += `a`[`Index`] * `a`[`i`]\n}"),
    (1.5, "for `i:Index` in `Range` {\n`loop`for `j:Index` in `Range` {\n`loop``!Grid`[`i`][`j`] += `Real`\n}\n}"),
    (2, "var `k` = 0\nfor `i:Index` in `Range` {\n`loop`let `j:Index` = `k`\n`!Real` += `@Vector`[`j`] * `Small`\n"
        "`block``k` += 1\n}"),
    (1, "var `k` = `Index`\nfor `i:Index` in `Range` {\n`loop`let `j:Index` = `k` % n\n"
        "`!Real` += sin(`@Vector`[`j`] * `@Real`)\n`k` += 1 + `Index`\n}"),
    (1, "var `k` = 0\nfor `i:Index` in 0..<n {\n`loop`for `j:Index` in `Range` {\n"
        "`loop``!Real` += `@Flat`[`k`] * `Small`\n`k` += 1\n}\n}"),
    (1, "var `m` = `Real`\nfor `i:Index` in `Range` {\n`loop``m` = max(`m`, `Real` + `c` * Double(`i` + 1))\n}\n"
        "let `t:Real` = `m`"),
    (1.5, "for `i:Index` in `Range` {\n`loop`var `m` = Double.infinity\nfor `j:Index` in 0..<n {\n`loop`"
          "var `s` = `c` * Double(`j`)\nfor `k:Index` in 0..<n {\n`loop``s` += `@Real` * `@Real`\n}\n"
          "if `s` < `m` {\n`m` = `s`\n}\n}\n`!Real` += `m` * `c`\n}"),
]

# The slopes are not the true ones, so that a lost rule shows.
RULES: list[Rule] = [
    Rule(("Real",), "Real", "(value: Double, pullback: (Double) -> Double) {\n"
         "let `s` = `Real`\nreturn (`value`, { `t` in `t` * `s` })\n}"),
    Rule(("Real",), "Real", "(value: Double, differential: (Double) -> Double) {\n"
         "let `s` = `Real`\nreturn (`value`, { `t` in `s` * `t` })\n}"),
    Rule(("Real", "Real"), "Real", "(value: Double, pullback: (Double) -> (Double, Double)) {\n"
         "return (`value`, { `t` in (`t` * cos(`first`), `t` * `c` + `t` * `last`) })\n}"),
    Rule(("Vector",), "Real", "(value: Double, pullback: (Double) -> [Double]) {\n"
         "return (`value`, { `t` in `t` * sin(`first`) })\n}"),
    Rule(("Vector",), "Vector", "(value: [Double], differential: ([Double]) -> [Double]) {\n"
         "return (`value`, { `t` in `t` * cos(`first`) })\n}"),
]

GRADIENTS: Choices = [
    (3, 'show("gradient", gradient(at: `x`, using: .forward(chunk: 1), of: `f`))'),
    (2, 'show("gradient", gradient(at: `x`, using: .forward(chunk: 4), of: `f`))'),
    (0.5, 'show("gradient", gradient(at: `x`, using: .forward(chunk: 16), of: `f`))'),
    (1, 'show("gradient", jacobian(at: `x`, using: .forward(chunk: 2), of: `f`))'),
    (1, 'show("gradient", jacobian(at: `x`, using: .reverse, of: `f`))'),
    (0.5, 'show("gradient", pullback(at: `x`, of: `f`)(1.0))'),
]
CURVATURES: Choices = [
    (2, 'show("hessian", hessian(at: `x`, of: `f`))'),
    (2, 'show("product", hessianVectorProduct(at: `x`, along: gradient(at: `x`, of: `f`), of: `f`))'),
    (2, 'show("twice", gradient(at: `x`) { weigh(gradient(at: $0, of: `f`).flattened()) })'),
    (1, 'show("laplacian", laplacian(at: `x`, using: .forwardLaplacian, of: `f`))'),
    (1, 'show("laplacian", laplacian(at: `x`, using: .taylor, of: `f`))'),
    (0.5, 'show("laplacian", laplacian(at: `x`, using: .forwardOverReverse, of: `f`))'),
    (0.5, 'show("laplacian", laplacian(at: `x`, using: .hessianTrace, of: `f`))'),
    (1, 'show("taylor", taylor(at: `x`, along: gradient(at: `x`, of: `f`), order: 2, of: `f`))'),
]

CORE = Grammar(sorts=SORTS, values=VALUES, inputs=INPUTS, parts=PARTS, expressions=EXPRESSIONS, endings=ENDINGS,
               statements=STATEMENTS, kernels=KERNELS, rules=RULES, support=["Base.talus"],
               styles=[(6, "first order"), (3, "second order"), (0.7, "printing")],
               queries={"first order": GRADIENTS, "second order": CURVATURES})
