"""A trained model, which translates and learns."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypedDict, overload

from hiero._arguments import Path, count, lines
from hiero._native import Engine, Glossary

if TYPE_CHECKING:
    from typing_extensions import Unpack

Span: TypeAlias = tuple[int, int]


class Options(TypedDict, total=False):
    """The keyword arguments of every call that translates."""

    to: str | None
    glossary: Glossary | Mapping[str, str] | Path | None
    protect: str | Iterable[str]
    beam: int | None
    fast: bool
    memory: bool


@dataclass
class CallOptions:
    """`Options` as the native module takes them."""

    to: str | None
    glossary: Glossary | None
    protect: list[str]
    beam: int | None
    fast: bool
    memory: bool


class Candidate(NamedTuple):
    """An entry of an N-best list. A higher score is better."""

    text: str
    score: float


class Translation(NamedTuple):
    """A translation with its word alignment. A span is the start and end of a slice."""

    text: str
    score: float
    links: list[tuple[Span, Span]]
    """A word of the source, and a word of `text` that comes from it."""
    unknown_words: list[Span]
    """The words of the source that a statistical model could not translate."""


class DocumentSummary(NamedTuple):
    """The numbers of segments that were translated, and that had a translation."""

    translated: int
    kept: int


class Model:
    """A model of any kind, opened from its directory. Any number of threads may use it.

    It translates on `threads` threads, or with 0 on one for each core. With
    `store=False`, what it learns is not written to its directory.

    The calls that translate take these options:

    to: the target language, for a Transformer that has several.
    glossary: terms with prescribed translations, as a dict, a file or a `Glossary`.
    protect: regular expressions for text that must be copied unchanged.
    beam, fast: the width of the search, as in `hiero decode`.
    memory: with False, a sentence that it has learned or was trained on is decoded too.
    """

    def __init__(self, path: Path, *, threads: int = 0, store: bool = True) -> None:
        self._engine = Engine(path, count("threads", threads), store)
        self._arguments = (os.path.abspath(path), threads, store)

    def __repr__(self) -> str:
        return f"Model({self._arguments[0]!r})"

    # A pickle has only the path, so that another process can open the same model.
    def __getstate__(self) -> tuple[str, int, bool]:
        return self._arguments

    def __setstate__(self, arguments: tuple[str, int, bool]) -> None:
        self._engine, self._arguments = Engine(*arguments), arguments

    @property
    def source_languages(self) -> list[str]:
        """The languages that it translates from, as far as it records them."""
        return self._engine.languages()[0]

    @property
    def target_languages(self) -> list[str]:
        """The languages that it translates into, as far as it records them."""
        return self._engine.languages()[1]

    @overload
    def translate(self, text: str, **options: "Unpack[Options]") -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str], **options: "Unpack[Options]") -> list[str]: ...
    def translate(self, text: str | Iterable[str], **options: "Unpack[Options]") -> str | list[str]:
        """A str for a str, and a list for a list, which is translated in parallel."""
        translations = self._engine.translate(_texts(text), self._options(**options))
        return translations[0] if isinstance(text, str) else translations

    @overload
    def nbest(self, text: str, n: int, **options: "Unpack[Options]") -> list[Candidate]: ...  # type: ignore[overload-overlap]
    @overload
    def nbest(
        self, text: Iterable[str], n: int, **options: "Unpack[Options]"
    ) -> list[list[Candidate]]: ...
    def nbest(
        self, text: str | Iterable[str], n: int, **options: "Unpack[Options]"
    ) -> list[Candidate] | list[list[Candidate]]:
        """Up to `n` distinct translations of a text, or of each, from the best down."""
        results = self._engine.nbest(_texts(text), count("n", n), self._options(**options))
        lists = [[Candidate(*entry[:2]) for entry in entries] for entries, _ in results]
        return lists[0] if isinstance(text, str) else lists

    def explain(self, text: str, **options: "Unpack[Options]") -> Translation:
        """The translation of `text`, with its links and the words that were unknown."""
        [(candidates, unknown_words)] = self._engine.nbest([text], 1, self._options(**options))
        return Translation(*candidates[0], unknown_words)

    def translate_document(
        self,
        path: Path,
        out: Path,
        *,
        format: str | None = None,
        skip_checks: bool = False,
        **options: "Unpack[Options]",
    ) -> DocumentSummary:
        """Translates XLIFF, PO, SRT, HTML or plain text, as `hiero translate` does."""
        translated, kept, warning = self._engine.translate_document(
            path, out, format, skip_checks, self._options(**options)
        )
        if warning:
            warnings.warn(warning, stacklevel=2)
        return DocumentSummary(translated, kept)

    def learn(self, source: str | Iterable[str], target: str | Iterable[str]) -> None:
        """Learns a text with its translation, or two lists of them, at once and for good."""
        self._engine.learn(_pairs(source, target))

    def forget(self, source: str | Iterable[str], target: str | Iterable[str]) -> int:
        """Takes learned pairs out again, and returns how many of them it had learned."""
        return self._engine.forget(_pairs(source, target))

    def read_glossary(
        self, path: Path, *, from_: str | None = None, to: str | None = None
    ) -> Glossary:
        """Reads TSV, CSV or TBX in the model's languages, once for many calls."""
        return self._engine.read_glossary(path, from_, to)

    def _options(
        self,
        *,
        to: str | None = None,
        glossary: Glossary | Mapping[str, str] | Path | None = None,
        protect: str | Iterable[str] = (),
        beam: int | None = None,
        fast: bool = False,
        memory: bool = True,
    ) -> CallOptions:
        if isinstance(glossary, Mapping):
            glossary = Glossary(list(glossary.items()))
        elif isinstance(glossary, (str, os.PathLike)):
            glossary = self.read_glossary(glossary, to=to)
        return CallOptions(
            to, glossary, _texts(protect), beam and count("beam", beam), fast, memory
        )


def _texts(text: str | Iterable[str]) -> list[str]:
    return [text] if isinstance(text, str) else lines("the text", text)


def _pairs(source: str | Iterable[str], target: str | Iterable[str]) -> list[tuple[str, str]]:
    sources, targets = _texts(source), _texts(target)
    if len(sources) != len(targets):
        raise ValueError(f"there are {len(sources)} sources, but {len(targets)} targets")
    return list(zip(sources, targets, strict=False))
