"""Networks from other tools, against their own predictions."""

import json
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from sklearn import neural_network
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mlptrain

FIXTURES = Path(__file__).parents[1] / "fixtures" / "onnx"
X = np.random.default_rng(0).normal(size=(60, 4)).astype(np.float32)


def save_sklearn(model):
    onnx.save(to_onnx(model, X[:1]), "net.onnx")


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
@pytest.mark.parametrize("outputs", [1, 2])
def test_scikit_learns_regressors(activation, outputs):
    network = neural_network.MLPRegressor(
        hidden_layer_sizes=(5, 1, 3), activation=activation, max_iter=5, random_state=0
    )
    source = make_pipeline(StandardScaler(), network).fit(3 * X + 1, X[:, :outputs].squeeze())
    save_sklearn(source)
    assert np.abs(mlptrain.load("net.onnx").predict(X) - source.predict(X)).max() < 1e-5


@pytest.mark.parametrize("labels", [[3, 7], ["a", "b", "c"], ["10", "8", "9"]])
def test_scikit_learns_classifiers(cli, labels):
    source = neural_network.MLPClassifier((5,), max_iter=5, random_state=0).fit(
        X, np.resize(labels, 60)
    )
    save_sklearn(source)
    model = mlptrain.load("net.onnx")
    order = np.argsort(model.classes_.astype(source.classes_.dtype))
    assert np.abs(model.predict_proba(X)[:, order] - source.predict_proba(X)).max() < 1e-5

    pd.DataFrame(X).add_prefix("c").assign(kind=np.resize(labels, 60)).to_csv("d.csv", index=False)
    Path("c.toml").write_text("data.file = 'd.csv'\nmodel.init_from = 'net.onnx'\ntrain.steps = 0")
    cli("c.toml", "-o", "run")
    assert list(mlptrain.load("run").predict(X).astype(str)) == list(source.predict(X).astype(str))
    assert "trained with relu" in cli("c.toml", "--set", "model.activation=tanh", code=2)


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.onnx")))
def test_pytorch_and_keras(name):
    model = mlptrain.load(FIXTURES / f"{name}.onnx")
    kept = np.load(FIXTURES / "predictions.npz")
    predict = getattr(model, "predict_proba", model.predict)
    assert (
        np.abs(
            predict(kept["x"]).reshape(len(kept["x"]), -1)[:, -kept[name].shape[1] :] - kept[name]
        ).max()
        < 1e-5
    )


@pytest.mark.parametrize("scales", [False, True])
def test_training_starts_from_the_graph(cli, scales):
    network = neural_network.MLPRegressor(hidden_layer_sizes=(5, 3), activation="tanh", max_iter=5)
    source = (make_pipeline(StandardScaler(), network) if scales else network).fit(
        3 * X + 1, X[:, 0]
    )
    save_sklearn(source)
    pd.DataFrame(X, columns=list("abcd")).assign(wear=X[:, 1]).to_csv("d.csv", index=False)
    Path("c.toml").write_text("data.file = 'd.csv'\nmodel.init_from = 'net.onnx'\ntrain.steps = 0")
    cli("c.toml", "-o", "run")
    for model in ("run", "net.onnx"):
        cli("predict", model, "d.csv", "-o", "p.npy")
        assert np.abs(np.load("p.npy")[:, 0] - source.predict(X)).max() < 1e-5
    assert json.loads(cli("inspect", "net.onnx", "--json"))["widths"] == [4, 5, 3, 1]
    assert "Finished 50 steps" in cli("c.toml", "-o", "run", "--set", "train.steps=50")
    assert "Set hidden = [5, 3]" in cli("c.toml", "--set", "model.hidden=[9]", code=2)


@pytest.mark.parametrize(
    "settings",
    [
        ["data.inputs=[speed,count]", "model.activation=gelu"],
        [
            "data.inputs=[speed,count]",
            "data.targets=soil",
            "train.loss=cross_entropy",
            "model.activation=silu",
        ],
        ["ensemble.members=2", "data.bins=4", "data.scale=robust"],
    ],
)
def test_our_own_files_come_back(cli, train, frame, settings):
    frame.assign(count=frame["count"] + 1e9).to_csv("d.csv", index=False)
    train("d.csv", *settings)
    cli("export", "run", "-o", "net.onnx")
    onnx.checker.check_model("net.onnx")
    for model, output in (("run", "a.csv"), ("net.onnx", "b.csv")):
        cli("predict", model, "d.csv", "-o", output)
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.read_csv("b.csv"), rtol=0, atol=1e-5)
    cli("export", "net.onnx", "-o", "net.c")

    # As version 1.0.0 wrote it, the graph alone gives back a single network.
    file = onnx.load("net.onnx")
    file.ClearField("training_info")
    onnx.save(file, "net.onnx")
    is_single = "ensemble.members=2" not in settings
    cli("predict", "net.onnx", "d.csv", "-o", "c.csv", code=0 if is_single else 2)
    if is_single:
        expected = pd.read_csv("a.csv").iloc[:, 0]
        pd.testing.assert_series_equal(
            pd.read_csv("c.csv").iloc[:, 0], expected, check_names=False, atol=1e-5
        )


def test_a_graph_that_scales_and_ends_in_logits_takes_the_datas_classes(cli):
    source = FIXTURES / "keras-relu.onnx"
    pd.DataFrame(X).add_prefix("c").assign(kind=["cat", "dog"] * 30).to_csv("d.csv", index=False)
    Path("c.toml").write_text(f"data.file = 'd.csv'\nmodel.init_from = '{source}'\ntrain.steps = 0")
    cli("c.toml", "-o", "run", "--set", "train.loss=cross_entropy")
    odds = mlptrain.load("run").predict_log_proba(X) @ [1, -1]
    assert np.allclose(odds, mlptrain.load(source).predict(X) @ [1, -1], atol=1e-5)


@pytest.mark.parametrize(
    ("middle", "cause"),
    [
        (helper.make_node("Conv", ["h", "w"], ["a"], "odd"), "is not part of a dense network"),
        (helper.make_node("Add", ["h", "x"], ["a"], "odd"), "joins two branches"),
        (helper.make_node("LeakyRelu", ["h"], ["a"], "odd", alpha=0.2), "none of ReLU"),
        (helper.make_node("Tanh", ["h"], ["a"], "odd"), "another activation than the ReLU"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_its_node(cli, middle, cause):
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["z"]),
        helper.make_node("Relu", ["z"], ["r"]),
        helper.make_node("MatMul", ["r", "w"], ["h"]),
        middle,
        helper.make_node("MatMul", ["a", "w"], ["y"]),
    ]
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, 4])] for name in "xy"
    ]
    graph = helper.make_graph(nodes, "net", *ends, [numpy_helper.from_array(X[:4], "w")])
    onnx.save(helper.make_model(graph), "net.onnx")
    said = cli("inspect", "net.onnx", code=2)
    assert f"'{middle.op_type}' node 'odd'" in said and cause in said


def test_no_damage_crashes_it():
    sound = (FIXTURES / "torch-batch-norm.onnx").read_bytes()
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(1500):
        damaged = bytearray(sound)
        damaged[random.integers(len(sound))] ^= 1 << random.integers(8)
        Path("net.onnx").write_bytes(damaged)
        try:
            mlptrain.load("net.onnx")
        except ValueError:
            refused += 1
    assert refused > 300
