"""The speed of Levenberg-Marquardt and of SOAP."""

import json
import shutil
import statistics
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .engine import BUILD, environment, pinned, yardstick
from .scaling import RANKS, simulate
from .timing import interleave, print_table, ratio, with_spread
from .workloads import Workload

LM = ["optimizer.name=lm", "model.activation=silu", "validation.fraction=0"]


def command_for(scratch: Path, settings: Sequence[str]) -> list[str]:
    config = scratch / "c.toml"
    config.write_text("data.builtin = 'borehole'")
    return [str(config), *(word for setting in settings for word in ("--set", setting))]


def train(
    scratch: Path, settings: Sequence[str], ranks: int = 1, threads: int = 1, cores: int = 1
) -> Any:
    output = scratch / "run"
    shutil.rmtree(output, ignore_errors=True)
    command = ["mpirun", "-n", str(ranks)] if ranks > 1 else pinned(max(cores, threads))
    command += [str(BUILD / "mlptrain"), *command_for(scratch, settings), "-q", "-o", str(output)]
    subprocess.run([*command, "--set", f"engine.threads={threads}"], env=environment(1), check=True)
    return json.loads((output / "summary.json").read_text())


def parameters_of(widths: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))


def lm(_: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """A step of Levenberg-Marquardt beside the float64 peak, and on two cores."""
    settings = [*LM, "data.rows=4000", "model.hidden=[20,20]", "train.steps=40"]
    operations = 4000 * parameters_of([8, 20, 20, 1]) ** 2

    def step(ranks: int, threads: int, *more: str) -> float:
        return float(train(scratch, [*settings, *more], ranks, threads)["seconds_per_step"])

    def side_by_side() -> float:
        """What the machine gives two cores that share nothing."""
        folders = [scratch / name for name in "ab"]
        for folder in folders:
            folder.mkdir(exist_ok=True)
        with ThreadPoolExecutor(2) as pool:
            runs = pool.map(lambda folder: train(folder, settings, cores=2), folders)
            return float(sum(run["seconds_per_step"] for run in runs) / 4)

    measures: dict[str, Callable[[], float]] = {
        "Rows × parameters² at the float64 peak": lambda: operations / (yardstick("peak") * 0.5e9),
        "One core": partial(step, 1, 1),
        "Two threads": partial(step, 1, 2),
        "Two ranks": partial(step, 2, 1),
        "Two separate runs at once, halved": side_by_side,
        "One core, `geodesic = false`": partial(step, 1, 1, "optimizer.geodesic=false"),
    }
    times = interleave(measures, rounds)
    peak = next(iter(times.values()))
    print_table(
        ["", "ms a step", "Of one core's peak", "Over one core"],
        [
            [
                name,
                with_spread(own, 1e-3),
                f"{ratio(peak, own):.0%}",
                f"{ratio(times['One core'], own):.2f}×",
            ]
            for name, own in times.items()
        ],
    )


def lm_scaling(_: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """Levenberg-Marquardt on 10 million rows, on a simulated cluster."""
    widths, rows = [8, 40, 39, 1], 10_000_000
    with h5py.File(scratch / "empty.h5", "w") as file:  # It takes no room: plan reads only sizes.
        file.create_dataset("x", (rows, widths[0]), "f4")
        file.create_dataset("y", (rows, 1), "f4")
    settings = [*LM, f"data.file={scratch / 'empty.h5'}", f"model.hidden={widths[1:-1]}"]
    count = parameters_of(widths)
    table = []
    for ranks in RANKS:
        command = [*pinned(1), str(BUILD / "mlptrain"), "plan", *command_for(scratch, settings)]
        plan = json.loads(subprocess.check_output([*command, "--json", "--ranks", str(ranks)]))
        own, node, network = (plan[f"{p}_seconds_per_step"] for p in ("compute", "node", "network"))
        # The whole triangle in float64, which is more than is sent, and the short messages.
        short = 55 * simulate("leaders", ranks, 0, max(2 * count, 16_384))
        simulated = simulate("leaders", ranks, own + node, count * (count + 1)) + short
        ideal = own * (rows / ranks) / (-(-rows // ranks // 24) * 24)
        parts = (own, node, simulated - own - node, network)
        table.append(
            [f"{ranks:,}", *(f"{1e3 * part:.1f}" for part in parts), f"{ideal / simulated:.0%}"]
        )
    header = [
        "Rows, ms",
        "Factor and solves, ms",
        "Network, ms",
        "`plan`'s network, ms",
        "Efficiency",
    ]
    print_table([f"Ranks, for {count:,} parameters (simulated)", *header], table)


def soap(_: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """How soon SOAP has the final validation loss of the best of 12 settings of Adam."""
    random = np.random.default_rng(0)
    x = random.random((120_000, 8))
    angles = np.cumsum(2 * np.pi * x[:, :4], axis=1)
    with h5py.File(scratch / "arm.h5", "w") as file:  # How far a planar arm of four links reaches.
        file["x"], file["y"] = x, np.abs(np.sum(x[:, 4:] * np.exp(1j * angles), axis=1))
    common = [
        f"data.file={scratch / 'arm.h5'}",
        "model.hidden=[128,128,128]",
        "model.activation=silu",
    ]
    common += ["optimizer.schedule=cosine", "optimizer.warmup_steps=100"]
    adams = [
        [
            *common,
            "train.epochs=40",
            f"train.batch_size={batch}",
            f"optimizer.learning_rate={rate}",
            f"optimizer.beta2={beta2}",
        ]
        for batch, rate in (
            (128, 3e-3),
            (128, 6e-3),
            (128, 1e-2),
            (512, 3e-3),
            (512, 1e-2),
            (512, 2e-2),
        )
        for beta2 in (0.95, 0.999)
    ]

    def loss(settings: list[str]) -> float:
        return float(train(scratch, settings)["validation"]["loss"])

    target, adam = min((loss(settings), settings) for settings in adams)
    base = [*common, "optimizer.name=soap", "train.batch_size=512"]
    base += ["optimizer.beta1=0.97", "optimizer.beta2=0.95"]
    for epochs in (6, 8, 9, 10, 11, 12, 16, 20, 30, 40):
        soaps = [
            [*base, f"optimizer.learning_rate={rate}", f"train.epochs={epochs}"]
            for rate in (0.015, 0.03)
        ]
        reached, chosen = min((loss(settings), settings) for settings in soaps)
        if reached <= target:
            break
    contenders = {"Adam": adam, "SOAP": chosen}
    times = interleave(
        {name: partial(seconds, scratch, own) for name, own in contenders.items()}, rounds
    )
    print_table(
        ["", "Settings", "Validation loss", "Seconds", "Of Adam's"],
        [
            [
                name,
                " ".join(own[len(common) :]),
                f"{value:.2e}",
                f"{statistics.median(times[name]):.1f}",
                f"{ratio(times[name], times['Adam']):.2f}",
            ]
            for (name, own), value in zip(contenders.items(), (target, reached), strict=True)
        ],
    )


def seconds(scratch: Path, settings: list[str]) -> float:
    return float(sum(train(scratch, settings)["time"].values()))
