"""What the activation and the precision do to the time of a step."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from .compare import SECONDS_A_TURN, at_its_best
from .engine import Engine, Layout
from .peer_process import Peer
from .timing import Samples, calibrated, interleave, print_table, ratio, with_spread
from .workloads import Workload

AUTOCAST = (
    Peer("PyTorch, bf16 autocast", "with_torch", "bf16"),
    Peer("The same with `torch.compile`", "with_torch", "compiled bf16"),
)


def report(results: dict[str, Samples], base: str) -> None:
    def cell(samples: Samples, name: str) -> str:
        return f"{with_spread(samples[name], 1e-6)} ({ratio(samples[name], samples[base]):.2f})"

    names = next(iter(results.values()))
    print_table(
        [f"µs a step, and over {base}", *results],
        [[name, *(cell(samples, name) for samples in results.values())] for name in names],
    )


def activations(workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """A step with each activation, on one core."""
    results = {}
    for workload in workloads:
        engines = {
            name: Engine(replace(workload, activation=name), Layout(), scratch)
            for name in ("silu", "tanh", "gelu", "relu")
        }
        measures = {name: calibrated(engine, SECONDS_A_TURN) for name, engine in engines.items()}
        results[workload.name] = interleave(measures, rounds)
    report(results, "silu")


def bf16(workloads: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """A step in bfloat16, beside float32 and PyTorch's autocast, on one core."""
    results = {}
    for workload in workloads:
        measures = {}
        for precision in ("bf16", "float32"):
            engine = Engine(workload, Layout(settings=(f"engine.precision={precision}",)), scratch)
            measures[precision] = calibrated(engine, SECONDS_A_TURN)
            print(f"{workload.name}, {precision}: {engine.summary['kernels']}")
        with ExitStack() as stack:
            measures |= {peer.name: at_its_best(peer, workload, 1, stack) for peer in AUTOCAST}
            results[workload.name] = interleave(measures, rounds)
    report(results, "bf16")
