"""The rest of the language, in features. A case has a few of them on top of the core, and so uses each one often."""
from typing import NamedTuple

import moving
import sparse
import vocabulary
from core import CORE
from grammar import EXPORT, FLATTENED, Form, Grammar, Sort, variables


class Feature(NamedTuple):
    grammar: Grammar
    share: float = 0.16
    """Of the cases that have it."""
    tolerance: float = 0
    highest_order: int = 0
    """If not the usual."""
    input: str = ""
    """The sort that the input must have."""
    is_linear: bool = False
    """Whether linear programs may have it."""


FLOATS = Grammar(
    opening=variables("Single", "Singles"),
    sorts={"Single": Sort("Float", "Float(0.5)", "Double({})"),
           "Singles": Sort("[Float]", "ramp(n).map { Float($0) }", FLATTENED),
           "SingleMatrix": Sort("Matrix<Float>", "Matrix<Float>.identity(n)", FLATTENED)},
    values=[(8, "Single"), (8, "Singles"), (1, "SingleMatrix")],
    inputs=[(15, "Singles"), (3, "Single")],
    parts={"Single": [(5, "`?Singles`[`Index`]"), (1, "`?SingleMatrix`[`Index`, `Index`]")]},
    expressions={
        "Real": [(25, "Double(`Single`)")],
        "Vector": [(5, "`Singles`.map { Double($0) }")],
        "Matrix": [(3, "Matrix<Double>(`SingleMatrix`)")],
        "Bool": [(4, "(`Single` < `c`)")],
        "Single": [(5, "Float(`Real`)"), (4, "(`Single` + `Single`)"), (4, "(`Single` * `Single`)"),
                   (1, "(`c` - `Single`)"), (1, "(`Single` / (2 + cos(`Single`)))"), (2, "tanh(`Single`)"),
                   (1, "exp(sin(`Single`))"), (0.5, "pow(2 + sin(`Single`), 1.5)"), (0.5, "softplus(`Single`)"),
                   (1, "max(`Single`, `c`)"), (1, "blend(`Single`, `Single`)"), (1, "(`Bool` ? `Single` : `Single`)"),
                   (1, "`each`dot(`Singles`, `Singles`)"), (0.5, "`each`logSumExp(`Singles`)"), (2, "`call Single`"),
                   (0.3, "`each``each`determinant(tanh(`SingleMatrix`) * 0.5)"),
                   (0.5, "derivative(at: `Single`) { `nested``fn a:Single`\n`body Single`}")],
        "Singles": [(4, "`Vector`.map { Float($0) }"), (2, "(`Singles` * `Singles`)"), (2, "(`Singles` - `Single`)"),
                    (1, "sin(`Singles`)"), (0.5, "softmax(`Singles`)"), (1, "Array(repeating: `Single`, count: n)"),
                    (1, "`each`matmul(`SingleMatrix`, `Singles`)"), (1, "`call Singles`"),
                    (0.5, "gradient(at: `Singles`) { `each``nested``fn a:Singles`\n`body Single`}")],
        "SingleMatrix": [(1, "Matrix<Float>(`Matrix`)"), (2, "outer(`Singles`, `Singles`)"),
                         (1, "`each`matmul(`SingleMatrix`, tanh(`SingleMatrix`).transposed())")]},
    endings={"Single": "Float(`@Real`)", "Singles": "`@Vector`.map { Float($0) }", "Real": "Double(`@Single`)"},
    statements=[(6, "`!Single` += `Single`"), (3, "`!Single` = `Single`"), (2, "`!Singles` *= sin(`Single`)")],
    kernels=[(8, "var `s` = `Single`\nfor `i:Index` in `Range` {\n`loop``s` += `Single`\n}\nvar `t:!Single` = `s`"),
             (8, "var `a:!Singles` = `Singles`\nfor `i:Index` in `Range` {\n"
                 "`loop``a`[`i`] = `a`[`i`] * sin(`Single`) + Float(`@Real`)\n}")])

