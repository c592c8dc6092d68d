"""Times JAX (jit) or PyTorch on a GPU, on those of the named rows that it knows. Their results are not checked.

    frameworks.py JAX|PyTorch ROW...

It prints a line for each row as it ends, which is a record of Google Benchmark's JSON.
"""

import importlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

N = 2**27  # everyday_size() of rows/sizes.hpp
Array = Any
Job = tuple[Callable[..., Array], list[Array]]  # a formula and its operands


@dataclass
class Peer:
    """What differs between the two libraries. `xp` has the functions that they share."""

    name: str
    xp: Any
    floats: Callable[..., Array]
    integers: Callable[[int, int], Array]
    softmax: Callable[[Array], Array]
    layer_norm: Callable[[Array], Array]
    permuted: Callable[..., Array]
    scatter_add: Callable[[Array, Array, Array], Array]
    padded: Callable[[Array], Array]
    sorted: Callable[..., Array]  # along the last axis, or a given one
    top: Callable[[Array, int], Array]
    filtered: Callable[[Array, Array], Array]
    convolved: Callable[[Array, Array], Array]  # with the channels last, and no padding
    converted: Callable[[Array, str], Array]
    compiled: Callable[[Callable[..., Array]], Callable[..., Array]]
    wait: Callable[[Array], object]


def standardised(a: Array, axis: int | tuple[int, ...]) -> Array:
    deviations = a - a.mean(axis, keepdims=True)
    return deviations * ((deviations * deviations).mean(axis, keepdims=True) + 1e-5) ** -0.5


