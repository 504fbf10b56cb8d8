"""The Snakemake workflow, run locally and on a mock of Slurm. `cargo build` must have run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
HIERO = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / "hiero"
# A wrapper around hiero that logs its calls. One alignment fails once, and one shard of
# decoding stops halfway once.
FLAKY = f"""#!/bin/sh
echo "$*" >> calls
case "$*" in
align*--view=2*) mkdir died 2>/dev/null && kill -9 $$ ;;
decode*--shard=3/3*) mkdir stopped 2>/dev/null && echo half && exit 1 ;;
esac
exec {shlex.quote(str(HIERO))} "$@"
"""
ODD_NAME = "-my 'text' $(touch ran);.de"


def setUpModule():
    """Builds the program, with the flags of scripts/test, so that it is never stale."""
    flags = ["--locked", "--workspace", "--all-targets", "--all-features"]
    subprocess.run(["cargo", "build", *flags], cwd=REPOSITORY, check=True)


class WorkflowTest(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory(prefix="hiero test ")
        self.root = Path(self.enterContext(temporary))
        for name in ["train.de", "train.en", "dev.de", "dev.en", "test.de"]:
            raw = REPOSITORY / "crates/cli/demo" / name
            (self.root / name).write_text(self.hiero("tokenize", raw))
        shutil.copy(self.root / "test.de", self.root / ODD_NAME)
        (self.root / "flaky").write_text(FLAKY)
        (self.root / "flaky").chmod(0o755)
        self.config = {
            "src": "train.de",
            "tgt": "train.en",
            "dev_src": "dev.de",
            "dev_ref": "dev.en",
            "input": ODD_NAME,
            "hiero": "./flaky",
            "shards": 3,
            "memory_mb": 200,
            "flags": {"tune": "--iterations 2", "search": ["--beam", 50]},
        }

    def hiero(self, command, *more):
        call = [HIERO, *command.split(), *more, "--quiet"]
        return subprocess.check_output(call, cwd=self.root, text=True)

    def snakemake(self, *flags, parallel=("--cores=2",), env=None):
        (self.root / "config.json").write_text(json.dumps(self.config))
        snakefile = REPOSITORY / "scripts/workflow/Snakefile"
        call = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, *flags]
        call += [*parallel, "--scheduler=greedy", "--configfile=config.json"]
        return subprocess.run(call, cwd=self.root, env=env, text=True, capture_output=True)

    def calls(self, text):
        lines = (self.root / "calls").read_text().splitlines()
        return sum(text in line for line in lines)

    def test_retried_jobs_give_the_model_that_train_gives(self):
        run = self.snakemake("--retries=1")
        self.assertEqual(run.returncode, 0, run.stderr)
        counts = [self.calls(f"--shard={number}/3") for number in [1, 2, 3]]
        self.assertEqual(counts, [1, 1, 2])
        self.assertEqual(self.calls("--view=2"), 2)
        self.assertFalse((self.root / "ran").exists())

        bitext = "--src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en"
        self.hiero(f"train {bitext} --pretokenized --iterations 2 --beam 50 --out own")
        for name in ["grammar.bin", "lm.bin", "class-lm.bin", "weights.txt"]:
            made = (self.root / "model" / name).read_bytes()
            self.assertTrue(made == (self.root / "own" / name).read_bytes(), name)
        translation = self.hiero("decode --model own test.de")
        self.assertEqual(len(translation.splitlines()), 20)
        self.assertEqual((self.root / "translation.txt").read_text(), translation)

        self.config["input"] = "dev.de"
        self.assertEqual(self.snakemake().returncode, 0)
        lines = (self.root / "translation.txt").read_text().splitlines()
        self.assertEqual((len(lines), self.calls("train --pretokenized")), (50, 1))

        self.config["flags"]["decode"] = "--nbest 1"
        self.assertEqual(self.snakemake().returncode, 0)
        self.assertIn(" ||| ", (self.root / "translation.txt").read_text())
        self.config["flags"]["extract"] = "--min-gapped-count 9"
        self.assertEqual(self.snakemake().returncode, 0)
        size = (self.root / "model/grammar.bin").stat().st_size
        self.assertLess(size, (self.root / "own/grammar.bin").stat().st_size)

    def test_the_manuals_config_and_command_run_on_one_machine(self):
        manual = (REPOSITORY / "docs/large-corpora.md").read_text()
        [config] = re.findall(r"```yaml\n(.*?)```", manual, re.S)
        (self.root / "config.yaml").write_text(config)
        (self.root / "scripts").symlink_to(REPOSITORY / "scripts")
        command = re.search(r"^snakemake .*", manual, re.M).group()
        env = {**os.environ, "PATH": f"{HIERO.parent}{os.pathsep}{os.environ['PATH']}"}
        call = [sys.executable, "-m", *command.split()]
        run = subprocess.run(call, cwd=self.root, env=env, text=True, capture_output=True)
        self.assertEqual(run.returncode, 0, run.stderr)
        lines = (self.root / "translation.txt").read_text().splitlines()
        self.assertEqual(len(lines), 20)

    def test_the_manuals_command_runs_on_slurm(self):
        cluster = self.root / "cluster"
        cluster.mkdir()
        mock = Path(__file__).with_name("mock_slurm.py").read_text()
        # Every Slurm program is mocked, so that no call can reach a real cluster.
        names = "sbatch srun sacct sacctmgr scancel scontrol sinfo squeue sshare"
        for name in names.split():
            (cluster / name).write_text(f"#!/usr/bin/env python3\n{mock}")
            (cluster / name).chmod(0o755)
        env = {key: os.environ[key] for key in os.environ if "SLURM" not in key}
        env["PATH"] = f"{cluster}{os.pathsep}{env['PATH']}"
        manual = (REPOSITORY / "docs/large-corpora.md").read_text()
        [options] = re.findall(r"^snakemake .* config.yaml (.*slurm.*)$", manual, re.M)
        self.config |= {"input": "test.de", "shards": 1, "threads": 2, "minutes": 30}
        # No alignment fails here, but the first training is ended by its time limit.
        (self.root / "died").mkdir()
        (cluster / "too-slow").write_text("train")
        polling = ["--slurm-init-seconds-before-status-checks=1"]
        polling += ["--seconds-between-status-checks=1"]
        run = self.snakemake(*polling, parallel=options.split(), env=env)
        self.assertEqual(run.returncode, 0, run.stderr)

        jobs = [json.loads(path.read_text()) for path in cluster.glob("*.job")]
        rules = "align align align train decode".split()
        expected = [(rule, 30) for rule in rules] + [("train", 60)]
        self.assertCountEqual([(job["rule"], job["minutes"]) for job in jobs], expected)
        self.assertEqual({(job["cpus"], job["memory"]) for job in jobs}, {(2, 200)})
        self.assertEqual(self.calls("--threads=2"), len(rules))
        decode = "decode --model model test.de"
        translation = (self.root / "translation.txt").read_text()
        self.assertEqual(translation, self.hiero(decode))

    def test_a_wrong_setting_is_named(self):
        good = self.config
        for wrong, said in [
            ({"shard": 2}, "has no setting shard"),
            ({"shards": 0}, "shards must be a whole number"),
            ({"memory_mb": "16G"}, "memory_mb must be a whole number"),
            ({"minutes": "2h"}, "minutes must be a whole number"),
            ({"input": None}, "lacks input"),
        ]:
            self.config = good | wrong
            run = self.snakemake()
            self.assertNotEqual(run.returncode, 0)
            self.assertIn(said, run.stdout + run.stderr)
        self.assertFalse((self.root / "calls").exists())
