"""What derivatives, logarithms and intervals bring."""

import io
import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .accuracy import run
from .engine import BUILD
from .timing import interleave, print_table, ratio, with_spread
from .workloads import Workload

Function = Callable[[np.ndarray], np.ndarray]

PROGRAM = BUILD / "mlptrain"


def write_table(path: Path, names: Sequence[str], *columns: np.ndarray) -> Path:
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=",".join(names), comments="")
    return path


def init(train: Path, *targets: str) -> Path:
    config = train.with_suffix(".toml")
    config.write_text(run(PROGRAM, "init", train, "--targets", *targets))
    return config


def fit(config: Path, *settings: str) -> Path:
    output = config.with_suffix(".run")
    options = [word for setting in settings for word in ("--set", setting)]
    run(PROGRAM, config, "--output", output, "--fresh", *options)
    return output


def evaluate(model: Path, test: Path) -> Any:
    return json.loads(run(PROGRAM, "evaluate", model, test, "--json"))


def predict(model: Path, test: Path, *options: str) -> np.ndarray:
    output = test.with_suffix(".npy")
    run(PROGRAM, "predict", model, test, "-o", output, *options)
    return np.asarray(np.load(output))


def our_engine(settings: Sequence[str], train: Path, test: Path) -> np.ndarray:
    found = predict(fit(init(train, "thrust", "sfc"), *settings), test, "--jacobian")
    return np.column_stack([found[:, :2], found[:, -6:]])


def peers_engine(name: str, train: Path, test: Path) -> np.ndarray:
    text = run(sys.executable, "-m", "benchmark.peers.fit_slopes", name, train, test)
    return np.loadtxt(io.StringIO(text), delimiter=",")


LONGER = (
    "model.hidden=[16,16,16,16,16]",
    "train.steps=300",
    "train.derivative_weight=0.01",
    "train.output_weights=[100,1]",
    "validation.fraction=0",
    "validation.patience=",
)

ENGINE_FITS = {
    "mlptrain, by `init`": partial(our_engine, ()),
    "mlptrain, longer": partial(our_engine, LONGER),
    "Gaussian process, Matérn": partial(peers_engine, "matern"),
    "Gaussian process, squared exponential": partial(peers_engine, "squared_exponential"),
    "JENN": partial(peers_engine, "jenn"),
    "SMT's RMTB": partial(peers_engine, "smt"),
}


def engine(_workloads: Sequence[Workload], _rounds: int, scratch: Path) -> None:
    """The engine table's values and slopes in five folds, beside peers."""
    source = Path(os.environ["MLPTRAIN_SAMPLE_DATA"], "engine.csv")
    names = source.read_text().partition("\n")[0].split(",")
    table = np.loadtxt(source, delimiter=",", skiprows=1)
    folds = np.random.default_rng(0).permutation(len(table)) % 5
    rows = []
    for name, contender in ENGINE_FITS.items():
        found = np.zeros_like(table[:, 3:])
        start = time.perf_counter()
        for fold in range(5):
            train = write_table(scratch / "train.csv", names, table[folds != fold])
            test = write_table(scratch / "test.csv", names, table[folds == fold])
            found[folds == fold] = contender(train, test)
        errors = np.sqrt(np.mean((found - table[:, 3:]) ** 2, axis=0)) / table[:, 3:].std(axis=0)
        seconds = (time.perf_counter() - start) / 5
        rows.append([name, *(f"{error:.1e}" for error in errors), f"{seconds:.0f}"])
    print_table(["", *names[3:], "Seconds"], rows)


def friedman(x: np.ndarray) -> np.ndarray:
    a, b, c, d, e = x.T
    return np.asarray(10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)


def waves(x: np.ndarray) -> np.ndarray:
    a, b, c, d, e = x.T
    return np.asarray(np.sin(3 * a + 2 * b) * np.exp(c) + np.cos(4 * d * e))


def ridge(x: np.ndarray) -> np.ndarray:
    a, b, c, d, e = x.T
    return np.asarray(np.sqrt(0.2 + a * b + c**2) / (1 + d + 2 * e * a))


def write_function(path: Path, function: Function, rows: int, seed: int, slopes: bool) -> Path:
    x = np.random.default_rng(seed).uniform(size=(rows, 5))
    names, columns = [*"abcde", "y"], [x, function(x)]
    for name, step in zip("abcde" if slopes else "", np.eye(5), strict=False):
        names.append(f"dy_d{name}")
        columns.append(function(x + 1e-30j * step).imag / 1e-30)
    return write_table(path, names, *columns)


