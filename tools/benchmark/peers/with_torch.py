"""PyTorch with fused Adam: eager or compiled, with bf16 autocast, or as DDP on each core."""

import multiprocessing
import os
import tempfile
from functools import partial
from itertools import cycle, islice, pairwise
from typing import Any

import torch

from ..workloads import Workload
from .serve import Train

ACTIVATIONS = {
    "relu": partial(torch.nn.ReLU, inplace=True),
    "tanh": torch.nn.Tanh,
    "gelu": torch.nn.GELU,
    "silu": torch.nn.SiLU,
}


def make_trainer(workload: Workload, variant: str, rank: int = 0, ranks: int = 1) -> Train:
    torch.set_flush_denormal(True)
    layers = []
    for inputs, outputs in pairwise(workload.widths):
        layers += [torch.nn.Linear(inputs, outputs), ACTIVATIONS[workload.activation]()]
    network = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3, fused=True)
    if variant == "ddp":
        network = torch.nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)

    def loss(inputs: Any, targets: Any) -> Any:
        return torch.nn.functional.mse_loss(network(inputs), targets)

    forward = torch.autocast("cpu", torch.bfloat16)(loss) if "bf16" in variant else loss
    if "compiled" in variant:
        forward = torch.compile(forward, dynamic=False)
    shares = [torch.from_numpy(array).split(workload.batch // ranks) for array in workload.data()]
    batches = cycle(list(zip(*shares, strict=True))[rank::ranks])

    def train(steps: int) -> int:
        for batch in islice(batches, steps):
            optimizer.zero_grad()
            forward(*batch).backward()
            optimizer.step()
        return steps

    return train


def join_group(workload: Workload, rank: int, ranks: int, meeting: str) -> Train:
    os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[rank]])
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=ranks)
    trainer = make_trainer(workload, "ddp", rank, ranks)

    def train(steps: int) -> int:
        count = torch.tensor(steps)
        torch.distributed.broadcast(count, 0)
        return trainer(int(count))

    return train


def follow(workload: Workload, rank: int, ranks: int, meeting: str) -> None:
    train = join_group(workload, rank, ranks, meeting)
    while True:
        train(0)


def prepare(workload: Workload, variant: str, cores: int) -> Train:
    if variant != "ddp":
        torch.set_num_threads(cores)
        return make_trainer(workload, variant)
    with tempfile.TemporaryDirectory() as folder:
        meeting = f"{folder}/meeting"
        for rank in range(1, cores):
            arguments = (workload, rank, cores, meeting)
            multiprocessing.get_context("spawn").Process(target=follow, args=arguments).start()
        return join_group(workload, 0, cores, meeting)
