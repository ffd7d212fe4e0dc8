"""From arrays and frames to the library's matrices, in which a word is its category's index."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from mlptrain._ranks import gather

Column = tuple[str, list[str]]  # Its name, and any categories.
Lookup = Callable[[int, str], float]  # From a column and a word to its index, or -1.

_NUMERIC = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}


def is_frame(table: Any) -> bool:
    return hasattr(table, "columns") and hasattr(table, "iloc")


def from_arrow(table: Any) -> Any:
    """An Arrow table becomes a frame, and anything else stays."""
    return table.to_pandas() if hasattr(table, "column_names") else table


def _is_text(column: Any) -> bool:
    from pandas.api.types import infer_dtype  # Only those who have frames need pandas.

    return column.dtype.kind not in "biufcm" and infer_dtype(column) not in _NUMERIC


def _numbers(column: Any) -> NDArray[np.float64]:
    """Durations are in seconds."""
    column = column.dt.total_seconds() if column.dtype.kind == "m" else column
    return np.asarray(column.where(column.notna(), np.nan).astype(np.float64))


def _words(column: Any) -> list[str | None]:
    """Of a pandas series. A missing cell, or an empty one, is None."""
    cells = zip(column.astype(object), column.isna(), strict=True)
    return [None if is_missing else str(cell).strip() or None for cell, is_missing in cells]


def columns_of(table: Any, comm: Any) -> list[Column]:
    """With the categories of all ranks. There are none for numbers without names."""
    own = list(table.items()) if is_frame(table) else []
    names, *others = gather(comm, [name for name, _ in own])
    for rank, other in enumerate(others, 1):
        if other != names:
            raise ValueError(
                f"X has the columns {names} on rank 0, but {other} on rank {rank}. "
                "Give every rank the same, in the same order."
            )
    is_text = np.any(gather(comm, [len(cells) > 0 and _is_text(cells) for _, cells in own]), axis=0)
    if not is_text.any() and not all(isinstance(name, str) for name in names):
        return []
    words = [set(_words(cells) if is_text[i] else []) for i, (_, cells) in enumerate(own)]
    return [
        (str(name), sorted({word for part in parts for word in part if word is not None}))
        for name, *parts in zip(names, *gather(comm, words), strict=True)
    ]


def _indices(cells: Any, place: int, column: Column, lookup: Lookup | None) -> NDArray[np.float64]:
    """NaN for a missing word, and -1 for an unknown one."""
    name, categories = column
    words = _words(cells)
    known: dict[str | None, float] = {word: index for index, word in enumerate(categories)}
    known[None] = np.nan
    if lookup is not None:  # It knows other spellings, such as 1.0 for 1.
        others = {word: lookup(place, word) for word in set(words) - known.keys() if word}
        if unknown := sorted(word for word, index in others.items() if index == -1):
            warnings.warn(f"{name!r} has {unknown[:5]}, which training never saw.", stacklevel=2)
        known.update(others.items())
    return np.array([known[word] for word in words], dtype=np.float64)


def to_matrix(
    table: Any, columns: list[Column], lookup: Lookup | None = None, **checks: Any
) -> NDArray[Any]:
    """`checks` are those of scikit-learn's `check_array`."""
    has_objects = is_frame(table) and any(dtype.kind in "Om" for dtype in table.dtypes)
    if has_objects or any(categories for _, categories in columns):
        import pandas

        table = np.column_stack(
            [
                _indices(cells, place, columns[place], lookup)
                if columns and columns[place][1]
                else _numbers(cells)
                for place, (_, cells) in enumerate(pandas.DataFrame(table).items())
            ]
        )
    matrix: NDArray[Any] = check_array(
        table, dtype=[np.float64, np.float32], order="C", input_name="X", **checks
    )
    return matrix