STRINGS = Grammar(
    opening=variables("Text"),
    sorts={"Text": Sort("String", '"a"', "Double({}.count % 7)")},
    expressions={
        "Text": [(1, '"a"'), (1, '"ab"'), (2, '(`Text` + "b")'), (2, '"\\(`Index`)a"'), (1, "`Text`.uppercased()"),
                 (2, "(`Bool` ? `Text` : `Text`)"), (2, "(`Small` + `c`).formatted(digits: 1)")],
        "Bool": [(5, '(`Text` == "a")'), (3, "(`Text` < `Text`)"), (3, '`Text`.hasSuffix("b")')],
        "Index": [(2, "(`Text`.count % n)")],
        "Real": [(4, "((Double(`Text`) ?? `Real`) * `Real`)"), (2, '`~a=@Real`(Double("\\(`a`)")! * `a`)')]},
    statements=[(12, "var `a:!Text` = `Text`"), (8, '`!Text` += "c"'), (4, "`!Text` = `Text`"),
                (3, 'switch `Text` {\ncase "a", "ab":\n`block`default:\nbreak\n}'),
                (2, 'precondition(`Small` < 2, "too large: " + `Text`)')],
    kernels=[(5, 'var `t:!Text` = ""\nfor `i:Index` in `Range` {\n`loop``t` += `Bool` ? "a" : "bc"\n'
                 "`!Real` += `Real` * Double(`t`.count % 3)\n}")])

AGGREGATES = Grammar(
    support=["Aggregates.talus"],
    opening=variables("Layer", "Boxed", "Gaps", "Lacking"),
    sorts={"Layer": Sort("Layer", "plainLayer()", "(weigh({0}.flattened()) * {0}.rate)"),
           "Boxed": Sort("Box<[Double]>", "Box(content: ramp(n), factor: 0.5)", FLATTENED),
           "Named": Sort("(count: Int, inner: (x: Double, y: Double))", "(count: n, inner: (x: 0.5, y: 0.25))",
                         FLATTENED),
           "Gaps": Sort("[Double?]", "ramp(n).map { positive($0 - 0.35) }", FLATTENED),  # Of n elements.
           "Lacking": Sort("[Double]?", "[ramp(n)].first", FLATTENED),
           "Cells": Sort("[Shape]", "Array(repeating: Shape.point(0.5), count: n)", FLATTENED)},
    values=[(5, "Layer"), (3, "Boxed"), (2, "Named"), (2, "Gaps"), (2, "Lacking"), (2, "Cells")],
    inputs=[(8, "Layer"), (3, "Boxed"), (2, "Named"), (2, "Gaps"), (2, "Lacking"), (2, "Cells")],
    parts={"Real": [(3, "`?Layer`.rate"), (2, "`?Boxed`.factor"), (2, "`?Named`.inner.y"), (1, "`?Named`.1.0")],
           "Vector": [(3, "`?Layer`.weights"), (3, "`?Boxed`.content")], "Body": [(1, "`?Layer`.inner")],
           "Maybe": [(1, "`?Layer`.bias"), (1, "`?Gaps`[`Index`]")], "Shape": [(1, "`?Cells`[`Index`]")]},
    expressions={
        "Layer": [(4, 'Layer(weights: `Vector`, rate: withoutDerivative(at: `Real`), name: "b", bias: `Maybe`, '
                      "inner: `Body`)"),
                  (1, "(`Bool` ? `Layer` : `Layer`)"), (2, "`call Layer`"),
                  (1, "`~a=@Layer``a`.unflattened(sin(`a`.flattened()) * `Real`)"),
                  (1, "`~a=@Layer`shifted(`a`, gradient(at: `a`) { `each``nested``fn b:Layer`\n`body Real`})")],
        "Boxed": [(2, "Box(content: `Vector`, factor: `Real`)"), (1, "`call Boxed`"),
                  (1, "`Boxed`.map { `fn a:Vector` `Vector` }"), (1, "(`Boxed` - `Boxed`.scaled(by: `Real`))"),
                  (0.5, "(`Boxed`.zeroTangent + `Boxed`)")],
        "Named": [(3, "(count: `Index`, inner: (x: `Real`, y: `Real`))"), (1, "`call Named`")],
        "Gaps": [(3, "`Vector`.map { positive($0 + `c`) }"), (1, "`call Gaps`")],
        "Lacking": [(2, "[`Vector`].filter { $0[0] < `c` }.first"), (1, "`call Lacking`")],
        "Cells": [(2, "(0..<n).map { `each``fn i:Index` `Shape` }"), (1, "`call Cells`")],
        "Vector": [(2, "(`Lacking` ?? `Vector`)"), (2, "`Gaps`.map { $0 ?? `c` }"), (1, "`Cells`.map { $0.size() }")],
        "List": [(1, "[[`Real`], `Gaps`.compactMap { $0 }].flatMap { $0 }")],
        "Maybe": [(1, "`Maybe`.map { `fn a:Real` `Real` }")],
        "Real": [(2, "`each`dot(`Boxed`, `Boxed`)"), (2, "`Layer`.rate"), (2, "`Boxed`.map { weigh($0) }.content")]},
    statements=[(2, "`!Maybe` = nil"), (2, "`!Maybe` = `Real`"), (1, "`!Lacking` = `Vector`"),
                (2, "`~a=!Maybe`if `a` != nil {\n`a`! *= `Small`\n}"),
                (2, "`~a=!Lacking`if `a` != nil {\n`a`![`Index`] += `Real`\n}"),
                (2, "if let `a:Vector` = `Lacking`, let `b:Real` = `Maybe` {\n`block`}"),
                (2, "if case .line(let `a:Vector`, let `b:Real`) = `Shape` {\n`block`}"),
                (1, "let (_, (`a:Real`, `b:Real`)) = `Named`"), (2, "`!Boxed`.move(by: `Boxed`)")])