def jax_peer() -> Peer:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    key = jax.random.key(0)
    return Peer("JAX", jax.numpy, lambda *size: jax.random.uniform(key, size, "float32") + 0.5,
                lambda n, end: jax.random.randint(key, (n,), 0, end, "int64" if end > 2**20 else "int32"),
                jax.nn.softmax, partial(standardised, axis=1), jax.numpy.transpose, lambda out, at, x: out.at[at].add(x),
                lambda a: jax.numpy.pad(a, 2), jax.numpy.sort, jax.lax.top_k,
                lambda a, w: jax.lax.conv(a[None, None], w[None, None], (1, 1), "SAME"),
                lambda a, w: jax.lax.conv_general_dilated(a, w, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")),
                lambda a, name: a.astype(name), jax.jit, jax.block_until_ready)


def torch_peer() -> Peer:
    torch = importlib.import_module("torch")
    functional = torch.nn.functional
    torch.backends.cudnn.allow_tf32 = False
    return Peer("PyTorch", torch, lambda *size: torch.rand(size, device="cuda") + 0.5,
                lambda n, end: torch.randint(end, (n,), device="cuda", dtype=torch.int64 if end > 2**20 else torch.int32),
                lambda a: a.softmax(1), lambda a: functional.layer_norm(a, a.shape[1:]),
                lambda a, axes: a.permute(axes).contiguous(), lambda out, at, x: out.index_add_(0, at, x),
                lambda a: functional.pad(a, (2, 2, 2, 2)), torch.sort, torch.topk,
                lambda a, w: functional.conv2d(a[None, None], w[None, None], padding="same"),
                lambda a, w: functional.conv2d(a.permute(0, 3, 1, 2), w.permute(3, 2, 0, 1)),
                lambda a, name: a.to(getattr(torch, name)), lambda f: f, lambda _: torch.cuda.synchronize())


def softmax(length: int, p: Peer) -> Job:
    return p.softmax, [p.floats(N // length, length)]


def layer_norm(length: int, p: Peer) -> Job:
    return p.layer_norm, [p.floats(N // length, length)]


def square_products(count: int, side: int, p: Peer) -> Job:
    return p.xp.matmul, [p.floats(count, side, side) for _ in range(2)]


def typed_products(size: tuple[int, ...], dtype: str, p: Peer) -> Job:
    return p.xp.matmul, [p.converted(p.floats(*size), dtype) for _ in range(2)]


def min_plus(p: Peer) -> Job:
    return lambda a, b: p.xp.amin(a[:, :, None] + b[None], 1), [p.floats(2048, 2048) for _ in range(2)]


def gaussians(p: Peer) -> Job:
    return lambda x, y: p.xp.exp(-((x[:, None] - y[None]) ** 2).sum(2)).sum(1), [p.floats(32768, 3) for _ in range(2)]


def distances(p: Peer) -> Job:
    return lambda x, y: abs(x[:, None] - y[None]).sum(2), [p.floats(8192, 64) for _ in range(2)]


def scan_of_pairs(p: Peer) -> Job | None:
    if p.name != "JAX":
        return None
    scan = importlib.import_module("jax").lax.associative_scan
    return lambda a, b: scan(lambda f, g: (g[0] * f[0], g[0] * f[1] + g[1]), (a, b)), [p.floats(N // 2) / 2, p.floats(N // 2)]


def attention(p: Peer) -> Job:
    def formula(q: Array, k: Array, v: Array) -> Array:
        scores = p.xp.einsum("hic,hjc->hij", q, k) / 8
        return p.softmax(scores.reshape(-1, 1024)).reshape(scores.shape) @ v

    return formula, [p.floats(64, 1024, 64) for _ in range(3)]


def bytes_to_planes(p: Peer) -> Job:
    pixels = p.converted(100 * p.floats(256, 448, 448, 3), "uint8")
    return lambda a: p.converted(p.permuted(a, (0, 3, 1, 2)), "float32") / 255, [pixels]


def written_filter(p: Peer) -> Job:
    def formula(a: Array) -> Array:
        padded = p.padded(a)
        return sum((k + 1) * padded[k // 5:k // 5 + 8192, k % 5:k % 5 + 8192] for k in range(25))

    return formula, [p.floats(8192, 8192)]


def scatter_add(bins: int, p: Peer) -> Job:
    return p.scatter_add, [p.floats(bins), p.integers(N // 8, bins), p.floats(N // 8)]


def transpose(size: tuple[int, ...], axes: tuple[int, ...], p: Peer) -> Job:
    return partial(p.permuted, axes=axes), [p.floats(*size)]


def convolve(width: int, p: Peer) -> Job:
    return p.filtered, [p.floats(8192, 8192), p.floats(width, width)]


def dense(work: str, dtype: str, size: tuple[int, ...], p: Peer) -> Job:
    """A job of rows/factorizations.cpp. JAX hands these to cuSOLVER, cuBLAS and cuSPARSE."""
    def general(*extents: int) -> Array:
        return p.xp.asarray(p.floats(*extents) - 1, dtype=getattr(p.xp, dtype))

    def positive_definite(n: int) -> Array:
        a = general(n, n)
        return a + a.T + p.xp.diag(0 * a[0] + n)

    lax = importlib.import_module("jax").lax.linalg
    jobs: dict[str, Callable[[], Job]] = {
        "LU": lambda: (lax.lu, [general(*size)]),
        "Cholesky": lambda: (partial(lax.cholesky, symmetrize_input=False), [positive_definite(size[0])]),
        "triangular solve": lambda: (partial(lax.triangular_solve, left_side=True, lower=True),
                                     [positive_definite(size[0]), general(*size)]),
        "QR": lambda: (p.xp.linalg.qr, [general(*size)]),
        "SVD": lambda: (partial(p.xp.linalg.svd, full_matrices=False), [general(*size)]),
        "eigh": lambda: (partial(lax.eigh, symmetrize_input=False), [general(*size)]),
        "solve": lambda: (p.xp.linalg.solve, [general(*size), general(*size[:-1], 1)]),
        "tridiagonal": lambda: (lax.tridiagonal_solve, [general(*size), general(*size) + 2, general(*size), general(*size, 1)]),
    }
    return jobs[work]()


# Only JAX runs these.
DENSE_ROWS: dict[str, tuple[str, tuple[int, ...]]] = {
    **{f"{work} of {n}": (work, (n, n)) for work in ("LU", "Cholesky") for n in (1024, 8192)},
    "triangular solve of 8192": ("triangular solve", (8192, 8192)),
    "triangular solve of 8192 x 1": ("triangular solve", (8192, 1)),
    **{f"{work} of 2048": (work, (2048, 2048)) for work in ("QR", "SVD", "eigh")},
    **{f"{work} of {2**20} x 64": (work, (2**20, 64)) for work in ("QR", "SVD")},
    "eighs of 32": ("eigh", (2**14, 32, 32)),
    "solves of 32": ("solve", (2**14, 32, 32)),
    "tridiagonal systems": ("tridiagonal", (2**14, 1024)),
}

ROW_LENGTHS = (3, 32, 100, 1024, 5000, 131072)

# By the names that rows/ gives them. A library that cannot do a row gives None.
ROWS: dict[str, Callable[[Peer], Job | None]] = {
    **{f"softmax of {length}/float": partial(softmax, length) for length in ROW_LENGTHS},
    **{f"layer norm of {length}/float": partial(layer_norm, length) for length in ROW_LENGTHS},
    "standardise columns/float": lambda p: (partial(standardised, axis=0), [p.floats(N // 32, 32)]),
    "nearest centre/float": lambda p: (lambda x, c: ((x[:, None] - c[None]) ** 2).sum(2).argmin(1),
                                       [p.floats(N // 128, 16), p.floats(64, 16)]),
    "pooling/float": lambda p: (lambda a: a.reshape(8192, 2, 4096, 2).sum((1, 3)), [p.floats(16384, 8192)]),
    "Gram matrix/float": lambda p: (lambda a: a.T @ a, [p.floats(N // 32, 32)]),
    "points times a matrix/float": lambda p: (p.xp.matmul, [p.floats(N // 32, 16), p.floats(16, 16)]),
    "products of 16/float": partial(square_products, N // 2048, 16),
    "products of 4/float": partial(square_products, N // 128, 4),
    "square product/float": lambda p: (p.xp.matmul, [p.floats(4096, 4096) for _ in range(2)]),
    **{f"contraction: product/{name}": partial(typed_products, (4096, 4096), dtype)
       for name, dtype in (("float", "float32"), ("double", "float64"), ("half", "float16"), ("bfloat16", "bfloat16"))},
    "contraction: product/complex double": partial(typed_products, (2048, 2048), "complex128"),
    "contraction: products of 96/double": partial(typed_products, (4096, 96, 96), "float64"),
    "contraction: product of 1001/float": partial(typed_products, (1001, 1001), "float32"),
    "contraction: product with its transpose/float": lambda p: (lambda a: a @ a.T, [p.floats(4096, 4096)]),
    "contraction: tensordot over the middle axis/float": lambda p: (partial(p.xp.einsum, "ikj,kl->ijl"),
                                                                    [p.floats(256, 256, 256), p.floats(256, 256)]),
    "contraction: einsum of aebf and dfce/float": lambda p: (partial(p.xp.einsum, "aebf,dfce->abcd"),
                                                             [p.floats(56, 56, 56, 56) for _ in range(2)]),
    "contraction: convolution of 64 channels/float": lambda p: (p.convolved, [p.floats(64, 58, 58, 64), p.floats(3, 3, 64, 64)]),
    "contraction: min-plus product/float": min_plus,
    "layer: attention/float": attention,
    "layer: batch norm/float": lambda p: (partial(standardised, axis=(0, 2, 3)), [p.floats(64, 128, 112, 112)]),
    "layer: scatter_add of rows/float": lambda p: (p.scatter_add, [p.floats(50000, 128), p.integers(N // 128, 50000),
                                                                   p.floats(N // 128, 128)]),
    "layer: bytes to planes/float": bytes_to_planes,
    "layer: sort of columns/float": lambda p: (lambda a: p.sorted(a, 0), [p.floats(32768, 4000)]),
    "scan of pairs/float": scan_of_pairs,
    "filter of 5 x 5/float": written_filter,
    "division/long": lambda p: (lambda a: a // 1000 + a % 7, [p.integers(N // 2, 2**24)]),
    **{f"scatter_add into {bins}/float": partial(scatter_add, bins) for bins in (1, 16, 4096, 2**20)},
    "transpose by 2 0 1/float": partial(transpose, (512, 512, 512), (2, 0, 1)),
    "transpose by 2 1 0/float": partial(transpose, (512, 512, 512), (2, 1, 0)),
    "transpose to 4 last/float": partial(transpose, (N // 4096, 4, 1024), (0, 2, 1)),
    "transpose to 3 last/float": partial(transpose, (N // 4096, 3, 1024), (0, 2, 1)),
    "transpose from 3 last/float": partial(transpose, (N // 4096, 1024, 3), (0, 2, 1)),
    "systems of 4/float": lambda p: (p.xp.linalg.solve, [p.floats(2**22, 4, 4), p.floats(2**22, 4, 1)]),
    "sort of rows/float": lambda p: (p.sorted, [p.floats(N // 1024, 1024)]),
    "top 8 of rows/float": lambda p: (lambda a: p.top(a, 8), [p.floats(N // 1024, 1024)]),
    "top 100/float": lambda p: (lambda a: p.top(a, 100), [p.floats(N // 2)]),
    "median/float": lambda p: (p.xp.median, [p.floats(N // 2)]),
    **{f"convolve by {width}/float": partial(convolve, width) for width in (3, 7, 15)},
    **{f"linalg {name}/{c_type}": partial(dense, work, dtype, size) for name, (work, size) in DENSE_ROWS.items()
       for c_type, dtype in (("float", "float32"), ("double", "float64"))},
    # JAX takes minutes over these two. They come last, so that its timeout costs no other row.
    "contraction: Gaussians of all pairs/float": gaussians,
    "contraction: L1 distances/float": distances,
}


def batch_us(p: Peer, run: Callable[..., Array], operands: list[Array], runs: int) -> float:
    start = time.perf_counter()
    for _ in range(runs):
        result = run(*operands)
    p.wait(result)
    return (time.perf_counter() - start) / runs * 1e6


def median_us(p: Peer, job: Job) -> float:
    formula, operands = job
    run = p.compiled(formula)
    batch_us(p, run, operands, 1)  # compiles
    runs = 10 if batch_us(p, run, operands, 1) < 5000 else 1
    return statistics.median(batch_us(p, run, operands, runs) for _ in range(5))


def measure(framework: str, wanted: list[str]) -> None:
    rows = [row for row in ROWS if row in wanted and (framework == "JAX" or not row.startswith("linalg"))]
    if not rows:
        return
    p = {"JAX": jax_peer, "PyTorch": torch_peer}[framework]()
    for row in rows:
        if job := ROWS[row](p):
            print(json.dumps({"name": f"{row}/{p.name}", "median_us": median_us(p, job)}), flush=True)


if __name__ == "__main__":
    measure(sys.argv[1], sys.argv[2:])
