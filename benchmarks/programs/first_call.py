"""Runs the program first_call in five processes with empty caches, the drivers' too, and in five that follow one.

    first_call.py PROGRAM
"""

import os
import statistics
import subprocess
import sys
import tempfile


def run_twice(program: str) -> list[list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        caches = {name: f"{folder}/{name}" for name in ("FUSEL_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")}
        outputs = [subprocess.check_output([program], env=os.environ | caches) for _ in range(2)]
    return [[float(word) for word in output.split()] for output in outputs]


def print_medians(program: str) -> None:
    pairs = [run_twice(program) for _ in range(5)]
    for place, which in enumerate(("first", "second")):
        statement, reduction, built = (statistics.median(pair[place][k] for pair in pairs) for k in range(3))
        print(f"\nA {which} process takes {statement:.1f} ms for its first statement and {reduction:.1f} ms for its first sum, "
              f"and builds {built:.0f} kernels.")


if __name__ == "__main__":
    print_medians(sys.argv[1])
