"""scikit-learn's MLPRegressor in float32, without its penalty, shuffling or input checks."""

import sklearn
from sklearn.neural_network import MLPRegressor

from ..workloads import Workload
from .serve import Train


def prepare(workload: Workload, _variant: str, _cores: int) -> Train:
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    inputs, targets = workload.data()
    targets = targets.ravel() if targets.shape[1] == 1 else targets
    model = MLPRegressor(
        hidden_layer_sizes=workload.widths[1:-1],
        activation=workload.activation,
        alpha=0,
        batch_size=workload.batch,
        shuffle=False,
    )

    def train(steps: int) -> int:
        for done in range(0, steps * workload.batch, workload.rows):
            rows = min(workload.rows, steps * workload.batch - done)
            model.partial_fit(inputs[:rows], targets[:rows])
        return steps

    return train
