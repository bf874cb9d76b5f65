"""Checks that a slow schedule's first finding names its cause, and that its remedy helps."""

import argparse
import re
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from driver import HONE, hone, run_to_the_end

SLOW = Path(__file__).parent / "slow"
MOST_SECONDS = 2
SEARCHED = [
    "matmul M=300 N=512 K=700",
    "dense M=64 N=1000 K=512",
    "conv2d H=28 W=28",
    "depthwise_conv2d H=56 W=56",
    "attention heads=4 L=256",
    "softmax M=512 N=1000",
    "blur H=540 W=960 R=5",
]
# A trial that is this much slower than its search's best has something to find.
SLOWER = 1.25


def try_first_finding(trial: int, threads: int, folder: Path, program: Path) -> tuple[Any, ...]:
    """The first finding, the seconds of profiling, and the best point of its remedy, or None."""
    start = time.monotonic()
    findings = hone(["profile", str(trial)], threads, folder, program)["findings"]
    took = time.monotonic() - start
    if not findings or not findings[0]["remedy"]:
        return (findings[0] if findings else None), took, None
    tried = hone(["profile", str(trial), "--try", findings[0]["kind"]], threads, folder, program)
    points = [point for point in tried["points"] if point["verdict"] == "faster"]
    return findings[0], took, min(points, key=lambda point: point["ratio"], default=None)


def is_cured(path: Path, folder: Path, program: Path) -> bool:
    """Prints the schedule's row. In its text, `2V` stands for the lanes of two vectors."""
    text = path.read_text()
    *workload, _, threads = text.splitlines()[1].removeprefix("# For: ").split()
    lanes = hone(["targets"], int(threads), folder, program)["targets"][0]["vector_bytes"] // 4
    schedule = folder / path.name
    schedule.write_text(re.sub(r"\b(\d+)V\b", lambda found: str(int(found[1]) * lanes), text))
    measure = ["measure", *workload, "--schedule", str(schedule)]
    trial = hone(measure, int(threads), folder, program)["trial"]
    finding, took, cure = try_first_finding(trial, int(threads), folder, program)
    found = f"`{finding['kind']}`, {finding['cost']:.0%}" if finding else "none"
    gain = f"{cure['decision']} | {1 / cure['ratio']:.2f}x" if cure else "none |"
    print(f"| {text.splitlines()[2].removeprefix('# ')} | {found} | {gain} | {took:.2f} s |")
    return bool(cure) and finding["kind"] == path.stem and took < MOST_SECONDS


def gains_on_searched(count: int, program: Path) -> None:
    """Prints how the first remedy does on the slow trials of random searches."""
    gains = []
    for number, workload in enumerate(SEARCHED):
        with TemporaryDirectory() as name:
            folder, threads, words = Path(name), 1 + number % 2, workload.split()
            search = ["tune", *words, "--policy", "random", "--trials", "24"]
            best = hone(search, threads, folder, program)["best_seconds"]
            trials = hone(["list", *words], threads, folder, program)["trials"]
            slow = [one["trial"] for one in trials if (one["seconds"] or 0) > SLOWER * best]
            for trial in sorted(slow)[:count]:
                finding, _, cure = try_first_finding(trial, threads, folder, program)
                gains.append(1 / cure["ratio"] if cure else 1)
                kind = finding["kind"] if finding else "none"
                print(f"{workload}, trial {trial}: {kind}, {gains[-1]:.2f}x", flush=True)
    helped = sum(gain > 1.05 for gain in gains)
    median = statistics.median(gains)
    print(f"\n{helped} of {len(gains)} gain over 5%; the median of all is {median:.2f}x")


def run() -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench findings", description=__doc__)
    parser.add_argument("--hone", type=Path, default=HONE, help="the program to check")
    parser.add_argument(
        "--searched", type=int, metavar="N", help="instead, N slow trials of each random search"
    )
    arguments = parser.parse_args()
    if arguments.searched:
        gains_on_searched(arguments.searched, arguments.hone)
        return True
    print("| Schedule | First finding, and its cost | Best edit | Speed-up | Profiling took |")
    print("|---|---|---|--:|--:|")
    results = []
    for path in sorted(SLOW.glob("*.schedule")):
        with TemporaryDirectory() as folder:
            results.append(is_cured(path, Path(folder), arguments.hone))
    print(f"\n{results.count(False)} of {len(results)} miss a target")
    return all(results)


if __name__ == "__main__":
    sys.exit(run_to_the_end(run))