CALLS = Grammar(opening=variables("Body"),
                expressions={"Real": [(10, "`call Real`")], "Vector": [(3, "`call Vector`")]},
                statements=[(6, "`call`")], kernels=[(8, "`!Real` += `call Real`"), (4, "`call`")])

DECLARATIONS = CALLS + Grammar(forms=[
    Form("Real", f"extension Body {{\n{EXPORT}public func `name`(_ `a:Real`: Double) -> Double `self:Body`{{\n"
                 "`body Real`}\n}", "`Body`.`name`(`Real`)"),
    Form("Real", f"extension Body {{\n{EXPORT}public var `name`: Double `self:Body`{{\n`body Real`}}\n}}",
         "`Body`.`name`"),
    Form("Real", f"extension Shape {{\n{EXPORT}public static func `name`(_ `a:Shape`: Shape, "
                 "by `b:Real`: Double = `c`) -> Double {\n`body Real`}\n}",
         "(Shape.`name`(`Shape`) * Shape.`name`(`Shape`, by: `Real`))"),
    Form("Real", f"extension Body {{\n{EXPORT}public subscript(`name` `i:Index`: Int) -> Double `self:Body`{{\n"
                 "`body Real`}\n}", "`Body`[`name`: `Index`]"),
    Form("Real", f"{EXPORT}public func `name`(_ `k:Index`: Int, _ `a:Real`: Double, _ `v:Vector`: [Double]) -> Double "
                 "{\n`each`if `k` == 0 {\n`body Real`}\nlet `r:Real` = tanh(`name`(`k` - 1, `Small`, `Vector`))\n"
                 "`body Real`}", "`name`(`Index`, `Real`, `Vector`)"),
    Form("Real", f"{EXPORT}public func `name`(_ `k:Index`: Int, _ `v:Vector`: [Double]) -> Double {{\n"
                 "`each`return `k` == 0 ? `Real` : `name`Half(`k` / 2, `v`) * sin(`name`Half(`k` / 2, `Vector`))\n}\n"
                 "func `name`Half(_ `j:Index`: Int, _ `w:Vector`: [Double]) -> Double {\n"
                 "`each`return `name`(`j`, `Vector`) + `Real`\n}", "`name`(`Index`, `Vector`)"),
    Form("Real", "public struct `name`: Differentiable {\npublic var a: Double\npublic var b = `c`\n"
                 f"{EXPORT}public static func * (`l`: `name`, `r`: `name`) -> `name` {{\n"
                 "let `x:Real` = `l`.a\nlet `y:Real` = `r`.b\n"
                 "return `name`(a: `Real` * `r`.a, b: `Real` + `l`.b)\n}\n}",
         "weigh((`name`(a: `Real`) * `name`(a: `Real`, b: `Real`)).flattened())"),
    Form("Real", "public let `name`Table = ramp(n) * `c`\n"
                 f"{EXPORT}@reassociate public func `name`(_ `v:Vector`: [Double]) -> Double {{\nvar `s` = 0.0\n"
                 "for `i:Index` in `Range` {\n`loop``s` += `name`Table[`i`] * `Real`\n}\nreturn `s`\n}",
         "`name`(`Vector`)"),
    Form("Real", "@differentiable(reverse, wrt: `b`, order: 4)\n"
                 "public func `name`(_ `a`: Double, _ `b`: [Double]) -> Double {\nreturn sin(`a` * weigh(`b`))\n}",
         "`name`(withoutDerivative(at: `Real`), `Vector`)"),
    Form("Body", f"extension Body {{\n{EXPORT}public init(`name` `a:Real`: Double, _ `v:Vector`: [Double]) {{\n"
                 "`block`self.mass = `Real`\nself.tag = `Index`\nself.path = `Vector`\n}\n}",
         "Body(`name`: `Real`, `Vector`)"),
    Form("Map", "@inlinable public func `name`(_ `a:Vector`: [Double]) -> (Double) -> Double {\n`block`"
                "return { `fn b:Real`\n`body Real`}\n}", "`name`(`Vector`)"),
    Form("", f"extension Body {{\n{EXPORT}public mutating func `name`(_ `a:Real`: Double) `self:!Body`{{\n"
             "`block`}\n}", "`!Body`.`name`(`Real`)"),
    Form("", f"extension Body {{\n{EXPORT}public var `name`: Double {{\nget `self:Body`{{\n`body Real`}}\n"
             "set `self:!Body`{\nlet `a:Real` = newValue\n`block`mass += `a`\n}\n}\n}", "`!Body`.`name` *= `Small`"),
    Form("", f"extension Body {{\n{EXPORT}public subscript(`name` `i:Index`: Int) -> Double {{\n"
             "get `self:Body`{\nreturn `Real`\n}\nset `self:!Body`{\npath[`i`] = newValue * `Small`\n}\n}\n}",
         "`!Body`[`name`: `Index`] += `Real`"),
    Form("", f"{EXPORT}public func `name`(_ `v:!Vector`: inout [Double], _ `k:Index`: Int) {{\n`each``block`"
             "if `k` > 0 {\n`name`(&`v`, `k` - 1)\n}\n`block`}", "`name`(&`!Vector`, `Index`)"),
    Form("", f"{EXPORT}public func `name`(_ `v:!Vector`: inout [Double], _ `a:!Real`: inout Double) -> Double {{\n"
             "`body Real`}", "`~b=!Body`let `r:Real` = `name`(&`b`.path, &`b`.mass)")],
    expressions={"Body": [(3, "`call Body`")], "Map": [(3, "`call Map`")]},
    statements=[(2, "let `f:Map` = `Map`")],
    values=[(6, "Body")], inputs=[(8, "Body")])

