"""Tunes each case from an empty database, exports it, and times it beside vendor libraries."""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import report
from cases import CASES, GROUPS, SUITE, Case
from contest import BenchError, Contestant, compete, version_of
from peers import ROOT, build_peers, exported

HONE = ROOT / "build/release/bin/hone"
DOCUMENT = ROOT / "docs/performance.md"
PEAK_MEASUREMENTS = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="Cases: " + ", ".join(case.name for case in CASES),
        allow_abbrev=False,
    )
    add = parser.add_argument
    names = [case.name for case in CASES]
    add("--case", action="append", choices=names, metavar="NAME", help="run it; repeatable")
    add("--group", action="append", choices=["suite", *GROUPS], help="run its cases; repeatable")
    add("--threads", action="append", type=int, metavar="N", help="repeatable; default: 1 and 2")
    add("--time", type=float, metavar="SECONDS", help="of tuning; default: 20 for matmul, else 30")
    add("--no-write", action="store_true", help="leave docs/performance.md as it is")
    add("--keep", type=Path, metavar="DIR", help="keep each row's database and export under DIR")
    arguments = parser.parse_args()
    if min(arguments.threads or [1]) < 1 or not (arguments.time is None or arguments.time > 0):
        parser.error("--threads and --time must be positive")
    return arguments


def selected_cases(names: list[str], groups: list[str]) -> list[Case]:
    groups = [*groups, *(SUITE if "suite" in groups else ())]
    return [case for case in CASES if case.name in names or case.group in groups] or CASES


def hone(arguments: list[str], threads: int, folder: Path) -> Any:
    common = ["--db", str(folder / "hone.db"), "--threads", str(threads), "--json", "--quiet"]
    result = subprocess.run([HONE, *arguments, *common], stdout=subprocess.PIPE, check=False)
    answer = json.loads(result.stdout or "{}")
    if result.returncode != 0:
        cause = answer.get("error", {}).get("message", f"status {result.returncode}")
        raise BenchError(f"hone {arguments[0]} failed: {cause}")
    return answer


def measure_machine(threads: int) -> tuple[str, float]:
    """The processor's name, and the highest of several measurements of its f32 FMA peak."""
    targets = []
    for _ in range(PEAK_MEASUREMENTS):
        with TemporaryDirectory() as folder:
            targets.append(hone(["targets"], threads, Path(folder))["targets"][0])
    name = targets[0]["description"].rpartition(",")[0]  # Without the thread count.
    return name, 1e9 * max(target["peak_gflops"]["f32"] for target in targets)


def run_case(
    case: Case, threads: int, seconds: float, peers: list[Contestant], peak: float, folder: Path
) -> report.Row:
    tuned = hone(["tune", *case.workload, "--time", str(seconds)], threads, folder)
    bundle = folder / "export"
    hone(["export", *case.workload, "--out", str(bundle), "--name", "kernel"], threads, folder)
    timings = compete([*peers, exported(bundle / "libkernel.so")], case.operation, threads, folder)
    row = report.make_row(case, threads, seconds, tuned["best_seconds"], timings, peak)

    vendors = (
        f"{name} {report.duration(timing.seconds)} ({timing.variant})"
        for name, timing in timings.items()
        if name != "Hone"
    )
    rate = f", {row.gflops} GFLOP/s, {row.share_of_peak} of peak" if row.gflops else ""
    print(
        f"{row.ratio}x  Hone {row.exported}{rate}; reported {row.reported} after"
        f" {tuned['trials']} trials, {tuned['failed']} failed\n    {', '.join(vendors)}",
        flush=True,
    )
    return row


def run(arguments: argparse.Namespace) -> bool:
    """Whether every row gave a result."""
    peers = build_peers()
    thread_counts = arguments.threads or [1, 2]
    machines = {threads: measure_machine(threads) for threads in thread_counts}
    versions = ", ".join(f"{peer.name} {version_of(peer)}" for peer in peers)
    setup = f"Measured on {machines[thread_counts[0]][0]} against {versions}."
    print(setup)
    for threads, (_, peak) in machines.items():
        print(f"FMA peak with --threads {threads}: {peak / 1e9:.0f} GFLOP/s")

    rows: list[report.Row | None] = []
    for case in selected_cases(arguments.case or [], arguments.group or []):
        for threads, (_, peak) in machines.items():
            print(f"{case.name} --threads {threads}: ", end="", flush=True)
            if arguments.keep:
                arguments.keep.mkdir(parents=True, exist_ok=True)
            folder = Path(mkdtemp(prefix=f"{case.name}-{threads}-", dir=arguments.keep))
            try:
                seconds = arguments.time or case.tuning_seconds
                rows.append(run_case(case, threads, seconds, peers, peak, folder))
            except BenchError as error:
                print(error, flush=True)
                rows.append(None)
            finally:
                if not arguments.keep:
                    shutil.rmtree(folder)
            if not arguments.no_write:
                report.update_document(DOCUMENT, setup, case, threads, rows[-1])
    print(f"\n{report.summary([row for row in rows if row])}")
    return None not in rows


def run_to_the_end(benchmark: Callable[[], bool]) -> int:
    """The exit status."""
    try:
        return 0 if benchmark() else 1
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"./dev bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(run_to_the_end(lambda: run(parse_arguments())))
