"""Trains a model, or only a word aligner."""

import json
import os
from collections.abc import Callable, Iterable
from typing import Any, cast

from hiero import _child
from hiero._arguments import Path, count, lines


def train(
    src: Path | None = None,
    tgt: Path | None = None,
    *,
    out: Path,
    bitext: Path | None = None,
    columns: str | None = None,
    from_: str | None = None,
    to: str | None = None,
    dev_src: Path | None = None,
    dev_ref: Path | Iterable[Path] = (),
    mono: Path | Iterable[Path] = (),
    align: Path | Iterable[Path] = (),
    lm: Path | None = None,
    nmt: Path | None = None,
    threads: int = 0,
    progress: Callable[[str], object] | None = None,
    **settings: bool | int | Path | None,
) -> dict[str, Any]:
    """Trains a model into the directory `out`, and returns its summary.

    The arguments and `settings` are the flags of `hiero train`, with underscores, as in
    `no_rerank=True` or `memory="4G"`. The summary is that of its `--json`. `progress`
    gets the name of each stage, and each note. Warnings go to the `warnings` module.
    Ctrl-C stops the training, and leaves an earlier model at `out` as it was.
    """
    files = {
        "src": src,
        "tgt": tgt,
        "bitext": bitext,
        "dev_src": dev_src,
        "lm": lm,
        "nmt": nmt,
        "out": out,
    }
    lists = {"dev_ref": dev_ref, "mono": mono, "align": align}
    request = {
        **{name: None if path is None else os.fspath(path) for name, path in files.items()},
        **{name: _paths(paths) for name, paths in lists.items()},
        "columns": columns,
    }
    flags = {
        name.replace("_", "-"): value
        for name, value in {"from": from_, "to": to, **settings}.items()
        if value is not None
    }
    summary = _child.call(
        "train",
        request,
        json.dumps(flags, default=os.fspath),
        count("threads", threads),
        progress=progress,
    )
    return cast(dict[str, Any], json.loads(summary))


def _paths(paths: Path | Iterable[Path]) -> list[str]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)
    ]


def align(
    sources: Iterable[str], targets: Iterable[str], *, seed: int = 1, threads: int = 0
) -> list[list[tuple[int, int]]]:
    """The word alignment of tokenized sentence pairs, as `hiero align` gives it.

    Each pair gets a list of (source, target) positions, which count words from 0. The
    aligner learns from these pairs alone, so it needs many.
    """
    sides = (lines("sources", sources), lines("targets", targets))
    links = _child.call("align", *sides, count("seed", seed), count("threads", threads))
    return cast(list[list[tuple[int, int]]], links)
