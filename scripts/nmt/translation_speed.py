"""Translates with the same weights in hiero and CTranslate2, by turns, and prints their speeds.

hiero's time is its whole process, less that of a process with no input. CTranslate2's is its search
alone, on subwords that are ready.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import ctranslate2
from ctranslate2.specs import TransformerSpec
from safetensors.numpy import load_file

from reference import END, Settings, sinusoids


def names(settings: Settings) -> list[str]:
    """A name for each id. CTranslate2 knows the end and the unknown character by theirs."""
    known = {END: "</s>", settings.ids["\n"]: "<unk>"}
    return [known.get(at, str(at)) for at in range(settings.size)]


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
        stack.position_encodings.encodings = sinusoids(settings.width).numpy()
        for at, layer in enumerate(stack.layer):
            name, own, ffn = f"{side}.{at}", layer.self_attention, layer.ffn
            fill(
                f"{name}.self_attention", own.layer_norm, input=own.linear[0], output=own.linear[1]
            )
            fill(f"{name}.feed_forward", ffn.layer_norm, input=ffn.linear_0, output=ffn.linear_1)
            if side == "decoder":
                parts = dict(zip(["query", "input", "output"], layer.attention.linear, strict=True))
                fill(f"{name}.source_attention", layer.attention.layer_norm, **parts)
    for shared in [spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection]:
        shared.weight = weights["embedding"]
    spec.register_source_vocabulary(names(settings))
    spec.register_target_vocabulary(names(settings))
    spec.config.decoder_start_token = spec.config.bos_token = "</s>"
    spec.config.layer_norm_epsilon = 1e-5
    spec.validate()
    spec.optimize()
    spec.save(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="pretokenized, with the tag in the encoder")
    parser.add_argument("to", help="the target language")
    parser.add_argument("source", type=Path)
    parser.add_argument("--hiero-nmt", default="hiero-nmt")
    parser.add_argument("--beam", type=int, default=4)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    settings = Settings.read(options.model)
    if settings.tag != "encoder":
        parser.error("CTranslate2 cannot add a tag at each of the decoder's positions")
    with tempfile.TemporaryDirectory() as converted:
        convert(options.model, settings, converted)
        peer = ctranslate2.Translator(
            converted, compute_type="float32", intra_threads=options.threads
        )
    name, text = names(settings), options.source.read_text("utf-8")
    rows = [
        [settings.tag_of(options.to), *settings.encode(line), END] for line in text.splitlines()
    ]
    sources = [[name[at] for at in row] for row in rows]
    command = [options.hiero_nmt, "translate", "--device=cpu", f"--model={options.model}"]
    command += [f"--to={options.to}", f"--beam={options.beam}", f"--threads={options.threads}"]

    def run_hiero(text: str) -> tuple[float, list[str]]:
        start = time.perf_counter()
        output = subprocess.check_output(command, input=text, encoding="utf-8")
        return time.perf_counter() - start, output.splitlines()

    starts, ours, theirs = [], [], []
    for _ in range(3):
        starts.append(run_hiero("")[0])
        seconds, lines = run_hiero(text)
        ours.append(seconds)
        start = time.perf_counter()
        results = peer.translate_batch(sources, beam_size=options.beam, max_batch_size=64)
        theirs.append(time.perf_counter() - start)
    spelt = {name[at]: subword for subword, at in settings.ids.items()}
    found = ["".join(spelt.get(n, "") for n in result.hypotheses[0]).strip() for result in results]
    same = sum(a == b for a, b in zip(lines, found, strict=True))
    loading, whole, ctranslate = map(statistics.median, [starts, ours, theirs])
    print(f"hiero: {whole - loading:.2f} s, after {loading:.2f} s to start")
    print(f"CTranslate2: {ctranslate:.2f} s")
    print(f"speed ratio: {ctranslate / (whole - loading):.2f}; {same} of {len(lines)} lines agree")


if __name__ == "__main__":
    main()
