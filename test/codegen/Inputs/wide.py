"""Writes programs with wide types. Their numbers are small and dyadic, so that every order of adding is exact."""
from pathlib import Path


def each(count, line, separator="\n"):
    return separator.join(line(i) for i in range(count))


WIDTH = 150
Path("Struct.talus").write_text(f"""
struct P: Differentiable {{
{each(WIDTH, lambda i: f"    var a{i} = {i % 7}.5")}
    var list = [1.0, 2.0]
    var flag = true
    var steps = 0
}}
func f(_ p: P) -> Double {{
    var t = p.list[0] * p.list[1]
{each(WIDTH, lambda i: f"    t += p.a{i} * p.a{(i + 1) % WIDTH}")}
    return p.flag ? t : -t
}}
func stepped(_ p: P) -> P {{
    var q = p
{each(WIDTH, lambda i: f"    q.a{i} = p.a{(i + 3) % WIDTH}")}
    q.flag.toggle()
    q.steps += 1
    return q
}}
func three(_ x: Double) -> (Double, Double, Double, Float) {{ (x, 2 * x, 3 * x, 4) }}
let moves: [(P) -> P] = [stepped, {{ $0 }}]
var p = P()
for i in 0..<CommandLine.arguments.count + 2 {{
    p = moves[i % 2](p)
    p.move(by: gradient(at: p) {{ f(stepped($0)) }}.scaled(by: -0.25))
}}
print(p, three(p.a0))
""")

CASES = 30
Path("Enum.talus").write_text(f"""
struct V: Differentiable, Equatable {{
    var x: Double
    var n: Int
}}
enum E: Differentiable, Equatable {{
{each(CASES, lambda i: f"    case c{i}(Double, V)")}
    case nothing
    case list([Double], String)
    case rows([Double], [Double])
    case grid(Matrix<Double>)
    indirect case one(E)
    indirect case two(E, E)
}}
struct Box: Differentiable {{
    var first: E
    var items: [E]
}}
func make(_ k: Int, _ x: Double) -> E {{
    switch k {{
{each(CASES, lambda i: f"    case {i}: return .c{i}(x * {i}, V(x: x + 1, n: {i}))")}
    case {CASES}: return .nothing
    case {CASES + 1}: return .list([x, x * x], "text")
    case {CASES + 2}: return .rows([x], [2, x])
    case {CASES + 3}: return .grid(Matrix([[x, 1], [2, x]]))
    case {CASES + 4}: return .one(make(k - 3, x))
    default: return .two(make(k - 1, x), make(3, 2 * x))
    }}
}}
func value(_ e: E) -> Double {{
    switch e {{
{each(CASES, lambda i: f"    case .c{i}(let a, let v): return a * v.x + Double(v.n)")}
    case .nothing: return 1
    case .list(let a, let text): return a[0] * a[1] * Double(text.count)
    case .rows(let a, let b): return a[0] * b[1]
    case .grid(let m): return m[0, 0] * m[1, 1]
    case .one(let e): return 2 * value(e)
    case .two(let a, let b): return value(a) * value(b)
    }}
}}
func next(_ e: E) -> E {{
    if case .c3(let a, let v) = e {{ return .rows([a], [1, v.x]) }}
    return e
}}
func total(_ box: Box) -> Double {{
    var items = box.items
    items[1] = next(items[3])
    items.swapAt(0, items.count - 1)
    return value(box.first) + items.map(value).sum()
}}
func boxed(_ x: Double) -> Box {{ Box(first: make({CASES + 5}, x), items: (0..<{CASES + 6}).map {{ make($0, x) }}) }}
print(gradient(at: 1.5) {{ total(boxed($0)) }}, derivative(at: 1.5) {{ x in gradient(at: x) {{ total(boxed($0)) }} }})
var box = boxed(2)
let slope = gradient(at: box, of: total)
box.move(by: slope.scaled(by: 0.5))
print(slope, box, slope.flattened().sum(), box.first == make(1, 2), make({CASES + 2}, 2) == make({CASES + 2}, 2))
""")

PARAMETERS = 12


def names(stem, shift=0):
    return each(PARAMETERS, lambda i: f"{stem}{(i + shift) % PARAMETERS}", ", ")


Path("Subsets.talus").write_text(f"""
func f(_ d: Int, {each(PARAMETERS, lambda i: f"_ a{i}: Double", ", ")}) -> Double {{
    if d == 0 {{ return {names("a").replace(",", " *")} }}
    return f(d - 1, {names("a", 1)}) + f(d - 1, {names("a").replace("a0", "1.5")})
}}
func g(_ d: Int, {each(PARAMETERS, lambda i: f"_ a{i}: [Double]", ", ")}) -> (Double, [Double]) {{
    if d == 0 {{ return ({each(PARAMETERS, lambda i: f"a{i}[0]", " * ")}, a1) }}
    return (g(d - 1, {names("a", 1)}).0, g(d - 1, {names("a").replace("a0", "[1.5]")}).1)
}}
func depth() -> Int {{ CommandLine.arguments.count + 6 }}
func ofNumber(_ x: Double) -> Double {{ f(depth(), {each(PARAMETERS, lambda i: "x" if i % 3 else "2", ", ")}) }}
func ofArray(_ x: Double) -> Double {{
    let (a, b) = g(depth(), {each(PARAMETERS, lambda i: "[x]" if i % 3 else "[2]", ", ")})
    return a * b[0]
}}
print(gradient(at: 1, of: ofNumber), derivative(at: 1, of: ofNumber))
print(gradient(at: 1, of: ofArray), derivative(at: 1, of: ofArray))
""")

Path("Doubling.talus").write_text(f"""
struct A0: Differentiable {{ var l = 1.0; var r = 2.0 }}
{each(40, lambda i: f"struct A{i + 1}: Differentiable {{ var l = A{i}(); var r = A{i}() }}")}
print(gradient(at: A40()) {{ $0{".l" * 41} }})
""")

# No call wants the second result by `e`, so the union of what they want has no derivative.
CALLS = each(20, lambda i: f"g({each(5, lambda bit: 'x' if (i + 1) >> bit & 1 else '1', ', ')}, 1, 1).0", " + ")
Path("Crossed.talus").write_text(f"""
@extern(c) func cbrt(_ x: Double) -> Double
func g(_ a: Double, _ b: Double, _ c: Double, _ d: Double, _ h: Double, _ e: Double, _ n: Int) -> (Double, Double) {{
    n > 0 ? g(a, b, c, d, h, e, n - 1) : (a * b * c * d * h * e + a, cbrt(e) + a)
}}
func ends(_ x: Double) -> Double {{ g(x, 1, 1, 1, 1, 1, 1).1 + g(x, 1, 1, 1, 1, x, 1).0 }}
func f(_ x: Double) -> Double {{ ends(x) + {CALLS} + ends(x) }}
print(derivative(at: 1, of: f), gradient(at: 1, of: f))
""")
