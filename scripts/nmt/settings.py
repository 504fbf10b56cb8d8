"""A hiero model's directory, less its weights."""

import json
import tomllib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

PAD, END, FIRST_TAG = 0, 1, 2
POSITIONS = 512


@dataclass
class Settings:
    """Its shape, languages and subwords."""

    languages: list[str]
    encoder_layers: int
    decoder_layers: int
    width: int
    heads: int
    feed_forward: int
    tag: str
    ids: dict[str, int]
    ranks: dict[tuple[str, ...], int]

    @classmethod
    def read(cls, directory: Path) -> "Settings":
        manifest = tomllib.loads((directory / "nmt.toml").read_text("utf-8"))
        subwords = json.loads((directory / "vocabulary.json").read_text("utf-8"))["subwords"]
        first = FIRST_TAG + len(manifest["languages"])
        return cls(
            manifest["languages"],
            ids={subword: first + at for subword, at in subwords["vocab"].items()},
            ranks={tuple(merge): rank for rank, merge in enumerate(subwords["merges"])},
            **manifest["shape"],
        )

    @property
    def size(self) -> int:
        return max(self.ids.values()) + 1

    def tag_of(self, language: str) -> int:
        return FIRST_TAG + self.languages.index(language)

    def encode(self, tokens: str) -> list[int]:
        return [self.ids.get(part, self.ids["\n"]) for w in tokens.split() for part in self.cut(w)]

    def cut(self, word: str) -> list[str]:
        parts = list(" " + word)
        while merges := [
            (self.ranks[pair], at) for at, pair in enumerate(pairwise(parts)) if pair in self.ranks
        ]:
            at = min(merges)[1]
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return parts
