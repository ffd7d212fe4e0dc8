"""Factors the matrix in a file with one peer. Prints the seconds, and any singular values."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import h5py
import numpy as np
import scipy.sparse


def prepare(peer: str, matrix: Any, rank: int) -> Callable[[], Any]:
    if peer == "numpy":
        return partial(np.linalg.qr, matrix)
    if peer == "torch":
        import torch

        return partial(torch.linalg.qr, torch.from_numpy(matrix))

    if peer == "svds":
        from scipy.sparse.linalg import svds

        return lambda: SimpleNamespace(singular_values_=svds(matrix, rank, rng=0)[1][::-1])

    from sklearn.decomposition import PCA, TruncatedSVD

    if peer == "pca":
        model = PCA(rank, svd_solver="covariance_eigh")
    else:
        model = TruncatedSVD(rank, random_state=0)
    return lambda: (model.fit_transform(matrix), model)[1]


def main() -> None:
    peer, path, rank = sys.argv[1:]
    matrix = scipy.sparse.load_npz(path) if path.endswith(".npz") else h5py.File(path)["A"][()]
    prepare(peer, matrix[:20], 2)()  # Loading libraries and starting threads are not timed.
    work = prepare(peer, matrix, int(rank))
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    values = getattr(result, "singular_values_", np.empty(0))
    print(json.dumps({"seconds": seconds, "values": values.tolist()}))


if __name__ == "__main__":
    main()
