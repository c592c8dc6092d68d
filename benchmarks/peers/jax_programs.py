"""Times one of the programs of whole_programs/ in JAX, as one jit.

    jax_programs.py ROW N STEPS gpu|cpu

It takes turns as `fusel_program_benchmarks --take_turns` does, and prints a record of Google Benchmark's JSON.
Each program is a function of the size, which returns the function to compile and its operands. That function returns all
the arrays that the C++ program leaves changed, with the result first.
"""

import importlib
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

jax = importlib.import_module("jax")
jnp = jax.numpy

Array = Any
Arrays = tuple[Array, ...]
Job = tuple[Callable[..., Arrays], list[Array]]

BEFORE, INNER, AFTER = slice(None, -2), slice(1, -1), slice(2, None)


def numbers(k: int, *shape: int, dtype: str = "float64", less: float = 0) -> Array:
    """Input number `k` of harness/inputs.hpp."""

    def make() -> Array:
        word = jnp.uint32
        a = (jnp.arange(math.prod(shape), dtype=word) + word(k * 0x9E3779B9 % 2**32)) * word(0x2C1B3C6D)
        b = (a ^ (a >> 15)) * word(0x297A2D39)
        bits = ((b ^ (b >> 13)) * word(0x85EBCA6B)) >> 8
        return (bits.astype("float32") * 2.0**-24 + 0.5).astype(dtype).reshape(shape) - less

    return jax.jit(make)()


floats = partial(numbers, dtype="float32")


def repeat(times: int, step: Callable[..., Arrays], *state: Array) -> Arrays:
    return tuple(jax.lax.fori_loop(0, times, lambda _, arrays: step(*arrays), state))


def neighbours(u: Array) -> Array:
    return u[BEFORE, INNER] + u[AFTER, INNER] + u[INNER, BEFORE] + u[INNER, AFTER]


def jacobi_sweeps(n: int, steps: int) -> Job:
    def step(a: Array, b: Array) -> Arrays:
        b = b.at[INNER].set(0.33333 * (a[BEFORE] + a[INNER] + a[AFTER]))
        return a.at[INNER].set(0.33333 * (b[BEFORE] + b[INNER] + b[AFTER])), b

    return partial(repeat, steps, step), [numbers(0, n), numbers(1, n)]


def jacobi_steps(n: int, steps: int) -> Job:
    """Two steps to a turn of the loop, so that XLA need not copy a grid to swap the two."""

    def two_steps(u: Array, other: Array) -> Arrays:
        other = other.at[INNER, INNER].set(0.25 * neighbours(u))
        return u.at[INNER, INNER].set(0.25 * neighbours(other)), other

    return partial(repeat, steps // 2, two_steps), [floats(0, n, n), floats(0, n, n)]


def heat_in_a_cube(n: int, steps: int) -> Job:
    def diffuse(a: Array, to: Array) -> Array:
        centre = a[INNER, INNER, INNER]
        return to.at[INNER, INNER, INNER].set(centre + 0.125 * (a[AFTER, INNER, INNER] - 2 * centre + a[BEFORE, INNER, INNER])
                                              + 0.125 * (a[INNER, AFTER, INNER] - 2 * centre + a[INNER, BEFORE, INNER])
                                              + 0.125 * (a[INNER, INNER, AFTER] - 2 * centre + a[INNER, INNER, BEFORE]))

    def step(a: Array, b: Array) -> Arrays:
        b = diffuse(a, b)
        return diffuse(b, a), b

    return partial(repeat, steps, step), [numbers(0, n, n, n), numbers(0, n, n, n)]


def fdtd(n: int, steps: int) -> Job:
    def step(fields: Arrays, source: Array) -> tuple[Arrays, None]:
        hz, ex, ey = fields
        ey = ey.at[0].set(source)
        ey = ey.at[1:].set(ey[1:] - 0.5 * (hz[1:] - hz[:-1]))
        ex = ex.at[:, 1:].set(ex[:, 1:] - 0.5 * (hz[:, 1:] - hz[:, :-1]))
        hz = hz.at[:-1, :-1].set(hz[:-1, :-1] - 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]))
        return (hz, ex, ey), None

    return (lambda source, *fields: jax.lax.scan(step, fields, source)[0],
            [numbers(3, steps), numbers(2, n, n), numbers(0, n, n), numbers(1, n, n)])


