"""Prints a run, or the difference of two, as Markdown."""

import math
import statistics

from harness.results import Record, Run, contender_of, is_fusel, row_of


def time_of(record: Record) -> str:
    microseconds = record["median_us"]
    return f"{microseconds:.1f} µs" if microseconds <= 100 else f"{microseconds / 1000:.3f} ms"


def figure_of(record: Record) -> str:
    """A rate if the row has one. A short run is bound by its launch, so only its time means anything."""
    if record["median_us"] > 100:
        for unit in ("GFLOP/s", "GB/s"):
            if record.get(unit, 0) >= 1:
                return f"{record[unit]:,.1f} {unit}"
    return time_of(record)


def speed_ratio(ours: Record, theirs: Record) -> float:
    """By the rates if both have one, since a baseline may move another number of bytes."""
    if ours.get("GB/s") and theirs.get("GB/s"):
        return float(ours["GB/s"] / theirs["GB/s"])
    return float(theirs["median_us"] / ours["median_us"])


def label_of(row: str, contender: str) -> str:
    return row.replace("/", ", ") + contender.removeprefix("fusel")


def rivals_of(row: str, contender: str, measured: dict[tuple[str, str], Record]) -> dict[str, Record]:
    """What a trial of fusel's is shown beside: the row's peers and its baseline, or fusel's ordinary trial."""
    if contender != "fusel":
        return {"fusel": measured[row, "fusel"]} if (row, "fusel") in measured else {}
    rivals = {peer: record for (other, peer), record in measured.items() if other == row and not is_fusel(peer)}
    baseline = measured[row, contender].get("label", "")
    if (baseline, "fusel") in measured:
        rivals[f"fusel's {baseline.split('/')[0]}"] = measured[baseline, "fusel"]
    return rivals


def print_table(run: Run) -> None:
    measured = run.measured()
    print(f"{run.device}. A speed ratio above 1 means that fusel is faster.\n")
    print("| Row | fusel | Beside | Its figure | Speed ratio |\n|---|---|---|---|---|")
    for (row, contender), record in sorted(measured.items()):
        if not is_fusel(contender):
            continue
        start = f"| {label_of(row, contender)} | {figure_of(record)} |"
        rivals = rivals_of(row, contender, measured)
        for name, theirs in rivals.items():
            print(f"{start} {name} | {figure_of(theirs)} | {speed_ratio(record, theirs):.3f} |")
        if not rivals:
            print(f"{start} | | |")


def milliseconds_of(record: Record) -> float:
    """Of all the steps of a whole program."""
    return float(record["median_us"] * record["steps"] / 1000)


def progress_of(record: Record) -> str:
    """A whole program's line while others still run, so that a run which is cut short has left its figures."""
    start = f"{row_of(record['name'])}, {contender_of(record['name'])}: "
    if record.get("error_occurred"):
        return f"{start}{record['error_message']}"
    launches = f", {record['launches']:.0f} launches" if "launches" in record else ""
    return f"{start}{milliseconds_of(record):.3f} ms{launches}, first call {record['first_call_ms']:.0f} ms"


def print_programs(run: Run) -> None:
    """A program's ratios count only if both contenders gave the same checksum at its full size."""
    measured = run.measured()
    print(f"{run.device}. Times are in ms. A speed ratio above 1 means that fusel, with fuse, is faster.\n")
    print("| Program | With fuse | Without | JAX | Speed over without | Speed over JAX | Launches | Without | First call | Without | JAX |")
    print("|---" * 11 + "|")
    ratios: dict[str, list[float]] = {}
    disagreements = []
    for row in sorted({row for row, _ in measured}, key=str.lower):
        fused, plain, jax = records = [measured.get((row, name)) for name in ("fusel", "fusel, without fuse", "JAX")]
        cells = [f"{milliseconds_of(record):.3f}" if record else "" for record in records]
        for rival, theirs in (("fusel without fuse", plain), ("JAX", jax)):
            if not fused or not theirs:
                cells.append("")
            elif not math.isclose(fused["checksum"], theirs["checksum"], rel_tol=1e-4):
                cells.append("")
                disagreements.append(f"{row} has the checksum {fused['checksum']}, but {theirs['checksum']} by {rival}.")
            else:
                cells.append(f"{speed_ratio(fused, theirs):.2f}")
                ratios.setdefault(f"Speed over that of {rival}", []).append(speed_ratio(fused, theirs))
                ratios.setdefault(f"Time of the first call over that of {rival}", []).append(fused["first_call_ms"] / theirs["first_call_ms"])
        cells += [f"{record['launches']:,.0f}" if record else "" for record in (fused, plain)]
        cells += [f"{record['first_call_ms']:,.0f}" if record else "" for record in records]
        print(f"| {label_of(row, 'fusel')} | {' | '.join(cells)} |")
    for what, values in ratios.items():
        print(f"\n{what}: the geometric mean of {len(values)} is {statistics.geometric_mean(values):.2f}, "
              f"from {min(values):.2f} to {max(values):.2f}.")
    for disagreement in disagreements:
        print(f"\n{disagreement}")


def print_comparison(before: Run, after: Run) -> None:
    """fusel's trials, from the one that has slowed most."""
    old, new = ({trial: record for trial, record in run.measured().items() if is_fusel(trial[1])} for run in (before, after))
    ratios = {trial: new[trial]["median_us"] / old[trial]["median_us"] for trial in new if trial in old}
    if before.device == after.device:
        print(f"{after.device}. A time ratio above 1 means that the row has become slower.\n")
    else:
        print(f"These runs are of different devices: {before.device} before, and {after.device} after.\n")
    print("| Row | Before | After | Time ratio |\n|---|---|---|---|")
    for trial in sorted(ratios, key=lambda trial: -ratios[trial]):
        print(f"| {label_of(*trial)} | {time_of(old[trial])} | {time_of(new[trial])} | {ratios[trial]:.3f} |")
    if ratios:
        print(f"\nThe geometric mean of {len(ratios)} ratios is {statistics.geometric_mean(ratios.values()):.3f}.")
    for when, trials in (("before", old.keys() - new.keys()), ("after", new.keys() - old.keys())):
        if trials:
            print(f"\nMeasured only {when}: {'; '.join(label_of(*trial) for trial in sorted(trials))}")


def print_failures(run: Run) -> None:
    for failure in run.failures():
        print(f"\n{failure.contender} has no figure for {failure.row}: {failure.cause}")