GENERICS = CALLS + Grammar(forms=[
    Form("Real", "public protocol `name`Scored: Differentiable {\nfunc `name`Score(_ x: Double) -> Double\n}\n"
                 f"extension Body: `name`Scored {{\n{EXPORT}public func `name`Score(_ `a:Real`: Double) -> Double "
                 "`self:Body`{\n`body Real`}\n}\n"
                 f"extension Shape: `name`Scored {{\n{EXPORT}public func `name`Score(_ `b:Real`: Double) -> Double "
                 "`self:Shape`{\nreturn `Real` * size()\n}\n}\n"
                 "public func `name`<T: `name`Scored>(_ `s`: T, _ `d:Real`: Double) -> Double {\n"
                 "let `r:Real` = `s`.`name`Score(`Real`)\n`body Real`}",
         "(`name`(`Body`, `Real`) - `name`(`Shape`, `Real`))"),
    Form("", "public protocol `name`Moving {\nvar mass: Double { get set }\nmutating func `name`Step(_ x: Double)\n}\n"
             "extension `name`Moving {\npublic mutating func `name`(_ `a:Real`: Double) {\n`name`Step(`Real`)\n"
             "mass *= `Small`\n}\n}\n"
             f"extension Body: `name`Moving {{\n{EXPORT}public mutating func `name`Step(_ `b:Real`: Double) "
             "`self:!Body`{\n`block`}\n}", "`!Body`.`name`(`Real`)"),
    Form("Real", "public func `name`<T: Real>(_ `x`: T, _ `y`: [T]) -> T {\nvar `s` = `x`\nfor `e` in `y` {\n"
                 "`loop`let `a:Real` = Double(`e`)\n`s` = sin(`s`) * `c` + T(`Real`) * `x`\n}\nreturn `s`\n}",
         "`name`(`Real`, `Vector`)"),
    Form("Real", "public func `name`<T>(_ `x`: T, _ `a:Real`: Double) -> Double where T: Differentiable {\n"
                 "var `y` = `x`\n`y`.move(by: `x`.zeroTangent.unflattened(`x`.flattened() * `Small`))\n"
                 "let `b:Real` = weigh(`y`.flattened())\n`body Real`}",
         "(`name`(`Body`, `Real`) + `name`(`Maybe`, `Real`) * `name`(`Pair`, `c`))"),
    Form("Vector", "public func `name`<T, R>(_ `x`: [T], _ `start`: R, _ `step`: (inout R, T) -> Void) -> R {\n"
                   "var `r` = `start`\nfor `e` in `x`.reversed() {\n`step`(&`r`, `e`)\n}\nreturn `r`\n}",
         "`name`(`Vector`, `Vector`) { `each``fn a:!Vector b:Real`\n`block`}"),
    Form("Vector", "extension Array where Element: Real {\npublic func `name`(_ `i`: Int) -> [Element] {\n"
                   "var `a` = self\n`a`[`i`] *= sin(self[count - 1])\nreturn `a` * `c`\n}\n}",
         "`Vector`.`name`(`Index`)")],
    values=[(6, "Body")])

