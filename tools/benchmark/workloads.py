"""The networks that are timed, and their data."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np


@dataclass(frozen=True)
class Workload:
    """Mean squared error and Adam."""

    name: str
    widths: tuple[int, ...]
    batch: int
    rows: int
    activation: str = "relu"

    @property
    def flops(self) -> int:
        """Of a step: three products a layer, less the first layer's input gradient."""
        weights = [inputs * outputs for inputs, outputs in pairwise(self.widths)]
        return 2 * self.batch * (3 * sum(weights) - weights[0])

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        """The targets can be learned. Random ones would leave more ReLUs at zero."""
        random = np.random.default_rng(0)
        inputs = random.standard_normal((self.rows, self.widths[0]), np.float32)
        first = random.standard_normal((self.widths[0], 16), np.float32) / self.widths[0] ** 0.5
        second = random.standard_normal((16, self.widths[-1]), np.float32)
        targets = np.tanh(inputs @ first) @ second
        return inputs, targets / targets.std()

    def data_file(self, folder: Path) -> Path:
        path = folder / f"{self.rows}x{self.widths[0]}x{self.widths[-1]}.h5"
        if not path.exists():
            with h5py.File(path, "w") as file:
                file["x"], file["y"] = self.data()
        return path


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("tiny", (4, 16, 16, 16, 16, 1), 32, 102_400),
        Workload("net5", (8, 64, 64, 64, 64, 1), 64, 102_400),
        Workload("fashion", (784, 256, 256, 256, 256, 10), 128, 16_384),
        Workload("wide", (124, 768, 640, 512, 640, 640, 128), 1024, 16_384),
    )
}
