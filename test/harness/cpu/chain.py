"""Prints a function that applies one op many times over, as in `chain.py arith.negf 1000`."""

import sys


def main():
    op, count = sys.argv[1], int(sys.argv[2])
    print("func.func @chain(%v0: f32) -> f32 {")
    for number in range(count):
        print(f"  %v{number + 1} = {op} %v{number} : f32")
    print(f"  return %v{count} : f32\n}}")


if __name__ == "__main__":
    main()
