"""Translates or scores with the same weights in hiero and CTranslate2, and prints their speeds.

hiero's time is its whole process, less that of a process with no input. CTranslate2's is its work
alone, on subwords that are ready.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctranslate2
import numpy
from ctranslate2.specs import TransformerSpec
from safetensors.numpy import load_file

from settings import END, MAX_POSITIONS, Settings

# CTranslate2's name for each of hiero's precisions.
PEER_TYPES = {"int8": "int8", "f32": "float32"}


def token_names(settings: Settings) -> list[str]:
    """CTranslate2's token for each id: the id itself as text, except for `</s>` and `<unk>`."""
    known = {END: "</s>", settings.ids["\n"]: "<unk>"}
    return [known.get(index, str(index)) for index in range(settings.vocabulary_size)]


def sinusoids(width: int) -> Any:
    rates = 10_000.0 ** -(numpy.arange(width // 2) / (width // 2))
    angles = numpy.outer(numpy.arange(MAX_POSITIONS), rates)
    return numpy.hstack([numpy.sin(angles), numpy.cos(angles)]).astype("float32")


def convert(model: Path, settings: Settings, out: str) -> None:
    weights = load_file(model / "weights.safetensors")
    layers = (settings.encoder_layers, settings.decoder_layers)
    spec = TransformerSpec.from_config(layers, settings.heads, pre_norm=False)

    def fill(name: str, norm: Any, **linears: Any) -> None:
        norm.gamma, norm.beta = weights[f"{name}.norm.weight"], weights[f"{name}.norm.bias"]
        for part, linear in linears.items():
            linear.weight = weights[f"{name}.{part}.weight"]
            linear.bias = weights[f"{name}.{part}.bias"]

    for side, stack in [("encoder", spec.encoder), ("decoder", spec.decoder)]:
        stack.position_encodings.encodings = sinusoids(settings.width)
        for index, layer in enumerate(stack.layer):
            name, attention, ffn = f"{side}.{index}", layer.self_attention, layer.ffn
            fill(
                f"{name}.self_attention",
                attention.layer_norm,
                input=attention.linear[0],
                output=attention.linear[1],
            )
            fill(f"{name}.feed_forward", ffn.layer_norm, input=ffn.linear_0, output=ffn.linear_1)
            if side == "decoder":
                parts = dict(zip(["query", "input", "output"], layer.attention.linear, strict=True))
                fill(f"{name}.source_attention", layer.attention.layer_norm, **parts)
    for shared in [spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection]:
        shared.weight = weights["embedding"]
    spec.register_source_vocabulary(token_names(settings))
    spec.register_target_vocabulary(token_names(settings))
    spec.config.decoder_start_token = spec.config.bos_token = "</s>"
    spec.config.layer_norm_epsilon = 1e-5
    spec.validate()
    spec.optimize()
    spec.save(out)


def compare_speed(
    startup_command: list[str], command: list[str], text: str, peer: Callable[[], Any]
) -> tuple[list[str], Any]:
    """Times `command` on `text` against `peer`, and returns the outputs of both.

    The time of `startup_command` on empty input is subtracted from hiero's.
    """

    def run_hiero(command: list[str], text: str) -> tuple[float, list[str]]:
        start = time.perf_counter()
        output = subprocess.check_output(command, input=text, encoding="utf-8")
        return time.perf_counter() - start, output.splitlines()

    startup_times, hiero_times, peer_times = [], [], []
    for _ in range(3):
        startup_times.append(run_hiero(startup_command, "")[0])
        seconds, lines = run_hiero(command, text)
        hiero_times.append(seconds)
        start = time.perf_counter()
        results = peer()
        peer_times.append(time.perf_counter() - start)
    loading, whole, ctranslate = map(statistics.median, [startup_times, hiero_times, peer_times])
    print(f"hiero: {whole - loading:.2f} s, after {loading:.2f} s to start")
    print(f"CTranslate2: {ctranslate:.2f} s")
    print(f"speed ratio: {ctranslate / (whole - loading):.2f}")
    return lines, results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="pretokenized, with the tag in the encoder")
    parser.add_argument("source_language")
    parser.add_argument("to", help="the target language")
    parser.add_argument("source", type=Path)
    parser.add_argument("--nbest", type=Path, help="score these lists, and do not translate")
    parser.add_argument("--hiero", default="hiero")
    parser.add_argument("--precision", choices=PEER_TYPES, default="int8", help="of both")
    parser.add_argument("--beam", type=int, default=4)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    settings = Settings.read(options.model)
    if settings.tag != "encoder":
        parser.error("CTranslate2 cannot add a tag at each of the decoder's positions")
    if settings.positions != "absolute":
        parser.error("the model must be trained with --positions absolute")
    with tempfile.TemporaryDirectory() as converted:
        convert(options.model, settings, converted)
        peer = ctranslate2.Translator(
            converted, compute_type=PEER_TYPES[options.precision], intra_threads=options.threads
        )
    name, text = token_names(settings), options.source.read_text("utf-8")
    rows = [
        [settings.tag_of(options.to), *settings.encode(line), END] for line in text.splitlines()
    ]
    sources = [[name[index] for index in row] for row in rows]
    flags = ["--quiet", "--device=cpu", f"--model={options.model}", f"--to={options.to}"]
    flags += [f"--threads={options.threads}", f"--precision={options.precision}"]
    translate = [options.hiero, "nmt", "translate", f"--beam={options.beam}", *flags]
    translate += ["--length-penalty=1"]

    if options.nbest is None:
        lines, results = compare_speed(
            translate,
            translate,
            text,
            lambda: peer.translate_batch(sources, beam_size=options.beam, max_batch_size=64),
        )
        subwords = {name[index]: subword for subword, index in settings.ids.items()}
        found = ["".join(subwords.get(n, "") for n in result.hypotheses[0]) for result in results]
        same = sum(a == b.strip() for a, b in zip(lines, found, strict=True))
        print(f"{same} of {len(lines)} lines agree")
        return

    lists = options.nbest.read_text("utf-8")
    fields = [line.split(" ||| ") for line in lists.splitlines()]
    repeated = [sources[int(number)] for number, *_ in fields]
    targets = [[name[index] for index in settings.encode(tokens)] for _, tokens, *_ in fields]
    flags += [f"--from={options.source_language}", f"--src={options.source}", "--nbest=-"]
    lines, results = compare_speed(
        translate,
        [options.hiero, "nmt", "rescore", "--forward-only", *flags],
        lists,
        lambda: peer.score_batch(repeated, targets, max_batch_size=4),
    )
    scores = [float(line.split("NmtTargetGivenSource=")[1].split()[0]) for line in lines]
    difference = max(abs(a - sum(b.log_probs)) for a, b in zip(scores, results, strict=True))
    print(f"{len(lines)} scores differ by at most {difference:.5f}")


if __name__ == "__main__":
    main()
