"""Runs the whole programs. Each trial has a process of its own with empty caches, so that its first call is truly one.

First calls spend their time in compilers, so several run at once. Each process then prints "waiting", and waits for a line
on its input. They get those lines one after another, and time their warm runs with the machine to themselves. After that
each waits once more, so that its exit disturbs no other.
"""

import importlib.util
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from harness import measure, report, results


@dataclass
class Trial:
    name: str
    command: list[str]
    folder: pathlib.Path  # for its caches and its figures
    settings: dict[str, str] = field(default_factory=dict)


class Process:
    def __init__(self, trial: Trial, timeout: float) -> None:
        """Starts the trial, and returns once its first call has ended."""
        self.trial = trial
        self.timeout = timeout
        self.printed: list[results.Record] = []
        self.trouble: str | None = None
        trial.folder.mkdir()
        caches = {name: str(trial.folder / name) for name in measure.CACHE_VARIABLES}
        self.process = subprocess.Popen(trial.command, env=os.environ | caches | trial.settings, encoding="utf-8",
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.is_waiting = self.read_until_waiting()

    def stop(self) -> None:
        self.trouble = f"it was stopped after {self.timeout:g} s"
        self.process.kill()

    def read_until_waiting(self) -> bool:
        """Returns False if the process has ended instead."""
        timer = threading.Timer(self.timeout, self.stop)
        timer.start()
        try:
            for line in self.process.stdout or []:
                if line == "waiting\n":
                    return True
                if line.startswith("{"):
                    self.printed.append(json.loads(line))
            return False
        finally:
            timer.cancel()

    def take_turn(self) -> None:
        if self.is_waiting and self.process.poll() is None:
            print(file=self.process.stdin, flush=True)
            self.is_waiting = self.read_until_waiting()

    def finish(self) -> results.Run:
        try:
            self.process.communicate(timeout=self.timeout)  # the end of its input ends its wait
        except subprocess.TimeoutExpired:
            self.stop()
            self.process.wait()
        run = results.load_finished(self.trial.folder / "run.json")
        run.records += self.printed
        if not run.records:
            cause = self.trouble or f"its process ended with status {self.process.returncode}"
            run.records = [results.failure_record(self.trial.name, cause)]
        return run


def run_in_turns(trials: list[Trial], timeout: float, whole: results.Run) -> None:
    """Adds their figures to `whole`. A waiting process holds memory on the device, so only some are alive at a time."""
    most_alive = 2 * measure.parallel_jobs()
    with ThreadPoolExecutor(measure.parallel_jobs()) as pool:
        for first in range(0, len(trials), most_alive):
            alive = list(pool.map(lambda trial: Process(trial, timeout), trials[first:first + most_alive]))
            for process in alive:
                process.take_turn()
            for part in pool.map(Process.finish, alive):
                whole.context = whole.context or part.context
                whole.records += part.records
                for record in part.records:
                    print(report.progress_of(record), file=sys.stderr, flush=True)


def fusel_trial(program: pathlib.Path, name: str, folder: pathlib.Path) -> Trial:
    return Trial(name, [str(program), "--take_turns", f"--benchmark_filter={measure.exact_filter([name])}",
                        f"--benchmark_out={folder / 'run.json'}"], folder)


def jax_trial(row: str, ours: results.Record, on_gpu: bool, folder: pathlib.Path) -> Trial:
    """It takes its size from fusel's record."""
    script = measure.ROOT / "benchmarks" / "peers" / "jax_programs.py"
    settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} if on_gpu else {"JAX_PLATFORMS": "cpu"}
    arguments = [row, str(int(ours["n"])), str(int(ours["steps"])), "gpu" if on_gpu else "cpu"]
    return Trial(f"{row}/JAX", [sys.executable, str(script), *arguments], folder, settings)


def run_programs(program: pathlib.Path, names: list[str], with_jax: bool, timeout: float) -> results.Run:
    whole = results.Run()
    with tempfile.TemporaryDirectory() as folder:
        run_in_turns([fusel_trial(program, name, pathlib.Path(folder, f"fusel_{k}")) for k, name in enumerate(names)], timeout, whole)
        if with_jax and importlib.util.find_spec("jax") is not None:
            by_row = {row: record for (row, _), record in whole.measured().items()}
            run_in_turns([jax_trial(row, record, whole.is_on_gpu, pathlib.Path(folder, f"jax_{k}"))
                          for k, (row, record) in enumerate(by_row.items())], timeout, whole)
    return whole
