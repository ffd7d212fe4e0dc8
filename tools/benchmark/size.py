"""Runs with very many members."""

import subprocess
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .engine import BUILD, pinned
from .timing import interleave, print_table, ratio, with_spread
from .workloads import Workload


def seconds_for(count: int, scratch: Path, endings: list[float]) -> float:
    """`endings` gets the time from the last member's end to the program's."""
    config = scratch / "members.toml"
    config.write_text(
        "data = {builtin = 'borehole', rows = 1000}\nmodel.hidden = [16, 16]\ntrain.steps = 20\n"
        f"ensemble.members = {count}\n"
    )
    command = [
        *pinned(1),
        str(BUILD / "mlptrain"),
        str(config),
        "--fresh",
        "-o",
        str(scratch / "run"),
    ]
    start = trained = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or ():
            trained = time.perf_counter() if "trials done" in line else trained
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    endings.append(time.perf_counter() - trained)
    return time.perf_counter() - start


def members(_: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """An ensemble of 200 tiny networks, and one of 2,000."""
    endings: dict[str, list[float]] = {"200": [], "2000": []}
    times = interleave(
        {count: partial(seconds_for, int(count), scratch, own) for count, own in endings.items()},
        rounds,
    )
    rows = [
        [
            f"{int(count):,}",
            with_spread(own),
            with_spread(endings[count]),
            f"{ratio(own, times['200']):.1f}×",
        ]
        for count, own in times.items()
    ]
    print_table(["Members", "In all, s", "Scoring, saving and the report, s", "Over 200"], rows)
