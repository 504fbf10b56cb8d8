"""Mocks the Slurm programs that Snakemake's executor uses. The script's file name selects which.

`sbatch` runs its job at once, and leaves a record beside itself for `sacct` to report. The first
job of the rule that the file `too-slow` names does not run, and ends as if its time had run out.
"""

import argparse
import json
import os
import subprocess
import sys
from itertools import dropwhile
from pathlib import Path

CLUSTER = Path(__file__).parent


def sbatch():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in ["-t", "--mem", "--cpus-per-task"]:
        parser.add_argument(name, type=int, required=True)
    for name in ["--wrap", "--output", "--comment", "-D"]:
        parser.add_argument(name, required=True)
    asked, _ = parser.parse_known_args()
    job_id = str(os.getpid())
    rule = asked.comment.removeprefix("rule_").split("_wildcards")[0]
    too_slow = CLUSTER / "too-slow"
    with open(asked.output.replace("%j", job_id), "w") as log:
        if rule == too_slow.read_text():
            too_slow.write_text("")
            state = "TIMEOUT"
        else:
            env = os.environ | {"SLURM_JOB_ID": job_id}
            status = subprocess.call(
                asked.wrap, shell=True, cwd=asked.D, env=env, stdout=log, stderr=log
            )
            state = "COMPLETED" if status == 0 else "FAILED"
    job = {
        "rule": rule,
        "state": state,
        "minutes": asked.t,
        "memory": asked.mem,
        "cpus": asked.cpus_per_task,
    }
    record = CLUSTER / job_id
    record.write_text(json.dumps(job))
    record.rename(record.with_suffix(".job"))
    print(job_id)


def srun():
    command = list(dropwhile(lambda word: word.startswith("-"), sys.argv[1:]))
    os.execvp(command[0], command)


def sacct():
    if "--format=JobIdRaw,State" in sys.argv:
        for record in CLUSTER.glob("*.job"):
            print(f"{record.stem}|{json.loads(record.read_text())['state']}")


def sinfo():
    print("PARTITION\nbatch*")


if __name__ == "__main__":
    programs = {"sbatch": sbatch, "srun": srun, "sacct": sacct, "sinfo": sinfo}
    programs.get(Path(__file__).name, lambda: None)()
