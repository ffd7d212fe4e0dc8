"""From scikit-learn's parameters to a config."""

import json
import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

Settings = dict[tuple[str, ...], Any]

_KEYS = {
    "solver": "optimizer.name",
    "alpha": "optimizer.l2",
    "batch_size": "train.batch_size",
    "learning_rate_init": "optimizer.learning_rate",
    "max_iter": "train.epochs",
    "momentum": "optimizer.momentum",
    "validation_fraction": "validation.fraction",
    "beta_1": "optimizer.beta1",
    "beta_2": "optimizer.beta2",
    "epsilon": "optimizer.epsilon",
}
# Their entries are named by the user's columns, which may hold dots.
_TABLES = {("data", "derivatives"), ("data", "signed_log")}


def flatten(config: Mapping[str, Any], above: tuple[str, ...] = ()) -> Settings:
    """Of dotted keys, nested sections or both."""
    settings: Settings = {}
    for key, value in config.items():
        path = above + ((key,) if above[:2] in _TABLES else tuple(key.split(".")))
        settings |= flatten(value, path) if isinstance(value, Mapping) else {path: value}
    return settings


def to_toml(settings: Settings) -> str:
    def plain(value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else np.asarray(value).tolist()

    def text(value: Any) -> str:
        if isinstance(value, float):  # JSON and TOML spell infinity differently.
            return repr(float(value))
        return json.dumps(value, ensure_ascii=False, default=plain)

    return "".join(
        f"{'.'.join(map(text, path))} = {text(value)}\n"
        for path, value in settings.items()
        if value is not None
    )


def shapes_training(settings: Settings) -> bool:
    """Whether the user has a network or a way to train it in mind."""
    open_keys = {"loss", "time_limit", "class_weights", "output_weights"}
    return any(
        path[0] in ("model", "optimizer", "like", "sweep", "tune")
        or (path[0] == "train" and path[-1] not in open_keys)
        for path in settings
    )


def still_open(chosen: Settings, given: Settings) -> Settings:
    """What a warm start keeps of the way that was chosen to train. The net brings the rest."""
    if ("optimizer", "name") in given:
        return {path: value for path, value in chosen.items() if path[0] == "ensemble"}
    lengths = {("train", "epochs"), ("train", "steps")}
    replaced = lengths if lengths & given.keys() else set()
    return {
        path: value
        for path, value in chosen.items()
        if path[0] not in ("data", "model") and path not in replaced
    }


def _translate(name: str, value: Any, choices: dict[Any, Any]) -> Any:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but it must be one of {list(choices)}.")
    return choices[value]


def from_parameters(given: Mapping[str, Any]) -> Settings:
    """A parameter that is None sets nothing, and `config` comes last."""
    given = {name: value for name, value in given.items() if value is not None}
    config = {key: given[name] for name, key in _KEYS.items() if name in given}
    if "hidden_layer_sizes" in given:
        config["model.hidden"] = np.atleast_1d(given["hidden_layer_sizes"]).tolist()
    if (activation := given.get("activation")) == "identity":
        config["model.hidden"] = []
    elif activation is not None:  # The logistic function is a tanh that is scaled and shifted.
        config["model.activation"] = "tanh" if activation == "logistic" else activation
    if "alpha" in given:
        config["optimizer.l2_per_row"] = True
    if given.get("batch_size") == "auto":
        config["train.batch_size"] = 200
    if "learning_rate" in given:
        schedules = {"constant": "constant", "adaptive": "plateau", "invscaling": "cosine"}
        config["optimizer.schedule"] = _translate(
            "learning_rate", given["learning_rate"], schedules
        )
    if "shuffle" in given:
        config["train.shuffle"] = "epoch" if given["shuffle"] else "never"
    if "loss" in given:
        config["train.loss"] = _translate(
            "loss", given["loss"], {"squared_error": "mse", "huber": "huber"}
        )
    if given.get("early_stopping"):
        config["validation.patience"] = given.get("n_iter_no_change", 10)
    elif "early_stopping" in given:
        config |= {"validation.fraction": 0, "validation.patience": None}
    if isinstance(seed := given.get("random_state"), numbers.Integral):
        config["seed"] = seed
    elif seed is not None:
        config["seed"] = check_random_state(seed).randint(2**31 - 1)
    if os.environ.get("OMP_NUM_THREADS") == "1":  # As joblib sets it in its workers.
        config["engine.threads"] = 1

    own = flatten(given.get("config", {}))
    if ("train", "steps") in own:
        config.pop("train.epochs", None)
    return flatten(config) | own
