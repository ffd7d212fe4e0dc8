"""The two estimators."""

import contextlib
import errno
import os
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mlptrain import _core
from mlptrain._base import BaseMLP
from mlptrain._ranks import gather, together
from mlptrain._tables import Column, is_frame


def _name_of(y: Any) -> str | None:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) else None


class MLPRegressor(RegressorMixin, BaseMLP):
    """A network for quantities, in place of scikit-learn's.

    Unless a parameter shapes the network or its training, `fit` chooses them by trial fits, as
    `mlptrain init` does. Otherwise one that is None has the default of the command line. `config`
    takes any of the keys that `mlptrain keys` lists, as in `{"ensemble.members": 5}`.
    """

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._squeezed(self._apply(X, lambda x: self._net.predict(x)))

    def predict_interval(
        self, X: Any, coverage: float = 0.9
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The low and high bounds that hold this share of new rows."""
        bounds = self._apply(X, lambda x: np.stack(self._net.interval(x, coverage), axis=1))
        return self._squeezed(bounds[:, 0]), self._squeezed(bounds[:, 1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _squeezed(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values[:, 0] if self.n_outputs_ == 1 else values

    def _default_loss(self) -> str:
        return "mse"

    def _encode_targets(
        self, y: Any, comm: Any, *, is_warm: bool
    ) -> tuple[NDArray[Any], list[Column]]:
        with together(comm):
            values = check_array(
                y, dtype=np.float64, ensure_2d=False, ensure_min_samples=0, input_name="y"
            )
        names = list(y.columns) if is_frame(y) else [_name_of(y)]
        values = values[:, None] if values.ndim == 1 else values
        has_names = all(isinstance(name, str) for name in names)
        return values, [(str(name), []) for name in names if has_names]


class MLPClassifier(ClassifierMixin, BaseMLP):
    """A network for classes, in place of scikit-learn's. Its parameters are `MLPRegressor`'s."""

    classes_: NDArray[Any]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return self._apply(X, lambda x: self._net.predict(x))[:, self._order]

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        choices = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[choices]
        return labels

    def jacobian(self, X: Any) -> NDArray[np.float64]:
        """The derivatives of the probabilities, as `[row, class, input]`."""
        return super().jacobian(X)[:, self._order]

    def _default_loss(self) -> str:
        return "cross_entropy"

    def _encode_targets(
        self, y: Any, comm: Any, *, is_warm: bool
    ) -> tuple[NDArray[Any], list[Column]]:
        name = _name_of(y) or "y"
        with together(comm):
            y = check_array(y, dtype=None, ensure_2d=False, ensure_min_samples=0, input_name="y")
            y = column_or_1d(y, warn=True)
            if len(y) > 0:
                check_classification_targets(y)
        found = [some for some in gather(comm, np.unique(y)) if len(some)]
        classes = np.unique(np.concatenate(found))
        if not is_warm:
            self.classes_ = classes
            self._labels = [str(label) for label in classes.tolist()]
        elif not np.isin(classes, self.classes_).all():
            raise ValueError(f"With warm_start, y must have only the classes {self.classes_}.")
        sorter = self.classes_.argsort()
        indices = sorter[np.searchsorted(self.classes_, y, sorter=sorter)]
        return indices[:, None].astype(np.float64), [(name, self._labels)]

    def _adopt(self, net: _core.Net, names: list[str]) -> None:
        # The library sorts words that are numbers by value, and NumPy by letter.
        places = {label: index for index, label in enumerate(net.output_names())}
        if missing := [label for label in self._labels if label not in places]:
            raise ValueError(
                f"The class {missing[0]!r} has no usable row, or spells another's number."
            )
        self._order = [places[label] for label in self._labels]
        super()._adopt(net, names)


def _classes_of(labels: list[str]) -> NDArray[Any]:
    """Booleans or numbers, if all the labels are spelt as Python spells those."""
    if set(labels) <= {"False", "True"}:
        return np.array([label == "True" for label in labels])
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            values = [kind(label) for label in labels]
            if all(
                label in (str(one), f"{one:g}") for label, one in zip(labels, values, strict=True)
            ):
                return np.array(values)
    return np.array(labels)


def load(path: str | os.PathLike[str]) -> MLPRegressor | MLPClassifier:
    """A fitted estimator from a model.h5, a checkpoint, a run's folder or an .onnx file."""
    if not os.path.exists(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    net = _core.Net.load(os.fspath(path))
    model = MLPClassifier() if net.is_classifier() else MLPRegressor()
    names = [name for name, _ in net.inputs()]
    model.n_features_in_ = len(names)
    if not all(re.fullmatch(r"x|.*\[\d+\]|column\d+", name) for name in names):
        model.feature_names_in_ = np.array(names, dtype=object)
    if isinstance(model, MLPClassifier):
        model._labels = net.output_names()
        model.classes_ = _classes_of(model._labels)
    model._chosen = {}
    model._was_loaded = True
    model._adopt(net, names)
    return model
