"""Prints a TIL function with so many early returns in sequence: many_exits.py COUNT"""
import sys


def main(count: int) -> None:
    print("module M\nfunc @f(%c: Bool, %x0: Double) -> (Double) {")
    for i in range(count):
        print(f"bb{2 * i}:\n  cond_br %c, bb{2 * i + 1}, bb{2 * i + 2}\nbb{2 * i + 1}:")
        print(f"  %r{i} = negate %x0 : Double\n  return %r{i}")
    print(f"bb{2 * count}:\n  return %x0\n}}")


if __name__ == "__main__":
    main(int(sys.argv[1]))
