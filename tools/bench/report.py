"""The benchmark's tables, in Markdown, and its chart."""

from collections.abc import Sequence
from pathlib import Path

from case import OUTPUT

REPORT = OUTPUT / "results.md"

Speedups = dict[str, dict[int, float]]
"""For each workload and count of cores, the fastest peer's time over TensorAD's."""


def format_time(seconds: float | None) -> str:
    if seconds is None:
        return "fails"
    units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)]
    name, size = next((unit for unit in units if seconds >= 0.9995 * unit[1]), units[-1])
    return f"{seconds / size:.3g} {name}"


def write(line: str) -> None:
    print(line, flush=True)
    OUTPUT.mkdir(parents=True, exist_ok=True)
    with REPORT.open("a") as report:
        print(line, file=report)


class Table:
    """Writes each row as soon as it is measured."""

    def __init__(self, title: str, *columns: str) -> None:
        write(f"\n### {title}\n")
        self.add(*columns)
        write("|---" * len(columns) + "|")

    def add(self, *cells: object) -> None:
        write("| " + " | ".join(map(str, cells)) + " |")


def draw_chart(speedups: Speedups, core_counts: Sequence[int], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 1.2 + 0.4 * len(speedups)), layout="constrained")
    axes = figure.subplots()
    height = 0.8 / len(core_counts)
    for number, cores in enumerate(core_counts):
        places = [row + (number + 0.5) * height - 0.4 for row in range(len(speedups))]
        ratios = [row[cores] for row in speedups.values()]
        bars = axes.barh(places, ratios, height, label=f"{cores} core{'s' * (cores > 1)}")
        axes.bar_label(bars, fmt="%.1f×", padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(speedups)), list(speedups))
    axes.set_xlabel("TensorAD's speed, as a multiple of the fastest peer's")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})
