"""Features in which arrays move, are borrowed, and change under those who read them.

A template here takes O(1) or O(log n) time, in the function and in its gradient, unless it says `whole`, `each` or
`loop`. So they also serve the programs of linear.py.
"""
from grammar import EXPORT, FLATTENED, Choices, Form, Grammar, Sort, variables

SUPPORT = ["Moving.talus"]


def collected(item: str, type: str, simplest: str, mark: str = "") -> Grammar:
    """Arrays of `item`s that are never empty, and one item that goes into them in several regions."""
    many = f"Many{item}"
    return Grammar(
        sorts={many: Sort(f"[{type}]", f"[{simplest}]", FLATTENED)},
        values=[(1, many)],
        parts={item: [(1, f"`a=?{many}`[`Index` % `a`.count]")]},
        expressions={many: [(2, f"{mark}[`a=@{item}`, `{item}`, `a`]"), (1, f"{mark}[`{item}`]"),
                            (1, f"`whole`Array(repeating: `{item}`, count: n)")]},
        statements=[(1.5, f"{mark}`!{many}`.append(`@{item}`)"), (1, f"{mark}`!{item}` = `@{item}`"),
                    (0.5, f"if `a=!{many}`.count > 1 {{\nlet `b:{item}` = `a`.removeLast()\n`block`}}"),
                    (0.5, f"`a=!{many}`.swapAt(0, `Index` % `a`.count)")],
        kernels=[
            (3, f"{mark}let `s` = `{item}`\nvar `a`: [{type}] = [`{item}`]\nif `Bool` {{\n`a`.append(`s`)\n}} else {{\n"
                f"`a`[0] = `s`\n`block`}}\nfor `i:Index` in `Range` {{\n`loop`if `Bool` {{\n`a`.append(`s`)\n}}\n"
                f"`block``a`[`i` % `a`.count] = `s`\n}}\nvar `b:!{many}` = `a`"),
            (2, f"{mark}let `s:{item}` = `{item}`\nfor `i:Index` in `Range` {{\n"
                f"`loop`let `a:{many}` = [`s`, `{item}`]\n`!Real` += sin(weigh(`a`.flattened()))\n}}\n"
                f"var `b:!{many}` = `Bool` ? [`s`] : [`{item}`, `s`]"),
            (2, f"{mark}var `s:!{item}` = `{item}`\nvar `a:!{many}` = [`s`]\nfor `i:Index` in `Range` {{\n"
                "`loop``block`if `Bool` {\n`a`.append(`s`)\n}\n}\n`a`.append(`s`)")])


SHARED_AGGREGATES = sum(
    (collected("Point", "Point", "Point(x: 0.5, y: 0.25)"), collected("Couple", "(Double, Double)", "(0.5, 0.25)"),
     collected("Maybe", "Double?", "positive(0.5)"),
     collected("Body", "Body", "Body(mass: 0.5, path: ramp(n), tag: 1)", "`whole`"),
     collected("Pair", "(Double, [Double])", "(0.5, ramp(n))", "`whole`")),
    Grammar(support=SUPPORT,
            opening=variables("ManyPoint", "ManyCouple", "ManyMaybe", "ManyBody", "ManyPair"),
            sorts={"Point": Sort("Point", "Point(x: 0.5, y: 0.25)", "({0}.x * {0}.y)"),
                   "Couple": Sort("(Double, Double)", "(0.5, 0.25)", "({0}.0 - sin({0}.1))")},
            values=[(2, "Point"), (2, "Couple")],
            parts={"Real": [(2, "`?Point`.x"), (1, "`?Point`.y"), (2, "`?Couple`.1")]},
            expressions={"Point": [(4, "Point(x: `Real`, y: `Real`)"), (1, "(`Bool` ? `Point` : `Point`)")],
                         "Couple": [(4, "(`Real`, `Real`)"), (1, "(`Bool` ? `Couple` : `Couple`)")]},
            endings={"Point": "Point(x: `Real`, y: `c`)", "Couple": "(`c`, `Real`)"}))

ROW = "`g`[`Index` % `g`.count]"

