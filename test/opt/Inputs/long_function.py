"""Prints a program whose one function has as many groups of statements as the argument says."""
import sys

length: int = int(sys.argv[1])
print("@differentiable public func long(_ x: [Double]) -> Double {\n    var a = x\n    let v0 = x[0]")
for i in range(1, length + 1):
    print(f"    let v{i} = 0.5 * v{i - 1} + sin(v{i // 2} * a[{i % 3}]) * 0.25")
    if i % 40 == 0:
        print(f"    if v{i} > 0.1 {{ a[{i % 3}] = cos(v{i}) }}")
print(f"    return v{length} + a[1]\n}}")
print("let (value, slope) = valueWithGradient(at: [0.7, 0.9, 1.1], of: long)")
print("print(value.formatted(digits: 6), slope.map { $0.formatted(digits: 6) })")
