"""Agreement among the ranks of an mpi4py communicator. None stands for this process alone."""

import contextlib
from collections.abc import Iterator
from typing import Any, TypeVar

T = TypeVar("T")


def gather(comm: Any, own: T) -> list[T]:
    return [own] if comm is None else list(comm.allgather(own))


@contextlib.contextmanager
def together(comm: Any) -> Iterator[None]:
    """Raises one rank's error on all, so that none waits. The block must not communicate."""
    try:
        yield
    except Exception as error:
        gather(comm, str(error))
        raise
    for rank, message in enumerate(gather(comm, None)):
        if message is not None:
            raise ValueError(f"On rank {rank}: {message}")