def cavity(n: int, steps: int) -> Job:
    h = 2 / (n - 1)
    dt = h * h

    def along_x(f: Array) -> Array:
        return (f[INNER, AFTER] - f[INNER, BEFORE]) / (2 * h)

    def along_y(f: Array) -> Array:
        return (f[AFTER, INNER] - f[BEFORE, INNER]) / (2 * h)

    def relax(b: Array, p: Array) -> Arrays:
        p = p.at[INNER, INNER].set(neighbours(p) / 4 - h * h / 4 * b)
        p = p.at[:, -1].set(p[:, -2])
        p = p.at[0].set(p[1])
        p = p.at[:, 0].set(p[:, 1])
        return (p.at[-1].set(0),)

    def step(u: Array, v: Array, p: Array) -> Arrays:
        ux, vy = along_x(u), along_y(v)
        (p,) = repeat(20, partial(relax, (ux + vy) / dt - ux * ux - 2 * along_y(u) * along_x(v) - vy * vy), p)

        def updated(f: Array, pressure_slope: Array, at_lid: float) -> Array:
            centre = f[INNER, INNER]
            advection = u[INNER, INNER] * (centre - f[INNER, BEFORE]) + v[INNER, INNER] * (centre - f[BEFORE, INNER])
            f = f.at[INNER, INNER].set(centre - dt / h * advection + 0.1 * dt / (h * h) * (neighbours(f) - 4 * centre)
                                       - dt * pressure_slope)
            return f.at[0].set(0).at[:, 0].set(0).at[:, -1].set(0).at[-1].set(at_lid)

        return updated(u, along_x(p), 1), updated(v, along_y(p), 0), p

    return partial(repeat, steps, step), [jnp.zeros((n, n))] * 3


def phase_rate(f: Array) -> Array:
    return jnp.roll(f, 1, 0) + jnp.roll(f, -1, 0) + jnp.roll(f, 1, 1) + jnp.roll(f, -1, 1) - 3 * f - f * f * f


def runge_kutta(n: int, steps: int) -> Job:
    dt = 0.01

    def step(u: Array) -> Arrays:
        k1 = phase_rate(u)
        k2 = phase_rate(u + dt / 2 * k1)
        k3 = phase_rate(u + dt / 2 * k2)
        k4 = phase_rate(u + dt * k3)
        return (u + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4),)

    return partial(repeat, steps, step), [numbers(0, n, n, less=1)]


def wave(n: int, steps: int) -> Job:
    def step(u: Array, previous: Array) -> Arrays:
        laplacian = neighbours(u) - 4 * u[INNER, INNER]
        return previous.at[INNER, INNER].set(2 * u[INNER, INNER] - previous[INNER, INNER] + 0.25 * laplacian), u

    return partial(repeat, steps, step), [numbers(0, n, n), numbers(0, n, n)]


def bodies(n: int, steps: int) -> Job:
    dt = 1e-3

    def step(mass: Array, *state: Array) -> Arrays:
        velocities, places = state[:3], state[3:]
        dx, dy, dz = (c[None] - c[:, None] for c in places)
        pull = (dx**2 + dy**2 + dz**2 + 0.01) ** -1.5 * mass[None]
        velocities = tuple(v + dt * (d * pull).sum(1) for v, d in zip(velocities, (dx, dy, dz), strict=True))
        return *velocities, *(c + dt * v for c, v in zip(places, velocities, strict=True))

    return (lambda mass, *state: repeat(steps, partial(step, mass), *state),
            [numbers(3, n) / n, *[jnp.zeros(n)] * 3, *(numbers(k, n) for k in range(3))])


def polynomial(n: int, _: int) -> Job:
    def run(x: Array) -> Arrays:
        w = jnp.ones_like(x)
        for k in range(12, 0, -1):
            w = 1 + w * x / k
        return (w,)

    return run, [floats(0, n)]


def adam_step(n: int, _: int) -> Job:
    def run(weights: Array, gradient: Array, m: Array, v: Array) -> Arrays:
        m = 0.9 * m + 0.1 * gradient
        v = 0.999 * v + 0.001 * gradient * gradient
        return weights - 0.01 * m / (jnp.sqrt(v) + 1e-8), m, v

    return run, [floats(k, n) for k in range(4)]


