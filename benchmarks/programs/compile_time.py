"""Times a compiler on a short program in each mode, and on one more statement. Each figure is the least of three."""

import os
import pathlib
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
FLOOR = "#define CL_HPP_TARGET_OPENCL_VERSION 300\n#include <CL/opencl.hpp>\n#include <boost/proto/core.hpp>\n"
PROGRAM = """#include <fusel/fusel.hpp>

#include <iostream>
#include <vector>

int main() {
    const std::vector<double> host{1, 2, 3};
    fusel::context ctx;
    fusel::vector<double> x(ctx, host), y(ctx, host.size(), 1.0);
    y = 2 * x + sin(y);
    double s = fusel::sum(x * y);
    std::vector<double> result = fusel::to_host(y);
    std::cout << s << ' ' << result[0] << '\\n';
}
"""
FUNCTIONS = ("sin", "cos", "exp", "log", "sqrt")
OPERATORS = "+-*/"


def cost(compiler: str, source: pathlib.Path, *options: str) -> tuple[float, float]:
    """The processor's seconds, and the peak of memory in MiB."""
    def once() -> tuple[float, float]:
        command = [compiler, "-std=c++20", "-O2", *options, "-c", "-o", os.devnull, str(source)]
        _, status, used = os.wait4(os.spawnvp(os.P_NOWAIT, compiler, command), 0)
        if status != 0:
            raise RuntimeError(f"{' '.join(command)} failed")
        return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024

    return min(once() for _ in range(3))


def print_table(compiler: str, folder: pathlib.Path) -> None:
    statements = [f"y = {f}(x) {op} 2 * y;" for f in FUNCTIONS for op in OPERATORS]
    longer = PROGRAM.replace("double s =", "\n".join([*statements, "double s ="]))
    for name, text in (("floor.cpp", FLOOR), ("short.cpp", PROGRAM), ("longer.cpp", longer),
                       ("all.hpp", "#include <fusel/fusel.hpp>\n")):
        (folder / name).write_text(text)
    header_only = [f"-I{ROOT}/include"]
    compiled = [*header_only, "-DFUSEL_COMPILED"]
    subprocess.run([compiler, "-std=c++20", "-O2", *compiled, "-x", "c++-header", folder / "all.hpp", "-o", folder / "all.hpp.gch"],
                   check=True)

    floor, _ = cost(compiler, folder / "floor.cpp")
    print(f"\nProto's core and `CL/opencl.hpp` alone take {floor:.1f} s.")
    print("\n| Mode | The short program | One more statement |\n|---|---|---|")
    for mode, options in (("Header-only", header_only), ("Compiled", compiled),
                          ("Compiled, precompiled header", [*compiled, "-include", f"{folder}/all.hpp"])):
        seconds, memory = cost(compiler, folder / "short.cpp", *options)
        more_seconds, more_memory = cost(compiler, folder / "longer.cpp", *options)
        print(f"| {mode} | {seconds:.1f} s, {memory:.0f} MiB | {(more_seconds - seconds) / len(statements) * 1000:.0f} ms, "
              f"{(more_memory - memory) / len(statements):.1f} MiB |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(sys.argv[1], pathlib.Path(scratch))
