#!/usr/bin/env python3
"""Runs the benchmarks, prints fusel's ratios to its peers as a Markdown table, and draws the README's chart."""

import argparse
import html
import json
import math
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
FASTER = "JAX or PyTorch"
BOTH, DOUBLE = ("float", "double"), ("double",)


def target(work, peer, least, types=("float",), ours="fusel", against=None):
    """fusel's GB/s on a work over the peer's, on the work `against` if that is another."""
    return [(f"{work}/{t}", ours, f"{against or work}/{t}", peer, least) for t in types]


TARGETS = {
    "gpu": [
        *(row for work in ("copy", "triad", "eight operands", "Black-Scholes") for row in target(work, "Thrust", 1.0, BOTH)),
        *(row for work in ("sum", "min", "max") for row in target(work, "CUB", 0.97, BOTH)),
        *target("dot", "cuBLAS", 0.97, BOTH),
        *target("norm_2", "cuBLAS", 1.6, BOTH),
        *target("index_norm_inf", "cuBLAS", 1.3, BOTH),
        *target("triad of 1024", "bare OpenCL", 1 / 1.15),
        *target("dot of 1024", "bare OpenCL", 1 / 1.25),
        *target("upload", "bare OpenCL", 3),
        *target("download", "bare OpenCL", 2),
        *target("pinned upload", "bare OpenCL", 0.95),
        *target("pinned download", "bare OpenCL", 0.95),
        *(row for work in ("triad of 2^12", "triad of 2^20", "triad")
          for row in target(work, "fusel", 0.95, ours="fusel, GPU + CPU")),
        *(row for work in ("stencil", "odd slices", "reverse") for row in target(work, "fusel", 0.9, against="copy")),
        *target("tie(x, r, rr)", "fusel", 0.95, against="triad"),
        *target("eight dots", "cuBLAS", 1.6),
        *target("scan", "CUB", 0.9, ("int",)),
        *target("scan", "CUB", 0.75),
        *target("Lorenz step", "CUDA", 0.9, BOTH),
        *target("matrix triad", "fusel", 0.95, against="triad"),
        *(row for work in ("transpose", "add transpose", "prod(A, x)", "prod(transpose(A), x)")
          for row in target(work, "cuBLAS", 0.95)),
        *(row for form in ("square", "tall", "wide") for k in (0, 1)
          for row in target(f"{form} sum along {k}", "fusel", 0.8, against="sum")),
        *target("five-point stencil", "fusel", 0.8, against="copy"),
        *target("seven-point stencil", "fusel", 0.8, against="copy"),
        *target("prod(A, B)", "CLBlast", 0.95),
        *(row for work in ("softmax", "layer norm") for length in (32, 1024)
          for row in target(f"{work} of {length}", "fusel", 0.9, against="everyday copy")),
        *(row for work in ("softmax", "layer norm") for length in (3, 100, 5000, 131072)
          for row in target(f"{work} of {length}", FASTER, 1)),
        *(row for work, least in (("standardise columns", 1), ("nearest centre", 1), ("pooling", 0.9))
          for row in target(work, FASTER, least)),
        *target("heat step", "bare OpenCL", 1 / 1.3, against="triad of 1024"),
        *(row for work, least in (("5-point", 1.1), ("27-point", 1.1), ("power-law", 0.8))
          for row in target(f"{work} product", "cuSPARSE", least, DOUBLE)),
        *target("cg iteration at 4096²", "cuSPARSE", 1.3, DOUBLE),
        *target("cg iteration at 4096²", "bare OpenCL", 1 / 1.1, DOUBLE),
        *target("cg iteration at 256²", "bare OpenCL", 1 / 1.2, DOUBLE),
        *(row for work in ("sort", "sort by a comparison") for row in target(work, "CUB", 0.7, ("int",))),
        *target("sort of pairs", "CUB", 1, ("int",)),
        *target("reduce_by_key", "CUB", 1),
        *(row for work in ("compress", "histogram") for row in target(work, "CUB", 0.8)),
        *target("dopri5 step", "Thrust", 1, DOUBLE),
        *target("uniform fill", "cuRAND", 0.9),
        *(row for work, least in (("Asian option", 0.95), ("Mandelbrot", 0.95), ("Lennard-Jones", 0.95), ("gravity", 0.8))
          for row in target(work, "CUDA", least)),
        *target("systems of 4", FASTER, 2),
        *(row for kind in ("triples", "halves") for row in target(f"triad of {kind}", "fusel", 0.9, against="triad")),
        *(row for work in ("concat", "pad", "roll", "tile", "take of rows") for row in target(work, "fusel", 0.85, against="everyday copy")),
        *(row for work in ("var", "var along 0", "var along 1") for row in target(work, "fusel", 0.9, against="everyday sum")),
        *(row for k in (0, 1) for row in target(f"scan along {k}", "fusel", 0.8, against="everyday copy")),
        *(row for work in ("sort of rows", "top 8 of rows", "top 100", "median") for row in target(work, FASTER, 1.2)),
        *(row for width in (3, 7, 15) for row in target(f"convolve by {width}", FASTER, 1)),
        *(row for work in ("fft of one axis", "fft of two axes") for row in target(work, "VkFFT", 0.95)),
        *(row for form in ("one axis", "two axes") for row in target(f"rfft of {form}", "fusel", 1.6, against=f"fft of {form}")),
        *(row for bins in (1, 16, 4096, 1048576) for row in target(f"scatter_add into {bins}", FASTER, 1)),
        *(row for work, least in (("Gram matrix", 0.8), ("points times a matrix", 0.8), ("square product", 0.65),
                                  ("products of 16", 1), ("products of 4", 1), ("filter of 5 x 5", 1))
          for row in target(work, FASTER, least)),
        *target("division", FASTER, 1, ("long",)),
    ],
    "cpu": [
        *target("triad", "OpenMP", 0.9),
        *target("dot", "OpenMP", 0.9),
        *(row for length in (32, 1024) for row in target(f"softmax of {length}", "OpenMP", 1)),
        *target("sin times exp", "bare OpenCL", 5),
        *target("transpose", "Eigen", 0.8),
        *target("prod(A, x)", "Eigen", 0.8),
        *target("cg iteration at 1024²", "Eigen", 1, DOUBLE),
        *target("sort", "std::sort", 2, ("int",)),
    ],
}
CHARTED = ("triad", "eight operands", "Black-Scholes", "sum", "dot", "norm_2", "index_norm_inf", "eight dots", "scan",
           "transpose", "prod(A, x)")


