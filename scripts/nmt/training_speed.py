"""Trains the same model alternately in hiero and in eager PyTorch, and prints their speeds.

PyTorch runs in f32 and in bf16, and the faster counts.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch

from reference import Batch, Transformer, cross_entropy, optimizers
from settings import Settings

# hiero logs its speed once in this many steps. The first interval is a warm-up, and the second is
# measured.
LOG_INTERVAL = 50
# The source ids, the target ids and the target language's tag.
Pair = tuple[list[int], list[int], int]


def run_hiero(options: argparse.Namespace, out: Path) -> float:
    dev = out.with_name("dev")
    dev.write_text("a\n")
    flags = {
        "--pair": f"a:{options.source},b:{options.target}",
        "--dev": f"a:{dev},b:{dev}",
        "--preset": options.preset,
        "--optimizer": options.optimizer,
        "--batch-tokens": options.batch_tokens,
        "--accumulate": 1,
        # The same network, batches and noise as PyTorch's.
        "--positions": "absolute",
        "--initial-embeddings": "random",
        "--batching": "sorted",
        "--substitution": 0,
        "--noise-warmup": 0,
        "--max-steps": 2 * LOG_INTERVAL,
        "--device": options.device,
        "--precision": options.precision,
        "--threads": options.threads,
        "--out": out,
    }
    command = [options.hiero, "nmt", "train", "--pretokenized", "--one-way", "--quiet"]
    command += ["--skip-checks"]
    subprocess.run(command + [f"{flag}={value}" for flag, value in flags.items()], check=True)
    log = [json.loads(line) for line in (out / "log.jsonl").read_text().splitlines()]
    return float(log[1]["tokens_per_second"])


def make_batches(options: argparse.Namespace, settings: Settings) -> list[list[Pair]]:
    """Batches of pairs of similar length, with the same limit on tokens as hiero's."""
    sources, targets = (
        [settings.encode(line) for line in path.read_text("utf-8").split("\n")]
        for path in [options.source, options.target]
    )
    pairs = [
        (source, target, settings.tag_of("b"))
        for source, target in zip(sources, targets, strict=True)
        if 0 < len(source) <= 250 and 0 < len(target) <= 250
    ]
    batches: list[list[Pair]] = [[]]
    for pair in sorted(pairs, key=lambda pair: (len(pair[1]), len(pair[0]))):
        if batches[-1] and (len(batches[-1]) + 1) * (len(pair[1]) + 1) > options.batch_tokens:
            batches.append([])
        batches[-1].append(pair)
    return random.Random(1).choices(batches, k=2 * LOG_INTERVAL)


def run_pytorch(
    settings: Settings, batches: list[list[Pair]], device: str, method: str, precision: str
) -> float:
    model = Transformer(settings, 0.1).to(device)
    all_optimizers = optimizers(dict(model.named_parameters()), method, 1e-4, 0.1)

    def train(batches: list[list[Pair]]) -> float:
        start = time.perf_counter()
        for pairs in batches:
            batch = Batch.of(pairs, settings.tag, device)
            with torch.autocast(device, torch.bfloat16, enabled=precision == "bf16"):
                logits = model.logits(batch.source, model.encode(batch.source), batch)
                loss = cross_entropy(logits, batch)
            model.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            for optimizer in all_optimizers:
                optimizer.step()
        loss.item()  # Waits for the device.
        tokens = sum(len(target) + 1 for pairs in batches for _, target, _ in pairs)
        return tokens / (time.perf_counter() - start)

    train(batches[:LOG_INTERVAL])
    return train(batches[LOG_INTERVAL:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="tokenized training text")
    parser.add_argument("target", type=Path)
    parser.add_argument("--hiero", default="hiero")
    parser.add_argument("--preset", default="tiny")
    parser.add_argument("--optimizer", choices=["adam", "muon"], default="adam")
    parser.add_argument("--batch-tokens", type=int, default=1500)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", default="auto", help="hiero's")
    parser.add_argument(
        "--pytorch-precisions", nargs="+", choices=["f32", "bf16"], default=["f32", "bf16"]
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    # As in hiero: cuDNN's attention compiles a plan for each new shape.
    torch.backends.cuda.enable_cudnn_sdp(False)
    hiero_speeds = []
    pytorch_speeds: dict[str, list[float]] = {name: [] for name in options.pytorch_precisions}
    batches: list[list[Pair]] = []
    for _ in range(options.runs):
        with tempfile.TemporaryDirectory() as work:
            hiero_speeds.append(run_hiero(options, Path(work, "model")))
            settings = Settings.read(Path(work, "model"))
        batches = batches or make_batches(options, settings)
        for name, speeds in pytorch_speeds.items():
            speeds.append(run_pytorch(settings, batches, options.device, options.optimizer, name))
    hiero = statistics.median(hiero_speeds)
    pytorch = {name: statistics.median(speeds) for name, speeds in pytorch_speeds.items()}
    peers = ", ".join(f"PyTorch in {name} {speed:.0f}" for name, speed in pytorch.items())
    print(f"target tokens a second: hiero {hiero:.0f}, {peers}")
    print(f"ratio: {hiero / max(pytorch.values()):.2f}")


if __name__ == "__main__":
    main()
