"""Checks the second derivatives of random programs against each other, and against differences of the gradient.

    random_hessians.py TALUS FOLDER FIRST_SEED COUNT [FLAGS...]
"""
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "opt" / "Inputs"))

from random_loops import CLOSING, OPENING, PRELUDE, Writer  # noqa: E402

FUNCTIONS = 3
SQUARE = "Matrix<Double>(rows: n, columns: n, elements: flat)"
FIXED = "Matrix<Double>(rows: n, columns: n) { i, j in cos(Double(i + 3 * j)) / Double(n) }"
#: What keeps the lanes busy: products with and without a constant factor, and the math library.
CURVED = [
    f"a = exp(matmul(b, {FIXED}) * 0.5)",
    f"b = tanh(matmul({FIXED}, a))",
    f"c = sin(matmul(a, {SQUARE}) * 0.1)",
    "a = softmax(a + b)",
    "t = logSumExp(b * s)",
    "for i in 0..<n { c[i] = log(2 + a[i] * a[i]) / (1.5 + cos(b[i])) }",
    "s = sqrt(1 + dot(a, a)) / Double(n)",
]


def program(seed: int) -> str:
    writer = Writer(seed)
    lines = ["import SecondOrder", PRELUDE]
    for number in range(FUNCTIONS):
        body = [writer.pick(CURVED), *writer.block(["0", "n - 1"], ["0", "1", "2"], 2), writer.pick(CURVED)]
        lines += [f"func f{number}(_ x: [Double]) -> Double {{", OPENING, *body, CLOSING, "}"]
        # Less than a narrow chunk of directions, and a wide one with a rest.
        lines.append(f'for size in [3, 18] {{ checkSecondOrder("f{number}", size: size, f{number}) }}')
    return "\n".join([*lines, ""])


def main() -> None:
    talus, folder, first, count = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "SecondOrder.talus", folder)
    for seed in range(first, first + count):
        source = folder / f"Seed{seed}.talus"
        source.write_text(program(seed))
        run = subprocess.run([talus, "run", *sys.argv[5:], str(source)], capture_output=True, text=True, timeout=600)
        if run.returncode != 0 or run.stdout.count("agrees") != 2 * FUNCTIONS:
            sys.exit(f"{source}: {run.stdout}{run.stderr[:2000]}")


if __name__ == "__main__":
    main()