RAGGED = Grammar(
    support=SUPPORT,
    opening=variables("Ragged"),
    # Neither it nor any of its rows is empty.
    sorts={"Ragged": Sort("[[Double]]", "[ramp(n), [0.5]]", FLATTENED, point="[ramp(n), [0.5], ramp(2)]"),
           "Row": Sort("[Double]", "[0.5]")},  # A `List` that is only borrowed.
    values=[(6, "Ragged")],
    inputs=[(4, "Ragged")],
    parts={"List": [(4, f"`~g=?Ragged`{ROW}")], "Real": [(6, "`a=?List`[`Index` % `a`.count]")]},
    expressions={
        "Ragged": [(3, "`whole`[`Vector`, `List`, `Vector`]"), (1, "`whole`[`a=@Vector`, `a`]"),
                   (1, "`whole``~v=@Vector`(0..<3).map { `v`[($0 % n)...] * Double($0 + 1) }"),
                   (1, "(`Bool` ? `@Ragged` : `@Ragged`)"), (1, "`whole``call Ragged`")],
        "Row": [(4, f"`~g=@Ragged`{ROW}"), (2, "`@Ragged`.last!"), (1, "`@Ragged`.first!"), (1, "`@Vector`"),
                (3, "(`Bool` ? `Row` : `Row`)"), (1, "(`@Ragged`.last ?? `Row`)"),
                (1, "((`Bool` ? `@Ragged`.first : nil) ?? `Row`)")],
        "List": [(3, "`Row`")],
        "Real": [(6, "`a=Row`[`Index` % `a`.count]"), (5, "mingle(`Row`, `Row`, `Index`, depth: `range 0 2`)"),
                 (2, "mingle(`a=Row`, `a`, `Index`, depth: 1)"), (4, "`call Real`")]},
    endings={"Row": "`@List`", "Ragged": "`whole`[`Vector`, `List`]"},
    statements=[
        (2, "`!Ragged`.append([`Real`, `Real`])"), (2, "`whole``!Ragged`.append(`Row`)"),
        (3, "`g=!Ragged`.swapAt(`Index` % `g`.count, `Index` % `g`.count)"),
        (2, f"`whole``~g=!Ragged`{ROW} = `Row`"), (1, f"`~g=!Ragged`{ROW} = [`Real`]"),
        (3, f"`~g=!Ragged`{ROW}.append(`Real`)"), (1, "if `g=!Ragged`.count > 2 {\n`g`.removeLast()\n}"),
        (3, "if `g=!Ragged`.count > 1 {\nvar `r:!List` = `g`.removeLast()\n`block``g`.append(`r`)\n}"),
        (1, "if `g=!Ragged`.count > 1 {\nlet `r` = `g`.removeLast()\n`g`[`Index` % `g`.count] = `r`\n}"),
        (3, "let `r` = `Row`\nlet `a:Real` = `r`[`Index` % `r`.count] * sin(`r`[0])"),
        (1, "`whole`let `r:List` = `Row`\n`block`"),
        (1, "if let `r` = `@Ragged`.last, `Bool` {\nlet `a:Real` = `r`[`Index` % `r`.count]\n`block`}"),
        (1, "`whole`for `r:List` in `@Ragged`.prefix(3) {\n`loop``block`}")],
    kernels=[(12, "`~g=!Ragged`for `i:Index` in `Range` {\n`loop``block``!Real` += "
                  f"mingle({ROW}, `Row`, `i`, depth: 1)\n}}")],
    forms=[
        Form("Real", f"{EXPORT}public func `name`(_ `g:Ragged`: [[Double]], _ `r:List`: [Double], _ `i:Index`: Int, "
                     f"_ `k`: Int) -> Double {{\nif `k` == 0 {{\n`body Real`}}\n"
                     f"return sin(`name`(`g`, {ROW}, `Index`, `k` - 1) * `Real`)\n}}",
             f"`name`(`g=@Ragged`, {ROW}, `Index`, `range 0 2`)"),
        Form("Real", f"{EXPORT}public func `name`(_ `a:List`: [Double], _ `b:List`: [Double], _ `i:Index`: Int, "
                     "_ `k`: Int) -> Double {\nvar `s:!Real` = `k` > 0 ? `name`(`b`, `a`, `i`, `k` - 1) : `c`\n"
                     "for `j:Index` in max(0, `i` - 2)..<`i` {\n`s` += `a`[`j` % `a`.count] * `Small`\n}\n`body Real`}",
             "`name`(`Row`, `Row`, `Index`, `range 0 1`)")])

