"""Checks hiero on a GPU: agreement with the CPU, throughput beside PyTorch and a short training.

It needs PyTorch 2.11 and a built hiero-nmt, and no Rust. It stops at the first check that fails,
and after ten minutes.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

TIME_LIMIT_SECONDS = 600
# The largest accepted difference from the CPU's f32 result, in nats per subword.
TOLERANCES = {"f32": 0.002, "bf16": 0.05}


class Check:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        self.deadline = time.monotonic() + TIME_LIMIT_SECONDS

    def run(self, *command: object) -> str:
        remaining = self.deadline - time.monotonic()
        return subprocess.check_output(list(map(str, command)), encoding="utf-8", timeout=remaining)

    def hiero(self, device: str, precision: str, *arguments: object) -> str:
        flags = ["--quiet", f"--device={device}", f"--precision={precision}"]
        return self.run(self.options.hiero_nmt, *arguments, *flags)

    def train(self, name: str, device: str, precision: str, *flags: object) -> float:
        """Trains a tiny model, and returns its last dev loss."""
        options, out = self.options, self.work / name
        data = ["--pair=a:{},b:{}".format(*options.train), "--dev=a:{},b:{}".format(*options.dev)]
        shared = ["--preset=tiny", "--pretokenized", "--one-way", f"--out={out}"]
        self.hiero(device, precision, "train", *data, *shared, *flags)
        return float(json.loads((out / "log.jsonl").read_text().splitlines()[-1])["dev_loss"])

    def check_tolerance(self, what: str, precision: str, difference: float) -> None:
        print(f"{what} in {precision} differs from the CPU's by {difference:.5f}", flush=True)
        if not difference <= TOLERANCES[precision]:
            sys.exit(f"error: that is more than {TOLERANCES[precision]}")

    def short_training(self) -> None:
        start, device = time.monotonic(), self.options.device
        self.train("model", device, "auto", f"--max-steps={self.options.steps}")
        seconds, (source, target) = time.monotonic() - start, self.options.dev
        texts = [f"--text=a:{source}", f"--text=b:{target}"]
        report = self.hiero(
            device, "auto", "analyze", f"--model={self.work}/model", *texts, "--json"
        )
        bleu = json.loads(report)["directions"][0]["bleu"]
        print(f"{self.options.steps} steps in {seconds:.0f} s: dev BLEU {bleu:.2f}", flush=True)

    def compare_scores(self) -> None:
        """The device scores the CPU's translations, and the CPU the device's."""
        model, source = [f"--model={self.work}/model", "--to=b"], self.options.dev[0]
        lists = self.work / "lists"
        rescore = ["rescore", "--from=a", f"--src={source}", f"--nbest={lists}", "--forward-only"]
        for precision in TOLERANCES:
            cpu, device = ("cpu", "f32"), (self.options.device, precision)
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
            expected = self.train(loss, "cpu", "f32", *flags)
            for precision in TOLERANCES:
                found = self.train(f"{loss}-{precision}", self.options.device, precision, *flags)
                self.check_tolerance(
                    f"the dev loss after {loss} steps", precision, abs(found - expected)
                )

    def throughput(self) -> None:
        options, script = self.options, Path(__file__).with_name("training_speed.py")
        flags = [f"--hiero-nmt={options.hiero_nmt}", f"--device={options.device}", "--runs=1"]
        if options.device == "cuda":
            flags += ["--preset=base", "--batch-tokens=12500", "--threads=4"]
        print(self.run(sys.executable, script, *options.train, *flags), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["--train", "--dev"]:
        parser.add_argument(
            name, nargs=2, metavar=("SOURCE", "TARGET"), required=True, help="tokenized text"
        )
    parser.add_argument("--hiero-nmt", default="hiero-nmt")
    parser.add_argument("--steps", type=int, default=3000, help="of the short training")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    options = parser.parse_args()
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
                check.throughput,
            ]:
                run_check()
        except (OSError, subprocess.SubprocessError) as cause:
            sys.exit(f"error: {cause}")


if __name__ == "__main__":
    main()
