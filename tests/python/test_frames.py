"""Frames, labels and warm starts, as they come in a notebook."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mlptrain
from mlptrain import MLPClassifier, MLPRegressor

EXACT = {"hidden_layer_sizes": (), "solver": "lm", "max_iter": 20}
X = pd.DataFrame(np.random.default_rng(5).normal(size=(120, 2)).round(4), columns=["a", "b"])
Y = (X.a + 2 * X.b).rename("y")
KIND = np.arange(120) % 3


def reloaded(model):
    model.save("m.h5")
    return mlptrain.load("m.h5")


def test_a_category_is_found_under_another_spelling():
    model = MLPRegressor(**EXACT).fit(X.assign(k=pd.Categorical(KIND + 1)), Y + 10 * KIND)
    assert np.allclose(model.predict(X.assign(k=KIND + 1.0)), Y + 10 * KIND, atol=1e-3)
    with pytest.warns(UserWarning, match=r"'k' has \['7'\], which training never saw"):
        model.predict(X.assign(k=7))


def test_equal_values_of_two_types_may_share_a_column():
    x = X.assign(k=pd.Series([1, 1.0, "x"] * 40, dtype=object))
    y = Y + 5 * (KIND == 2)
    assert np.allclose(MLPRegressor(**EXACT).fit(x, y).predict(x), y, atol=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.assign(b=[Decimal(str(value)) for value in x.b]),
        lambda x: x.assign(b=x.b.astype(object)),
        lambda x: x.assign(b=pd.to_timedelta(x.b, unit="s")),
        pa.Table.from_pandas,
    ],
)
def test_numbers_of_any_type_are_numbers(change):
    model = MLPRegressor(**EXACT).fit(change(X), Y)
    assert list(model.feature_names_in_) == ["a", "b"]
    assert np.allclose(model.jacobian(X.head(1)), [1, 2], atol=1e-3)


def test_a_gap_is_filled_although_training_had_none():
    model = MLPRegressor(**EXACT, early_stopping=False).fit(X, Y)
    assert np.allclose(model.predict(X.assign(a=pd.NA)), X.a.mean() + 2 * X.b, atol=1e-3)


def test_a_column_named_sample_weight_is_an_input():
    x = X.rename(columns={"b": "sample_weight"})
    is_wrong = KIND == 0
    model = MLPRegressor(**EXACT).fit(x, Y + 9 * is_wrong, sample_weight=~is_wrong)
    assert np.allclose(model.predict(x), Y, atol=1e-3)


def test_a_loaded_model_names_a_missing_column():
    model = reloaded(MLPRegressor(**EXACT).fit(X, Y))
    with pytest.raises(ValueError, match=r"lacks the model's columns \['a'\]"):
        model.predict(X.rename(columns={"a": "z"}))
    with pytest.raises(FileNotFoundError):
        model.save("nowhere/m.h5")


@pytest.mark.parametrize("labels", [[False, True], ["01", "02"], [-1, 10], [1.0, 2.0], ["a", "1"]])
def test_labels_survive_saving(labels):
    model = MLPClassifier(max_iter=2).fit(X, np.array(labels)[KIND % 2])
    assert reloaded(model).predict(X).tolist() == model.predict(X).tolist()


def test_two_rows_are_both_trained_on():
    model = MLPClassifier((5,), solver="lbfgs", max_iter=50).fit([[0, 0], [1, 1]], [0, 1])
    assert model.predict([[1, 1], [0, 0]]).tolist() == [1, 0]


def test_a_tiny_table_is_split_if_that_is_asked_for():
    model = MLPRegressor(max_iter=2, early_stopping=True).fit(X[:8], Y[:8])
    assert model.summary_["validation"]["rows"] == 1


def test_no_step_gives_no_training_loss():
    with pytest.warns(UserWarning, match="It took no step"):
        model = MLPRegressor(config={"train.steps": 0, "data.scale": "none"}).fit(X, Y + 100)
    assert model.loss_ is None


def test_a_warm_fit_keeps_the_columns():
    x = X.assign(serial=[f"unit {row}" for row in range(120)])
    with pytest.warns(UserWarning, match="serial"):
        model = MLPRegressor(**EXACT, warm_start=True).fit(x, Y)
    for start in (reloaded(model).set_params(**EXACT, warm_start=True), model):
        assert np.allclose(start.fit(x[:12], Y[:12]).predict(x), Y, atol=1e-3)


def test_a_warm_fit_keeps_the_chosen_optimizer():
    y = np.sin(X.a) * X.b
    model = MLPRegressor(warm_start=True).fit(X, y)
    chosen, before = model.config_["optimizer.name"], 1 - model.score(X, y)
    model.set_params(max_iter=5).fit(X, y.to_numpy())
    assert model.config_["optimizer.name"] == chosen == "lm"
    assert 1 - model.score(X, y) < 10 * before
