"""Times JAX (jit) and PyTorch, where they are installed, on the GPU's everyday works of `shapes.hpp`.

It prints rows as those of Google Benchmark's JSON. The results of these peers are not checked.
"""

import importlib
import importlib.util
import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

N = 2**27
Array = Any
Work = tuple[str, Callable[..., Array], list[Array]]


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
    sorted_rows: Callable[[Array], Array]
    top: Callable[[Array, int], Array]
    filtered: Callable[[Array, Array], Array]
    compiled: Callable[[Callable[..., Array]], Callable[..., Array]]
    wait: Callable[[Array], object]


def standardised(a: Array, axis: int) -> Array:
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
                lambda a, w: jax.lax.conv(a[None, None], w[None, None], (1, 1), "SAME"), jax.jit, jax.block_until_ready)


def torch_peer() -> Peer:
    torch = importlib.import_module("torch")
    functional = torch.nn.functional
    torch.backends.cudnn.allow_tf32 = False
    return Peer("PyTorch", torch, lambda *size: torch.rand(size, device="cuda") + 0.5,
                lambda n, end: torch.randint(end, (n,), device="cuda", dtype=torch.int64 if end > 2**20 else torch.int32),
                lambda a: a.softmax(1), lambda a: functional.layer_norm(a, a.shape[1:]),
                lambda a, axes: a.permute(axes).contiguous(), lambda out, at, x: out.index_add_(0, at, x),
                lambda a: functional.pad(a, (2, 2, 2, 2)), torch.sort, torch.topk,
                lambda a, w: functional.conv2d(a[None, None], w[None, None], padding="same"), lambda f: f, lambda _: torch.cuda.synchronize())


def works(p: Peer) -> Iterator[Work]:
    for length in (3, 32, 100, 1024, 5000, 131072):
        rows = p.floats(N // length, length)
        yield f"softmax of {length}/float", p.softmax, [rows]
        yield f"layer norm of {length}/float", p.layer_norm, [rows]
    yield "standardise columns/float", partial(standardised, axis=0), [p.floats(N // 32, 32)]
    yield ("nearest centre/float", lambda x, c: ((x[:, None] - c[None]) ** 2).sum(2).argmin(1),
           [p.floats(N // 128, 16), p.floats(64, 16)])
    yield "pooling/float", lambda a: a.reshape(8192, 2, 4096, 2).sum((1, 3)), [p.floats(16384, 8192)]
    yield "Gram matrix/float", lambda a: a.T @ a, [p.floats(N // 32, 32)]
    yield "points times a matrix/float", p.xp.matmul, [p.floats(N // 32, 16), p.floats(16, 16)]
    for batch, side in ((N // 2048, 16), (N // 128, 4)):
        yield f"products of {side}/float", p.xp.matmul, [p.floats(batch, side, side) for _ in range(2)]
    yield "square product/float", p.xp.matmul, [p.floats(4096, 4096) for _ in range(2)]
    yield ("filter of 5 x 5/float",
           lambda a: sum((k + 1) * b[k // 5:k // 5 + 8192, k % 5:k % 5 + 8192] for b in [p.padded(a)] for k in range(25)),
           [p.floats(8192, 8192)])
    yield "division/long", lambda a: a // 1000 + a % 7, [p.integers(N // 2, 2**24)]
    for bins in (1, 16, 4096, 2**20):
        yield f"scatter_add into {bins}/float", p.scatter_add, [p.floats(bins), p.integers(N // 8, bins), p.floats(N // 8)]
    for name, size, axes in (("by 2 0 1", (512, 512, 512), (2, 0, 1)), ("by 2 1 0", (512, 512, 512), (2, 1, 0)),
                             ("to 4 last", (N // 4096, 4, 1024), (0, 2, 1)), ("to 3 last", (N // 4096, 3, 1024), (0, 2, 1)),
                             ("from 3 last", (N // 4096, 1024, 3), (0, 2, 1))):
        yield f"transpose {name}/float", partial(p.permuted, axes=axes), [p.floats(*size)]
    yield "systems of 4/float", p.xp.linalg.solve, [p.floats(2**22, 4, 4), p.floats(2**22, 4, 1)]
    yield "sort of rows/float", p.sorted_rows, [p.floats(N // 1024, 1024)]
    yield "top 8 of rows/float", lambda a: p.top(a, 8), [p.floats(N // 1024, 1024)]
    yield "top 100/float", lambda a: p.top(a, 100), [p.floats(N // 2)]
    yield "median/float", p.xp.median, [p.floats(N // 2)]
    for width in (3, 7, 15):
        yield f"convolve by {width}/float", p.filtered, [p.floats(8192, 8192), p.floats(width, width)]


def batch_us(p: Peer, run: Callable[..., Array], operands: list[Array], runs: int) -> float:
    start = time.perf_counter()
    for _ in range(runs):
        result = run(*operands)
    p.wait(result)
    return (time.perf_counter() - start) / runs * 1e6


def measure() -> Iterator[dict[str, Any]]:
    for module, make in (("jax", jax_peer), ("torch", torch_peer)):
        if importlib.util.find_spec(module) is None:
            continue
        p = make()
        for name, formula, operands in works(p):
            run = p.compiled(formula)
            batch_us(p, run, operands, 1)
            runs = 10 if batch_us(p, run, operands, 1) < 5000 else 1
            median = statistics.median(batch_us(p, run, operands, runs) for _ in range(5))
            yield {"name": f"{name}/{p.name}", "median_us": median, "GB/s": 0}


if __name__ == "__main__":
    print(json.dumps(list(measure())))
