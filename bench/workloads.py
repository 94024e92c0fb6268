"""Programs that benchmarks share: those of generate.py, with the same functions in C, and Rosenbrock's function."""
import math
import re
import sys
from pathlib import Path

from timing import BENCH, run

TO_C = [
    (r"import M(\d+)", r"double m\1f0(double);"),
    (r"@differentiable.*", ""),
    (r"public func (\w+)\(_ x: Double\) -> Double \{", r"double \1(double x) {"),
    (r"    (?:let|var) (\w+)(?:: Double)? = (.*)", r"    double \1 = \2;"),
    (r"    if (.*) \{ (.*) \} else \{ (.*) \}", r"    if (\1) { \2; } else { \3; }"),
    (r"(    return .*)", r"\1;"),
    (r"let \(value, slope\) = valueWithGradient\(at: (.*), of: (\w+)\)",
     r'int main(int count, char** words) { printf("%.17g\\n", \2(\1 * count)); }'),
    (r"print.*", ""),
]
CLANG = ["clang-19", "-O3", "-march=native"]
ROSENBROCK = """@differentiable(reverse)
public func rosenbrock(_ x: [Double]) -> Double {
    var total = 0.0
    for i in 1..<x.count {
        let valley = x[i] - x[i - 1] * x[i - 1]
        total += 100 * valley * valley + (1 - x[i - 1]) * (1 - x[i - 1])
    }
    return total
}
"""


class Workload:
    def __init__(self, kind: str, size: int) -> None:
        self.folder = Path(f"{kind}-{size}")
        self.main = self.folder / "Main.talus"
        self.expected = run([sys.executable, BENCH / "generate.py", kind, self.folder, f"--size={size}"]).output.split()
        for source in self.folder.glob("*.talus"):
            text = source.read_text()
            text = re.sub(r"\blong\b", "lengthy", text)  # a keyword of C
            for pattern, replacement in TO_C:
                text = re.sub(f"^{pattern}$", replacement, text, flags=re.M)
            source.with_suffix(".c").write_text("#include <math.h>\n#include <stdio.h>\n" + text)

    def check(self, program: str) -> None:
        """A C program prints only the value."""
        printed = run([program]).output.split()
        pairs = zip(map(float, printed), map(float, self.expected))
        if not printed or not all(math.isclose(got, want, rel_tol=1e-9) for got, want in pairs):
            sys.exit(f"{program} printed {printed}, not {self.expected}")
