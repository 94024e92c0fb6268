"""Checks the library's functions of arrays, matrices, tensors and complex numbers against NumPy and SciPy.

    vocabulary.py TALUS GROUP [FLAGS...]

Each row is an expression in Talus and the same in Python, of inputs that vary with three parameters. Talus gives its
value, its gradient in both modes, and second derivatives in three ways; in `Float`, its value and gradient. Python's
derivatives are finite differences of the eighth order, so the two share no formula.
"""
import subprocess
import sys

import numpy as np
import scipy.linalg
import scipy.special

POINT = np.array([0.7, 1.2, -0.4])
DIRECTION = np.array([0.6, -0.3, 0.5])

INPUTS = """import Fourier
func numbers<T: Real>(_ p: [T], _ count: Int, _ seed: Int) -> [T] {
    (0..<count).map { (i: Int) -> T in
        let k = T(i + seed)
        return sin(1.3 * k * k + p[i % 3]) + 0.2 * p[(i + 1) % 3] * p[(i / 3) % 3]
    }
}
func real<T: Real>(_ p: [T], _ m: Int, _ n: Int, _ seed: Int = 1) -> Matrix<T> {
    Matrix(rows: m, columns: n, elements: numbers(p, m * n, seed))
}
func definite<T: Real>(_ p: [T], _ n: Int) -> Matrix<T> { real(p, n, n) + T(2 * n) * Matrix<T>.identity(n) }
func complexes<T: Real>(_ p: [T], _ count: Int, _ seed: Int = 1) -> [Complex<T>] {
    zip(numbers(p, count, seed), numbers(p, count, seed + 2)).map { Complex($0, $1) }
}
func complex<T: Real>(_ p: [T], _ m: Int, _ n: Int, _ seed: Int = 1) -> Matrix<Complex<T>> {
    Matrix(rows: m, columns: n, elements: complexes(p, m * n, seed))
}
func tensor<T: Real>(_ p: [T], _ shape: [Int], _ seed: Int = 1) -> Tensor<T> {
    Tensor(shape: shape, elements: numbers(p, shape.reduce(1, *), seed))
}
func changed<V>(_ value: V, _ change: (inout V) -> Void) -> V {
    var copy = value
    change(&copy)
    return copy
}
func weigh<V: Differentiable>(_ value: V) -> Double {
    value.flattened().enumerated().map { cos(Double($0.offset)) * $0.element + 0.1 * $0.element * $0.element }.sum()
}
let point = [0.7, 1.2, -0.4]
let direction = [0.6, -0.3, 0.5]
"""

CASE = """
func row{index}<T: Real>(_ p: [T]) -> Double {{
    let (x, y, z) = (p[0], p[1], Complex(p[2], p[0]))
    return weigh({expression})
}}
func check{index}() {{
    let f = {{ (p: [Double]) in row{index}(p) }}
    let single = valueWithGradient(at: point.map {{ Float($0) }}) {{ row{index}($0) }}
    print([[f(point)], gradient(at: point, using: .reverse, of: f),
           gradient(at: point, using: .forward(chunk: 4), of: f), hessian(at: point, of: f).flattened(),
           [taylor(at: point, along: direction, order: 2, of: f)[2]],
           gradient(at: point) {{ dot(gradient(at: $0, of: f), direction) }}, single.flattened()].joined())
}}
check{index}()
"""