def run(program):
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "results.json")
        subprocess.run([program, f"--benchmark_out={output}"], check=True, stdout=sys.stderr)
        results = json.loads(output.read_text())
    if results["context"]["kind"] == "gpu":
        results["benchmarks"] += json.loads(subprocess.check_output([sys.executable, HERE / "peers.py"]))
    return results


def figure(row):
    unit = "GFLOP/s" if row["name"].startswith("prod(A, B)") else "GB/s"
    if row["median_us"] <= 100:
        return f"{row['median_us']:.1f} µs"
    return f"{row['GB/s']:,.1f} {unit}" if row["GB/s"] else f"{row['median_us'] / 1000:.3f} ms"


def print_table(kind, rows):
    print("| Work | fusel | Peer | Peer's figure | Speed ratio | Target |\n|---|---|---|---|---|---|")
    targets = [t for t in TARGETS[kind] if t[:2] in rows and t[2:4] in rows]
    others = [(work, "fusel", work, peer, None) for work, peer in rows
              if not peer.startswith("fusel") and " at 2^" not in work and not any(t[2:4] == (work, peer) for t in targets) and (work, "fusel") in rows]
    for work, ours, against, peer, least in targets + others:
        mine, theirs = rows[work, ours], rows[against, peer]
        ratio = mine["GB/s"] / theirs["GB/s"] if mine["GB/s"] and theirs["GB/s"] else theirs["median_us"] / mine["median_us"]
        verdict = "" if least is None else f"{least:.2f}" + ("" if ratio >= least else ", **missed**")
        label = work.replace("/", ", ") + ours.removeprefix("fusel")
        rival = peer if against == work else f"{peer}'s {against.split('/')[0]}"
        print(f"| {label} | {figure(mine)} | {rival} | {figure(theirs)} | {ratio:.3f} | {verdict} |")
    for work, ours, against, peer, _ in TARGETS[kind]:
        if (work, ours) not in rows or (against, peer) not in rows:
            print(f"\nUnmeasured: {work} by {ours} beside {peer}")


def print_first_call(program):
    """The medians of five processes with empty caches, the drivers' too, and of five that follow one."""
    def twice():
        with tempfile.TemporaryDirectory() as folder:
            caches = {name: f"{folder}/{name}" for name in ("FUSEL_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")}
            return [[float(word) for word in subprocess.check_output([program], env=os.environ | caches).split()] for _ in range(2)]

    for which, runs in zip(("first", "second"), zip(*(twice() for _ in range(5)))):
        statement, reduction, built = map(statistics.median, zip(*runs))
        print(f"\nA {which} process takes {statement:.1f} ms for its first statement and {reduction:.1f} ms for its first sum, "
              f"and builds {built:.0f} kernels.")


