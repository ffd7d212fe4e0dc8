"""The wide workload on a simulated cluster, beside the forecast of `mlptrain plan`."""

import json
import subprocess
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import h5py
from matplotlib.figure import Figure

from .chart import save
from .engine import BUILD, pinned
from .timing import print_table
from .workloads import WORKLOADS

RANKS = (64, 256, 1024, 4096, 10_000)
WIDTHS = WORKLOADS["wide"].widths
PARAMETERS = sum((inputs + 1) * outputs for inputs, outputs in pairwise(WIDTHS))
STRONG_BATCH = 160_000


@dataclass(frozen=True)
class Point:
    """The seconds of one step."""

    ranks: int
    ideal: float
    simulated: float
    without_overlap: float
    flat: float
    planned: float


def plan(scratch: Path, ranks: int, batch: int) -> dict[str, float]:
    with h5py.File(scratch / "empty.h5", "w") as file:  # It takes no room: plan reads only sizes.
        file.create_dataset("x", (batch, WIDTHS[0]), "f4")
        file.create_dataset("y", (batch, WIDTHS[-1]), "f4")
    config = scratch / "wide.toml"
    config.write_text(
        "data.file = 'empty.h5'\nvalidation.fraction = 0\ntrain.batch_size = 256\n"
        f"model.hidden = {list(WIDTHS[1:-1])}\ntrain.min_rows_per_rank = {-(-batch // ranks)}\n"
        "engine.overlap = true\n"
    )
    command = [*pinned(1), str(BUILD / "mlptrain"), "plan", str(config), "--json"]
    answer = json.loads(subprocess.check_output([*command, "--ranks", str(ranks)]))
    return {part: answer[f"{part}_seconds_per_step"] for part in ("compute", "node", "network")}


def simulate(
    way: str, ranks: int, busy: float, floats: int = PARAMETERS, *, overlapped: float = 0
) -> float:
    command = [str(BUILD / "mlptrain_simulator"), way, str(ranks), str(floats), str(busy)]
    return float(subprocess.check_output(command + [str(overlapped)] * (overlapped > 0)))


def measure(scratch: Path) -> dict[str, list[Point]]:
    weak = {ranks: plan(scratch, ranks, 256 * ranks) for ranks in RANKS}
    strong = {ranks: plan(scratch, ranks, STRONG_BATCH) for ranks in RANKS}
    # The quickest timing of 256 rows stands for all, since it makes communication look worst.
    compute = min(parts["compute"] for parts in weak.values())
    flat = {ranks: simulate("flat", ranks, 0) for ranks in RANKS}

    def point(ranks: int, rows: float, own: float, parts: dict[str, float]) -> Point:
        busy = own + parts["node"]
        simulated = simulate("leaders", ranks, busy, overlapped=own / 3)  # The gradient's share.
        plain = simulate("leaders", ranks, busy)
        ideal = compute * rows / 256
        return Point(ranks, ideal, simulated, plain, own + flat[ranks], busy + parts["network"])

    def strong_point(ranks: int) -> Point:
        rows = STRONG_BATCH / ranks
        own = compute * rows / 256 if rows > 128 else strong[ranks]["compute"]
        return point(ranks, rows, own, strong[ranks])

    return {
        "Weak: 256 rows a rank": [point(ranks, 256, compute, weak[ranks]) for ranks in RANKS],
        f"Strong: {STRONG_BATCH:,} rows in all": [strong_point(ranks) for ranks in RANKS],
    }


def report(results: dict[str, list[Point]]) -> None:
    for title, points in results.items():
        print_table(
            [f"{title} (simulated)", *(f"{p.ranks:,}" for p in points)],
            [
                ["ms a step", *(f"{p.simulated * 1e3:.1f}" for p in points)],
                ["`plan`, ms", *(f"{p.planned * 1e3:.1f}" for p in points)],
                ["Efficiency", *(f"{p.ideal / p.simulated:.0%}" for p in points)],
                ["Without overlap", *(f"{p.ideal / p.without_overlap:.0%}" for p in points)],
                ["With flat `MPI_Allreduce`", *(f"{p.ideal / p.flat:.0%}" for p in points)],
            ],
        )


def draw(results: dict[str, list[Point]], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True)
    for panel, (title, points) in zip(panels, results.items(), strict=True):
        ours = [100 * p.ideal / p.simulated for p in points]
        flat = [100 * p.ideal / p.flat for p in points]
        panel.semilogx(RANKS, ours, "o-", color="#1b6ca8", label="mlptrain")
        panel.semilogx(RANKS, flat, "s--", color="#7d858e", label="flat MPI_Allreduce")
        panel.set(title=f"{title} (simulated)", xlabel="Ranks", ylim=(0, 105))
        panel.set_xticks(RANKS, [f"{ranks:,}" for ranks in RANKS])
        panel.minorticks_off()
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Efficiency, %")
    panels[0].legend(frameon=False, loc="lower left")
    save(figure, path)