def slopes(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The gain from derivatives on 60 rows, and their cost in a step of Adam."""
    rows = []
    for function in (friedman, waves, ridge):
        test = write_function(scratch / "test.csv", function, 5000, 100, False)
        plain, sloped = [], []
        for seed in range(rounds):
            config = init(write_function(scratch / "train.csv", function, 60, seed, True), "y")
            sloped.append(evaluate(fit(config), test)["rmse"])
            plain.append(evaluate(fit(config, "train.derivative_weight=0"), test)["rmse"])
        medians = (f"{statistics.median(errors):.2g}" for errors in (plain, sloped))
        gains = [without / given for without, given in zip(plain, sloped, strict=True)]
        rows.append([function.__name__, *medians, f"{min(gains):.0f} to {max(gains):.0f}"])
    print_table(["Test RMSE", "Values alone", "With slopes", "Gain"], rows)

    config = scratch / "adam.toml"
    config.write_text(
        f"data.file = '{write_function(scratch / 'many.csv', waves, 8192, 0, True)}'\n"
        "data.inputs = ['a', 'b', 'c', 'd', 'e']\ndata.targets = 'y'\nvalidation.fraction = 0\n"
        "[data.derivatives.y]\n" + "".join(f"{name} = 'dy_d{name}'\n" for name in "abcde")
    )

    def step(*settings: str) -> float:
        summary = json.loads((fit(config, *settings) / "summary.json").read_text())
        return float(summary["seconds_per_step"])

    rows = []
    for width, batch, steps in ((16, 32, 50_000), (64, 64, 5000), (256, 256, 200)):
        for activation in ("tanh", "silu", "relu"):
            own = [f"model.hidden={[width] * 4}", f"train.batch_size={batch}"]
            own += [f"train.steps={steps}", f"model.activation={activation}"]
            measures = {"plain": partial(step, *own, "data.derivatives=")}
            times = interleave(measures | {"slopes": partial(step, *own)}, rounds)
            cells = [with_spread(values, 1e-6) for values in times.values()]
            cells.append(f"{ratio(times['slopes'], times['plain']):.1f}")
            rows.append([f"{width}x4, {activation}, batch {batch}", *cells])
    print_table(["µs a step", "Plain", "With five slopes", "Ratio"], rows)


def write_rates(path: Path, rows: int, seed: int) -> Path:
    """Ten decades over the temperatures alone, and one more over the pressures."""
    random = np.random.default_rng(seed)
    temperature, pressure = random.uniform(300, 2000, rows), 10 ** random.uniform(4, 6, rows)
    rate = 1e13 * np.exp(-8127 / temperature) * np.sqrt(pressure / 1e5)
    return write_table(path, ["T", "pressure", "rate"], temperature, pressure, rate)


def arrhenius(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The relative error of a rate over ten decades, by `init` and one run."""
    test = write_rates(scratch / "test.csv", 10_000, 100)
    rows = []
    for seed in range(rounds):
        config = init(write_rates(scratch / "train.csv", 1000, seed), "rate")
        row = [str(seed)]
        for settings in ((), ("data.log=[]",)):
            errors = evaluate(fit(config, *settings), test)["outputs"][0]
            row += [f"{100 * errors[f'{kind}_relative_error']:.2g}%" for kind in ("median", "max")]
        rows.append(row)
    print_table(["Seed", "Median", "Largest", "Median without `data.log`", "Largest"], rows)


def write_noisy(path: Path, rows: int, seed: int) -> Path:
    """Student's t with three degrees of freedom, which grows twentyfold along b."""
    random = np.random.default_rng(seed)
    x = random.uniform(size=(rows, 3))
    noise = (0.02 + 0.38 * x[:, 1]) * random.standard_t(3, rows)
    return write_table(path, [*"abc", "y"], x, np.sin(6 * x[:, 0]) + x[:, 2] + noise)


def intervals(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """What 90% intervals cover under heavy-tailed noise that varies with an input."""
    test = write_noisy(scratch / "test.csv", 20_000, 100)
    _, b, _, y = np.loadtxt(test, delimiter=",", skiprows=1).T
    cases = {
        "`init`'s ensemble": (),
        "One network": ("ensemble.members=1",),
        "Five folds": ("ensemble.members=1", "validation.folds=5"),
    }
    rows = []
    for count in (1000, 5000):
        covered: dict[str, list[float]] = {name: [] for name in cases}
        narrowing: dict[str, list[float]] = {name: [] for name in cases}
        for seed in range(rounds):
            config = init(write_noisy(scratch / "train.csv", count, seed), "y")
            for name, settings in cases.items():
                low, high = predict(fit(config, *settings), test, "--interval", "0.9").T[-2:]
                covered[name].append(100 * np.mean((low <= y) & (y <= high)))
                narrowing[name].append((high - low)[b < 0.2].mean() / (high - low)[b > 0.8].mean())
        for name, shares in covered.items():
            spread = f"{min(shares):.1f} to {max(shares):.1f}%"
            cells = [f"{np.mean(shares):.1f}%", spread, f"{np.mean(narrowing[name]):.2f}"]
            rows.append([f"{name}, {count:,} rows", *cells])
    print_table(["", "Mean coverage", "Range", "Width, quiet over noisy fifth"], rows)