def numbers(p, count, seed):
    i = np.arange(count)
    return np.sin(1.3 * (i + seed) ** 2 + p[i % 3]) + 0.2 * p[(i + 1) % 3] * p[i // 3 % 3]


def real(p, m, n, seed=1):
    return numbers(p, m * n, seed).reshape(m, n)


def definite(p, n):
    return real(p, n, n) + 2 * n * np.eye(n)


def complexes(p, count, seed=1):
    return numbers(p, count, seed) + 1j * numbers(p, count, seed + 2)


def complex_matrix(p, m, n, seed=1):
    return complexes(p, m * n, seed).reshape(m, n)


def tensor(p, shape, seed=1):
    return numbers(p, int(np.prod(shape)), seed).reshape(shape)


def symmetric(a):
    return np.tril(a) + np.tril(a, -1).T


def signs(vectors):
    """Those that make the first large element of each column positive."""
    return np.array([np.sign(v[abs(v) > 0.55 * abs(v).max()][0]) for v in vectors.T])


def eigh(a):
    values, vectors = np.linalg.eigh(a)
    return values, vectors * signs(vectors)


def svd(a):
    u, values, vt = np.linalg.svd(a, full_matrices=False)
    flips = signs(u if a.shape[0] < a.shape[1] else vt.T)
    return u * flips, values, vt.T * flips


def qr(a):
    q, r = np.linalg.qr(a)
    flips = np.sign(np.diag(r))
    return q * flips, flips[:, None] * r


def assigned(a, where, value):
    a[where] = value
    return a


SCALARS = [
    ("(pow(x, Int(3)), pow(p, Int(-2)))", "(x ** 3, p ** -2)"),
    ("(fma(x, y, p[2]), fma(p, p, p), fmod(5 * y, x), copysign(x * y, p[2]))",
     "(x * y + p[2], p * p + p, np.fmod(5 * y, x), np.copysign(x * y, p[2]))"),
    ("(tgamma(p), digamma(p), logBeta(x, y), logBeta(20 * x, y), logBeta(20 * x, 30 * y))",
     "(sp.gamma(p), sp.digamma(p), sp.betaln(x, y), sp.betaln(20 * x, y), sp.betaln(20 * x, 30 * y))"),
    ("(logBeta(x / 1000, y), squaredNorm(p), squaredNorm(tensor(p, [2, 2])))",
     "(sp.betaln(x / 1000, y), p @ p, np.sum(tensor(p, [2, 2]) ** 2))"),
    ("(erfcx(p), erfcx(6 * y), normalCDF(p), logNormalCDF(3 * p), normalQuantile(x))",
     "(sp.erfcx(p), sp.erfcx(6 * y), sp.ndtr(p), sp.log_ndtr(3 * p), sp.ndtri(x))"),
    ("(besselJ(0, p), besselJ(3, 4 * p), besselI(1, p), besselI(-2, 2 * p))",
     "(sp.jv(0, p), sp.jv(3, 4 * p), sp.iv(1, p), sp.iv(-2, 2 * p))"),
    ("(linspace(x, y, count: 4), p.cumulativeSum(), p.variance(), p[p.argmin()!], p[p.argmax()!])",
     "(np.linspace(x, y, 4), np.cumsum(p), np.var(p), p.min(), p.max())"),
    ("(exp([[p, p * p]]) / y, [[p], [p * x]].sum(), [p, sin(p)] * p)",
     "(np.exp([[p, p * p]]) / y, np.sum([p, p * x]), np.array([p, np.sin(p)]) * p)"),
]

PARTS = [
    ("(real(p, 3, 4)[1], real(p, 3, 4)[1..<3, ...2], real(p, 3, 4)[0..., 2], real(p, 3, 4)[2, 1...])",
     "(real(p, 3, 4)[1], real(p, 3, 4)[1:3, :3], real(p, 3, 4)[:, 2], real(p, 3, 4)[2, 1:])"),
    ("changed(real(p, 4, 3)) { $0[1..<3, 0..<2] = real(p, 2, 2, 5); $0[0] = p }",
     "assigned(assigned(real(p, 4, 3), np.s_[1:3, :2], real(p, 2, 2, 5)), 0, p)"),
    ("(real(p, 2, 3).sum(axis: 0), real(p, 2, 3).mean(axis: 1), real(p, 2, 3) / p, p - real(p, 2, 3))",
     "(real(p, 2, 3).sum(0), real(p, 2, 3).mean(1), real(p, 2, 3) / p, p - real(p, 2, 3))"),
    ("changed(real(p, 2, 3)) { $0 *= p }", "real(p, 2, 3) * p"),
    ("(sin(tensor(p, [2, 1, 3])) * tensor(p, [4, 1], 3), tensor(p, [2, 3]) - p, pow(2, tensor(p, [2])) + x)",
     "(np.sin(tensor(p, [2, 1, 3])) * tensor(p, [4, 1], 3), tensor(p, [2, 3]) - p, 2 ** tensor(p, [2]) + x)"),
    ("(tensor(p, [2, 3, 2]).transposed(axes: [2, 0, 1]).reshaped(to: [4, 3]).sum(axis: 0), tensor(p, [2, 2]).sum())",
     "(tensor(p, [2, 3, 2]).transpose(2, 0, 1).reshape(4, 3).sum(0), tensor(p, [2, 2]).sum())"),
    ("changed(tensor(p, [2, 1, 2, 1, 3])) { $0[1, 0, 0, 0, 2] *= $0[0, 0, 1, 0, 1]; $0 += tensor(p, [2, 1, 1]) }",
     "assigned(t := tensor(p, [2, 1, 2, 1, 3]), (1, 0, 0, 0, 2), t[1, 0, 0, 0, 2] * t[0, 0, 1, 0, 1])"
     " + tensor(p, [2, 1, 1])"),
]

FACTORIZATIONS = [
    ("eigh(real(p, 4, 4))", "eigh(real(p, 4, 4))"),
    ("(svd(real(p, 4, 3)), svd(real(p, 2, 3, 2)), svd(real(p, 3, 3)))",
     "(svd(real(p, 4, 3)), svd(real(p, 2, 3, 2)), svd(real(p, 3, 3)))"),
    ("(qr(real(p, 4, 3)), qr(real(p, 2, 4)))", "(qr(real(p, 4, 3)), qr(real(p, 2, 4)))"),
    ("(leastSquares(real(p, 5, 3), numbers(p, 5, 4)), leastSquares(real(p, 2, 4), real(p, 2, 2, 3)))",
     "(np.linalg.pinv(real(p, 5, 3)) @ numbers(p, 5, 4), np.linalg.pinv(real(p, 2, 4)) @ real(p, 2, 2, 3))"),
    ("(expm(0.1 * real(p, 3, 3)), expm(0.7 * real(p, 3, 3)), expm(3 * (real(p, 4, 4) - real(p, 4, 4).transposed())))",
     "(sl.expm(0.1 * real(p, 3, 3)), sl.expm(0.7 * real(p, 3, 3)), sl.expm(3 * (real(p, 4, 4) - real(p, 4, 4).T)))"),
    ("(solveTriangular(definite(p, 3), p, upper: true), solveTriangular(definite(p, 3), p, upper: false))",
     "(sl.solve_triangular(definite(p, 3), p), sl.solve_triangular(definite(p, 3), p, lower=True))"),
    ("Cholesky(definite(p, 3)).map { ($0.lower, $0.solve(p), $0.logDeterminant) }!",
     "(np.linalg.cholesky(s := symmetric(definite(p, 3))), np.linalg.solve(s, p), np.linalg.slogdet(s)[1])"),
    ("LU(real(p, 4, 4)).map { ($0.solve(numbers(p, 4, 2)), $0.solve(real(p, 4, 2, 3)), $0.logDeterminant) }!",
     "(np.linalg.solve(a := real(p, 4, 4), numbers(p, 4, 2)), np.linalg.solve(a, real(p, 4, 2, 3)),"
     " np.linalg.slogdet(a)[1])"),
]

COMPLEX = [
    ("(z * z.conjugate - y / z + 2, (z + x) / Complex(y, 0.1), (1 - z) / Complex(0.1, y), abs(z), z.phase)",
     "(z * np.conj(z) - y / z + 2, (z + x) / (y + 0.1j), (1 - z) / (0.1 + y * 1j), abs(z), np.angle(z))"),
    ("(exp(z), log(z), sqrt(z), sqrt(-z), sqrt(z.conjugate), sqrt(Complex(x - 0.7, y)), sin(z), cos(z))",
     "(np.exp(z), np.log(z), np.sqrt(z), np.sqrt(-z), np.sqrt(np.conj(z)), np.sqrt(x - 0.7 + y * 1j), np.sin(z),"
     " np.cos(z))"),
    ("(tan(z), tanh(z), tanh(5 * z), sinh(z), cosh(z))",
     "(np.tan(z), np.tanh(z), np.tanh(5 * z), np.sinh(z), np.cosh(z))"),
    ("(pow(z, 2), pow(z, Int(-3)), pow(z, y), pow(z, z), pow(y, z), pow(z, Complex(y + 0.8, x - 0.7)))",
     "(z ** 2, z ** -3, z ** y, z ** z, y ** z, z ** (y + 0.8 + (x - 0.7) * 1j))"),
    ("(complexes(p, 3).sum(), norm(complexes(p, 3)), exp(complexes(p, 3)) * p, abs(complex(p, 2, 2)),"
     " z * real(p, 1, 2))",
     "(complexes(p, 3).sum(), np.linalg.norm(complexes(p, 3)), np.exp(complexes(p, 3)) * p, abs(complex(p, 2, 2)),"
     " z * real(p, 1, 2))"),
    ("(matmul(complex(p, 2, 3), complexes(p, 3, 4)), matmul(complex(p, 8, 9), complex(p, 9, 8, 2)).trace())",
     "(complex(p, 2, 3) @ complexes(p, 3, 4), np.trace(complex(p, 8, 9) @ complex(p, 9, 8, 2)))"),
    ("(solve(complex(p, 3, 3), complexes(p, 3, 5)), inverse(complex(p, 2, 2)), expm(complex(p, 2, 2)))",
     "(np.linalg.solve(complex(p, 3, 3), complexes(p, 3, 5)), np.linalg.inv(complex(p, 2, 2)),"
     " sl.expm(complex(p, 2, 2)))"),
    ("(fft(complexes(p, 6)), ifft(complexes(p, 53)), fft(p), fft(complex(p, 2, 3)), ifft(complex(p, 4, 1)))",
     "(np.fft.fft(complexes(p, 6)), np.fft.ifft(complexes(p, 53)), np.fft.fft(p), np.fft.fft2(complex(p, 2, 3)),"
     " np.fft.ifft2(complex(p, 4, 1)))"),
    ("fft(Tensor(shape: [2, 3, 2], elements: complexes(p, 12)))", "np.fft.fftn(complexes(p, 12).reshape(2, 3, 2))"),
    ("(fft(real(p, 2, 3)), fft(tensor(p, [3, 1, 2])), squaredNorm(complex(p, 2, 2)), pow(z, 5))",
     "(np.fft.fft2(real(p, 2, 3)), np.fft.fftn(tensor(p, [3, 1, 2])), np.sum(abs(complex(p, 2, 2)) ** 2), z ** 5)"),
]

GROUPS = {"scalars": SCALARS, "parts": PARTS, "factorizations": FACTORIZATIONS, "complex": COMPLEX}


def flattened(value):
    if isinstance(value, tuple):
        return np.concatenate([flattened(part) for part in value])
    array = np.ravel(value)
    return array.view(float) if np.iscomplexobj(array) else array


def reference(expression):
    code = compile(expression, "row", "eval")

    def f(p):
        names = dict(globals(), sp=scipy.special, sl=scipy.linalg, complex=complex_matrix,
                     p=p, x=p[0], y=p[1], z=p[2] + 1j * p[0])
        scalars = flattened(eval(code, names))
        return np.cos(np.arange(len(scalars))) @ scalars + 0.1 * scalars @ scalars
    return f


def differences(f, p):
    step = 1e-3
    weights = {1: 4 / 5, 2: -1 / 5, 3: 4 / 105, 4: -1 / 280}
    return np.array([sum(w * (f(p + k * step * unit) - f(p - k * step * unit)) for k, w in weights.items()) / step
                     for unit in np.eye(3)])


def main():
    talus, group, *flags = sys.argv[1:]
    rows = GROUPS[group]
    with open("Main.talus", "w") as source:
        source.write(INPUTS + "".join(CASE.format(index=i, expression=row[0]) for i, row in enumerate(rows)))
    lines = subprocess.run([talus, "run", "Main.talus", *flags], stdout=subprocess.PIPE, text=True, check=True).stdout
    faults = 0
    for (expression, in_python), line in zip(rows, lines.splitlines(), strict=True):
        f = reference(in_python)
        gradient, hessian = differences(f, POINT), differences(lambda p: differences(f, p), POINT)
        wanted = [("value", f(POINT), 1e-10), ("reverse", gradient, 1e-9), ("forward", gradient, 1e-9),
                  ("Hessian", hessian, 1e-7), ("series", DIRECTION @ hessian @ DIRECTION, 1e-7),
                  ("reverse twice", hessian @ DIRECTION, 1e-7), ("Float", (f(POINT), gradient), 5e-3)]
        found = np.array(line.strip("[]").split(","), float)
        for what, value, tolerance in wanted:
            expected = flattened(value)
            got, found = np.split(found, [len(expected)])
            if not np.all(abs(got - expected) <= tolerance * (1 + abs(expected).max())):
                print(f"{expression}\n  {what}: {got}, but Python has {expected}")
                faults += 1
    sys.exit(faults > 0)


main()
