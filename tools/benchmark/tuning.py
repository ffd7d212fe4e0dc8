"""What `mlptrain tune` finds in a given time on two cores, and how well it knows its own error."""

import json
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from .accuracy import Fit, deviation, ours, peer, report, run, tables, test_error
from .engine import BUILD
from .timing import print_table
from .workloads import Workload


def search(train: Path, test: Path, seconds: float, scratch: Path) -> tuple[Fit, float]:
    """Its fit, and the error that it reports over that on the test rows."""
    output = scratch / f"{train.name}-{seconds}"
    command: list[str | Path] = ["mpirun", "-n", "2", BUILD / "mlptrain", "tune", train]
    start = time.perf_counter()
    run(*command, "--targets", "y", "--time", f"{seconds}s", "--output", output, cores=2)
    fit = Fit(time.perf_counter() - start, test_error(output, test))
    reported = json.loads((output / "summary.json").read_text())["validation"]["rmse"]
    return fit, reported / deviation(test) / fit.error


def compare(kind: str, budgets: Sequence[float], scratch: Path) -> None:
    fits: dict[str, dict[str, Fit]] = {}
    honesty: dict[str, list[float]] = {}
    for table, train, test in tables(kind):
        own = {"`init` and one run, on one core": ours(train, test, scratch)}
        for seconds in budgets:
            name = f"`tune --time {seconds:g}s`"
            own[name], reported = search(train, test, seconds, scratch)
            honesty.setdefault(name, []).append(reported)
        if kind == "noisy":
            own["Optuna and scikit-learn, 30 s"] = peer("optuna_sklearn_mlp", train, test, cores=2)
            own["CatBoost, on one core"] = peer("catboost", train, test)
        for name, fit in own.items():
            fits.setdefault(name, {})[table] = fit
    report({kind: fits})
    print_table(
        ["Reported over test error", *next(iter(fits.values())), "Mean"],
        [
            [name, *(f"{r:.2f}" for r in [*own, statistics.mean(own)])]
            for name, own in honesty.items()
        ],
    )


def tune_noisy(_workloads: Sequence[Workload], _rounds: int, scratch: Path) -> None:
    """`tune` on the noisy tables with three budgets, beside Optuna and CatBoost."""
    compare("noisy", (7.5, 30, 120), scratch)


def tune_smooth(_workloads: Sequence[Workload], _rounds: int, scratch: Path) -> None:
    """A minute of `tune` on the smooth tables, beside `init`."""
    compare("smooth", (60,), scratch)
