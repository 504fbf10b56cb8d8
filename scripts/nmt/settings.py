"""Reads a hiero Transformer's directory, except for its weights."""

import json
import tomllib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

PAD, END, FIRST_TAG = 0, 1, 2
MAX_POSITIONS = 512


@dataclass
class Settings:
    """A Transformer's shape, languages and BPE vocabulary."""

    languages: list[str]
    encoder_layers: int
    decoder_layers: int
    width: int
    heads: int
    feed_forward: int
    tag: str
    ids: dict[str, int]
    merge_ranks: dict[tuple[str, ...], int]
    positions: str = "absolute"

    @classmethod
    def read(cls, directory: Path) -> "Settings":
        manifest = tomllib.loads((directory / "nmt.toml").read_text("utf-8"))
        subwords = json.loads((directory / "vocabulary.json").read_text("utf-8"))["subwords"]
        first = FIRST_TAG + len(manifest["languages"])
        return cls(
            manifest["languages"],
            ids={subword: first + index for subword, index in subwords["vocab"].items()},
            merge_ranks={tuple(merge): rank for rank, merge in enumerate(subwords["merges"])},
            **manifest["shape"],
        )

    @property
    def vocabulary_size(self) -> int:
        return max(self.ids.values()) + 1

    def tag_of(self, language: str) -> int:
        return FIRST_TAG + self.languages.index(language)

    def encode(self, tokens: str) -> list[int]:
        """The subword ids of a tokenized line. The unknown character has the entry of a newline."""
        return [
            self.ids.get(subword, self.ids["\n"])
            for word in tokens.split()
            for subword in self.apply_bpe(word)
        ]

    def apply_bpe(self, word: str) -> list[str]:
        subwords = list(" " + word)
        while merges := [
            (self.merge_ranks[pair], index)
            for index, pair in enumerate(pairwise(subwords))
            if pair in self.merge_ranks
        ]:
            index = min(merges)[1]
            subwords[index : index + 2] = [subwords[index] + subwords[index + 1]]
        return subwords
