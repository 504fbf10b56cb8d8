"""Types and checks that several calls share."""

from collections.abc import Iterable
from os import PathLike
from typing import TypeAlias

Path: TypeAlias = str | PathLike[str]


def lines(name: str, texts: Iterable[str]) -> list[str]:
    """The argument `name` as a list. One string would become a list of its letters."""
    if isinstance(texts, (str, bytes)):
        raise TypeError(f"{name} must be a list of strings, not {type(texts).__name__}")
    return list(texts)


def count(name: str, value: int) -> int:
    if value < 0:
        raise ValueError(f"{name} must not be negative")
    return value
