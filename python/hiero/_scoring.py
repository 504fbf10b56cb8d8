"""Scores translations against references."""

from collections.abc import Iterable

from hiero import _native
from hiero._arguments import lines


class Score(float):
    """A corpus score, with the `signature` of its settings."""

    signature: str


def score(
    hypotheses: Iterable[str],
    references: Iterable[Iterable[str]],
    metric: str = "bleu",
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
) -> Score:
    """The score of `hypotheses`, as `hiero score` gives it.

    As in sacreBLEU, `references` has a list for each reference translation, and each of
    those has a line for each hypothesis. `metric` is bleu, chrf, chrf++, ter, nist,
    meteor, wer or per.
    """
    lists = [lines("each of references", reference) for reference in references]
    value, signature = _native.score(
        lines("hypotheses", hypotheses), lists, metric, tokenize, lowercase
    )
    result = Score(value)
    result.signature = signature
    return result
