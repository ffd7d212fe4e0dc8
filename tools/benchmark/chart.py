"""The comparison as a picture."""

import statistics
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from .compare import PEAK
from .timing import Samples


def draw(results: dict[str, Samples], path: Path) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
    for panel, (workload, samples) in zip(panels, results.items(), strict=True):
        names = [name for name in samples if name != PEAK]
        limit = statistics.median(samples[PEAK])
        shares = [100 * limit / statistics.median(samples[name]) for name in names]
        labels = [name.replace("`", "").replace("*", "") for name in names]
        colours = ["#1b6ca8" if "mlptrain" in name else "#b0b7bf" for name in names]
        bars = panel.barh(labels, shares, color=colours)
        panel.bar_label(
            bars, [f"{share:.{0 if share >= 10 else 1}f}%" for share in shares], padding=2
        )
        panel.set(title=workload, xlim=(0, 1.25 * max(100, *shares)), xticks=[0, 50, 100])
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.supxlabel(
        "Training speed, where 100% is dense products at the FMA peak", fontsize="medium"
    )
    save(figure, path)


def save(figure: Figure, path: Path) -> None:
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mlptrain"}):
        figure.savefig(
            path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None
        )
