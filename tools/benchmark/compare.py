"""mlptrain side by side with its peers."""

import statistics
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from .engine import Engine, Layout, yardstick
from .peer_process import PEERS, Peer, PeerProcess
from .timing import Samples, calibrated, interleave, print_table, ratio, with_spread
from .workloads import Workload

AUTO = "**mlptrain**, `auto`"
ONEDNN = "mlptrain, `onednn`"
RANKS = "mlptrain, `auto`, as ranks"
PEAK = "Dense products at the FMA peak"

SECONDS_A_TURN = 0.6


def at_its_best(
    peer: Peer, workload: Workload, cores: int, stack: ExitStack
) -> Callable[[], float]:
    """Where a peer calls a BLAS, it gets whichever of MKL and OpenBLAS is faster."""
    candidates = {}
    for openblas in (False, True) if peer.uses_blas else (False,):
        process = stack.enter_context(
            closing(PeerProcess(peer, workload, cores, openblas=openblas))
        )
        candidates["OpenBLAS" if openblas else "as shipped"] = calibrated(process, SECONDS_A_TURN)
    trials = interleave(candidates, 2 if peer.uses_blas else 0)
    best = min(trials, key=lambda name: sum(trials[name]))
    print(f"{workload.name}: {peer.name} ({best}) is ready", file=sys.stderr)
    return candidates[best]


def least_seconds(workload: Workload, cores: int) -> float:
    return workload.flops / (yardstick("peak") * 1e9 * cores)


def measure(workload: Workload, cores: int, rounds: int, scratch: Path) -> Samples:
    layouts = {AUTO: Layout("auto", cores), ONEDNN: Layout("onednn", cores)}
    if cores > 1:
        layouts[RANKS] = Layout("auto", cores, ranks=cores)
    measures: dict[str, Callable[[], float]] = {PEAK: partial(least_seconds, workload, cores)}
    for name, layout in layouts.items():
        measures[name] = calibrated(Engine(workload, layout, scratch), SECONDS_A_TURN)
    with ExitStack() as stack:
        for peer in PEERS:
            if cores >= peer.least_cores and workload.activation in peer.activations:
                measures[peer.name] = at_its_best(peer, workload, cores, stack)
        return interleave(measures, rounds)


def fastest_peer(samples: Samples) -> list[float]:
    return min(
        (samples[peer.name] for peer in PEERS if peer.name in samples), key=statistics.median
    )


def report(results: dict[str, Samples], cores: int) -> None:
    """`results` holds the samples of each workload."""
    columns = list(results.values())
    rows = [[name, *(with_spread(column[name], 1e-6) for column in columns)] for name in columns[0]]
    print_table([f"µs a step, {cores} core{'s' * (cores > 1)}", *results], rows)

    def row(title: str, cell: Callable[[Samples], str]) -> list[str]:
        return [title, *map(cell, columns)]

    eager = PEERS[1].name
    print_table(
        ["Ratio", *results],
        [
            row(
                "`auto` over the fastest peer", lambda s: f"{ratio(fastest_peer(s), s[AUTO]):.2f}×"
            ),
            row(
                "`onednn` over the fastest peer",
                lambda s: f"{ratio(fastest_peer(s), s[ONEDNN]):.2f}×",
            ),
            row("`onednn` over eager PyTorch", lambda s: f"{ratio(s[eager], s[ONEDNN]):.2f}×"),
            row("`auto`, share of FMA peak", lambda s: f"{ratio(s[PEAK], s[AUTO]):.0%}"),
        ],
    )
