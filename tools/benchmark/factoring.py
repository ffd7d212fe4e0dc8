"""mlptrain qr and svd on two cores: their speed beside the peers, and their accuracy."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.sparse

from .engine import BUILD, ROOT, environment, pinned
from .timing import interleave, print_table, ratio, with_spread
from .workloads import Workload

CORES = 2
ROWS, COLUMNS, RANK = 7500, 2042, 680
RANDOM = np.random.default_rng(0)


def saved(matrix: Any, path: Path) -> Path:
    with h5py.File(path, "w") as file:
        file["A"] = matrix
    return path


def with_values(rows: int, values: Any) -> Any:
    """A random matrix that has these singular values."""
    left = np.linalg.qr(RANDOM.standard_normal((rows, len(values))))[0]
    right = np.linalg.qr(RANDOM.standard_normal((len(values), len(values))))[0]
    return (left * values) @ right


class Ours:
    """The real program: qr, or with a rank, svd."""

    def __init__(self, data: Path, rank: int = 0) -> None:
        self.output = data.with_name("factors.h5")
        command = ["svd", "--rank", str(rank)] if rank else ["qr"]
        self.arguments = [*command, str(data), "-o", str(self.output), "--json"]
        self.method = ""

    def seconds(self) -> float:
        command = [*pinned(CORES), str(BUILD / "mlptrain"), *self.arguments]
        report = json.loads(subprocess.check_output(command, env=environment(CORES)))
        self.method = report["method"]
        return float(report["compute_seconds"])

    def read(self, name: str) -> Any:
        with h5py.File(self.output) as file:
            return file[name][()].astype(np.float64)


class Rival:
    """A peer, with the faster of MKL and OpenBLAS."""

    def __init__(self, peer: str, data: Path, rank: int = 0) -> None:
        self.arguments = [peer, str(data), str(rank)]
        self.libraries = ["", str(Path(sys.prefix) / "lib" / "libopenblas.so.0")]
        self.values: list[float] = []

    def seconds(self) -> float:
        times = {library: self.run(library) for library in self.libraries}
        self.libraries = [min(times, key=times.__getitem__)]
        return min(times.values())

    def run(self, library: str) -> float:
        command = [*pinned(CORES), sys.executable, "-m", "benchmark.peers.factor", *self.arguments]
        settings = environment(CORES) | {"LD_PRELOAD": library}
        report = json.loads(subprocess.check_output(command, env=settings, cwd=ROOT / "tools"))
        self.values = report["values"]
        return float(report["seconds"])


def qr_errors(stack: Any, path: Path) -> list[str]:
    """The worst of a stack, in epsilons."""
    ours = Ours(saved(stack, path))
    ours.seconds()
    q, r = ours.read("Q"), ours.read("R")
    norm = partial(np.linalg.norm, ord=2, axis=(1, 2))
    errors = norm(q.mT @ q - np.eye(q.shape[2])), norm(stack - q @ r) / norm(stack)
    return [f"{error.max() / np.finfo(stack.dtype).eps:.1f}" for error in errors]


def qr(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """100 QRs of 3000 x 60 beside PyTorch and NumPy, and the errors on hard matrices."""
    stack = RANDOM.standard_normal((100, 3000, 60))
    spectra = [np.logspace(0, -decades, 60) for decades in np.arange(0, 15.1, 0.25)]
    spectra += [np.arange(60) < rank for rank in (1, 30, 59)]
    hard = np.stack([with_values(3000, values) for values in spectra])
    rows = []
    for precision in ("float64", "float32"):
        data = saved(stack.astype(precision), scratch / "stack.h5")
        measures = {"ours": Ours(data).seconds}
        measures |= {peer: Rival(peer, data).seconds for peer in ("torch", "numpy")}
        samples = interleave(measures, rounds)
        lead = min(ratio(samples[peer], samples["ours"]) for peer in ("torch", "numpy"))
        times = [with_spread(values, 1e-3) for values in samples.values()]
        errors = qr_errors(hard.astype(precision), scratch / "hard.h5")
        rows.append([precision, *times, f"{lead:.1f}×", *errors])
    header = ["QR, ms", "mlptrain", "PyTorch", "NumPy", "Lead", "‖QᵀQ − I‖", "‖A − QR‖/‖A‖"]
    print_table(header, rows)


def race_svd(name: str, data: Path, dense: Any, peers: dict[str, str], rounds: int) -> None:
    exact = np.linalg.svd(dense, compute_uv=False)[:RANK]

    def error(values: Any) -> str:
        return f"{np.abs(values / exact - 1).max():.1e}"

    ours = Ours(data, RANK)
    rivals = {title: Rival(peer, data, RANK) for title, peer in peers.items()}
    measures: dict[str, Callable[[], float]] = {"ours": ours.seconds}
    samples = interleave(measures | {title: r.seconds for title, r in rivals.items()}, rounds)
    rows = [[f"mlptrain, `{ours.method}`", with_spread(samples["ours"]), "", error(ours.read("S"))]]
    for title, rival in rivals.items():
        lead = f"{ratio(samples[title], samples['ours']):.2f}×"
        is_centred = peers[title] == "pca"
        worst = "" if is_centred else error(rival.values)
        rows.append([title, with_spread(samples[title]), lead, worst])
    print_table([name, "Seconds", "Our lead", "Worst relative error"], rows)


def svd(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The top 680 triplets of a dense 7500 x 2042 matrix, beside scikit-learn."""
    matrix = RANDOM.standard_normal((ROWS, COLUMNS))
    peers = {"`TruncatedSVD`": "truncated", "`PCA`, `covariance_eigh`": "pca"}
    race_svd("Dense", saved(matrix, scratch / "dense.h5"), matrix, peers, rounds)


