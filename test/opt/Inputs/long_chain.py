"""Prints a TIL function with a chain of as many additions as the argument says."""
import sys

length: int = int(sys.argv[1])
print("module M\nfunc @chain(%v0: Double) -> (Double) [public] {")
for i in range(length):
    print(f"  %v{i + 1} = add %v{i}, %v0 : Double")
print(f"  return %v{length}\n}}")
