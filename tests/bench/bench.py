"""Tunes each case from an empty database, exports it, and times it beside vendor libraries."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp

import report
from beside import OtherBuild
from cases import CASES, GROUPS, SUITE, Case
from contest import BenchError, Contestant, compete, version_of
from driver import hone, measure_machine, run_to_the_end
from peers import ROOT, build_peers, exported

DOCUMENT = ROOT / "docs/performance.md"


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
    add("--beside", type=Path, metavar="HONE", help="compare with this other build of hone too")
    arguments = parser.parse_args()
    if min(arguments.threads or [1]) < 1 or not (arguments.time is None or arguments.time > 0):
        parser.error("--threads and --time must be positive")
    return arguments


def selected_cases(names: list[str], groups: list[str]) -> list[Case]:
    groups = [*groups, *(SUITE if "suite" in groups else ())]
    return [case for case in CASES if case.name in names or case.group in groups] or CASES


def run_case(
    case: Case,
    threads: int,
    seconds: float,
    peers: list[Contestant],
    peak: float,
    folder: Path,
    other: OtherBuild | None,
) -> report.Row:
    tuned = hone(["tune", *case.workload, "--time", str(seconds)], threads, folder)
    bundle = folder / "export"
    hone(["export", *case.workload, "--out", str(bundle), "--name", "kernel"], threads, folder)
    contestants = [*peers, exported(bundle / "libkernel.so")]
    contestants += other.contestants(case, threads, seconds, folder) if other else []
    timings = compete(contestants, case.operation, threads, folder)
    comparison = f"\n    {other.take(timings, threads)}" if other else ""
    row = report.make_row(case, threads, seconds, tuned["best_seconds"], timings, peak)

    vendors = (
        f"{name} {report.duration(timing.seconds)} ({timing.variant})"
        for name, timing in timings.items()
        if name != "Hone"
    )
    rate = f", {row.gflops} GFLOP/s, {row.share_of_peak} of peak" if row.gflops else ""
    print(
        f"{row.ratio}x  Hone {row.exported}{rate}; reported {row.reported} after"
        f" {tuned['trials']} trials, {tuned['failed']} failed"
        f"\n    {', '.join(vendors)}{comparison}",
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

    other = OtherBuild(arguments.beside.resolve()) if arguments.beside else None
    rows: list[report.Row | None] = []
    for case in selected_cases(arguments.case or [], arguments.group or []):
        for threads, (_, peak) in machines.items():
            print(f"{case.name} --threads {threads}: ", end="", flush=True)
            if arguments.keep:
                arguments.keep.mkdir(parents=True, exist_ok=True)
            folder = Path(mkdtemp(prefix=f"{case.name}-{threads}-", dir=arguments.keep))
            try:
                seconds = arguments.time or case.tuning_seconds
                rows.append(run_case(case, threads, seconds, peers, peak, folder, other))
            except BenchError as error:
                print(error, flush=True)
                rows.append(None)
            finally:
                if not arguments.keep:
                    shutil.rmtree(folder)
            if not arguments.no_write:
                report.update_document(DOCUMENT, setup, case, threads, rows[-1])
    print(f"\n{report.summary([row for row in rows if row])}")
    if other:
        print(f"\n{other.summary()}")
    return None not in rows


if __name__ == "__main__":
    sys.exit(run_to_the_end(lambda: run(parse_arguments())))