def sparse(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The same at a density of 0.5%."""
    matrix = scipy.sparse.random_array((ROWS, COLUMNS), density=0.005, format="csr", rng=RANDOM)
    data = scratch / "sparse.npz"
    scipy.sparse.save_npz(data, matrix)
    race_svd("Sparse", data, matrix.toarray(), {"`TruncatedSVD`": "truncated"}, rounds)


def flat(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """A few triplets of large sparse matrices with flat spectra, beside SciPy's svds."""
    table = []
    for rows, columns, rank in ((200_000, 10_000, 5), (60_000, 30_000, 20), (30_000, 24_000, 80)):
        matrix = scipy.sparse.random_array(
            (rows, columns), density=3e-4, format="csr", rng=RANDOM, data_sampler=RANDOM.normal
        )
        data = scratch / "flat.npz"
        scipy.sparse.save_npz(data, matrix)
        ours, rival = Ours(data, rank), Rival("svds", data, rank)
        samples = interleave({"ours": ours.seconds, "svds": rival.seconds}, rounds)
        table.append(
            [
                f"{rows:,} × {columns:,} to {rank}",
                *map(with_spread, samples.values()),
                f"{ratio(samples['svds'], samples['ours']):.2f}×",
                f"{np.abs(ours.read('S') / rival.values - 1).max():.0e}",
            ]
        )
    print_table(["Seconds", "mlptrain", "`svds`", "Our lead", "Difference"], table)


def decades(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The same where the kept values span eight decades."""
    matrix = with_values(ROWS, 10 ** np.maximum(-8 * np.arange(COLUMNS) / (RANK - 1), -10))
    race_svd("Eight decades", saved(matrix, scratch / "decades.h5"), matrix, {}, rounds)


def taller(_workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """What ten times the rows cost qr and svd."""
    table = []
    for rows, columns, rank in ((100_000, 60, 0), (30_000, 200, 20), (ROWS, COLUMNS, RANK)):
        matrix = RANDOM.standard_normal((10 * rows, columns))
        few = Ours(saved(matrix[:rows], scratch / "few.h5"), rank)
        many = Ours(saved(matrix, scratch / "many.h5"), rank)
        samples = interleave({"few": few.seconds, "many": many.seconds}, rounds)
        name = f"{rows:,} × {columns:,}, " + (f"svd to {rank}" if rank else "qr")
        times = [with_spread(values, 1e-3) for values in samples.values()]
        table.append([name, *times, f"{ratio(samples['many'], samples['few']):.1f}×"])
    print_table(["Float64", "ms", "With ten times the rows", "Ratio"], table)
