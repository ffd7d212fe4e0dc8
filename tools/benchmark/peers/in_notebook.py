"""Runs in the environment of the Python package: fit ROWS EPOCHS MODULE, or parquet FILE ROWS."""

import importlib
import sys
import time
import warnings

import numpy as np


def fit(rows: int, epochs: int, module: str) -> None:
    """Prints the seconds, with net5's shape and the same settings for either module."""
    x = np.random.default_rng(0).normal(size=(rows, 8)).astype(np.float32)
    model = importlib.import_module(module).MLPRegressor(
        hidden_layer_sizes=(64,) * 4,
        batch_size=64,
        max_iter=epochs,
        early_stopping=False,
        n_iter_no_change=epochs,
        random_state=0,
    )
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    model.fit(x, np.sin(x[:, 0]) * x[:, 1])
    print(time.perf_counter() - start)


def parquet(path: str, rows: int) -> None:
    """As pandas writes it, with a million rows in a group."""
    pandas = importlib.import_module("pandas")
    table = pandas.DataFrame(np.random.default_rng(0).random((rows, 16))).add_prefix("c")
    table["c15"] = table.c0 * table.c1
    table.to_parquet(path)


if sys.argv[1] == "fit":
    fit(int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
else:
    parquet(sys.argv[2], int(sys.argv[3]))
