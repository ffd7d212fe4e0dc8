"""One call of the library's training, and what it leaves."""

import csv
import json
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlptrain import _core
from mlptrain._ranks import gather
from mlptrain._settings import Settings, flatten, to_toml
from mlptrain._tables import Column


@dataclass
class Report:
    """A run's report. A notebook shows it, and `html` is the whole page."""

    html: str

    def __repr__(self) -> str:
        return "<mlptrain report>"

    def _repr_html_(self) -> str:
        # In a frame, the page's style and the notebook's leave each other alone.
        page = self.html.replace("&", "&amp;").replace('"', "&quot;")
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:800px;border:0"></iframe>'


@dataclass
class Outcome:
    net: _core.Net
    summary: dict[str, Any]
    report: Report
    losses: list[float]
    best: Settings  # The winner's, after a search.


def _read_best(file: Path) -> Settings:
    settings = flatten(tomllib.loads(file.read_text("utf-8"))) if file.exists() else {}
    return {
        path: value
        for path, value in settings.items()
        if path[0] in ("model", "optimizer", "train") and path[-1] != "init_from"
    }


def _read_files(folder: Path) -> tuple[Report, list[float], Settings]:
    page = folder / "report.html"
    with open(folder / "metrics.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.get("member", "0") == "0"]
    html = page.read_text("utf-8") if page.exists() else ""
    losses = [float(row["train_loss"]) for row in rows]
    return Report(html), losses, _read_best(folder / "best.toml")


@dataclass
class Training:
    x: NDArray[Any]
    y: NDArray[Any]
    inputs: list[Column]
    targets: list[Column]
    weights: NDArray[np.float64] | None
    comm: Any
    verbose: bool
    shown_at: float = 0

    def _show(self, step: int, steps: int, loss: float) -> None:
        if self.verbose and steps > 0 and time.monotonic() > self.shown_at + 1:
            self.shown_at = time.monotonic()
            print(f"step {step}/{steps}  loss {loss:.3g}", flush=True)

    def _call(
        self, run: Any, dtype: type, settings: Settings, folder: str, start: _core.Net | None
    ) -> Any:
        address = 0
        if self.comm is not None:
            from mpi4py import MPI  # Importing it starts MPI.

            address = MPI._addressof(self.comm)
        arrays: list[NDArray[Any]] = [np.ascontiguousarray(one, dtype) for one in (self.x, self.y)]
        columns = self.inputs, self.targets
        config = to_toml(settings)
        return run(*arrays, config, folder, *columns, self.weights, start, address, self._show)

    def suggest(self, settings: Settings) -> Settings:
        """What `mlptrain init` would choose."""
        return flatten(tomllib.loads(self._call(_core.suggest, np.float64, settings, "", None)))

    def run(self, settings: Settings, start: _core.Net | None, *, tunes: bool) -> Outcome:
        is_single = self.x.dtype == np.float32 and np.array_equal(self.y, self.y.astype(np.float32))
        dtype = np.float32 if all(gather(self.comm, is_single)) else np.float64
        # The report is made from a run's files. Only rank 0 writes any.
        with tempfile.TemporaryDirectory(prefix="mlptrain-") as folder:
            result = self._call(_core.tune if tunes else _core.fit, dtype, settings, folder, start)
            if self.comm is None:
                files = _read_files(Path(folder))
            else:
                files = self.comm.bcast(_read_files(Path(folder)) if self.comm.rank == 0 else None)
        return Outcome(result.net, json.loads(result.summary), *files)
