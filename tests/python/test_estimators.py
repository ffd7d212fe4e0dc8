import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mlptrain
from mlptrain import MLPClassifier, MLPRegressor

SMALL = {"hidden_layer_sizes": (6,), "config": {"train.steps": 40}}
EXACT = {"hidden_layer_sizes": (), "solver": "lm", "max_iter": 20}


def samples(rows=200):
    x = np.random.default_rng(2).normal(size=(rows, 3))
    return x, x @ [1.0, 2.0, 3.0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arrays_give_the_bits_of_the_command_line(train, dtype):
    x, y = (array.astype(dtype) for array in samples())
    np.savez("d.npz", x=x, y=y[:, None])
    MLPRegressor(**SMALL, random_state=7).fit(x, y).save("fitted.h5")
    with open("fitted.h5", "rb") as fitted:
        assert fitted.read() == train("d.npz", "seed=7")


def test_a_frame_keeps_its_names_and_words(train, cli, frame):
    frame.to_csv("d.csv", index=False)
    train("d.csv")
    x = frame.drop(columns="wear")
    model = MLPRegressor(**SMALL).fit(x, frame.wear)
    assert list(model.feature_names_in_) == ["speed", "soil", "count"]
    assert np.array_equal(
        model.predict(x), mlptrain.load("run").predict(frame[frame.columns[::-1]])
    )
    model.save("m.h5")
    cli("predict", "m.h5", "d.csv", "-o", "p.csv", "--interval", "0.8")
    written = pd.read_csv("p.csv")
    assert np.allclose(model.predict_interval(x, 0.8), written[["wear_low", "wear_high"]].T)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(x[x.columns[::-1]])


def test_with_no_arguments_it_chooses_as_init_does(cli, frame):
    frame = frame[:120].assign(name=[f"row {i}" for i in range(120)])
    frame.to_csv("d.csv", index=False)
    cli("init", "d.csv", "--targets", "wear", "-o", "c.toml")
    cli("c.toml", "-o", "run")
    x = frame.drop(columns="wear")
    with pytest.warns(UserWarning, match="left out 'name'"):
        model = MLPRegressor().fit(x, frame.wear)
    assert np.array_equal(model.predict(x), mlptrain.load("run").predict(x))
    assert not model.jacobian(x)[:, :, 3].any()


def test_gaps_in_a_frame_are_filled_and_in_an_array_refused(frame):
    frame.loc[3, "speed"] = np.nan
    frame.loc[4, "soil"] = None
    x = frame.drop(columns="wear")
    assert np.isfinite(MLPRegressor(**SMALL).fit(x, frame.wear).predict(x)).all()
    with pytest.raises(ValueError, match="NaN"):
        MLPRegressor(**SMALL).fit(x[["speed"]].to_numpy(), frame.wear)


@pytest.mark.parametrize(
    "labels", [[10, 9, -1], ["10", "9", "NA"], [True, False, False], [2.0, 1.0, 5.0]]
)
def test_labels_come_back_as_they_were_given(labels):
    x, _ = samples()
    y = np.array(labels)[x.argmax(axis=1)]
    model = MLPClassifier((8,), solver="lbfgs", max_iter=30).fit(x, y)
    assert model.score(x, y) > 0.95
    assert list(model.classes_) == sorted(set(labels))
    assert np.array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(x), model.predict_proba(x)
    )


def test_weights_and_jacobians():
    x, y = samples()
    y[::2] = 50
    model = MLPRegressor(**EXACT).fit(x, y, sample_weight=np.arange(200) % 2)
    assert np.allclose(model.jacobian(x[:2]), [[[1, 2, 3]]] * 2, atol=1e-3)


def test_a_warm_start_goes_on_from_the_last_fit(frame):
    x = frame.drop(columns="wear")
    model = MLPRegressor(**SMALL, warm_start=True).fit(x, frame.wear)
    first, loss = model.predict(x), model.loss_
    model.set_params(config={"train.steps": 0}).fit(x[x.soil != "dry"], frame.wear[x.soil != "dry"])
    assert np.array_equal(model.predict(x), first)
    assert model.set_params(**SMALL).fit(x, frame.wear).loss_ < loss


def test_tune_export_and_report():
    x, y = samples(60)
    model = MLPRegressor(config={"tune": {"work": 1e8}}).tune(x, y, trials=2)
    assert len(model.summary_["ranking"]) == 2
    assert model.report()._repr_html_().startswith("<iframe")
    assert "<svg" in model.report().html
    model.export("net.onnx")
    assert np.array_equal(mlptrain.load("net.onnx").predict(x), model.predict(x))


def test_a_parallel_grid_search_pickles():
    x, y = samples()
    pipeline = make_pipeline(StandardScaler(), MLPRegressor((8,), max_iter=30))
    grid = {"mlpregressor__learning_rate_init": [1e-6, 3e-2]}
    search = pickle.loads(pickle.dumps(GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(x, y)))
    assert search.best_params_ == {"mlpregressor__learning_rate_init": 3e-2}
    assert search.score(x, y) > 0.95


def test_ctrl_c_from_a_thread_that_needs_the_gil_stops_a_fit():
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        MLPRegressor(config={"train.steps": 10**11}).fit(*samples())


def test_errors_are_pythons_own():
    with pytest.raises(ValueError, match="train.steps"):
        MLPRegressor(config={"train.stepz": 1}).fit(*samples())
    with pytest.raises(RuntimeError, match="diverged"):
        MLPRegressor(learning_rate_init=1e30, max_iter=5).fit(*samples())
    with pytest.raises(FileNotFoundError):
        mlptrain.load("none.h5")


def test_a_fit_starts_no_mpi():
    script = """if True:
        import ctypes, mlptrain, ssl, pyarrow.parquet
        mlptrain.MLPRegressor(max_iter=1).fit([[1], [2], [3]], [1, 2, 3])
        started = ctypes.c_int(7)
        ctypes.CDLL(mlptrain._core.__file__).MPI_Initialized(ctypes.byref(started))
        raise SystemExit(started.value)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_qr_and_svd_agree_with_numpy():
    stack = np.random.default_rng(3).normal(size=(2, 9, 4))
    q, r = mlptrain.qr(stack)
    assert np.allclose(q @ r, stack)
    assert np.allclose(abs(r), abs(np.linalg.qr(stack).R))
    u, s, vt = mlptrain.svd(stack[0].astype(np.float32), 2)
    assert (u.shape, vt.shape, s.dtype) == ((9, 2), (2, 4), np.float32)
    assert np.allclose(s, np.linalg.svd(stack[0]).S[:2])
