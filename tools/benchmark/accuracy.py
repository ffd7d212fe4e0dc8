"""Error against seconds, from a file to a model, beside other ways to fit a table."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .chart import save
from .engine import BUILD, ROOT, environment, pinned
from .timing import print_table

OURS = "mlptrain"
PEERS = {
    "CatBoost": "catboost",
    "Gaussian process": "gaussian_process",
    "SciPy `least_squares`": "scipy_least_squares",
    "scikit-learn MLP": "sklearn_mlp",
    "PyTorch": "pytorch",
}


@dataclass(frozen=True)
class Fit:
    seconds: float
    error: float  # The test RMSE over the target's deviation.


Fits = dict[str, dict[str, dict[str, Fit]]]  # by kind of table, contender and table


def run(*command: str | Path, cores: int = 1) -> str:
    settings = environment(1) | {"PYTHONPATH": str(ROOT / "tools")}
    done = subprocess.run([*pinned(cores), *command], env=settings, text=True, capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def tables(kind: str) -> Iterator[tuple[str, Path, Path]]:
    """Each one's name, training rows and test rows."""
    for train in sorted(Path(os.environ["MLPTRAIN_SAMPLE_DATA"], kind).glob("*-train.csv*")):
        test = train.with_name(train.name.replace("-train", "-test"))
        yield train.name.partition("-train")[0], train, test


def deviation(test: Path) -> float:
    return float(np.loadtxt(test, delimiter=",", skiprows=1)[:, -1].std())


def test_error(folder: Path, test: Path) -> float:
    score = json.loads(run(BUILD / "mlptrain", "evaluate", folder, test, "--json"))
    return float(score["rmse"]) / deviation(test)


def ours(train: Path, test: Path, scratch: Path) -> Fit:
    program, config, output = (
        BUILD / "mlptrain",
        scratch / f"{train.name}.toml",
        scratch / train.name,
    )
    start = time.perf_counter()
    run(program, "init", train, "--targets", "y", "-o", config)
    run(program, config, "--output", output)
    seconds = time.perf_counter() - start
    return Fit(seconds, test_error(output, test))


def peer(function: str, train: Path, test: Path, cores: int = 1) -> Fit:
    command = [sys.executable, "-m", "benchmark.peers.fit_table", function]
    return Fit(*map(float, run(*command, train, test, cores=cores).split()))


def measure(scratch: Path) -> Fits:
    fits: Fits = {}
    for kind in ("smooth", "noisy"):
        fits[kind] = {name: {} for name in (OURS, *PEERS)}
        for table, train, test in tables(kind):
            fits[kind][OURS][table] = ours(train, test, scratch)
            for name, function in PEERS.items():
                fits[kind][name][table] = peer(function, train, test)
    return fits


def typical(fits: dict[str, Fit]) -> Fit:
    return Fit(
        statistics.geometric_mean(fit.seconds for fit in fits.values()),
        statistics.geometric_mean(fit.error for fit in fits.values()),
    )


def report(fits: Fits) -> None:
    for kind, contenders in fits.items():
        form = ".1e" if kind == "smooth" else ".3f"
        print_table(
            [kind.capitalize(), *next(iter(contenders.values())), "Geometric mean"],
            [
                [
                    name,
                    *(
                        f"{f.error:{form}}, {f.seconds:.1f} s"
                        for f in [*own.values(), typical(own)]
                    ),
                ]
                for name, own in contenders.items()
            ],
        )


def draw(fits: Fits, path: Path) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    colours = ["#1b6ca8", "#d08a1d", "#3d8f5f", "#9467bd", "#7d858e", "#c4504a"]
    for panel, (kind, contenders) in zip(figure.subplots(1, 2), fits.items(), strict=True):
        for (name, own), colour, marker in zip(contenders.items(), colours, "*s^Dvo", strict=True):
            point = typical(own)
            size = 16 if name == OURS else 8
            label = name.replace("`", "") if kind == "smooth" else None
            panel.loglog(point.seconds, point.error, marker, color=colour, ms=size, label=label)
        panel.set(title=f"{len(contenders[OURS])} {kind} tables", xlabel="Seconds on one core")
        panel.set_xticks([1, 3, 10, 30], ["1", "3", "10", "30"])
        panel.set_xticks([], minor=True)
        panel.margins(0.15)
        panel.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Test RMSE over the target's deviation")
    figure.legend(frameon=False, loc="outside right center")
    save(figure, path)
