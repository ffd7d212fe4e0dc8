"""JAX, with a whole pass over the batches compiled as one `lax.scan`."""

from functools import partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp

from ..workloads import Workload
from .serve import Train


def loss(layers: Any, activation: Any, inputs: Any, targets: Any) -> Any:
    for weight, bias in layers[:-1]:
        inputs = activation(inputs @ weight + bias)
    return jnp.mean((inputs @ layers[-1][0] + layers[-1][1] - targets) ** 2)


def step(activation: Any, state: Any, batch: Any) -> tuple[Any, None]:
    layers, first, second, count = state
    gradient = jax.grad(loss)(layers, activation, *batch)
    count += 1
    first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
    second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
    rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    layers = jax.tree.map(
        lambda p, m, v: p - rate * m / (jnp.sqrt(v) + 1e-8), layers, first, second
    )
    return (layers, first, second, count), None


def prepare(workload: Workload, _variant: str, _cores: int) -> Train:
    length = min(workload.rows // workload.batch, max(4, 10**10 // workload.flops))
    batches = [
        jnp.asarray(array[: length * workload.batch].reshape(length, workload.batch, -1))
        for array in workload.data()
    ]
    draw = jax.nn.initializers.he_uniform()
    layers = [
        (draw(jax.random.key(index), shape), jnp.zeros(shape[1]))
        for index, shape in enumerate(pairwise(workload.widths))
    ]
    state = (layers, *(jax.tree.map(jnp.zeros_like, layers) for _ in range(2)), jnp.float32(0))
    one = partial(step, getattr(jax.nn, workload.activation))
    scan = jax.jit(lambda state, batches: jax.lax.scan(one, state, batches)[0], donate_argnums=0)

    def train(steps: int) -> int:
        nonlocal state
        scans = max(1, round(steps / length))
        for _ in range(scans):
            state = scan(state, batches)
        jax.block_until_ready(state)
        return scans * length

    return train