# No expression holds two trees, or a loop could double their size in each pass.
TREES = Grammar(
    support=SUPPORT,
    opening=variables("Tree"),
    sorts={"Tree": Sort("Tree", "leaf(0.5)", "{}.total()",
                        point="Tree(weight: 0.5, children: [leaf(0.5), Tree(weight: 0.5, children: [leaf(0.5)])])")},
    values=[(6, "Tree")],
    inputs=[(4, "Tree")],
    parts={"Real": [(4, "`?Tree`.weight")]},
    expressions={
        "Tree": [(3, "Tree(weight: `Real`, children: [leaf(`Real`), leaf(`Real`)])"),
                 (2, "`whole`Tree(weight: `Real`, children: [leaf(`Real`), `Tree`])"),
                 (2, "`whole`Tree(weight: `Real`, children: `Vector`.map(leaf))"), (1, "(`Bool` ? `Tree` : `Tree`)"),
                 (1, "`~t=@Tree`(`t`.children.last ?? `t`)"), (1, "`whole``call Tree`")],
        "Real": [(2, "`whole`tanh(`Tree`.total())"), (1, "`whole`tanh(weigh(`Tree`.flattened()))"),
                 (2, "`~t=@Tree`(`t`.children.isEmpty ? `Real` : `t`.children[`Index` % `t`.children.count].weight)"),
                 (4, "`call Real`")]},
    endings={"Tree": "leaf(`Real`)"},
    statements=[(8, "`call`"), (2, "`!Tree`.children.append(leaf(`Real`))"),
                (1, "`~w=Real`let `a` = `w`\n`t=!Tree` = Tree(weight: `a`, children: [`t`])"),
                (1, "if `t=!Tree`.children.count > 1 {\n`t`.children.swapAt(0, `Index` % `t`.children.count)\n}"),
                (1, "if `t=!Tree`.children.count > 1 {\nlet `u` = `t`.children.removeLast()\n"
                    "`t`.children[0].children.append(`u`)\n}"),
                (1, "`whole`if let `u` = `t=!Tree`.children.first, `Bool` {\n`t` = `u`\n}")],
    kernels=[(12, "`~t=!Tree`for `i:Index` in `Range` {\n`loop``call`\n`block`}")],
    forms=[
        Form("", f"extension Tree {{\n{EXPORT}public mutating func `name`(_ `a:Real`: Double, _ `k:Index`: Int) {{\n"
                 "let `w:Real` = weight\nweight = `Small` + `a` * `c`\nif `k` > 0 {\nif children.count < 2 {\n"
                 "children.append(leaf(`Real`))\n}\nchildren[`k` % children.count].`name`(`Small`, `k` / 2)\n"
                 "weight *= cos(children[0].weight)\n}\n}\n}", "`!Tree`.`name`(`Real`, `Index`)"),
        Form("", f"{EXPORT}public func `name`(_ `t`: Tree, _ `a:Real`: Double, _ `k:Index`: Int) -> Tree {{\n"
                 "var `u` = `t`\nvar `w:!Real` = `u`.weight\n`block``u`.weight = sin(`w`)\nif `k` > 0 {\n"
                 "if `u`.children.isEmpty {\n`u`.children = [leaf(`Real`), leaf(`c`)]\n}\n"
                 "let `j` = `k` % `u`.children.count\n`u`.children[`j`] = `name`(`u`.children[`j`], `Small`, `k` / 2)\n"
                 "}\nreturn `u`\n}", "`t=!Tree` = `name`(`t`, `Real`, `Index`)"),
        Form("Real", f"{EXPORT}public func `name`(_ `t`: Tree, _ `k:Index`: Int) -> Double {{\n"
                     "let `w:Real` = `t`.weight\nif `k` == 0 || `t`.children.isEmpty {\nreturn `Real`\n}\n"
                     "let `r:Real` = sin(`name`(`t`.children[`k` % `t`.children.count], `k` / 2))\n`body Real`}",
             "`name`(`@Tree`, `Index`)"),
        Form("Tree", f"{EXPORT}public func `name`(_ `t`: Tree, _ `a:Real`: Double) -> Tree {{\n"
                     "let `w:Real` = `t`.weight\nreturn Tree(weight: `Real`, children: `t`.children.map { "
                     "`name`($0, sin(`w` * `a`)) })\n}", "`name`(`Tree`, `Real`)")])


