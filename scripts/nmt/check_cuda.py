"""Checks hiero on a GPU: training, resuming, agreement with the CPU, and speed beside PyTorch.

It needs PyTorch 2.11, and hiero with hiero-nmt beside it, but no Rust. It stops at the first check
that fails, and after ten minutes.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

TIME_LIMIT_SECONDS = 600
# The largest accepted difference from the CPU's f32 result, in nats per subword.
TOLERANCES = {"f32": 0.002, "bf16": 0.05}
# The largest accepted difference between the GPU's BLEU and the CPU's, from the same weights.
BLEU_TOLERANCE = 0.5
# Where a command runs: in hiero's own CPU kernels, or in libtorch on --device.
CPU, DEVICE = "CPU", "device"


class Check:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        self.deadline = time.monotonic() + TIME_LIMIT_SECONDS
        is_old_gpu = options.device == "cuda" and torch.cuda.get_device_capability() < (8, 0)
        self.precisions = ["f32"] if is_old_gpu else ["f32", "bf16"]

    def run(self, *command: object) -> str:
        remaining = self.deadline - time.monotonic()
        return subprocess.check_output(list(map(str, command)), encoding="utf-8", timeout=remaining)

    def hiero(self, place: str, precision: str, *arguments: object) -> str:
        hiero, flags = self.options.hiero, ["--quiet", f"--precision={precision}"]
        if place == CPU:
            return self.run(hiero, "nmt", *arguments, *flags, "--device=cpu")
        program = hiero.with_name("hiero-nmt")
        return self.run(program, *arguments, *flags, f"--device={self.options.device}")

    def train(self, name: str, place: str, precision: str, *flags: object) -> float:
        """Trains a tiny model, and returns its last dev loss."""
        options, out = self.options, self.work / name
        data = ["--pair=a:{},b:{}".format(*options.train), "--dev=a:{},b:{}".format(*options.dev)]
        shared = ["--preset=tiny", "--pretokenized", "--one-way", f"--out={out}"]
        self.hiero(place, precision, "train", *data, *shared, *flags)
        return float(json.loads((out / "log.jsonl").read_text().splitlines()[-1])["dev_loss"])

    def bleu(self, place: str) -> float:
        source, target = self.options.dev
        texts = [f"--text=a:{source}", f"--text=b:{target}"]
        report = self.hiero(
            place, "auto", "analyze", f"--model={self.work}/model", *texts, "--json"
        )
        return float(json.loads(report)["directions"][0]["bleu"])

    def check_tolerance(self, what: str, precision: str, difference: float) -> None:
        print(f"{what} in {precision} differs from the CPU's by {difference:.5f}", flush=True)
        if not difference <= TOLERANCES[precision]:
            sys.exit(f"error: that is more than {TOLERANCES[precision]}")

    def short_training(self) -> None:
        """Trains on the device, and translates with the result both there and on the CPU."""
        start, steps = time.monotonic(), self.options.steps
        self.train("model", DEVICE, "auto", f"--max-steps={steps}")
        seconds, own, on_cpu = time.monotonic() - start, self.bleu(DEVICE), self.bleu(CPU)
        print(
            f"{steps} steps in {seconds:.0f} s: dev BLEU {own:.2f}, on the CPU {on_cpu:.2f}",
            flush=True,
        )
        if not abs(own - on_cpu) <= BLEU_TOLERANCE:
            sys.exit(f"error: they differ by more than {BLEU_TOLERANCE}")

    def compare_scores(self) -> None:
        """The device scores the CPU's translations, and the CPU the device's."""
        model, source = [f"--model={self.work}/model", "--to=b"], self.options.dev[0]
        lists = self.work / "lists"
        rescore = ["rescore", "--from=a", f"--src={source}", f"--nbest={lists}", "--forward-only"]
        for precision in self.precisions:
            cpu, device = (CPU, "f32"), (DEVICE, precision)
            for what, searcher, scorer in [("rescoring", cpu, device), ("search", device, cpu)]:
                lists.write_text(
                    self.hiero(*searcher, "translate", *model, "--nbest=1", source), "utf-8"
                )
                lines = self.hiero(*scorer, *rescore, *model).rstrip("\n").split("\n")
                rows = [dict(re.findall(r"Nmt(\w+)= ?(\S+)", line)) for line in lines]
                differences = [
                    float(r["TargetGivenSource"]) - float(r["LogProbability"]) for r in rows
                ]
                subwords = sum(float(row["Length"]) for row in rows)
                # The median is used because a search may split a word into other subwords than BPE
                # does.
                median = sorted(map(abs, differences))[len(differences) // 2]
                self.check_tolerance(what, precision, median * len(rows) / subwords)

    def compare_training_steps(self) -> None:
        """Trains a few steps with each alignment loss, and compares the dev loss with the CPU's.

        Dropout is off, because each device has its own random numbers.
        """
        for loss in ["cosine", "adversarial", "contrastive"]:
            flags = [f"--init={self.work}/model", f"--align-loss={loss}", "--hub=b"]
            flags += ["--dropout=0", "--max-steps=10", "--warmup=10"]
            expected = self.train(loss, CPU, "f32", *flags)
            for precision in self.precisions:
                found = self.train(f"{loss}-{precision}", DEVICE, precision, *flags)
                self.check_tolerance(
                    f"the dev loss after {loss} steps", precision, abs(found - expected)
                )

    def resume(self) -> None:
        """A run that is resumed on the device, the CPU and the device ends as the CPU's does."""
        flags = [f"--init={self.work}/model", "--dropout=0", "--warmup=5", "--validate-every=5"]
        flags += ["--patience=9", "--resume"]
        expected = self.train("unbroken", CPU, "f32", *flags, "--max-steps=20")
        for steps, place in [(5, DEVICE), (10, DEVICE), (15, CPU), (20, DEVICE)]:
            found = self.train("resumed", place, "f32", *flags, f"--max-steps={steps}")
        self.check_tolerance("the dev loss of a resumed run", "f32", abs(found - expected))

    def base(self) -> None:
        """Trains and resumes `base` with the losses for three languages, which take most memory."""
        out, (source, target) = self.work / "base", self.options.train
        dev = [self.work / "base.source", self.work / "base.target"]
        for short, whole in zip(dev, self.options.dev, strict=True):
            short.write_bytes(b"".join(Path(whole).read_bytes().splitlines(keepends=True)[:10]))
        flags = [f"--pair={language}:{source},b:{target}" for language in "ac"]
        flags += ["--dev=a:{},b:{}".format(*dev), "--preset=base", "--hub=b", "--pretokenized"]
        flags += [f"--out={out}", "--resume", "--skip-checks"]
        is_rehearsal = self.options.device == "cpu"
        flags += ["--batch-tokens=100"] if is_rehearsal else []
        start = time.monotonic()
        for steps in [1, 2] if is_rehearsal else [25, 50]:
            self.hiero(DEVICE, "auto", "train", *flags, f"--max-steps={steps}")
        print(f"base: {steps} steps in two runs, {time.monotonic() - start:.0f} s", flush=True)
        lines = self.hiero(CPU, "auto", "translate", f"--model={out}", "--to=b", "--beam=1", dev[0])
        if lines.count("\n") != len(dev[0].read_bytes().splitlines()):
            sys.exit("error: on the CPU, base does not translate each line")

    def throughput(self) -> None:
        options, script = self.options, Path(__file__).with_name("training_speed.py")
        flags = [f"--hiero={options.hiero}", f"--device={options.device}", "--runs=1"]
        flags += [f"--pytorch-precisions={self.precisions[-1]}"]
        if options.device == "cuda":
            flags += ["--preset=base", "--batch-tokens=12500", "--threads=4"]
        print(self.run(sys.executable, script, *options.train, *flags), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["--train", "--dev"]:
        parser.add_argument(
            name, nargs=2, metavar=("SOURCE", "TARGET"), required=True, help="tokenized text"
        )
    parser.add_argument("--hiero", type=Path, default=shutil.which("hiero"), help="its path")
    parser.add_argument("--steps", type=int, default=3000, help="of the short training")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    options = parser.parse_args()
    if options.hiero is None:
        parser.error("hiero is not on PATH; give --hiero")
    options.hiero = options.hiero.resolve()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU that it can use")
    # A binary that was built elsewhere finds libtorch in this PyTorch.
    libraries = [str(Path(torch.__file__).with_name("lib")), os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, libraries))
    with tempfile.TemporaryDirectory() as work:
        check = Check(options, Path(work))
        try:
            for run_check in [
                check.short_training,
                check.compare_scores,
                check.compare_training_steps,
                check.resume,
                check.base,
                check.throughput,
            ]:
                run_check()
        except (OSError, subprocess.SubprocessError) as cause:
            sys.exit(f"error: {cause}")


if __name__ == "__main__":
    main()