def option_prices(n: int, _: int) -> Job:
    interest, volatility = 0.02, 0.3

    def normal_distribution(d: Array) -> Array:
        return 0.5 + 0.5 * jax.lax.erf(d / math.sqrt(2))

    def run(spot: Array, strike: Array, years: Array) -> Arrays:
        spread = volatility * jnp.sqrt(years)
        d1 = (jnp.log(spot / strike) + (interest + volatility**2 / 2) * years) / spread
        return (spot * normal_distribution(d1) - strike * jnp.exp(-interest * years) * normal_distribution(d1 - spread),)

    return run, [numbers(k, n) for k in range(3)]


def escape_times(n: int, steps: int) -> Job:
    def run(cx: Array, cy: Array) -> Arrays:
        def step(counts: Array, x: Array, y: Array, done: Array) -> Arrays:
            is_near = x * x + y * y < 4
            return (jnp.where(is_near, done + 1, counts), jnp.where(is_near, x * x - y * y + cx, x),
                    jnp.where(is_near, 2 * x * y + cy, y), done + 1)

        return repeat(steps, step, jnp.zeros((n, n), "int32"), jnp.zeros((n, n)), jnp.zeros((n, n)), jnp.int32(0))[:1]

    return run, [3 * numbers(0, n, n) - 3.5, 2.5 * numbers(1, n, n) - 2.5]


