"""Draws the manual's charts of fusel beside its peers. A chart is left alone unless its rows ran."""

import html
import math
import pathlib

from harness.results import Run

BARS = (("triad", "Thrust"), ("eight operands", "Thrust"), ("Black-Scholes", "Thrust"), ("sum", "CUB"), ("dot", "cuBLAS"),
        ("norm_2", "cuBLAS"), ("index_norm_inf", "cuBLAS"), ("eight dots", "cuBLAS"), ("scan", "CUB"), ("transpose", "cuBLAS"),
        ("prod(A, x)", "cuBLAS"))
PANELS = (("triad", "float", "Thrust"), ("dot", "float", "cuBLAS"), ("scan", "float", "CUB"), ("sort", "int", "CUB"))
POWERS = range(10, 31, 2)


def picture(height: int, font_size: int, title: str, parts: list[str]) -> str:
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" font-family="sans-serif" font-size="{font_size}">',
        f'<rect width="680" height="{height}" fill="white"/>',
        f'<text x="12" y="24" font-weight="bold">{html.escape(title)}</text>', *parts, "</svg>\n"])


def draw_speed(run: Run) -> str | None:
    """A pair of bars for each row."""
    measured = run.measured()
    trials = [(f"{row}/float", who) for row, peer in BARS for who in ("fusel", peer)]
    if any(trial not in measured for trial in trials):
        return None
    scale = 430 / max(measured[trial]["GB/s"] for trial in trials)
    parts = []
    for k, (row, peer) in enumerate(BARS):
        top = 42 + 44 * k
        parts.append(f'<text x="125" y="{top + 22}" text-anchor="end">{row}</text>')
        for y, who, colour in ((top, "fusel", "#1f6feb"), (top + 18, peer, "#a8b1bb")):
            speed = measured[f"{row}/float", who]["GB/s"]
            parts.append(f'<rect x="135" y="{y}" width="{speed * scale:.0f}" height="16" fill="{colour}"/>')
            parts.append(f'<text x="{140 + speed * scale:.0f}" y="{y + 13}">{speed:,.0f} {who}</text>')
    return picture(50 + 44 * len(BARS), 13, f"GB/s on 2^28 floats, {run.device}", parts)


def draw_sweep(run: Run) -> str | None:
    """Four panels of time against size, both on logarithmic scales."""
    measured = run.measured()
    parts = []
    for place, (row, element, peer) in enumerate(PANELS):
        left, base = 62 + place % 2 * 335, 245 + place // 2 * 240
        for decade, label in enumerate(("1 µs", "10 µs", "0.1 ms", "1 ms", "10 ms", "0.1 s")):
            parts.append(f'<path d="M{left} {base - 38 * decade}h260" stroke="#e3e6ea"/>')
            parts.append(f'<text x="{left - 6}" y="{base - 38 * decade + 4}" text-anchor="end">{label}</text>')
        parts += [f'<text x="{left + 13 * (k - 10)}" y="{base + 16}" text-anchor="middle">2^{k}</text>' for k in POWERS[::2]]
        for line, (who, colour) in enumerate(((peer, "#8b949e"), ("fusel", "#1f6feb"))):
            points = []
            for k in POWERS:
                record = measured.get((f"{row} at 2^{k}/{element}", who))
                if record is None:
                    return None
                points.append(f"{left + 13 * (k - 10)},{base - 38 * math.log10(record['median_us']):.1f}")
            parts.append(f'<polyline points="{" ".join(points)}" fill="none" stroke="{colour}" stroke-width="2"/>')
            parts.append(f'<text x="{left + 8}" y="{base - 160 - 15 * line}" fill="{colour}">{row}, {who}</text>')
    return picture(520, 12, f"Time against elements, {run.device}", parts)


def draw_programs(run: Run) -> str | None:
    """A bar for each whole program that JAX has run too, on a logarithmic scale. The values of models are left out."""
    measured = run.measured()
    ratios = {row.split("/")[0]: jax["median_us"] / measured[row, "fusel"]["median_us"]
              for (row, who), jax in measured.items()
              if who == "JAX" and (row, "fusel, without fuse") in measured and (row, "fusel") in measured
              and not row.startswith("value of")}
    if not ratios:
        return None

    def across(ratio: float) -> int:
        return round(470 + 55 * math.log2(min(max(ratio, 1 / 12), 8)))

    bottom = 40 + 17 * len(ratios)
    parts = []
    for mark in (1 / 8, 1 / 4, 1 / 2, 1, 2, 4):
        parts.append(f'<path d="M{across(mark)} 36V{bottom}" stroke="#e3e6ea"/>')
        parts.append(f'<text x="{across(mark)}" y="{bottom + 16}" text-anchor="middle">{mark:g} x</text>')
    for k, name in enumerate(sorted(ratios, key=lambda name: -ratios[name])):
        ratio, top = ratios[name], 40 + 17 * k
        left, right = sorted((across(1), across(ratio)))
        colour = "#1f6feb" if ratio >= 1 else "#a8b1bb"
        parts.append(f'<text x="225" y="{top + 11}" text-anchor="end">{html.escape(name)}</text>')
        parts.append(f'<rect x="{left}" y="{top}" width="{max(right - left, 1)}" height="13" fill="{colour}"/>')
        parts.append(f'<text x="{right + 5}" y="{top + 11}">{ratio:.2g}</text>')
    return picture(bottom + 26, 12, f"fusel's speed over JAX's, {run.device}", parts)


def draw_all(run: Run, folder: pathlib.Path) -> None:
    for name, chart in (("speed.svg", draw_speed(run)), ("sweep.svg", draw_sweep(run)), ("programs.svg", draw_programs(run))):
        if chart:
            (folder / name).write_text(chart, encoding="utf-8")
