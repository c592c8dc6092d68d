"""The figures of one run, as Google Benchmark's JSON. Each record is a trial, named ROW/TYPE/CONTENDER/..."""

import json
import pathlib
import re
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]


def row_of(trial: str) -> str:
    return "/".join(trial.split("/")[:2])


def contender_of(trial: str) -> str:
    return trial.split("/")[2]


def is_fusel(contender: str) -> bool:
    """fusel also enters some rows a second time, as in "fusel, GPU + CPU"."""
    return contender.startswith("fusel")


def failure_record(trial: str, cause: str) -> Record:
    return {"name": trial, "error_occurred": True, "error_message": cause}


@dataclass
class Failure:
    row: str
    contender: str
    cause: str


@dataclass
class Run:
    context: dict[str, Any] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)

    @property
    def device(self) -> str:
        return str(self.context.get("device", "an unknown device"))

    @property
    def is_on_gpu(self) -> bool:
        return self.context.get("kind") == "gpu"

    def only(self, rows: re.Pattern[str]) -> "Run":
        return Run(self.context, [record for record in self.records if rows.search(row_of(record["name"]))])

    def measured(self) -> dict[tuple[str, str], Record]:
        """The trials that gave a time, by row and contender."""
        return {(row_of(record["name"]), contender_of(record["name"])): record
                for record in self.records if not record.get("error_occurred")}

    def failures(self) -> list[Failure]:
        return [Failure(row_of(record["name"]), contender_of(record["name"]), record["error_message"])
                for record in self.records if record.get("error_occurred")]

    def save(self, file: pathlib.Path) -> None:
        file.write_text(json.dumps({"context": self.context, "benchmarks": self.records}, indent=1) + "\n", encoding="utf-8")


def load(file: pathlib.Path) -> Run:
    try:
        content = json.loads(file.read_text(encoding="utf-8"))
        return Run(content["context"], content["benchmarks"])
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise ValueError(f"{file} is not a saved run of the benchmark: {error!r}") from error


def load_finished(file: pathlib.Path) -> Run:
    """What a process has written so far. Google Benchmark adds each record as it ends, and closes the list at exit."""
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    for ending in ("", "]}"):
        try:
            content = json.loads(text + ending)
        except json.JSONDecodeError:
            continue
        return Run(content["context"], content["benchmarks"])
    return Run()
