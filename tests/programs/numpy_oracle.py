"""Saves seeded arrays, has the program compute with them, and compares each result with the NumPy formula that it names."""

import os
import subprocess
import sys
import tempfile
import warnings

import numpy as np
from scipy import ndimage, signal

TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 complex64 complex128"


def make_inputs():
    random = np.random.default_rng(1)

    def draw(dtype, shape=(5, 7, 6)):
        quarters = random.choice([k for k in range(-12, 13) if k != 0], shape)
        if np.dtype(dtype).kind in "fc":
            return (quarters / 4 + (1j * np.flip(quarters) if np.dtype(dtype).kind == "c" else 0)).astype(dtype)
        return quarters > 0 if dtype == "bool" else (9 * quarters).astype(dtype)

    inputs = {name: (draw(name), draw(name)) for name in TYPES.split()}
    inputs |= {name: (draw(float), draw(float)) for name in ("odd", "nan")}
    inputs["nan"][0][random.random((5, 7, 6)) < 0.1] = np.nan
    inputs["empty"] = draw(float, (5, 0, 6)), draw(float, (5, 0, 6))
    return inputs


def difference(file, formula, a, b):
    """Where NumPy warns that it has nothing to average, fusel raises."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "Mean of empty|Degrees of freedom")
        try:
            expected = eval(formula, {"np": np, "ndimage": ndimage, "signal": signal, "a": a, "b": b})
        except (ValueError, IndexError, RuntimeWarning) as refusal:
            return None if file == "raises" else f"NumPy raises {refusal}"
    if file == "raises":
        return "fusel raises"
    got = np.load(file)
    if (got.shape, got.dtype) != (expected.shape, expected.dtype):
        return f"{got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
    same = np.isclose(got, expected, 1e-12, 1e-12, equal_nan=True) if got.dtype.kind in "fc" else got == expected
    return next((f"{got[at]} at {at}, not {expected[at]}" for at in map(tuple, np.argwhere(~same))), None)


def main(program):
    inputs = make_inputs()
    for name, arrays in inputs.items():
        for letter, array in zip("ab", arrays):
            np.save(f"{name}-{letter}.npy", array)
    results = [line.split(" ", 2) for line in subprocess.check_output([program], text=True).splitlines()]
    wrong = [f"{formula} on {name}: {why}" for name, file, formula in results if (why := difference(file, formula, *inputs[name]))]
    print(*wrong, f"{len(results) - len(wrong)} of {len(results)} results agree", sep="\n")
    return bool(wrong) or {name for name, _, _ in results} != set(inputs)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.exit(main(sys.argv[1]))
