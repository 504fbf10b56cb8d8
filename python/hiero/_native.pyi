from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TypeAlias, final

from hiero._model import CallOptions

__version__: str

_Path: TypeAlias = str | PathLike[str]
_Span: TypeAlias = tuple[int, int]
_Candidate: TypeAlias = tuple[str, float, list[tuple[_Span, _Span]]]
_Report: TypeAlias = Callable[[str, str], None]

@final
class Glossary:
    """Terms, each with its prescribed translation. A term may come several times."""

    def __new__(cls, pairs: Sequence[tuple[str, str]]) -> Glossary: ...

@final
class Engine:
    def __new__(cls, path: _Path, threads: int, stores: bool) -> Engine: ...
    def languages(self) -> tuple[list[str], list[str]]: ...
    def read_glossary(self, path: _Path, from_: str | None, to: str | None, /) -> Glossary: ...
    def translate(self, texts: list[str], options: CallOptions) -> list[str]: ...
    def nbest(
        self, texts: list[str], count: int, options: CallOptions
    ) -> list[tuple[list[_Candidate], list[_Span]]]: ...
    def translate_document(
        self, path: _Path, out: _Path, format: str | None, skips_check: bool, options: CallOptions
    ) -> tuple[int, int, str | None]: ...
    def learn(self, pairs: list[tuple[str, str]]) -> None: ...
    def forget(self, pairs: list[tuple[str, str]]) -> int: ...

def score(
    hypotheses: list[str],
    references: list[list[str]],
    metric: str,
    tokenize: str | None,
    lowercase: bool,
) -> tuple[float, str]: ...
def align(
    report: _Report, sources: list[str], targets: list[str], seed: int, threads: int
) -> list[list[tuple[int, int]]]: ...
def train(report: _Report, files: Mapping[str, object], settings: str, threads: int) -> str: ...
def main(script: str, arguments: list[str]) -> int: ...