STORED_FUNCTIONS = Grammar(
    support=["Stored.talus"],
    opening=["var `a:!Curve`: Curve = `Curve`", *variables("Curves", "Stage")],
    sorts={"Curve": Sort("Curve", "plainStage().curve", "{}(0.75)"),
           "Curves": Sort("[Curve]", "[plainStage().curve]", "chain({}, 0.75)"),  # Not empty.
           "Stage": Sort("Stage", "plainStage()", "{}.curve(0.75)")},
    expressions={
        "Curve": [(4, "{ `closed``fn a:Real`\n`body Real`}"), (1, "bump"), (1, "`@Stage`.curve"),
                  (2, "`a=@Curves`[`Index` % `a`.count]")],
        "Stage": [(1, "Stage(curve: `Curve`, field: { `closed``fn a:Vector b:Real`\n`body Vector`})")],
        "Curves": [(1, "[`Stage`.curve, `Stage`.curve]")],
        "Real": [(10, "`a=@Curves`[`Index` % `a`.count](`Real`)"), (4, "`each`chain(`Curves`, `Real`)"),
                 (6, "`Stage`.curve(`Real`)"), (4, "`@Curve`(`Real`)")],
        "Vector": [(6, "`Stage`.field(`Vector`, `Real`)")]},
    statements=[(8, "var `a:!Curves`: [Curve] = [`Curve`, `Curve`]"), (5, "var `a:!Stage` = `Stage`"),
                (3, "var `a:!Curve`: Curve = `Curve`"), (4, "`!Curves`.append(`Curve`)"), (4, "`!Curve` = `Curve`"),
                (3, "`!Stage`.curve = `Curve`")],
    kernels=[(6, "let `f`: [Curve] = [`Curve`, `Curve`]\nfor `i:Index` in `Range` {\n"
                 "`loop``!Real` += `f`[`i` % 2](`Real`)\n}")])

# Points that have a derivative, though a slope on the way to it is infinite or is a convention.
EDGES = Grammar(
    support=["Edges.talus"],
    expressions={
        "Real": [(6, "sqrt(noDose() * `Real`)"), (6, "cbrt(noDose() / (2 + `Small`) * `Real`)"),
                 (6, "pow(noDose() / (2 + `Small`), 0.7 + 0.2 * `Small`)"),
                 (4, "sqrt(`Real` * pow(noDose(), 2 + `Small`))"),
                 (6, "(`Real` * pow(hypot(nearby(`Real`), nearby(`Real`)), 2))"),
                 (6, "exp(-pow(norm([nearby(`Real`), nearby(`Real`)]) / (2 + `Small`), 2))"),
                 (4, "pow(abs(nearby(`Real`)), 2 + noDose())"), (4, "`each`pow(abs(sin(`Vector`)), 2).sum()"),
                 (4, "pow(abs(nearby(`Real`)), 2)"), (4, "`each`squaredNorm(sin(`Vector`))"),
                 (4, "gradientWithOutput(at: `Real`) { `nested``fn a:Real` (`Real`, `Real`) }.output"),
                 (4, "norm([30 + `Small`, `Small`, `Small`])"), (4, "logSumExp([`Real`, -Double.infinity, `Real`])")]})

