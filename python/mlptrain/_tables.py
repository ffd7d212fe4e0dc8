"""From arrays and frames to the library's matrices, in which a word is its category's index."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

Column = tuple[str, list[str]]  # Its name, and any categories.


def is_frame(table: Any) -> bool:
    return hasattr(table, "columns") and hasattr(table, "iloc")


def _is_text(column: Any) -> bool:
    return column.infer_objects().dtype.kind not in "biufc"


def _words(column: Any) -> list[str | None]:
    """Of a pandas series. A missing cell, or an empty one, is None."""
    cells = zip(column.astype(object), column.isna(), strict=True)
    return [None if is_missing else str(cell).strip() or None for cell, is_missing in cells]


def columns_of(table: Any, comm: Any) -> list[Column]:
    """With the categories of all ranks. There are none for numbers without names."""
    if not is_frame(table):
        return []
    words = [
        set(_words(column.drop_duplicates())) if _is_text(column) else set()
        for _, column in table.items()
    ]
    if comm is not None:
        words = [set().union(*parts) for parts in zip(*comm.allgather(words), strict=False)]
    if not any(words) and not all(isinstance(name, str) for name in table.columns):
        return []
    return [
        (str(name), sorted(word for word in own if word is not None))
        for name, own in zip(table.columns, words, strict=True)
    ]


def _indices(words: Iterable[str | None], categories: list[str]) -> NDArray[np.float64]:
    """NaN for a missing word, and -1 for an unknown one."""
    known: dict[str | None, float] = {word: index for index, word in enumerate(categories)}
    known[None] = np.nan
    return np.array([known.get(word, -1) for word in words], dtype=np.float64)


def to_matrix(table: Any, columns: list[Column], **checks: Any) -> NDArray[Any]:
    """`checks` are those of scikit-learn's `check_array`."""
    if any(categories for _, categories in columns):
        import pandas  # Only those who have text need it.

        table = np.column_stack(
            [
                _indices(_words(column), categories)
                if categories
                else column.to_numpy(np.float64, na_value=np.nan)
                for (_, column), (_, categories) in zip(
                    pandas.DataFrame(table).items(), columns, strict=True
                )
            ]
        )
    matrix: NDArray[Any] = check_array(
        table, dtype=[np.float64, np.float32], order="C", input_name="X", **checks
    )
    return matrix
