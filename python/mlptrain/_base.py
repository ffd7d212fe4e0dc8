"""What the regressor and the classifier share."""

import math
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from mlptrain import _core
from mlptrain._ranks import gather, together
from mlptrain._settings import Settings, flatten, from_parameters, shapes_training, still_open
from mlptrain._tables import Column, columns_of, from_arrow, is_frame, to_matrix
from mlptrain._training import Outcome, Report, Training

# The library takes fewer rows one by one, which rounds differently.
_LEAST_ROWS = 8
# Ctrl-C is answered between parts of this many rows.
_ROWS_AT_ONCE = 2**16
# A tenth of fewer rows is less than a row.
_LEAST_ROWS_TO_SPLIT = 10
_MISSING = ("data", "missing")


def _check_weights(sample_weight: Any, *, is_whole: bool) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    weights: NDArray[np.float64] = check_array(
        sample_weight,
        dtype=np.float64,
        order="C",
        ensure_2d=False,
        ensure_min_samples=0,
        input_name="sample_weight",
    )
    if weights.ndim != 1 or (is_whole and not weights.any()):
        raise ValueError("sample_weight must have one number for each row, and not all zero.")
    return weights


def _in_a_folder(path: str | os.PathLike[str]) -> str:
    """Raises Python's own error if the folder is not there."""
    os.stat(os.path.dirname(path) or ".")
    return os.fspath(path)


def _read_only(copy: NDArray[np.float32]) -> NDArray[np.float32]:
    copy.flags.writeable = False
    return copy


