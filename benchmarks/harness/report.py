"""Prints a run, or the difference of two, as Markdown."""

import statistics

from harness.results import Record, Run, is_fusel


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