def draw(device, rows):
    pairs = [(work, peer) for work in CHARTED for peer in ("Thrust", "CUB", "cuBLAS")
             if (f"{work}/float", peer) in rows and (f"{work}/float", "fusel") in rows]
    if not pairs:
        return None
    scale = 430 / max(rows[f"{work}/float", who]["GB/s"] for work, peer in pairs for who in ("fusel", peer))
    height = 50 + 44 * len(pairs)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" font-family="sans-serif" font-size="13">',
             f'<rect width="680" height="{height}" fill="white"/>',
             f'<text x="12" y="24" font-weight="bold">GB/s on 2^28 floats, {html.escape(device)}</text>']
    for k, (work, peer) in enumerate(pairs):
        top = 42 + 44 * k
        parts.append(f'<text x="125" y="{top + 22}" text-anchor="end">{work}</text>')
        for y, who, colour in ((top, "fusel", "#1f6feb"), (top + 18, peer, "#a8b1bb")):
            speed = rows[f"{work}/float", who]["GB/s"]
            parts.append(f'<rect x="135" y="{y}" width="{speed * scale:.0f}" height="16" fill="{colour}"/>')
            parts.append(f'<text x="{140 + speed * scale:.0f}" y="{y + 13}">{speed:,.0f} {who}</text>')
    return "\n".join(parts + ["</svg>\n"])


def draw_sweep(device, rows):
    """Four panels of time against size, both on logarithmic scales."""
    panels = (("triad", "float", "Thrust"), ("dot", "float", "cuBLAS"), ("scan", "float", "CUB"), ("sort", "int", "CUB"))
    powers = range(10, 31, 2)
    if any((f"{work} at 2^{k}/{of}", who) not in rows for work, of, peer in panels for k in powers for who in ("fusel", peer)):
        return None
    parts = ['<svg xmlns="http://www.w3.org/2000/svg" width="680" height="520" font-family="sans-serif" font-size="12">',
             '<rect width="680" height="520" fill="white"/>',
             f'<text x="12" y="22" font-weight="bold">Time against elements, {html.escape(device)}</text>']
    for n, (work, of, peer) in enumerate(panels):
        left, base = 62 + n % 2 * 335, 245 + n // 2 * 240
        for decade, label in enumerate(("1 µs", "10 µs", "0.1 ms", "1 ms", "10 ms", "0.1 s")):
            parts.append(f'<path d="M{left} {base - 38 * decade}h260" stroke="#e3e6ea"/>')
            parts.append(f'<text x="{left - 6}" y="{base - 38 * decade + 4}" text-anchor="end">{label}</text>')
        parts += [f'<text x="{left + 13 * (k - 10)}" y="{base + 16}" text-anchor="middle">2^{k}</text>' for k in powers[::2]]
        for line, (who, colour) in enumerate(((peer, "#8b949e"), ("fusel", "#1f6feb"))):
            points = " ".join(f"{left + 13 * (k - 10)},{base - 38 * math.log10(rows[f'{work} at 2^{k}/{of}', who]['median_us']):.1f}" for k in powers)
            parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
            parts.append(f'<text x="{left + 8}" y="{base - 160 - 15 * line}" fill="{colour}">{work}, {who}</text>')
    return "\n".join(parts + ["</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="fusel_benchmarks, or the .json that its --benchmark_out wrote")
    parser.add_argument("--compiler", help="also time this compiler on the README's program")
    parser.add_argument("--first-call", help="also run this program, first_call")
    parser.add_argument("--charts", type=pathlib.Path, help="the folder for speed.svg and sweep.svg, if NVIDIA's libraries ran")
    options = parser.parse_args()

    results = json.loads(pathlib.Path(options.program).read_text()) if options.program.endswith(".json") else run(options.program)
    rows, failed = {}, []
    for row in results["benchmarks"]:
        work, element, contender = row["name"].split("/")[:3]
        if row.get("error_occurred"):
            failed.append((contender, f"{work}, {element}: {row['error_message']}"))
        elif contender in ("JAX", "PyTorch"):
            key = f"{work}/{element}", FASTER
            rows[key] = min(row, rows.get(key, row), key=lambda r: r["median_us"])
        else:
            rows[f"{work}/{element}", contender] = row

    print(f"{results['context']['device']}\n")
    print_table(results["context"]["kind"], rows)
    for contender, failure in failed:
        print(f"\n{contender} failed its check on {failure}")
    if options.first_call:
        print_first_call(options.first_call)
    if options.compiler:
        sys.stdout.flush()
        subprocess.run([sys.executable, HERE / "compile_time.py", options.compiler], check=True)
    for name, drawing in (("speed.svg", draw), ("sweep.svg", draw_sweep)):
        if options.charts and (chart := drawing(results["context"]["device"], rows)):
            (options.charts / name).write_text(chart)
    return any(contender.startswith("fusel") for contender, _ in failed)


if __name__ == "__main__":
    sys.exit(main())
