"""This build beside an earlier release, whose build folder MLPTRAIN_RELEASE_BUILD names."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from .around_training import seconds_to_load, write_table
from .engine import BUILD, ROOT, Engine, Layout
from .timing import calibrated, interleave, print_table, ratio, with_spread
from .workloads import Workload


def release(workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """A step and CSV loading, over their times in the release that `.ci/full release` builds."""
    earlier = Path(os.environ.get("MLPTRAIN_RELEASE_BUILD", ROOT / "build-release" / "build"))
    builds = {"release": earlier, "ours": BUILD}
    rows = []

    def add_row(name: str, measures: dict[str, Callable[[], float]], unit: float) -> None:
        times = interleave(measures, rounds)
        spreads = [with_spread(times[build], unit) for build in builds]
        rows.append([name, *spreads, f"{ratio(times['ours'], times['release']):.3f}"])

    for workload in workloads:
        engines = {
            name: Engine(workload, Layout(build=build), scratch) for name, build in builds.items()
        }
        steps = max(4, round(0.6 / calibrated(engines["release"], 0.2)()))
        measures: dict[str, Callable[[], float]] = {
            name: partial(engine.seconds_per_step, steps) for name, engine in engines.items()
        }
        add_row(f"{workload.name}, µs a step", measures, 1e-6)
    for digits in (6, 17):
        path = scratch / "table.csv"
        write_table(path, f"%.{digits}g", 100)
        measures = {
            name: partial(seconds_to_load, path, [], build) for name, build in builds.items()
        }
        add_row(f"100 MB of CSV, {digits} digits, ms", measures, 1e-3)
    print_table(["", "Release", "This build", "Ratio"], rows)
