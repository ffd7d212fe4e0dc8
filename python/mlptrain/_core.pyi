from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from numpy.typing import NDArray

_Array = NDArray[Any]
_Columns = list[tuple[str, list[str]]]
_Result = TypeVar("_Result", covariant=True)

class Net:
    @staticmethod
    def load(path: str, /) -> Net: ...
    def save(self, path: str, /) -> None: ...
    def export(self, path: str, /) -> None: ...
    def is_classifier(self) -> bool: ...
    def category(self, input: int, word: str, /) -> float: ...
    def output_names(self) -> list[str]: ...
    def inputs(self) -> _Columns: ...
    def layers(self) -> list[tuple[_Array, _Array]]: ...
    def predict(self, x: _Array, /) -> _Array: ...
    def interval(self, x: _Array, coverage: float, /) -> tuple[_Array, _Array]: ...
    def jacobian(self, x: _Array, /) -> _Array: ...

class FitResult:
    net: Net
    summary: str

class _Run(Protocol[_Result]):
    def __call__(
        self,
        x: _Array,
        y: _Array,
        config: str,
        folder: str,
        inputs: _Columns,
        targets: _Columns,
        weights: _Array | None,
        start: Net | None,
        communicator: int,
        report: Callable[[int, int, float], None],
        /,
    ) -> _Result: ...

suggest: _Run[str]
fit: _Run[FitResult]
tune: _Run[FitResult]

def version() -> str: ...
def qr(a: _Array, count: int, threads: int, /) -> tuple[_Array, _Array]: ...
def svd(a: _Array, rank: int, threads: int, /) -> tuple[_Array, _Array, _Array]: ...
