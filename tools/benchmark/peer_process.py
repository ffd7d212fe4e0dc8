"""A peer in a process of its own, which compiles once and is then timed on request."""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .engine import ROOT, environment, pinned
from .workloads import Workload


@dataclass(frozen=True)
class Peer:
    name: str
    module: str
    variant: str
    uses_blas: bool = False
    least_cores: int = 1
    activations: tuple[str, ...] = ("relu", "tanh", "gelu", "silu")


PEERS = (
    Peer("JAX, whole loop in `lax.scan`", "with_jax", "scan"),
    Peer("PyTorch, fused Adam", "with_torch", "eager", uses_blas=True),
    Peer("PyTorch, `torch.compile`", "with_torch", "compiled", uses_blas=True),
    Peer("PyTorch DDP", "with_torch", "ddp", uses_blas=True, least_cores=2),
    Peer("Keras `fit`", "with_keras", "fit"),
    Peer("Keras with XLA", "with_keras", "xla"),
    Peer(
        "scikit-learn", "with_sklearn", "partial_fit", uses_blas=True, activations=("relu", "tanh")
    ),
)


class PeerProcess:
    """It is stopped between requests, so that its idle threads take nothing from the others."""

    def __init__(self, peer: Peer, workload: Workload, cores: int, *, openblas: bool) -> None:
        settings = environment(cores) | {
            # Large temporaries then come from the heap, without page faults in every step.
            "MALLOC_MMAP_THRESHOLD_": str(2**30),
            "MALLOC_TRIM_THRESHOLD_": str(2**32),
            "KERAS_BACKEND": "tensorflow",
            "TF_CPP_MIN_LOG_LEVEL": "3",
            "TF_ENABLE_ONEDNN_OPTS": "1",
            "GLOO_SOCKET_IFNAME": "lo",
        }
        if openblas:  # In place of MKL, which takes a slower path on CPUs that are not Intel's.
            settings["LD_PRELOAD"] = str(Path(sys.prefix) / "lib" / "libopenblas.so.0")
        arguments = [peer.module, peer.variant, workload.name, workload.activation, str(cores)]
        self.name = peer.name
        self.process = subprocess.Popen(
            [*pinned(cores), sys.executable, "-m", "benchmark.peers.serve", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=settings,
            cwd=ROOT / "tools",
            start_new_session=True,
        )

    def seconds_per_step(self, steps: int) -> float:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        os.killpg(self.process.pid, signal.SIGCONT)
        print(steps, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise RuntimeError(f"{self.name} failed; its own message is above")
        os.killpg(self.process.pid, signal.SIGSTOP)
        return float(answer)

    def close(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