def passed_through(sort: str, type: str) -> list[Form]:
    """Functions that change a little of their state and give it back. They call themselves, so none is inlined."""
    head = f"{EXPORT}public func `name`(_ `s`: {type}, _ `i:Index`: Int, _ `x:Real`: Double, _ `k`: Int) -> "
    again = "`name`(`t`, `Index`, `Small`, `k` - 1)"
    call = "`name`(`a`, `Index`, `Real`, `range 0 2`)"
    opening = f" {{\nvar `t:!{sort}` = `s`\n`block`"
    return [
        Form("", f"{head}{type}{opening}if `k` > 0 {{\n`t` = {again}\n`block`}}\nreturn `t`\n}}",
             f"`a=!{sort}` = {call}"),
        Form("", f"{head}{type} {{\nif `k` == 0 || `Bool` {{\nreturn `s`\n}}\nvar `t:!{sort}` = `s`\n`block`"
                 f"return {again}\n}}", f"`a=!{sort}` = {call}"),
        Form("", f"{head}({type}, Double){opening}let `y` = `Small`\nif `k` == 0 {{\nreturn (`t`, `y`)\n}}\n"
                 f"let (`u`, `z`) = {again}\nreturn (`u`, `z` * `y`)\n}}",
             f"`~a=!{sort}`let (`b`, `y`) = {call}\n`a` = `b`\n`!Real` += `y`"),
        Form("", f"{EXPORT}public func `name`(_ `t:!{sort}`: inout {type}, _ `i:Index`: Int, _ `x:Real`: Double, "
                 "_ `k`: Int) {\n`block`if `k` > 0 {\n`name`(&`t`, `Index`, `Small`, `k` - 1)\n}\n}",
             f"let `y` = `Real`\nlet `j` = `Index`\n`name`(&`!{sort}`, `j`, `y`, `range 0 2`)")]


STATE = Grammar(
    opening=["var `a:!Vector` = `Vector`\nvar `b:!List` = `List`", "var `a:!Body` = `Body`\nvar `b:!Vector` = `Vector`",
             "var `a:!Pair` = `Pair`\nvar `b:!List` = `List`"],
    statements=[(16, "`call`"), (2, "`~a=!Vector``~b=!Vector`if `Bool` {\nlet `t` = `a`\n`a` = `b`\n`b` = `t`\n}")],
    kernels=[(20, "for `i:Index` in `Range` {\n`loop``call`\n`block`}")],
    forms=[*passed_through("Vector", "[Double]"), *passed_through("List", "[Double]"), *passed_through("Body", "Body"),
           *passed_through("Pair", "(Double, [Double])")])

# Each needs all of the list `a` in the reverse sweep, as it was in the pass `i`.
READERS = [
    "recalled(`a`, `i`, `Real`)", "tabled(`Small`, withoutDerivative(at: `a`), `i`)", "`call Real`",
    "gradient(at: `Real`) { `nested``fn z:Real` sin(`z` * `a`[`i` % `a`.count]) * `Small` }",
    "derivative(at: `Real`) { `nested``fn z:Real` sin(`z` * `a`[`a`.count - 1]) * `Small` }",
    "pullback(at: `Small`) { `nested``fn z:Real` mingle(`a`, `a`, `i`, depth: 1) * sin(`z`) }(`Small`)",
    "`whole`parallelSum(0..<2) { sin(`a`[($0 + `i`) % `a`.count]) }"]
CHANGES = [
    "`a`[`Index` % `a`.count] = `y`", "if `Bool` {\n`a`[`i` % `a`.count] *= `y`\n} else {\n`a`[0] += `y`\n}",
    "`a`.append(`y`)", "if `a`.count > 1 && `Bool` {\n`a`.removeLast()\n} else {\n`a`.append(`y`)\n}",
    "for `j` in 0..<`range 1 3` {\n`a`[(`i` + `j`) % `a`.count] += `y` * `c`\n}",
    "`a`.swapAt(0, `i` % `a`.count)\n`a`[0] *= `y`", "if `i` == 1 {\n`a` = [`y`, `Real`]\n}\n`a`[0] += `y`"]
LOOPS = [(3, "for `i:Index` in `Range` {\n`loop`"),
         (1, "var `k` = 0\nwhile `k` < n {\n`loop`let `i:Index` = `k`\n`k` += 1\n"),
         (1, "for _ in 0..<2 {\nfor `i:Index` in `Range` {\n`loop`"),
         (1, "`dear`@checkpoint(slots: `range 1 3`)\nfor `i:Index` in `Range` {\n`loop`")]


def changing_loops() -> Choices:
    loops = [(weight, f"`~a=!List`{loop}let `r` = {reader}\nlet `y:Real` = tanh(`r`)\n{before}{change}\n{after}"
              + "\n".join("}" * loop.count("{")))
             for weight, loop in LOOPS for reader in READERS for change in CHANGES
             for before, after in (("", ""), ("`block`", ""), ("", "`block`"))]
    total = sum(weight for weight, _ in loops)
    return [(60 * weight / total, loop) for weight, loop in loops]


