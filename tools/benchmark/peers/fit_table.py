"""Fits one table with one peer, and prints the seconds and the error on its test rows."""

import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from operator import itemgetter

import numpy as np
import optuna
import torch
from catboost import CatBoostRegressor
from scipy.optimize import least_squares
from scipy.special import expit
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.neural_network import MLPRegressor

Predict = Callable[[np.ndarray], np.ndarray]


def catboost(x: np.ndarray, y: np.ndarray) -> Predict:
    model = CatBoostRegressor(thread_count=1, verbose=0, allow_writing_files=False).fit(x, y)
    return lambda new: np.asarray(model.predict(new))


def gaussian_process(x: np.ndarray, y: np.ndarray) -> Predict:
    """A length scale for each input and a noise level, tuned on 600 rows and then used on all."""
    kernel = kernels.ConstantKernel() * kernels.RBF(np.full(x.shape[1], 2.0))
    kernel += kernels.WhiteKernel(1e-2, (1e-10, 1))
    some = np.random.default_rng(0).permutation(len(x))[:600]
    tuned = GaussianProcessRegressor(kernel).fit(x[some], y[some]).kernel_
    model = GaussianProcessRegressor(tuned, optimizer=None).fit(x, y)
    return lambda new: np.asarray(model.predict(new))


def scipy_least_squares(x: np.ndarray, y: np.ndarray) -> Predict:
    """Two layers of 20 SiLU units, for 40 evaluations with an exact Jacobian."""
    shapes = [(20, x.shape[1] + 1), (20, 21), (1, 21)]
    ends = np.cumsum([rows * columns for rows, columns in shapes])

    def matrices(parameters: np.ndarray) -> list[np.ndarray]:
        parts = np.split(parameters, ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def layers(parameters: np.ndarray, values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's inputs with a column of ones, and its sums."""
        found = []
        for matrix in matrices(parameters):
            inputs = np.column_stack([values, np.ones(len(values))])
            sums = inputs @ matrix.T
            found.append((inputs, sums))
            values = sums * expit(sums)
        return found

    def jacobian(parameters: np.ndarray) -> np.ndarray:
        found = layers(parameters, x)
        deltas = np.ones((len(x), 1))
        blocks = []
        for layer in reversed(range(len(shapes))):
            blocks.append((deltas[:, :, None] * found[layer][0][:, None]).reshape(len(x), -1))
            if layer > 0:
                sums = found[layer - 1][1]
                slopes = expit(sums) * (1 + sums * expit(-sums))
                deltas = deltas @ matrices(parameters)[layer][:, :-1] * slopes
        return np.hstack(blocks[::-1])

    random = np.random.default_rng(0)
    first = np.concatenate([random.uniform(-1, 1, m * n) / np.sqrt(n) for m, n in shapes])
    fit = least_squares(lambda at: layers(at, x)[-1][1][:, 0] - y, first, jacobian, max_nfev=40)
    return lambda new: layers(fit.x, new)[-1][1][:, 0]


def sklearn_mlp(x: np.ndarray, y: np.ndarray) -> Predict:
    model = MLPRegressor(hidden_layer_sizes=(64, 64, 64), max_iter=500, tol=1e-6, random_state=0)
    model.fit(x, y)
    return lambda new: np.asarray(model.predict(new))


def search_sklearn_mlp(x: np.ndarray, y: np.ndarray, seed: int) -> tuple[float, MLPRegressor]:
    """The best of 30 s of Optuna's default sampler on a fifth of the rows, and its error there."""
    held = np.random.default_rng(0).random(len(x)) < 0.2
    fitted = []

    def objective(trial: optuna.Trial) -> float:
        model = MLPRegressor(
            hidden_layer_sizes=[trial.suggest_int("width", 16, 256, log=True)]
            * trial.suggest_int("depth", 1, 4),
            activation=trial.suggest_categorical("activation", ["relu", "tanh"]),
            alpha=trial.suggest_float("alpha", 1e-5, 1, log=True),
            learning_rate_init=trial.suggest_float("rate", 3e-4, 2e-2, log=True),
            max_iter=300,
            tol=1e-6,
            random_state=0,
        ).fit(x[~held], y[~held])
        fitted.append((float(np.mean((model.predict(x[held]) - y[held]) ** 2)), model))
        return fitted[-1][0]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, timeout=30)
    return min(fitted, key=itemgetter(0))


def optuna_sklearn_mlp(x: np.ndarray, y: np.ndarray) -> Predict:
    """A search in each of two processes, since scikit-learn's loop holds Python's lock."""
    with ProcessPoolExecutor(2) as pool:
        _, model = min(pool.map(partial(search_sklearn_mlp, x, y), (0, 1)), key=itemgetter(0))
    return lambda new: np.asarray(model.predict(new))


def pytorch(x: np.ndarray, y: np.ndarray) -> Predict:
    """Three layers of 64 SiLU units, and AdamW on a cosine schedule for up to 300 epochs."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    inputs, targets = torch.tensor(x).float(), torch.tensor(y).float()[:, None]
    hidden = [
        part for n in (x.shape[1], 64, 64) for part in (torch.nn.Linear(n, 64), torch.nn.SiLU())
    ]
    network = torch.nn.Sequential(*hidden, torch.nn.Linear(64, 1))
    steps = min(10_000, 300 * len(x) // 128)
    optimizer = torch.optim.AdamW(network.parameters(), 5e-3, (0.9, 0.95), fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for rows in torch.randint(len(x), (steps, 128)):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(network(inputs[rows]), targets[rows]).backward()
        optimizer.step()
        schedule.step()
    return lambda new: np.asarray(network(torch.tensor(new).float()).detach()[:, 0])


def main() -> None:
    warnings.simplefilter("ignore")
    fit = globals()[sys.argv[1]]
    train, test = (np.loadtxt(path, delimiter=",", skiprows=1) for path in sys.argv[2:])
    means, deviations = train.mean(0), np.where(train.std(0) > 0, train.std(0), 1)
    train, test = (train - means) / deviations, (test - means) / deviations
    start = time.perf_counter()
    predict = fit(train[:, :-1], train[:, -1])
    seconds = time.perf_counter() - start
    print(seconds, np.sqrt(np.mean((predict(test[:, :-1]) - test[:, -1]) ** 2)) / test[:, -1].std())


if __name__ == "__main__":
    main()