def gram_schmidt(n: int, _: int) -> Job:
    """A slice under jit cannot shrink, so a mask stands for it."""

    def step(k: Array, state: Arrays) -> Arrays:
        q, r, a = state
        length = jnp.linalg.norm(a[:, k])
        column = a[:, k] / length
        along = jnp.where(jnp.arange(n) > k, column @ a, 0)
        return q.at[:, k].set(column), r.at[k].set(along.at[k].set(length)), a - jnp.outer(column, along)

    return (lambda a: jax.lax.fori_loop(0, n, step, (jnp.zeros_like(a), jnp.zeros((n, n)), a))[:2],
            [numbers(0, n + n // 5, n, less=1)])


def recursive_filter(n: int, _: int) -> Job:
    def step(latest: Arrays, line: Array) -> tuple[Arrays, Array]:
        filtered = 0.3 * line + 0.9 * latest[0] - 0.2 * latest[1]
        return (filtered, latest[0]), filtered

    def down_and_up(a: Array) -> Array:
        ahead = jax.lax.scan(step, (a[1], a[0]), a[2:])[1]
        back = jax.lax.scan(step, (a[-2], a[-1]), a[:-2], reverse=True)[1]
        return (jnp.concatenate([a[:2], ahead]) + jnp.concatenate([back, a[-2:]])) / 2

    return lambda image: (down_and_up(down_and_up(image.T).T),), [numbers(0, n + n // 4, n)]


def forward_substitution(n: int, _: int) -> Job:
    """A user of JAX would write no loop for this."""
    linalg = importlib.import_module("jax.scipy.linalg")
    return lambda lower, b: (linalg.solve_triangular(lower, b, lower=True),), [numbers(0, n, n) / n + jnp.eye(n), numbers(1, n)]


def shortest_paths(n: int, _: int) -> Job:
    def step(k: Array, distance: Array) -> Array:
        return jnp.minimum(distance, distance[:, k][:, None] + distance[k][None])

    return lambda edges: (jax.lax.fori_loop(0, n, step, edges),), [floats(0, n, n, less=0.49)]


def power_steps(n: int, steps: int) -> Job:
    def step(a: Array, x: Array) -> Arrays:
        x = a @ x
        return (x / jnp.linalg.norm(x),)

    return lambda a, x: repeat(steps, partial(step, a), x), [floats(0, n, n), floats(1, n)]


def sinkhorn(n: int, steps: int) -> Job:
    def run(cost: Array, supply: Array, demand: Array) -> Arrays:
        kernel = jnp.exp(-5 * cost)

        def step(_: Array, v: Array) -> Arrays:
            u = supply / (kernel @ v)
            return u, demand / (u @ kernel)

        u, v = repeat(steps, step, jnp.zeros(n), jnp.ones(n))
        return (u[:, None] * kernel * v[None],)

    return run, [numbers(0, n, n), numbers(1, n), numbers(1, n)[::-1]]


def kalman_filter(n: int, steps: int) -> Job:
    def run(motion: Array, sensor: Array, measured: Array) -> Arrays:
        def step(t: Array, state: Arrays) -> Arrays:
            x = motion @ state[0]
            covariance = motion @ state[1] @ motion.T + 0.1 * jnp.eye(n)
            seen = covariance @ sensor
            gain = seen / (sensor @ seen + 1)
            return x + gain * (measured[t] - sensor @ x), covariance - jnp.outer(gain, seen)

        return tuple(jax.lax.fori_loop(0, steps, step, (jnp.zeros(n), jnp.eye(n))))

    return run, [numbers(0, n, n) / (2 * n), numbers(1, n), numbers(2, steps)]


def gemver(n: int, _: int) -> Job:
    def run(a: Array, u: Array, v: Array, x: Array, w: Array) -> Arrays:
        a += jnp.outer(u, v) + jnp.outer(v, v)
        x += 1.2 * (u @ a) + v
        return w + 1.5 * (a @ x), x, a

    return run, [numbers(0, n, n), *(numbers(k, n) for k in range(1, 5))]


def cg_iterations(n: int, steps: int) -> Job:
    def step(x: Array, r: Array, p: Array, square: Array) -> Arrays:
        q = 4 * p - neighbours(jnp.pad(p, 1))
        alpha = square / (p * q).sum()
        r = r - alpha * q
        next_square = (r * r).sum()
        return x + alpha * p, r, r + next_square / square * p, next_square

    return lambda b: repeat(steps, step, jnp.zeros_like(b), b, b, (b * b).sum())[:1], [numbers(0, n, n)]


def logistic_regression(n: int, steps: int) -> Job:
    def step(samples: Array, labels: Array, weights: Array) -> Arrays:
        errors = 1 / (1 + jnp.exp(-(samples @ weights))) - labels
        return (weights - (errors @ samples / n + 0.01 * weights),)

    table = floats(0, n, 32, less=1)
    return (lambda samples, labels, weights: repeat(steps, partial(step, samples, labels), weights),
            [table, (table[:, 0] + table[:, 1] > 0).astype("float32"), jnp.zeros(32, "float32")])


def k_means(n: int, steps: int) -> Job:
    clusters = 8

    def step(points: Array, centres: Array) -> Arrays:
        nearest = ((points[:, None] - centres[None]) ** 2).sum(2).argmin(1)
        counts = jnp.bincount(nearest, length=clusters)
        return (jnp.zeros_like(centres).at[nearest].add(points) / jnp.maximum(counts, 1)[:, None],)

    return lambda points: repeat(steps, partial(step, points), points[:clusters]), [numbers(0, n, 8)]


def correlations(n: int, _: int) -> Job:
    def run(samples: Array) -> Arrays:
        deviations = samples.std(0)
        z = (samples - samples.mean(0)) / (math.sqrt(n) * jnp.where(deviations <= 0.1, 1, deviations))
        return (z.T @ z,)

    return run, [numbers(0, n, n // 4)]


# By the names that whole_programs/ gives them.
Model = tuple[Callable[..., Array], list[Array], int]
"""A loss, its operands, and how many of the first of those it is differentiated by."""


def rosenbrock(n: int, _: int) -> Model:
    return lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(), [numbers(0, n)], 1


def rk4_steps(n: int, steps: int) -> Model:
    advance, operands = runge_kutta(n, steps)
    return lambda u: (advance(u)[0] ** 2).sum(), operands, 1


def long_run(n: int, steps: int) -> Model:
    """JAX must be told where its checkpoints are: after each stretch of about the root of the steps."""
    stretch = math.gcd(steps, 100)
    step = jax.checkpoint(lambda u: (u + 1e-4 * phase_rate(u),), prevent_cse=False)
    advance = jax.checkpoint(partial(repeat, stretch, step), prevent_cse=False)
    return lambda u: (repeat(steps // stretch, advance, u)[0] ** 2).sum(), [floats(0, n, n, less=1)], 1


def logistic_loss(n: int, _: int) -> Model:
    def loss(weights: Array, samples: Array, labels: Array) -> Array:
        scores = samples @ weights
        return (jnp.log1p(jnp.exp(scores)) - labels * scores).mean()

    return loss, [floats(2, 128, less=1), floats(0, n, 128, less=1), (floats(1, n) > 1).astype("float32")], 1


def perceptron(n: int, _: int) -> Model:
    width = max(n // 32, 4)

    def weights(k: int, *shape: int) -> Array:
        return floats(k, *shape, less=1) * (4 / math.sqrt(width))

    def loss(first: Array, second: Array, third: Array, samples: Array, targets: Array) -> Array:
        return ((jnp.tanh(jnp.tanh(samples @ first) @ second) @ third - targets) ** 2).mean()

    layers = [weights(1, width, width), weights(2, width, width), weights(3, width)]
    return loss, [*layers, floats(0, n, width, less=1), floats(4, n)], 3


def gaussian_mixture(n: int, _: int) -> Model:
    def loss(means: Array, logs: Array, points: Array) -> Array:
        scores = (logs - jnp.exp(logs) * (points[:, None] - means) ** 2).sum(2) / 2
        return -jax.nn.logsumexp(scores, 1).mean()

    return loss, [numbers(1, 16, 8), numbers(2, 16, 8), numbers(0, n, 8)], 2


def value_of(model: Callable[[int, int], Model], n: int, steps: int) -> Job:
    loss, operands, _ = model(n, steps)
    return lambda *arrays: (loss(*arrays),), operands


def gradient_of(model: Callable[[int, int], Model], n: int, steps: int) -> Job:
    loss, operands, inputs = model(n, steps)

    def run(*arrays: Array) -> Arrays:
        value, gradients = jax.value_and_grad(loss, tuple(range(inputs)))(*arrays)
        return (*gradients, value)

    return run, operands


MODELS = {
    "Rosenbrock/double": rosenbrock,
    "RK4 steps/double": rk4_steps,
    "logistic loss/float": logistic_loss,
    "perceptron/float": perceptron,
    "Gaussian mixture/double": gaussian_mixture,
    "long run/float": long_run,
}

PROGRAMS: dict[str, Callable[[int, int], Job]] = {
    "Jacobi sweeps/double": jacobi_sweeps,
    "Jacobi steps on a large grid/float": jacobi_steps,
    "heat in a cube/double": heat_in_a_cube,
    "FDTD/double": fdtd,
    "cavity/double": cavity,
    "RK4 on a small grid/double": runge_kutta,
    "RK4 on a large grid/double": runge_kutta,
    "wave/double": wave,
    "bodies/double": bodies,
    "polynomial/float": polynomial,
    "Adam step/float": adam_step,
    "option prices/double": option_prices,
    "escape times/double": escape_times,
    "Gram-Schmidt/double": gram_schmidt,
    "recursive filter/double": recursive_filter,
    "forward substitution/double": forward_substitution,
    "shortest paths/float": shortest_paths,
    "power steps/float": power_steps,
    "Kalman filter/double": kalman_filter,
    "Sinkhorn/double": sinkhorn,
    "gemver/double": gemver,
    "cg iterations/double": cg_iterations,
    "logistic regression/float": logistic_regression,
    "k-means/double": k_means,
    "correlations/double": correlations,
    **{f"value of {name}": partial(value_of, model) for name, model in MODELS.items()},
    **{f"gradient of {name}": partial(gradient_of, model) for name, model in MODELS.items()},
}


def wait_for_turn() -> None:
    print("waiting", flush=True)
    sys.stdin.readline()


def measure(row: str, n: int, steps: int) -> None:
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.config.update("jax_enable_compilation_cache", False)
    formula, operands = PROGRAMS[row](n, steps)
    jax.block_until_ready(operands)
    run = jax.jit(formula)

    def timed() -> tuple[float, Array]:
        start = time.perf_counter()
        result = jax.block_until_ready(run(*operands))[0]
        return time.perf_counter() - start, result

    first_call, result = timed()
    checksum = float(jax.jit(lambda x: (abs(x.ravel()) * numbers(9, x.size)).sum())(result))

    wait_for_turn()
    warm = 0.0
    while warm < 0.05:  # the device's clocks have dropped
        warm += timed()[0]
    median = statistics.median(timed()[0] for _ in range(3))
    print(json.dumps({"name": f"{row}/JAX", "median_us": median * 1e6 / steps, "steps": steps,
                      "first_call_ms": first_call * 1e3, "checksum": checksum}))
    wait_for_turn()


if __name__ == "__main__":
    if jax.default_backend() != sys.argv[4]:
        sys.exit(f"JAX would run on the {jax.default_backend()}, and fusel has run on the {sys.argv[4]}")
    measure(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
