"""Shows how the trials a second of `hone tune` grow with the number of workers.

The workers are stand-ins that sleep, so they cost this machine little. The tuner is the real one.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from tuner_case import HONE, stand_in

Span = tuple[float, float]


def covered(spans: list[Span]) -> float:
    """The seconds during which at least one of them lasts."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def measure(workers: int, options: argparse.Namespace) -> tuple[float, list[str]]:
    """Trials a second, from the first timing to the last, and where that time went."""
    with tempfile.TemporaryDirectory(prefix="hone-") as name:
        folder = Path(name)
        worker = stand_in(folder, "log", {"run": options.run, "build": options.build})
        command = [HONE, "tune", options.workload, "--time", str(options.time), "--json"]
        command += ["--quiet", "--policy", options.policy, "--db", str(folder / "hone.db")]
        result = json.loads(subprocess.check_output(command + workers * ["--worker", worker]))
        log = [json.loads(line) for line in (folder / "log").read_text().splitlines()]
    timings = [(start, end) for kind, start, end, _ in log if kind == "run"]
    first, last = min(timings)[0], max(end for _, end in timings)
    builds = [(start, end) for kind, start, end, _ in log if kind == "build" and first < end < last]
    shares = [covered(timings) / (last - first), covered(builds) / (last - first)]
    cells = [f"{share:.0%}" for share in (*shares, 1 - sum(shares))]
    return result["trials"] / (last - first), cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench workers", description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4, 8, 16, 32])
    parser.add_argument("--run", type=float, default=0.2, help="seconds of one timing")
    parser.add_argument("--build", type=float, default=0.05, help="seconds of one build")
    parser.add_argument("--time", type=float, default=15, help="seconds of each search")
    parser.add_argument("--workload", default="matmul")
    parser.add_argument("--policy", default="auto")
    options = parser.parse_args()
    print("| Workers | Trials a second | Speed-up | Timing | Workers building | Tuner alone |")
    print("|--:|--:|--:|--:|--:|--:|")
    base = 0.0
    for workers in options.workers:
        rate, shares = measure(workers, options)
        base = base or rate
        print(f"| {workers} | {rate:.1f} | {rate / base:.1f} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