LIBRARY = Grammar(
    support=["Library.talus"],
    opening=variables("List", "Vector", "Matrix"),
    expressions={
        "Small": [(0.5, "(erfc(`Real`) - 1)"), (0.5, "sign(`Real` - `c`)"), (0.5, "j0(`Real`)")],
        "Real": [
            *((1, f"{name}(2.0 + `Small`)") for name in ("cbrt", "log2", "log10", "lgamma")),
            *((1, f"{name}(0.8 * `Small`)") for name in
              ("exp2", "expm1", "log1p", "tan", "asin", "acos", "sinh", "cosh", "atanh")),
            *((0.5, f"({name}(`Real` + `c`) * `Real`)") for name in ("ceil", "round", "trunc")),
            (1, "asinh(`Real`)"), (1, "acosh(2.5 + `Small`)"), (1, "pow(`Real`, 2)"), (1, "pow(2.0, `Small`)"),
            (1, "pow(`Small`, Double(`Index` % 4))"), (1, "(Double(Int(4 * `Small` + `c`)) * `Real`)"),
            (1, "max(`Real`, `c`, `Real` + `c`)"), (1, "(`Real` + `c`).truncatingRemainder(dividingBy: 2 + `Small`)"),
            (2, "`each``each`determinant(dominant(`Matrix`) / Double(n + 1))"),
            (1, "`each`norm(2.0 + sin(`Matrix`))"), (1, "`each``Matrix`.sum()"), (1, "`each``Vector`.reduce(0, +)"),
            (1, "(`Vector`.first { $0 > `c` } ?? `Real`)"), (1, "`each``List`.map(sin).reduce(1, *)")],
        "Index": [(1, "(((`Index` << 2) ^ 5 | `Index`) % n)"), (1, "(`Index` & `Index`)"),
                  (1, "(`Vector`.firstIndex { $0 > `c` } ?? 0)")],
        "Vector": [
            (1, "(`Vector` / (2.0 + sin(`Vector`)))"), (1, "(`Real` / (2.0 + cos(`Vector`)))"), (1, "(-`Vector`)"),
            (1, "(`Real` - `Vector`)"), (1, "pow(2.0 + sin(`Vector`), `Small`)"), (1, "max(`Vector`, `c`)"),
            (1, "atan2(`Vector`, 2.0 + sin(`Vector`))"), (1, "abs(`Vector` - `c`)"), (1, "`Matrix`.diagonal()"),
            (0.5, "`Vector`.sorted { $0 > $1 }"), (1, "copiedByC(`Vector`)"),
            (1, "`Vector`.enumerated().map { $0.element * Double($0.offset % 3) }"),
            (1.5, "`each``each`solveTriangular(dominant(`Matrix`), `Vector`)"),
            (1, "`each`parallelSum(0..<n) { `each``parallel``fn i:Index` `Vector` }")],
        "List": [(1, "`Vector`[...`Index`]"), (1, "`Vector`[`Index`...]"), (1, "`Vector`.dropFirst()"),
                 (1, "`List`.suffix(2)"), (1, "`Vector`.flatMap { [$0, $0 * $0] }")],
        "Grid": [(1, "(`Grid` * `Small` + `Grid`)"),
                 (1, "parallelMap(`Vector`) { `each``parallel``fn a:Real` `Vector` }")],
        "Matrix": [(3, "`each``each`cholesky(definite(`Matrix`))"), (2, "Matrix(diagonal: `Vector`)"),
                   (2, "`each``each`solve(dominant(`Matrix`), `Matrix`)"), (1, "(`Matrix` * sin(`Matrix`))"),
                   (2, "`each``each`solveTriangular(dominant(`Matrix`), `Matrix`)"),
                   (1, "Matrix(rows: n, columns: n, repeating: `Real`)"),
                   (1, "Matrix(rows: n, columns: n, elements: `Flat`)")]},
    values=[(3, "Matrix"), (2, "List")],
    statements=[(2, "`!List`.insert(`Real`, at: 1)"), (2, "`!Vector`.reverse()"), (1, "`!Vector`.sort()"),
                (2, "`!Vector` /= 2.0 + `Small`"), (2, "`!Real` /= 2.0 + `Small`"), (2, "`!Matrix` -= `Matrix`"),
                (2, "`~a=!List``a`[0..<1] = [`Real`, `Real`]"), (2, "`~a=!Vector``a`[1...] = `a`[..<(n - 1)]"),
                (1, "`!Vector`[0...1] *= `Small`"),
                (2, "if `a=!List`.count > 1 {\nlet `b:Real` = `a`.removeFirst()\n`block`}")])

CONTROL = Grammar(statements=[
    (4, "switch `Index` {\ncase 0:\n`block`case 1, 3:\nbreak\ncase 4..<6:\n`block`default:\n`block`}"),
    (2, "switch (`Index` % 2, `Maybe`) {\ncase (0, nil):\n`block`case (_, let `a`?) where `a` > `c`:\n"
        "`!Real` += `a`\ndefault:\nbreak\n}"),
    (3, "if `Bool` {\n`block`} else if !`Bool` {\n`block`} else {\n`block`}"),
    (3, "guard `Bool` else {\n`block``continue`\n}"), (2, "guard `Bool` else {\n`block``return`\n}"),
    (4, "func `g`(_ `a`: Double) -> Double {\nreturn `~b=@Real`sin(`a` * `b`)\n}\nlet `f:Map` = `g`"),
    (2, "`~a=!Real``~b=!Vector`(`a`, `b`) = (`Real`, `Vector`)"),
    (3, "for (`a:Real`, `b:Real`) in zip(`Vector`, `List`.reversed()) {\n`loop``block`}"),
    (2, "for `i:Index` in stride(from: `Index`, to: n, by: 2) where `Bool` {\n`loop``block`}"),
    (2, "for `a:Real` in stride(from: 0.1, to: 1.0, by: 0.4) {\n`loop``block`}"),
    (2, "for `a:Body` in `Bodies` {\n`loop``block`}"),
    (2, "var `k` = 0\nwhile true {\n`loop``k` += 1\nif `k` > n {\nbreak\n}\n`block`}"),
    (2, "var `a` = 3.0 + `Small`\nwhile `a` > 1 {\n`loop``a` *= 0.5 + 0.1 * `Small`\n}\nlet `b:Real` = `a`"),
    (2, "var `k` = 0\n@checkpoint(slots: 1 + `Index`)\nrepeat {\n`loop``k` += 1\n`block`} while `k` < n && `Bool`"),
    (2, "@checkpoint(slots: 3)\nfor `a:Real` in `Vector` {\n`loop``block`}")])

