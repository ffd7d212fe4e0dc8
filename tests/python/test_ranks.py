"""The test runs this file on two ranks."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mlptrain import MLPRegressor


def on_each_rank():
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    model = MLPRegressor((), solver="lm", max_iter=20)
    x = pd.DataFrame(np.random.default_rng(comm.rank).normal(size=(50, 2)), columns=["a", "b"])
    y = x.a + 2 * x.b + 5 * comm.rank
    x["site"] = ["north", "south"][comm.rank]

    with pytest.raises(ValueError, match="same order"):
        model.fit(x[x.columns[::-1]] if comm.rank == 1 else x, y, comm=comm)
    with pytest.raises(ValueError, match="infinity"):
        model.fit(x.assign(a=np.inf) if comm.rank == 1 else x, y, comm=comm)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(x, y * np.nan if comm.rank == 0 else y, comm=comm)

    model.fit(x, y, comm=comm)
    assert "data.missing" not in model.config_
    both = pd.DataFrame({"a": 1, "b": 1, "site": ["north", "south"]})
    assert np.allclose(model.predict(both), [3, 8], atol=1e-3)


def test_ranks_share_their_categories_and_their_errors():
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    launcher = shutil.which("mpirun", path=f"{sys.base_prefix}/bin") or "mpirun"
    command = [launcher, "--oversubscribe", "-n", "2", sys.executable, "-m", "mpi4py", __file__]
    subprocess.run(command, env=os.environ | as_root, check=True, timeout=60)


if __name__ == "__main__":
    on_each_rank()