CHANGING = Grammar(
    support=SUPPORT,
    opening=["var `a:!List` = `Vector`"],
    expressions={"Real": [(3, "recalled(`@List`, `Index`, `Real`)"), (3, "recalled(`@Vector`, `Index`, `Real`)"),
                          (2, "tabled(`Real`, withoutDerivative(at: `@Vector`), `Index`)"), (3, "`call Real`")]},
    statements=[(weight / 6, loop) for weight, loop in changing_loops()],
    kernels=[*changing_loops(), (10, "for `i:Index` in `Range` {\n`loop``call`\n`block`}")],
    forms=[
        *(Form("Real", f"{EXPORT}@recompute public func `name`(_ `a:{sort}`: {type}, _ `i:Index`: Int) -> Double {{\n"
                       "`body Real`}", f"`name`(`@{sort}`, `Index`)")
          for sort, type in (("List", "[Double]"), ("Vector", "[Double]"), ("Body", "Body"))),
        Form("", f"{EXPORT}@recompute public func `name`(_ `a:!List`: inout [Double], _ `i`: Int, _ `k`: Int) {{\n"
                 "for `j:Index` in `i`..<`i` + `k` {\n`a`[`j` % `a`.count] = `Small`\n}\n}",
             "`name`(&`!List`, `Index`, `range 0 4`)"),
        Form("Real", f"`dear`{EXPORT}public func `name`(_ `a`: [Double], _ `i`: Int) -> Double {{\n"
                     "return sin(`a`[`i` % `a`.count])\n}\n@derivative(of: `name`)\n"
                     "public func `name`Rule(_ `a`: [Double], _ `i`: Int) -> (value: Double, pullback: (Double) -> "
                     "[Double]) {\nreturn (`name`(`a`, `i`), { `t` in `t` * cos(`a`) * `c` })\n}",
             "`name`(`@List`, `Index`)")])


def rule_by_pullback(sort: str, type: str, mark: str = "") -> Form:
    """Its slope is that of another function, so that a lost rule shows."""
    return Form("Real", f"{mark}{EXPORT}public func `name`(_ `a`: {type}) -> Double {{\n"
                        "return sin(weigh(`a`.flattened()))\n}\n@derivative(of: `name`)\n"
                        f"public func `name`Rule(_ `a`: {type}) -> (value: Double, pullback: (Double) -> {type}) {{\n"
                        f"let `r` = valueWithPullback(at: `a`) {{ `nested``fn b:{sort}`\n`body Real`}}\n"
                        "return (`name`(`a`), { `t` in `r`.pullback(`t` * `c`) })\n}", f"`name`(`{sort}`)")


PULLBACKS = Grammar(
    expressions={"Real": [(6, "`call Real`")]},
    statements=[
        (3, "let `p` = pullback(at: `Real`) { `nested``fn a:Real`\n`body Real`}\n`block`"
            "let `b:Real` = `p`(`Small`) * `p`(`c`)"),
        (2, "`whole`let `p` = valueWithPullback(at: `Vector`) { `nested``fn a:Vector`\n`body Vector`}\n`block`"
            "let `b:Vector` = `p`.pullback(tanh(`p`.pullback(`p`.value))) + `p`.pullback(`Vector`)")],
    kernels=[(8, "let `p` = pullback(at: `Real`) { `nested``fn a:Real`\n`body Real`}\nfor `i:Index` in `Range` {\n"
                 "`loop``!Real` += `p`(`Small`)\n`block`}")],
    forms=[rule_by_pullback("Real", "Double"), rule_by_pullback("Vector", "[Double]", "`dear`")],
    queries={"first order": [
        (4, 'let `p` = pullback(at: `x`, of: `f`)\nshow("half", `p`(0.5))\n'
            'show("other", gradient(at: scattered(`x`, 1), of: `f`))\nshow("gradient", `p`(1.0))'),
        (4, "var `p` = (0..<3).map { pullback(at: scattered(`x`, $0), of: `f`) }\n"
            '`p`[1] = pullback(at: `x`, of: `f`)\nshow("last", `p`.removeLast()(2.0))\nshow("gradient", `p`[1](1.0))\n'
            'show("first", `p`[0](-1.0))\nshow("gradient", `p`[1](1.0))'),
        (3, "let `p` = valueWithPullback(at: `x`) { sin(ramp(3) * `f`($0)) * weigh($0.flattened()) }\n"
            'for `k` in 0..<3 {\nshow("row", `p`.pullback(scatter(3, `k`) * `p`.value))\n}'),
        (2, 'let `p` = pullback(at: `x`, of: `f`)\nshow("scaled", parallelMap(0..<3) { `p`(Double($0)) })'),
        (2, 'let `p` = pullback(at: `x`, of: `f`)\n'
            'show("seed", gradient(at: 0.5) { weigh(`p`($0 * $0).flattened()) })')]})
