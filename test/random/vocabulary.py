"""Closures that change their captures, indirect enums, other kinds of numbers, tensors and decompositions."""
from grammar import FLATTENED, Grammar, Sort, variables

SUPPORT = ["Vocabulary.talus"]

CAPTURES = Grammar(
    support=SUPPORT,
    opening=variables("Real", "Vector", "Body", "List"),
    statements=[
        (8, "`Vector`.forEach { `each``open a:Real`\n`block`}"),
        (4, "let `t` = `Range`.map { `each``open i:Index`\n`body Real`}\nlet `s:Real` = `t`.sum()"),
        (3, "let `t` = `Vector`.filter { `each``open a:Real`\n`body Bool`}\nlet `s:Real` = `t`.sum()"),
        (4, "let `t` = alternate(2, { `each``open`\n`block`}, { `open`\n`body Real`})\nlet `s:Real` = `t`"),
        (3, "descend(`Index`) { `each``open i:Index`\n`block`}"),
        (2, "let `t` = twice({ `each``open a:Real`\n`body Real`}, `Real`)\nlet `s:Real` = `t`"),
        (2, "let `t` = perhaps(`Real`) { `open a:Real`\n`block`}\nlet `s:Real` = `t`")],
    kernels=[(10, "var `s:!Real` = `Real`\n`Range`.forEach { `each``open i:Index`\n`s` = sin(`s`) * `Real`\n"
                  "`!Vector`[`i`] += `s`\n}")])

INDIRECT = Grammar(
    support=SUPPORT,
    opening=variables("Formula"),
    sorts={"Formula": Sort("Formula", "Formula.number(0.5)", "{}.value()",
                           point="Formula.product(.scaled(0.5, .number(0.5)), .number(0.5))")},
    values=[(6, "Formula")],
    inputs=[(8, "Formula")],
    expressions={
        "Formula": [(2, "Formula.number(`Real`)"), (3, "Formula.scaled(`Real`, `Formula`)"), (1, "`call Formula`"),
                    (1, "Formula.product(`Formula`, .number(`Real`))"), (1, "(`Bool` ? `Formula` : `Formula`)")],
        "Real": [(6, "`Formula`.value()"), (1, "tanh(weigh(`Formula`.flattened()))")]},
    statements=[(4, "`~f=!Formula``f` = .scaled(`Real`, `f`)"),
                (4, "if case .scaled(let `a:Real`, let `f:Formula`) = `Formula` {\n`block`}")])

NUMBERS = Grammar(
    support=SUPPORT,
    opening=variables("Complex", "Wave", "Arrows"),
    sorts={"Complex": Sort("Complex<Double>", "Complex(0.5, 0.25)", FLATTENED),
           "Wave": Sort("[Complex<Double>]", "ramp(n).map { Complex($0, 0.25) }", FLATTENED),  # Of n elements.
           "Arrows": Sort("[Arrow]", "ramp(n).map { Arrow(x: $0, y: 0.25) }", FLATTENED)},  # Likewise.
    values=[(4, "Complex"), (4, "Wave"), (3, "Arrows")],
    inputs=[(4, "Complex"), (5, "Wave"), (3, "Arrows")],
    parts={"Real": [(2, "`?Complex`.real"), (2, "`?Complex`.imaginary"), (2, "`?Arrows`[`Index`].y")],
           "Complex": [(1, "`?Wave`[`Index`]")]},
    expressions={
        "Complex": [(4, "Complex<Double>(`Real`, `Real`)"), (3, "(`Complex` * `Complex`)"), (1, "(1 - `Complex`)"),
                    (1, "(`Complex` / Complex<Double>(`Small`, 1.5 + `Small`))"), (1, "exp(Complex.i * `Real`)"),
                    (1, "sqrt(Complex<Double>(`Small`, 1.5 + `Small`))"), (1, "`each``Wave`.sum()"),
                    (1, "cubic(`Complex`)"), (1, "`call Complex`")],
        "Wave": [(3, "(`Vector` * `Complex`)"), (1, "(`Wave` * `Wave`)"), (1, "(`Wave` - `Vector`)"),
                 (1, "`each`matmul(`Matrix` * Complex(0.2, `c`), `Wave`)"), (1, "`call Wave`")],
        "Arrows": [(3, "`Vector`.map { `each``fn a:Real` Arrow(x: `a`, y: `Real`) }"), (2, "(`Small` * `Arrows`)"),
                   (1, "(`Arrows` * `Vector`)"), (1, "(`Arrows` - `Arrows` / 3)"), (1, "`Arrows`.cumulativeSum()")],
        "Vector": [(2, "`Wave`.map { $0.imaginary }"), (1, "(`Grid` * sin(`Vector`))[`Index`]")],
        "Real": [(3, "`Complex`.real"), (1, "`each``Arrows`.sum().x"), (1, "cubic(Dual(`Small`, `Real`)).b"),
                 (1, "`each``each`tanh(sin(`Grid`).sum())"), (1, "logNormalCDF(3 * `Small`)"), (0.5, "erfcx(`Small`)"),
                 (0.5, "besselJ(`Index`, `Real`)"), (0.5, "besselI(`Index`, `Small`)"), (0.5, "pow(`Small`, `Index`)"),
                 (0.5, "digamma(2.0 + `Small`)"), (0.5, "tgamma(2.0 + `Small`)"), (0.5, "fma(`Real`, `Small`, `Real`)"),
                 (0.5, "normalQuantile(0.5 + 0.4 * `Small`)"), (0.5, "logBeta(2.0 + `Small`, 10.0 + `Small`)"),
                 (0.5, "`each``Vector`.variance()")]},
    statements=[(2, "`!Arrows` += `Small` * `Arrows`"), (2, "`!Wave` *= Complex<Double>(`Small`, 0.5)"),
                (1, "`!Wave` += `Vector`"), (2, "`!Complex` += `Complex`")])

