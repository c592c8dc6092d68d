"""Builds fusel_benchmarks and runs its trials. Each contender has a process of its own, so none can stop another."""

import importlib.util
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile

from harness import results

ROOT = pathlib.Path(__file__).resolve().parents[2]
FRAMEWORKS = {"JAX": "jax", "PyTorch": "torch"}  # with their modules
CACHE_VARIABLES = ("FUSEL_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")


def parallel_jobs() -> int:
    return int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)


def build(target: str, with_peers: bool) -> pathlib.Path:
    """Returns the program. The build is kept, so the next one compiles only what has changed."""
    folder = ROOT / "build" / "benchmark-run"
    settings = ["-DCMAKE_BUILD_TYPE=Release", "-DFUSEL_BUILD_BENCHMARKS=ON", "-DFUSEL_COMPONENTS=clblast;fft",
                f"-DFUSEL_BENCHMARK_PEERS={'ON' if with_peers else 'OFF'}"]
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, *settings], check=True, stdout=sys.stderr)
    subprocess.run(["cmake", "--build", folder, "--parallel", str(parallel_jobs()), "--target", target], check=True, stdout=sys.stderr)
    return folder / "benchmarks" / target


def choose_trials(program: pathlib.Path, rows: re.Pattern[str], with_peers: bool) -> list[str]:
    listed = subprocess.check_output([program, "--benchmark_list_tests=true"], encoding="utf-8").splitlines()
    chosen = [trial for trial in listed if rows.search(results.row_of(trial))]
    if not with_peers:
        chosen = [trial for trial in chosen if results.is_fusel(results.contender_of(trial))]
    if not chosen:
        raise ValueError(f"no row's name matches '{rows.pattern}'; --list prints the names")
    return chosen


def run_process(command: list[str], timeout: float | None, output: int) -> str | None:
    """Returns why the process did not end well, or None if it did."""
    try:
        status = subprocess.run(command, stdout=output, timeout=timeout, check=False).returncode
    except subprocess.TimeoutExpired:
        return f"it was stopped after {timeout:g} s"
    return None if status == 0 else f"its process ended with status {status}"


def exact_filter(trials: list[str]) -> str:
    """A POSIX regular expression. `re.escape` would also escape spaces, which POSIX does not allow."""
    return "^(" + "|".join(re.sub(r"[.\[\\()*+?{|^$]", r"\\\g<0>", trial) for trial in trials) + ")$"


def run_contender(program: pathlib.Path, trials: list[str], timeout: float | None) -> results.Run:
    """A trial that the process did not finish is recorded as a failure."""
    with tempfile.TemporaryDirectory() as folder:
        file = pathlib.Path(folder, "run.json")
        command = [str(program), f"--benchmark_filter={exact_filter(trials)}", f"--benchmark_out={file}"]
        trouble = run_process(command, timeout, sys.stderr.fileno())
        run = results.load_finished(file)
    finished = {record["name"] for record in run.records}
    run.records += [results.failure_record(trial, trouble or "it gave no figure") for trial in trials if trial not in finished]
    return run


def run_trials(program: pathlib.Path, trials: list[str], peer_timeout: float) -> results.Run:
    by_contender: dict[str, list[str]] = {}
    for trial in trials:
        by_contender.setdefault(results.contender_of(trial), []).append(trial)
    whole = results.Run()
    for contender in sorted(by_contender, key=lambda name: not results.is_fusel(name)):
        part = run_contender(program, by_contender[contender], None if results.is_fusel(contender) else peer_timeout)
        whole.context = whole.context or part.context
        whole.records += part.records
    return whole


def add_frameworks(run: results.Run, timeout: float) -> None:
    """Has JAX and PyTorch, where they are installed, do those rows of a run that they know."""
    script = ROOT / "benchmarks" / "peers" / "frameworks.py"
    rows = sorted({results.row_of(record["name"]) for record in run.records})
    for name, module in FRAMEWORKS.items():
        if importlib.util.find_spec(module) is None:
            continue
        with tempfile.TemporaryFile() as output:
            trouble = run_process([sys.executable, str(script), name, *rows], timeout, output.fileno())
            output.seek(0)
            run.records += [json.loads(line) for line in output if line.startswith(b"{")]
        if trouble:
            run.records.append(results.failure_record(f"its remaining rows/float/{name}", trouble))
