"""Keras on TensorFlow: `fit` as it comes, or with XLA and many steps in each call."""

import keras
import tensorflow as tf

from ..workloads import Workload
from .serve import Train


def prepare(workload: Workload, variant: str, cores: int) -> Train:
    tf.config.threading.set_intra_op_parallelism_threads(cores)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    hidden = [keras.layers.Dense(width, workload.activation) for width in workload.widths[1:-1]]
    model = keras.Sequential(
        [keras.Input(workload.widths[:1]), *hidden, keras.layers.Dense(workload.widths[-1])]
    )
    xla = variant == "xla"
    together = max(2, min(256, 10**10 // workload.flops)) if xla else 1
    model.compile("adam", "mse", jit_compile=xla, steps_per_execution=together)
    inputs, targets = (
        array.reshape(-1, workload.batch, array.shape[1]) for array in workload.data()
    )
    batches = tf.data.Dataset.from_tensor_slices((inputs, targets)).repeat()

    def train(steps: int) -> int:
        steps = max(1, round(steps / together)) * together
        model.fit(batches, steps_per_epoch=steps, shuffle=False, verbose=0)
        return steps

    return train
