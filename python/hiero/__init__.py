"""Machine translation that trains in minutes on a CPU, and learns from corrections.

>>> import hiero
>>> hiero.train(src="train.de", tgt="train.en", out="model")
>>> hiero.Model("model").translate("Paul muss das Buch lesen.")
'Paul must read the book.'

A file that cannot be read or written raises `OSError`, and any other bad input
`ValueError`.
"""

from hiero._model import Candidate, DocumentSummary, Model, Translation
from hiero._native import Glossary, __version__
from hiero._scoring import Score, score
from hiero._training import align, train

__all__ = [
    "Candidate",
    "DocumentSummary",
    "Glossary",
    "Model",
    "Score",
    "Translation",
    "__version__",
    "align",
    "score",
    "train",
]