TENSORS = Grammar(
    support=SUPPORT,
    opening=variables("Tensor", "Tensors", "Matrix"),
    sorts={"Tensor": Sort("Tensor<Double>", "Tensor(shape: [2, 1, n], elements: ramp(2 * n))", FLATTENED),
           "Tensors": Sort("[Tensor<Double>]", "[Tensor(ramp(n)), Tensor(shape: [1, n], repeating: 0.5)]", FLATTENED)},
    values=[(8, "Tensor"), (3, "Tensors")],
    inputs=[(10, "Tensor"), (6, "Tensors")],
    parts={"Real": [(6, "`?Tensor`[`Index` % 2, 0, `Index`]"), (2, "`?Tensors`[1][0, `Index`]")]},
    expressions={
        "Tensor": [(3, "(Tensor(shape: [2, 1, 1], elements: [`Real`, `Real`]) * Tensor(`Vector`))"),
                   (2, "(`Tensor` + `Tensor`)"), (2, "tanh(`Tensor`)"), (1, "(`Tensor` * `Small`)"),
                   (1, "(`Tensor` - `Tensors`[`Index` % 2])"), (1, "(`Bool` ? `Tensor` : `Tensor`)"),
                   (1, "`call Tensor`"),
                   (1, "`Tensor`.transposed(axes: [2, 0, 1]).reshaped(to: [2, 1, n])"),
                   (0.5, "gradient(at: `Tensor`) { `each``nested``fn a:Tensor`\n`body Real`}")],
        "Tensors": [(3, "[Tensor(`Vector`), `Tensor`.sum(axis: 0)]"), (1, "(`Tensors` * `Small`)"),
                    (1, "(`Tensors` + `Tensors`)"), (1, "`call Tensors`"),
                    (1, "gradient(at: `Tensors`) { `each``nested``fn a:Tensors`\n`body Real`}")],
        "Real": [(3, "`each``Tensor`.mean()")],
        "Vector": [(2, "`Tensor`.sum(axis: 0).elements"), (1, "`Matrix`.sum(axis: `Index` % 2)"),
                   (1, "`Matrix`[`Index`]"), (1, "`each``each`eigh(separated(`Matrix`)).values"),
                   (1, "`each``each`svd(separated(`Matrix`)).values"),
                   (1, "`each``each`LU(dominant(`Matrix`))!.solve(`Vector`)"),
                   (1, "`each``each`Cholesky(dominant(`Matrix`))!.solve(`Vector`)"),
                   (0.5, "`each``each`leastSquares(dominant(`Matrix`), `Vector`)")],
        "Matrix": [(2, "(`Matrix` - `Vector`)"), (1, "`each``each`eigh(separated(`Matrix`)).vectors"),
                   (1, "`each``each`svd(separated(`Matrix`)).u"), (1, "`each``each`qr(dominant(`Matrix`)).q"),
                   (1, "`each``each`expm(tanh(`Matrix`) / Double(n))")]},
    statements=[(2, "`!Tensor` += `Vector`"), (1, "`!Tensor` *= sin(`Tensor`)"),
                (1, "`!Tensors`[0] = Tensor(`Vector`)"),
                (2, "`!Matrix`[`Index`] = `Vector`"), (2, "`!Matrix`[1..., ..<2] = `Matrix`[..<(n - 1), (n - 2)...]")])

# The closures capture variables and their parts, but call no generated function: one may print, and the oracle calls a
# solver's closure more often.
SOLVERS = Grammar(
    support=["Solvers.talus"],
    opening=variables("Real", "Vector"),
    expressions={
        "Real": [(12, "`each`newton { 0.5 * sin($0 + tanh(`@Real`)) + tanh(`@Real`) }"),
                 (8, "`each`bracketed { 0.5 * sin($0) * tanh(`@Real`) + tanh(`@Real`) }"),
                 (4, "`each`least { 0.2 * cos($0 + tanh(`@Real`)) + $0 * tanh(`@Real`) }"),
                 (6, "`each`area(to: `Small`) { cos($0 * tanh(`@Real`)) }")],
        "Vector": [(8, "`each`newtonOfMany { 0.4 * sin($0 + $0.mean() * tanh(`@Real`)) + tanh(`@Vector`) }"),
                   (4, "`each`settled { 0.4 * cos($0) * tanh(`@Vector`) + tanh(`@Real`) }"),
                   (4, "`each`linear(tanh(`Vector`)) { 0.5 * tanh(`@Vector`) * $0.mean() }"),
                   (4, "`each`evolved(tanh(`Vector`), .explicit) { sin($1 + $0 * tanh(`@Real`)) * tanh(`@Vector`) }"),
                   (2, "`each`evolved(tanh(`Vector`), .stiff) { sin($1 + $0 * tanh(`@Real`)) * tanh(`@Vector`) }")]})
