"""QR and SVD."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from mlptrain import _core


def _checked(a: ArrayLike, *, is_stack: bool) -> NDArray[Any]:
    checked: NDArray[Any] = check_array(
        a, dtype=[np.float64, np.float32], order="C", allow_nd=is_stack, input_name="a"
    )
    return checked


def qr(a: ArrayLike, *, threads: int = 0) -> tuple[NDArray[Any], NDArray[Any]]:
    """The reduced Q and R of a matrix, or of each in a stack. R's diagonal is not negative."""
    array = _checked(a, is_stack=True)
    *stack, rows, columns = array.shape
    q, r = _core.qr(array.reshape(-1, columns), math.prod(stack), threads)
    return q.reshape(*stack, rows, -1), r.reshape(*stack, -1, columns)


def svd(
    a: ArrayLike, rank: int | None = None, *, threads: int = 0
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """U, S and Vt of the top `rank` singular triplets, or of all."""
    array = _checked(a, is_stack=False)
    rank = min(array.shape) if rank is None else rank
    if not 1 <= rank <= min(array.shape):
        raise ValueError(f"rank is {rank}, but it must be from 1 to {min(array.shape)}.")
    return _core.svd(array, rank, threads)
