#!/usr/bin/env python3
"""Draws time against ranks, from the JSON files of hcoll-sim.

Usage: plot.py RESULTS.json... > plot.svg

Each cell (a collective at one size) gets a panel, and each contender a line.
"""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Cell = tuple[str, int]
Curves = dict[str, dict[int, float]]  # microseconds, by contender and ranks

# The label, colour and dashes of each line. Ours is drawn last, on top.
STYLES = {
    "ompi": ("Open MPI", "#e69f00", "6 3"),
    "mpich": ("MPICH", "#009e73", "2 3"),
    "mvapich2": ("MVAPICH2", "#cc79a7", "9 3 2 3"),
    "ours": ("OpenHcoll", "#0072b2", "none"),
}
COLUMNS = 4
HEADER = 60
PANEL_WIDTH, PANEL_HEIGHT = 240, 200
LEFT, RIGHT, TOP, BOTTOM = 52, 222, 28, 160


def read_cells(paths: list[str]) -> dict[Cell, Curves]:
    cells: dict[Cell, Curves] = defaultdict(lambda: defaultdict(dict))
    for path in paths:
        for entry in json.loads(Path(path).read_text()):
            if "ranks" not in entry:
                sys.exit(f"{path} has no rank counts: run without --reference")
            for contender, time in entry["us"].items():
                if time:
                    cell = (entry["kind"], entry["bytes"])
                    cells[cell][contender][entry["ranks"]] = time
    return cells


def title_of(cell: Cell) -> str:
    kind, size = cell
    for unit, name in ((1 << 20, "MiB"), (1 << 10, "KiB"), (1, "B")):
        if size and size % unit == 0:
            return f"{kind}, {size // unit} {name}"
    return kind


def text(x: float, y: float, words: object, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def line(points: list[tuple[float, float]], colour: str, dashes: str) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    style = f'fill="none" stroke="{colour}" stroke-dasharray="{dashes}"'
    return f'<polyline points="{path}" {style} stroke-width="1.8"/>'


def on_log_axis(value: float, ticks: list[int], start: float, end: float) -> float:
    span = math.log(ticks[-1] / ticks[0]) or 1
    return start + (end - start) * math.log(value / ticks[0]) / span


def round_times(times: list[float]) -> list[int]:
    """Steps of 1, 2, 5 that enclose the times, or of 10 if those are too many."""
    ticks: list[int] = []
    for digits in ((1, 2, 5), (1,)):
        steps = [digit * 10**power for power in range(12) for digit in digits]
        low = max((step for step in steps if step <= min(times)), default=1)
        high = min(step for step in steps if step > max(times))
        ticks = [step for step in steps if low <= step <= high]
        if len(ticks) <= 8:
            break
    return ticks


def panel(cell: Cell, curves: Curves) -> Iterator[str]:
    ranks = sorted({count for curve in curves.values() for count in curve})
    times = round_times([time for curve in curves.values() for time in curve.values()])
    middle = (LEFT + RIGHT) / 2
    yield f'<g font-weight="bold">{text(middle, TOP - 12, title_of(cell))}</g>'
    yield text(middle, BOTTOM + 31, "ranks")
    for time in times:
        y = on_log_axis(time, times, BOTTOM, TOP)
        yield line([(LEFT, y), (RIGHT, y)], "#eee", "none")
        yield text(LEFT - 6, y + 4, time, "end")
    for count in ranks:
        yield text(on_log_axis(count, ranks, LEFT, RIGHT), BOTTOM + 16, count)
    for contender, (_, colour, dashes) in STYLES.items():
        points = [
            (on_log_axis(n, ranks, LEFT, RIGHT), on_log_axis(time, times, BOTTOM, TOP))
            for n, time in sorted(curves[contender].items())
        ]
        yield line(points, colour, dashes)
        for x, y in points:
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="{colour}"/>'


def figure(cells: dict[Cell, Curves]) -> Iterator[str]:
    width = COLUMNS * PANEL_WIDTH
    height = HEADER + math.ceil(len(cells) / COLUMNS) * PANEL_HEIGHT
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    heading = "Simulation (SimGrid): microseconds of the slowest rank, lower is better"
    yield f'<g font-size="15">{text(LEFT, 22, heading, "start")}</g>'
    for index, (label, colour, dashes) in enumerate(reversed(STYLES.values())):
        x = LEFT + 190 * index
        yield line([(x, 42), (x + 30, 42)], colour, dashes)
        yield text(x + 36, 46, f"{label} model" if index else label, "start")
    for index, (cell, curves) in enumerate(cells.items()):
        row, column = divmod(index, COLUMNS)
        x, y = column * PANEL_WIDTH, HEADER + row * PANEL_HEIGHT
        yield f'<g transform="translate({x} {y})">'
        yield from panel(cell, curves)
        yield "</g>"
    yield "</svg>"


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    try:
        print("\n".join(figure(read_cells(sys.argv[1:]))))
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"cannot read the results of hcoll-sim: {error}")
