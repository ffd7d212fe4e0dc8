"""Fits the engine table with one peer, and prints its values and slopes at the test rows as CSV.

A table has 3 inputs, 2 targets, and then each target's slopes.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial

import jenn
import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from smt.surrogate_models import RMTB

Predict = Callable[[np.ndarray], np.ndarray]


def gaussian_process(smoothness: float, x: np.ndarray, y: np.ndarray, _: np.ndarray) -> Predict:
    """Matérn's kernel with a length scale for each input, and a noise level. It takes no slopes."""
    kernel = kernels.ConstantKernel(1, (1e-3, 1e7)) * kernels.Matern(np.ones(3), nu=smoothness)
    model = GaussianProcessRegressor(kernel + kernels.WhiteKernel(1e-4, (1e-10, 1))).fit(x, y)
    return lambda new: np.asarray(model.predict(new))


def jenn_network(x: np.ndarray, y: np.ndarray, slopes: np.ndarray) -> Predict:
    model = jenn.NeuralNet([3, 16, 16, 16, 1])
    model.fit(x.T, y[None], slopes.T[None], alpha=0.01, max_iter=10_000, random_state=0)
    return lambda new: np.asarray(model.predict(new.T))[0]


def smt_splines(x: np.ndarray, y: np.ndarray, slopes: np.ndarray) -> Predict:
    """With the settings of SMT's own example for this table."""
    limits = np.column_stack([x.min(axis=0) - 1e-3, x.max(axis=0) + 1e-3])
    model = RMTB(
        num_ctrl_pts=15,
        xlimits=limits,
        nonlinear_maxiter=20,
        approx_order=2,
        energy_weight=0.0,
        regularization_weight=0.0,
        extrapolate=True,
        print_global=False,
    )
    model.set_training_values(x, y)
    for column in range(3):
        model.set_training_derivatives(x, slopes[:, column], column)
    model.train()
    return lambda new: np.asarray(model.predict_values(new))[:, 0]


PEERS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], Predict]] = {
    "matern": partial(gaussian_process, 2.5),
    "squared_exponential": partial(gaussian_process, np.inf),
    "jenn": jenn_network,
    "smt": smt_splines,
}


def main() -> None:
    warnings.simplefilter("ignore")
    train, test = (np.loadtxt(path, delimiter=",", skiprows=1) for path in sys.argv[2:4])
    centre, spread = train[:, :3].mean(axis=0), train[:, :3].std(axis=0)
    x, new = (train[:, :3] - centre) / spread, (test[:, :3] - centre) / spread
    values, slopes = [], []
    for target in range(2):
        y = train[:, 3 + target]
        known = train[:, 5 + 3 * target : 8 + 3 * target] * spread / y.std()
        predict = PEERS[sys.argv[1]](x, (y - y.mean()) / y.std(), known)
        values.append(predict(new) * y.std() + y.mean())
        for step, width in zip(1e-4 * np.eye(3), spread, strict=True):
            slopes.append((predict(new + step) - predict(new - step)) / 2e-4 * y.std() / width)
    np.savetxt(sys.stdout, np.column_stack(values + slopes), delimiter=",")


main()