class BaseMLP(BaseEstimator):
    _net: _core.Net
    _was_loaded = False

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int | None = None,
        activation: str | None = None,
        *,
        loss: str | None = None,
        solver: str | None = None,
        alpha: float | None = None,
        batch_size: int | str | None = None,
        learning_rate: str | None = None,
        learning_rate_init: float | None = None,
        power_t: float | None = None,
        max_iter: int | None = None,
        shuffle: bool | None = None,
        random_state: int | np.random.RandomState | None = None,
        tol: float | None = None,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float | None = None,
        nesterovs_momentum: bool | None = None,
        early_stopping: bool | None = None,
        validation_fraction: float | None = None,
        beta_1: float | None = None,
        beta_2: float | None = None,
        epsilon: float | None = None,
        n_iter_no_change: int | None = None,
        max_fun: int | None = None,
        config: Mapping[str, Any] | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.loss = loss
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.power_t = power_t
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.n_iter_no_change = n_iter_no_change
        self.max_fun = max_fun
        self.config = config

    def fit(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, *, comm: Any = None
    ) -> Self:
        """Trains. With an mpi4py communicator, each of its ranks gives its own rows."""
        return self._train(X, y, sample_weight, comm, None)

    def tune(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        trials: int | None = None,
        time: float | str | None = None,
        comm: Any = None,
    ) -> Self:
        """Searches all that the parameters leave open, for some trials or a time such as "5m"."""
        size = flatten({"tune.trials": trials, "tune.time": time})
        return self._train(
            X, y, sample_weight, comm, {k: v for k, v in size.items() if v is not None}
        )

    def jacobian(self, X: Any) -> NDArray[np.float64]:
        """The derivatives of the targets or the probabilities, as `[row, output, input]`."""
        slopes = self._apply(X, lambda x: self._net.jacobian(x))
        if slopes.shape[2] == self.n_features_in_:
            return slopes
        whole = np.zeros((*slopes.shape[:2], self.n_features_in_))
        whole[:, :, self._used] = slopes
        return whole

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model.h5, for `mlptrain.load` and the command line."""
        check_is_fitted(self)
        self._net.save(_in_a_folder(path))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as .m, .mat, .c, .f90 or .onnx."""
        check_is_fitted(self)
        self._net.export(_in_a_folder(path))

    def report(self) -> Report:
        """The report of the last fit. As a cell's last line, it shows in a notebook."""
        check_is_fitted(self)
        if not hasattr(self, "summary_"):
            raise ValueError("A loaded model has no report. Open report.html in its run's folder.")
        return self._report

    @property
    def coefs_(self) -> list[NDArray[np.float32]]:
        """The first network's weights, as `[input, output]`. It sees scaled inputs."""
        check_is_fitted(self)
        return [_read_only(weights.T) for weights, _ in self._net.layers()]

    @property
    def intercepts_(self) -> list[NDArray[np.float32]]:
        check_is_fitted(self)
        return [_read_only(biases) for _, biases in self._net.layers()]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_net")

    def _encode_targets(
        self, y: Any, comm: Any, *, is_warm: bool
    ) -> tuple[NDArray[Any], list[Column]]:
        raise NotImplementedError

    def _default_loss(self) -> str:
        raise NotImplementedError

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, comm: Any, settings: Settings, *, is_warm: bool
    ) -> tuple[Training, list[str]]:
        """Also the names of all of X's columns, if it has any."""
        inputs = columns_of(X, comm)
        with together(comm):
            x = to_matrix(
                X,
                inputs,
                ensure_all_finite="allow-nan" if is_frame(X) or _MISSING in settings else True,
                ensure_min_samples=2 if comm is None else 0,
                estimator=self,
            )
            validate_data(
                self, X if is_frame(X) else x, y, reset=not is_warm, skip_check_array=True
            )
            weights = _check_weights(sample_weight, is_whole=comm is None)
        # Filling gaps takes the whole table, so several ranks ask for it only if they have some.
        if is_frame(X) and (comm is None or any(gather(comm, np.isnan(x).any()))):
            settings.setdefault(_MISSING, "mean")
        values, targets = self._encode_targets(y, comm, is_warm=is_warm)
        with together(comm):
            check_consistent_length(x, values, weights)
        names = [name for name, _ in inputs]
        targets = [(f"{name}_target" if name in names else name, words) for name, words in targets]
        if is_warm and len(self._used) < len(inputs):  # What was left out stays out.
            x, inputs = x[:, self._used], [inputs[index] for index in self._used]
        is_tiny = sum(gather(comm, len(x))) < _LEAST_ROWS_TO_SPLIT
        if is_tiny and shapes_training(settings) and all(p[0] != "validation" for p in settings):
            settings["validation", "fraction"] = 0
        return Training(x, values, inputs, targets, weights, comm, self.verbose), names

    def _train(
        self, X: Any, y: Any, sample_weight: Any, comm: Any, search: Settings | None
    ) -> Self:
        is_warm = self.warm_start and self.__sklearn_is_fitted__()
        if self.__sklearn_is_fitted__() and not is_warm:
            del self._net
            self._was_loaded = False
        with together(comm):
            X = self._find_columns(from_arrow(X)) if is_warm else from_arrow(X)
            settings = flatten({"train.loss": self._default_loss()})
            settings |= from_parameters(self.get_params(deep=False)) | (search or {})
        training, names = self._prepare(X, y, sample_weight, comm, settings, is_warm=is_warm)
        if is_warm and search is None:
            self._chosen: Settings = still_open(self._chosen, settings)
        elif shapes_training(settings) or search is not None:
            self._chosen = {}
        else:
            self._chosen = training.suggest(settings)
        outcome = training.run(
            self._chosen | settings, self._net if is_warm else None, tunes=search is not None
        )
        self._chosen |= outcome.best
        self._adopt(outcome.net, names)
        self._keep_history(outcome, self._chosen | settings)
        return self

    def _find_columns(self, X: Any) -> Any:
        """A loaded model knows only the columns that it uses, and takes them from a wider frame."""
        if not is_frame(X) or not self._was_loaded:
            return X
        if not hasattr(self, "feature_names_in_"):
            return X.to_numpy()
        if missing := [name for name in self.feature_names_in_ if name not in X.columns]:
            raise ValueError(f"X lacks the model's columns {missing}.")
        return X[self.feature_names_in_]

    def _adopt(self, net: _core.Net, names: list[str]) -> None:
        """`names` are those of X's columns, if it has any."""
        self._net = net
        own = [name for name, _ in net.inputs()]
        names = names or [f"x[{index}]" for index in range(self.n_features_in_)]
        places = {name: index for index, name in enumerate(names)}
        self._used = [places.get(name, index) for index, name in enumerate(own)]
        self.n_layers_ = len(net.layers()) + 1
        self.n_outputs_ = len(net.output_names())

    def _keep_history(self, outcome: Outcome, settings: Settings) -> None:
        self._report = outcome.report
        self.config_ = {".".join(path): value for path, value in settings.items()}
        self.summary_ = outcome.summary
        self.loss_ = outcome.summary["train_loss"]
        self.best_loss_ = min(outcome.losses, default=self.loss_)
        self.loss_curve_ = outcome.losses
        self.n_iter_ = math.ceil(outcome.summary["epochs"])
        for text in outcome.summary.get("warnings", []):
            warnings.warn(text, stacklevel=4)
        if outcome.summary["status"] == "stopped":
            warnings.warn(f"training stopped, because {outcome.summary['reason']}.", stacklevel=4)

    def _apply(
        self, X: Any, function: Callable[[NDArray[Any]], NDArray[Any]]
    ) -> NDArray[np.float64]:
        check_is_fitted(self)
        inputs = self._net.inputs()
        has_text = any(categories for _, categories in inputs)
        X = self._find_columns(from_arrow(X))
        if not is_frame(X):
            X = check_array(
                X,
                dtype=object if has_text or len(inputs) < self.n_features_in_ else np.float64,
                ensure_all_finite=False,
                estimator=self,
            )
        validate_data(self, X, reset=False, skip_check_array=True)
        if self._used != list(range(self.n_features_in_)):
            X = X.iloc[:, self._used] if is_frame(X) else X[:, self._used]
        x = to_matrix(X, inputs, self._net.category, ensure_all_finite="allow-nan", estimator=self)

        parts = []
        for first in range(0, len(x), _ROWS_AT_ONCE):
            rows = x[first : first + _ROWS_AT_ONCE].astype(np.float64, copy=False)
            padded = np.resize(rows, (max(len(rows), _LEAST_ROWS), rows.shape[1]))
            parts.append(function(padded)[: len(rows)])
        result = np.concatenate(parts)
        if (undefined := np.isnan(result.reshape(len(x), -1)).any(axis=1)).any():
            raise ValueError(
                f"Row {undefined.argmax()} of X has NaN, or no logarithm in a column of data.log. "
                'To have gaps filled, train with config={"data.missing": "mean"}.'
            )
        return result
