"""The math functions whose accuracy is tested. A new function needs one row here."""
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

import mpmath as mp

Interval = tuple[float, float]
REALS: Interval = (-inf, inf)
POSITIVE: Interval = (0, inf)


@dataclass(frozen=True)
class Row:
    #: A Talus expression in `x`, and in `y` if there is a second interval.
    call: str
    reference: Callable[..., Any]
    #: Where the arguments are drawn from. They come close to each finite end, but never reach it.
    x: Interval = REALS
    y: Interval | None = None
    #: Points that the draws would miss.
    also: tuple[tuple[float, ...], ...] = ()
    #: The most error in the value and in a derivative, as `run.py` measures them.
    value_bound: float = 4
    bound: float = 16


def normal_quantile(p: Any) -> Any:
    """By Newton's method on the logarithm, since 2p − 1 would lose a tiny p."""
    if p > 0.5:
        return -normal_quantile(1 - p)
    x = -mp.sqrt(-2 * mp.log(2 * p))
    while True:
        below = mp.ncdf(x)
        step = mp.log(below / p) * below / mp.npdf(x)
        x -= step
        if abs(step) < mp.ldexp(1, -mp.mp.prec // 2):
            return x


ROWS = [
    Row("x * y", lambda x, y: x * y, REALS, REALS),
    Row("x / y", lambda x, y: x / y, REALS, POSITIVE),
    Row("sqrt(x)", mp.sqrt, POSITIVE),
    Row("cbrt(x)", lambda x: mp.sign(x) * mp.cbrt(abs(x)), (-inf, 0), also=((8,), (1e30,))),
    Row("exp(x)", mp.exp, (-700, 700)),
    Row("exp2(x)", lambda x: 2**x, (-1000, 1000)),
    Row("expm1(x)", mp.expm1, (-700, 700)),
    Row("log(x)", mp.log, POSITIVE, also=((1,),)),
    Row("log2(x)", lambda x: mp.log(x, 2), POSITIVE),
    Row("log10(x)", mp.log10, POSITIVE),
    Row("log1p(x)", mp.log1p, (-1, inf)),
    Row("pow(x, y)", mp.power, POSITIVE, (-8, 8), also=((1.001, 5000), (1e-10, 2), (3, 0)), bound=64),
    # These are computed as products.
    Row("pow(x, 3)", lambda x: x**3, (-inf, 0)),
    Row("pow(x, 15)", lambda x: x**15, value_bound=15),
    Row("pow(x, -2)", lambda x: x**-2, POSITIVE),
    Row("pow(x, -16)", lambda x: x**-16, (-inf, 0), value_bound=16),
    Row("sin(x)", mp.sin),
    Row("cos(x)", mp.cos),
    Row("tan(x)", mp.tan, also=((1.5707963267948966,),)),
    Row("asin(x)", mp.asin, (-1, 1)),
    Row("acos(x)", mp.acos, (-1, 1)),
    Row("atan(x)", mp.atan, also=((1e90,), (-1e11,))),
    Row("atan2(x, y)", mp.atan2, POSITIVE, REALS, also=((-1e-9, 2), (-3, -1e-9))),
    Row("sinh(x)", mp.sinh, (-700, 700)),
    Row("cosh(x)", mp.cosh, (-700, 700)),
    Row("tanh(x)", mp.tanh, (-350, 350), also=((10.5,), (22,), (1e30,))),
    Row("asinh(x)", mp.asinh),
    Row("acosh(x)", mp.acosh, (1, inf)),
    Row("atanh(x)", mp.atanh, (-1, 1)),
    Row("erf(x)", mp.erf, (-26, 26)),
    Row("erfc(x)", mp.erfc, (-26, 26)),
    Row("lgamma(x)", lambda x: mp.loggamma(x).real, POSITIVE, also=((-0.5,), (-2.999,), (-1e-9,), (-100.25,))),
    Row("tgamma(x)", mp.gamma, (0, 170), also=((-0.25,), (-2.999,), (-20.25,))),
    Row("digamma(x)", mp.digamma, POSITIVE, also=((-0.25,), (-2.999,), (-100.25,))),
    Row("logBeta(x, y)", lambda x, y: mp.loggamma(x) + mp.loggamma(y) - mp.loggamma(x + y), (0, 1000), (0, 1000),
        also=((1e-40, 3), (2, 1e15), (1e15, 1e15)), value_bound=256, bound=256),
    Row("erfcx(x)", lambda x: mp.exp(x * x) * mp.erfc(x), (-26, 1e6)),
    # At z standard deviations, the tail's exp(−z²/2) magnifies the rounding of z by z².
    Row("normalCDF(x)", mp.ncdf, (-1.5, 37)),
    Row("normalCDF(x)", mp.ncdf, (-37, -1.5), value_bound=37**2),
    Row("logNormalCDF(x)", lambda x: mp.log(mp.ncdf(x)), (-1e6, 1.5), bound=128),
    Row("logNormalCDF(x)", lambda x: mp.log1p(-mp.ncdf(-x)), (1.5, 37), value_bound=37**2),
    Row("normalQuantile(x)", normal_quantile, (0.001, 1)),
    Row("normalQuantile(x)", normal_quantile, (0, 0.001), bound=37**2),
    Row("besselJ(0, x)", lambda x: mp.besselj(0, x), (-1000, 1000)),
    Row("besselJ(5, x)", lambda x: mp.besselj(5, x), (-1000, 1000)),
    Row("besselI(1, x)", lambda x: mp.besseli(1, x), (-700, 700)),
    Row("pow(x, Int(-3))", lambda x: x**-3, (-inf, 0), also=((2,),)),
    Row("fma(x, y, x)", lambda x, y: x * y + x, REALS, POSITIVE),
    Row("fmod(x, 3)", lambda x: mp.sign(x) * mp.fmod(abs(x), 3), (-1000, 1000)),
    Row("copysign(x, y)", lambda x, y: abs(x) * mp.sign(y), (-inf, 0), (-inf, 0), also=((2, -3), (-2, 3))),
    Row("hypot(x, y)", mp.hypot, POSITIVE, REALS, also=((1, 1e-9), (-1, 0), (1e-9, -1))),
    Row("abs(x)", abs, (-inf, 0), also=((2,),)),
    Row("min(x, y)", min, REALS, POSITIVE),
    Row("max(x, y)", max, REALS, POSITIVE),
    Row("sigmoid(x)", lambda x: 1 / (1 + mp.exp(-x)), (-700, 700), also=((40,),)),
    Row("softplus(x)", lambda x: mp.log1p(mp.exp(x)), (-700, 700), also=((40,),)),
    Row("norm([x, y])", mp.hypot, POSITIVE, REALS, also=((1, 1e-9), (-1, 0), (1, 0.11), (1, 0.09)), bound=256),
    # These keep away from equal logits, where some derivatives pass through zero.
    Row("logSumExp([x, y])", lambda x, y: mp.log(mp.exp(x) + mp.exp(y)), (0.1, 300), (-300, 0), also=((0, -40),),
        bound=64),
    Row("softmax([x, y])[0]", lambda x, y: 1 / (1 + mp.exp(y - x)), (0.1, 300), (-300, 0), also=((0, -40),)),
    Row("softmax([x, y])[1]", lambda x, y: 1 / (1 + mp.exp(x - y)), (0.1, 300), (-300, 0), value_bound=300),
]