OPERATORS = Grammar(
    expressions={
        "Real": [
            (2, "gradient(at: `Real`, `Vector`) { `each``nested``fn a:Real b:Vector`\n`body Real`}.0"),
            (1, "gradient(at: `Real`, `Real`, `Real`) { `nested``fn a:Real b:Real d:Real`\n`body Real`}.2"),
            (1, "valueWithDerivative(at: `Real`) { `nested``fn a:Real`\n`body Real`}.value"),
            (1, "gradientWithOutput(at: `Real`) { `nested``fn a:Real` (`Real`, `Real`) }.gradient"),
            (2, "laplacian(at: `Vector`) { `each``nested``nested``fn a:Vector`\n`body Real`}"),
            (2, "taylor(at: `Real`, along: `Real`, order: 2) { `nested``nested``fn a:Real`\n`body Real`}.sum()")],
        "Vector": [
            (1, "derivative(at: `Real`) { `nested``fn a:Real`\n`body Vector`}"),
            (1, "gradient(at: `Vector`, using: .forward(chunk: 4)) { `each``nested``fn a:Vector`\n`body Real`}"),
            (1, "`~v=Vector`hessianVectorProduct(at: `Vector`, along: `v`) { `each``nested``nested``fn a:Vector`\n"
                "`body Real`}")],
        "Matrix": [(3, "jacobian(at: `Vector`) { `each``nested``fn a:Vector`\n`body Vector`}"),
                   (2, "hessian(at: `Vector`) { `each``each``nested``nested``fn a:Vector`\n`body Real`}")]},
    statements=[(3, "let `p` = valueWithPullback(at: `Real`) { `nested``fn a:Real`\n`body Real`}\n`block`"
                    "let `b:Real` = `p`.pullback(`Real`) * `p`.pullback(`p`.value)")],
    styles=[(3, "third order")],
    queries={
        "first order": [
            (2, 'show("gradient", gradient(at: `x`, using: .forward(chunk: 8), of: `f`))'),
            (2, 'show("gradient", gradient(at: `x`, 1.0) { `f`($0) * $1 }.0)'),
            (2, 'show("gradient", gradientWithOutput(at: `x`) { (`f`($0), $0) }.gradient)'),
            (2, 'show("both", valueWithGradient(at: `x`, of: `f`))'),
            (2, 'show("along", differential(at: `x`, of: `f`)(scattered(`x`.zeroTangent, 1)))'),
            (3, 'show("rows", jacobian(at: `x`) { ramp(5) * `f`($0) + weigh($0.flattened()) })'),
            (2, 'show("rows", jacobian(at: `x`, using: .reverse) { sin(ramp(5) * `f`($0)) })'),
            (2, 'show("batch", parallelMap(0..<3) { gradient(at: scattered(`x`, $0), of: `f`) })'),
            (0.3, 'show("gradient", gradient(at: `x`, using: .fastest(among: [.reverse, .forward(chunk: 2)]), '
                  'of: `f`))'),
            (0.3, 'show("gradient", gradient(at: `x`, using: .auto, of: `f`))')],
        "second order": [
            (3, 'show("all", valueGradientAndLaplacian(at: `x`, of: `f`))'),
            (2, 'show("laplacians", laplacian(at: `x`) { sin(ramp(2) * `f`($0)) })'),
            (2, 'show("hessian", jacobian(at: `x`, using: .reverse) { gradient(at: $0, of: `f`) })'),
            (2, 'show("twice", gradient(at: `x`) { differential(at: $0, of: `f`)(scattered(`x`.zeroTangent, 1)) })')],
        "third order": [
            (2, 'show("taylor", taylor(at: `x`, along: scattered(`x`.zeroTangent, 1), order: 3, of: `f`))'),
            (1, 'show("third", gradient(at: `x`) { laplacian(at: $0, of: `f`) })'),
            (1, 'show("third", gradient(at: `x`) {\n'
                "weigh(hessianVectorProduct(at: $0, along: scattered(`x`.zeroTangent, 1), of: `f`).flattened())\n})")]})

