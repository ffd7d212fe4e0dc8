"""mlptrain against itself: more cores, long runs, more rows, and the rules behind "auto"."""

import csv
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from .engine import BUILD, ROOT, Engine, Layout, pinned, yardstick
from .peer_process import PEERS, PeerProcess
from .timing import Samples, calibrated, interleave, print_table, ratio, with_spread
from .workloads import WORKLOADS, Workload

GRID_WIDTHS = (8, 16, 32, 64, 100, 128, 257, 512, 1024, 2048)
GRID_BATCHES = (1, 2, 4, 8, 16, 32, 100, 256, 1024, 4096)


def race(
    workload: Workload, layouts: dict[str, Layout], scratch: Path, seconds: float
) -> dict[str, Callable[[], float]]:
    return {
        name: calibrated(Engine(workload, layout, scratch), seconds)
        for name, layout in layouts.items()
    }


def cores(workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """Two cores over one, as threads and as ranks."""
    layouts = {
        "one core": Layout(),
        'threads = "auto"': Layout(cores=2),
        "two threads": Layout(cores=2, threads="2"),
        "two ranks": Layout(cores=2, ranks=2),
    }
    results: list[Samples] = []
    for workload in workloads:
        measures = race(workload, layouts, scratch, 0.5)
        results.append(interleave(measures | {"latency": partial(yardstick, "latency")}, rounds))

    def speed_up(samples: Samples, name: str) -> str:
        each = [one / two for one, two in zip(samples["one core"], samples[name], strict=True)]
        return (
            f"{ratio(samples['one core'], samples[name]):.2f}× ({min(each):.2f} to {max(each):.2f})"
        )

    rows = [[name, *(speed_up(samples, name) for samples in results)] for name in list(layouts)[1:]]
    latencies = [f"{min(s['latency']):.0f} to {max(s['latency']):.0f}" for s in results]
    header = ["Over one core: median (range)", *(workload.name for workload in workloads)]
    print_table(header, [*rows, ["core to core, ns", *latencies]])


def tiles(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """What engine.reproducible costs on two cores."""
    rows = []
    for name, count in (("net5", 2), ("wide", 8)):
        workload = WORKLOADS[name]
        tiled = ("engine.reproducible=true", f"train.tile_rows={workload.batch // count}")
        for backend in ("fused", "onednn"):
            plain = Layout(backend, cores=2, threads="2")
            layouts = {"plain": plain, "tiled": replace(plain, settings=tiled)}
            samples = interleave(race(workload, layouts, scratch, 0.3), rounds)
            cost = ratio(samples["tiled"], samples["plain"]) - 1
            rows.append([f"{name} in {count} tiles, `{backend}`", f"{cost:+.0%}"])
    print_table(["Reproducible, on two threads", "Time a step"], rows)


def saving(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """What a checkpoint every second costs on fashion."""
    rows = []
    for cores in (1, 2):
        engine = Engine(WORKLOADS["fashion"], Layout(cores=cores, threads="1"), scratch)
        engine.seconds_per_step(1)

        def command(every: int, engine: Engine = engine) -> float:
            start = time.perf_counter()
            engine.seconds_per_step(1200, f"checkpoint.every_seconds={every}")
            return time.perf_counter() - start

        samples = interleave({"never": partial(command, 0), "often": partial(command, 1)}, rounds)
        rows.append([str(cores), f"{ratio(samples['often'], samples['never']) - 1:+.1%}"])
    print_table(["Cores, for one thread", "Whole command"], rows)


def sweep(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The whole command for a sweep of eight equal members, on two ranks and on one."""

    def command(ranks: int) -> float:
        layout = Layout(cores=ranks, ranks=ranks, threads="1")
        engine = Engine(WORKLOADS["net5"], layout, scratch)
        start = time.perf_counter()
        engine.seconds_per_step(20_000, f"sweep.seed={list(range(8))}")
        return time.perf_counter() - start

    WORKLOADS["net5"].data_file(scratch)
    samples = interleave({"1": partial(command, 1), "2": partial(command, 2)}, rounds)
    rows = [[n, with_spread(s), f"{ratio(samples['1'], s):.2f}×"] for n, s in samples.items()]
    print_table(["Ranks", "seconds", "speed-up"], rows)


def late_over_early(engine: Engine) -> float:
    engine.seconds_per_step(50_000, "validation.every_steps=1000")
    with (engine.output / "metrics.csv").open() as file:
        at = {int(row["step"]): float(row["seconds"]) for row in csv.DictReader(file)}
    return (at[50_000] - at[45_000]) / (at[6_000] - at[1_000])


def steady(workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """Whether a step gets slower late in a run, or on ten times the rows."""
    rows = []
    for workload in workloads:
        for backend in ("auto", "onednn"):
            small = Engine(workload, Layout(backend), scratch)
            large = Engine(replace(workload, rows=10 * workload.rows), Layout(backend), scratch)
            measures = {"small": calibrated(small, 0.5), "large": calibrated(large, 0.5)}
            if workload.flops < 1e7:  # The others take minutes for 50,000 steps.
                measures["late"] = partial(late_over_early, small)
            samples = interleave(measures, rounds)
            late = with_spread(samples["late"]) if "late" in samples else "not run"
            more_rows = f"{ratio(samples['large'], samples['small']):.2f}"
            rows.append([f"{workload.name}, `{backend}`", late, more_rows])
    print_table(
        ["Time a step", "steps 45,000-50,000 over 1,000-6,000", "10× the rows over 1×"], rows
    )


def whole(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The whole net5 command, against only the 50,000 steps of Keras's `fit`, on one core."""

    def command(backend: str) -> float:
        shutil.rmtree(scratch / "run", ignore_errors=True)
        words = [
            *pinned(1),
            str(BUILD / "mlptrain"),
            str(ROOT / "configs" / "net5.toml"),
            "--quiet",
        ]
        words += ["--output", str(scratch / "run"), "--set", f"engine.backend={backend}"]
        start = time.perf_counter()
        subprocess.run(words, check=True)
        return time.perf_counter() - start

    fit = next(peer for peer in PEERS if peer.variant == "fit")
    with closing(PeerProcess(fit, WORKLOADS["net5"], 1, openblas=False)) as keras:
        keras.seconds_per_step(10)
        measures: dict[str, Callable[[], float]] = {
            fit.name: lambda: 50_000 * keras.seconds_per_step(50_000),
            "mlptrain, as shipped (`onednn`)": partial(command, "onednn"),
            "mlptrain, `auto`": partial(command, "auto"),
        }
        samples = interleave(measures, rounds)
    print_table(
        ["net5, 50,000 steps", "seconds", "over Keras"],
        [
            [name, with_spread(s), f"{ratio(samples[fit.name], s):.1f}×"]
            for name, s in samples.items()
        ],
    )


def print_grid(title: str, cell: Callable[[Workload], str]) -> None:
    def workload(width: int, batch: int) -> Workload:
        return Workload("grid", (width, width, width, width), batch, max(1024, batch))

    print_table(
        [title, *map(str, GRID_BATCHES)],
        (
            [str(width), *[cell(workload(width, batch)) for batch in GRID_BATCHES]]
            for width in GRID_WIDTHS
        ),
    )


def backends(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The other back end's time over that of the one which "auto" takes."""

    def cell(workload: Workload) -> str:
        auto = Engine(workload, Layout(), scratch)
        measures = {"auto": calibrated(auto, 0.05)}
        other = "onednn" if auto.summary["backend"] == "fused" else "fused"
        samples = interleave(
            measures | race(workload, {other: Layout(other)}, scratch, 0.05), rounds
        )
        return f"{ratio(samples[other], samples['auto']):.2f}{'*' * (other == 'fused')}"

    print_grid("width \\ batch", cell)
    print('* marks where "auto" takes oneDNN.')


def threads(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """One thread's time over that of two."""

    def cell(workload: Workload) -> str:
        auto = Engine(workload, Layout(cores=2), scratch)
        auto.seconds_per_step(1)
        layouts = {"one": Layout(), "two": Layout(cores=2, threads="2")}
        samples = interleave(race(workload, layouts, scratch, 0.1), rounds)
        return f"{ratio(samples['one'], samples['two']):.2f}{'*' * (auto.summary['threads'] > 1)}"

    print_grid("width \\ batch", cell)
    print('* marks where "auto" takes two threads.')
