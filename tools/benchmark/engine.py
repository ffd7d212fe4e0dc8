"""Runs the real mlptrain program, and the yardstick beside it."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .workloads import Workload

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MLPTRAIN_BUILD", ROOT / "build"))


def pinned(cores: int) -> list[str]:
    """The start of a command that runs on this many cores."""
    chosen = sorted(os.sched_getaffinity(0))[-cores:]
    return ["taskset", "-c", ",".join(map(str, chosen))]


def environment(threads: int) -> dict[str, str]:
    """Ours, without anything that would hold a library back."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    names = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return kept | dict.fromkeys(names, str(threads)) | as_root


def yardstick(what: str) -> float:
    command = [*pinned(2 if what == "latency" else 1), str(BUILD / "mlptrain_yardstick"), what]
    return float(subprocess.check_output(command, env=environment(1)))


@dataclass(frozen=True)
class Layout:
    backend: str = "auto"
    cores: int = 1
    ranks: int = 1
    threads: str = "auto"
    settings: tuple[str, ...] = ()
    build: Path = BUILD


class Engine:
    """Trains one workload in one layout, on shuffled rows from a file."""

    def __init__(self, workload: Workload, layout: Layout, scratch: Path) -> None:
        self.workload = workload
        self.layout = layout
        self.scratch = scratch
        self.output = scratch / "run"
        self.summary: dict[str, Any] = {}

    def write_config(self, steps: int) -> Path:
        config = self.scratch / "workload.toml"
        config.write_text(
            f"data.file = '{self.workload.data_file(self.scratch)}'\n"
            "data.samples = 'rows'\n"
            "data.scale = 'none'\n"
            "validation.fraction = 0\n"
            f"model.hidden = {list(self.workload.widths[1:-1])}\n"
            f"model.activation = '{self.workload.activation}'\n"
            f"train.steps = {steps}\n"
            f"train.batch_size = {self.workload.batch}\n"
            f"engine.backend = '{self.layout.backend}'\n"
        )
        return config

    def seconds_per_step(self, steps: int, *settings: str) -> float:
        config = self.write_config(steps)
        ranks = self.layout.ranks
        command = ["mpirun", "-n", str(ranks)] if ranks > 1 else pinned(self.layout.cores)
        command += [str(self.layout.build / "mlptrain"), str(config)]
        command += ["--quiet", "--output", str(self.output)]
        for setting in (f"engine.threads={self.layout.threads}", *self.layout.settings, *settings):
            command += ["--set", setting]
        shutil.rmtree(self.output, ignore_errors=True)
        subprocess.run(command, env=environment(1), check=True)
        self.summary = json.loads((self.output / "summary.json").read_text())
        return float(self.summary["seconds_per_step"])
