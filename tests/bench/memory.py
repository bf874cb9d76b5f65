"""Follows the memory of `hone tune` and its workers over a long search."""

import argparse
import contextlib
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from driver import HONE

STEPS = 10
# The search remembers each trial's decisions, so that it proposes none twice.
TUNER_KIB_A_TRIAL = 8
# A worker's memory moves with the size of the latest kernels.
WORKER_GROWTH = 1.15
TRIAL_LINE = re.compile(r" s  trial \d+:")


class Sample(NamedTuple):
    tuner_kib: float
    workers_kib: float


def own_kib(process: Path) -> int:
    """Resident memory that no file backs, so not the shared libraries. 0 once it has ended."""
    try:
        found = re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())
    except OSError:
        return 0
    return int(found[1]) if found else 0


def sample(tuner: int) -> Sample:
    process = Path(f"/proc/{tuner}")
    children: list[str] = []
    for thread in process.glob("task/*"):
        with contextlib.suppress(OSError):  # It has ended meanwhile.
            children += (thread / "children").read_text().split()
    return Sample(own_kib(process), sum(own_kib(Path("/proc", child)) for child in children))


def trial_lines(messages: Iterable[str]) -> Iterator[str]:
    """Passes on Hone's warnings and errors."""
    for line in messages:
        if TRIAL_LINE.search(line):
            yield line
        elif line.startswith("hone: "):
            print(line, end="", file=sys.stderr)


def follow(command: list[str], trials: int) -> list[Sample]:
    """The medians of each tenth of the search, printed as they come, beside its middle trial."""
    medians: list[Sample] = []
    recent: list[Sample] = []
    print(f"{'Trials':>8}{'hone, MiB':>12}{'workers, MiB':>15}")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tuner:
        for done, _ in enumerate(trial_lines(tuner.stderr or []), start=1):
            if done % max(trials // (20 * STEPS), 1) == 0:
                recent.append(sample(tuner.pid))
            if done == trials * (len(medians) + 1) // STEPS:
                now = Sample(*(statistics.median(column) for column in zip(*recent, strict=True)))
                halfway = done - trials // (2 * STEPS)
                print(f"{halfway:8}{now.tuner_kib / 1024:12.1f}{now.workers_kib / 1024:15.1f}")
                sys.stdout.flush()
                medians.append(now)
                recent.clear()
    return medians


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench memory", description=__doc__)
    parser.add_argument("--trials", type=int, default=20_000)
    parser.add_argument("--workload", default="softmax M=64 N=192", help="with a large space")
    parser.add_argument("--hone", default=str(HONE), help="the program to follow")
    arguments = parser.parse_args()
    if arguments.trials < 10 * STEPS:
        parser.error(f"--trials must be at least {10 * STEPS}")
    with tempfile.TemporaryDirectory() as folder:
        command = [arguments.hone, "tune", *arguments.workload.split(), "--threads", "1"]
        command += ["--trials", str(arguments.trials), "--db", f"{folder}/hone.db", "--verbose"]
        medians = follow(command, arguments.trials)
    if len(medians) < STEPS:
        sys.exit("the search ended early; its reason is above")
    # By the middle, caches have filled.
    middle, last = medians[STEPS // 2 - 1], medians[-1]
    slope = (last.tuner_kib - middle.tuner_kib) / (arguments.trials / 2)
    growth = last.workers_kib / middle.workers_kib
    print(f"In the second half, hone gains {slope:.1f} KiB a trial, its workers {growth - 1:.1%}")
    return 0 if slope < TUNER_KIB_A_TRIAL and growth < WORKER_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