PRODUCTS = ["matmul(spread(y, `r`, `k`), spread(y * y, `k`, `l`))",
            "matmul(spread(y, `k`, `r`).transposed(), spread(0.3, `k`, `l`))",
            "matmul(spread(0.3, `r`, `k`), spread(y, `l`, `k`).transposed())",
            "matmul(spread(y, `r`, `k`), spread(-y, `k`, 1).column(0))"]
FACTORIZATIONS = ["solve(spread(y, `r`, `r`) + Matrix<Double>.identity(`r`), spread(-y, `r`, 2))",
                  "solveTriangular(spread(y, `r`, `r`) + Matrix<Double>.identity(`r`), spread(-y, `r`, 2))",
                  "logDeterminant(spread(y, `r`, `r`) + Matrix<Double>.identity(`r`))"]

SHARING = Grammar(
    support=["Sharing.talus"],
    expressions={
        "Real": [
            (6, "`~g=@Grid`couple(`g`[`Index`], `g`[`Index`], depth: `range 0 2`)"),
            (3, "`~v=@Vector`couple(`v`, `v`, depth: `range 0 2`)"),
            (6, "`~r=@Real`pullback(at: `r`) { `nested``fn a:Real` sin(`a`) }(tanh(`r`))")]},
    statements=[(4, "let `g` = (0..<n).map { `each``fn i:Index` sin(`@Vector` + Double(`i`)) }\n"
                    "`!Real` += (0..<n).map { couple(`g`[$0], `g`[$0 * $0 % n], depth: 1) }.mean()")])


def large_matrices(results: list[str], least: int, most: int, share: float) -> Feature:
    """Asks about matrices that are made from the function's value `y`. One input scalar keeps the oracle quick."""
    sides = "".join(f"`~{side}=range {least} {most}`" for side in "rkl")
    # The function may print, and a chunked strategy may repeat that, so it stays outside the second query.
    queries = [(1.0, f"{sides}let `g` = {{ (y: Double) -> Double in\nreturn survey({result}.flattened())\n}}\n"
                     'show("large", gradient(at: `x`) { `g`(`f`($0)) })\n'
                     'show("large", gradient(at: `f`(`x`), using: .forward(chunk: 2), of: `g`))') for result in results]
    return Feature(Grammar(support=["Large.talus"], closing=queries), share, input="Real")


FEATURES = {
    "floats": Feature(FLOATS, tolerance=2e-4),
    "strings": Feature(STRINGS, share=0.08),
    "aggregates": Feature(AGGREGATES),
    "declarations": Feature(DECLARATIONS),
    "generics": Feature(GENERICS, share=0.12),
    "stored-functions": Feature(STORED_FUNCTIONS, share=0.08, highest_order=1),
    "library": Feature(LIBRARY, share=0.2),
    "edges": Feature(EDGES, share=0.08),
    "control": Feature(CONTROL, share=0.2),
    "operators": Feature(OPERATORS, highest_order=3),
    "sharing": Feature(SHARING, share=0.08),
    "tiled-products": large_matrices(PRODUCTS, 1, 40, share=0.02),
    "blas": large_matrices(PRODUCTS, 128, 140, share=0.002),
    "lapack": large_matrices(FACTORIZATIONS, 60, 70, share=0.005),
    "shared-aggregates": Feature(moving.SHARED_AGGREGATES, share=0.08, is_linear=True),
    "ragged": Feature(moving.RAGGED, is_linear=True),
    "trees": Feature(moving.TREES, share=0.08, is_linear=True),
    "state": Feature(moving.STATE, share=0.12, is_linear=True),
    "changing": Feature(moving.CHANGING, share=0.12, is_linear=True),
    "pullbacks": Feature(moving.PULLBACKS, share=0.08, is_linear=True),
    "captures": Feature(vocabulary.CAPTURES, share=0.12),
    "indirect": Feature(vocabulary.INDIRECT, share=0.05),
    "numbers": Feature(vocabulary.NUMBERS, share=0.1),
    "tensors": Feature(vocabulary.TENSORS, share=0.08),
    "sparse": Feature(sparse.SPARSE, share=0.05),
    "solvers": Feature(vocabulary.SOLVERS, share=0.005, tolerance=1e-6),
}

SORTS = sum((feature.grammar for feature in FEATURES.values()), CORE).sorts
