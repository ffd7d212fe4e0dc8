"""What comes before and after the steps: loading, streaming, planning and predicting."""

import io
import json
import subprocess
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .engine import BUILD, Engine, Layout, pinned
from .timing import calibrated, interleave, print_table, ratio, with_spread
from .workloads import WORKLOADS, Workload

COLUMNS = 20


def write_table(path: Path, form: str, megabytes: int) -> int:
    """Returns the number of rows."""
    text = io.StringIO()
    np.savetxt(text, 10 * np.random.default_rng(0).normal(size=(10_000, COLUMNS)), form, ",")
    repeats = round(megabytes * 1e6 / text.tell())
    with path.open("w") as file:
        file.write(",".join(f"c{column}" for column in range(COLUMNS)) + "\n")
        file.writelines([text.getvalue()] * repeats)
    return 10_000 * repeats


def seconds_in_pandas(path: Path) -> float:
    import pandas  # Only this study needs it.

    start = time.perf_counter()
    pandas.read_csv(path)
    return time.perf_counter() - start


def seconds_to_load(path: Path, peaks: list[float], build: Path = BUILD) -> float:
    config = path.with_suffix(".toml")
    config.write_text(f"data.file = '{path}'\nmodel.hidden = []\ntrain.steps = 1\n")
    run = path.with_suffix("")
    command = ["/usr/bin/time", "-f", "%M", *pinned(1), str(build / "mlptrain"), str(config)]
    command += ["--quiet", "--fresh", "--output", str(run)]
    said = subprocess.run(command, check=True, capture_output=True).stderr
    peaks.append(1024 * float(said.splitlines()[-1]))  # Warnings come before it.
    return float(json.loads((run / "summary.json").read_text())["time"]["loading"])


def loading(_: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """Reading, splitting and scaling a CSV file, beside pandas.read_csv."""
    rows = []
    for digits, megabytes in ((6, 100), (17, 100), (6, 1000)):
        path = scratch / "table.csv"
        table_bytes = 4 * COLUMNS * write_table(path, f"%.{digits}g", megabytes)
        peaks: list[float] = []
        measures = {
            "ours": partial(seconds_to_load, path, peaks),
            "pandas": partial(seconds_in_pandas, path),
        }
        times = interleave(measures, rounds)
        rows.append(
            [
                f"{megabytes:,} MB, {digits} digits",
                with_spread(times["ours"]),
                with_spread(times["pandas"]),
                f"{ratio(times['pandas'], times['ours']):.1f}×",
                f"{table_bytes / 1e6:.0f}",
                f"{max(peaks) / 1e6:.0f}",
            ]
        )
    print_table(["File", "mlptrain, s", "pandas, s", "Speed-up", "Table, MB", "Peak, MB"], rows)


def streaming(_: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The fashion workload on 4 GB from the page cache, under a budget of 512 MB and in memory."""
    workload = replace(WORKLOADS["fashion"], rows=1_260_000)
    rows = []
    for cores in (1, 2):
        engine = Engine(workload, Layout(cores=cores), scratch)
        measures = {
            budget: partial(engine.seconds_per_step, 3000, f"data.memory_budget={budget}")
            for budget in ("512MB", "16GB")
        }
        times = interleave(measures, rounds)
        cells = [with_spread(values, 1e-6) for values in times.values()]
        rows.append([str(cores), *cells, f"{ratio(times['16GB'], times['512MB']):.0%}"])
    print_table(["Cores", "Streamed, µs a step", "In memory", "Speed"], rows)


def planning(workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The step that `mlptrain plan` forecasts, over that of a real run."""

    def forecast(engine: Engine) -> float:
        config = engine.write_config(1000)
        command = [str(BUILD / "mlptrain"), "plan", str(config), "--json"]
        command += ["--ranks", str(engine.layout.ranks), "--set", "engine.threads=1"]
        return float(json.loads(subprocess.check_output(command))["seconds_per_step"])

    def cell(workload: Workload, ranks: int) -> str:
        engine = Engine(workload, Layout(cores=ranks, ranks=ranks, threads="1"), scratch)
        times = interleave(
            {"real": calibrated(engine, 1), "plan": partial(forecast, engine)}, rounds
        )
        return f"{ratio(times['plan'], times['real']):.2f}"

    print_table(
        ["Ranks", *(workload.name for workload in workloads)],
        ([str(ranks), *[cell(workload, ranks) for workload in workloads]] for ranks in (1, 2)),
    )
