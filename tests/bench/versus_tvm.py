"""Tunes with TVM MetaSchedule and with Hone, and times their kernels side by side."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cases import CASES, Case, matmul
from contest import BenchError, Contestant, compete
from driver import hone, run_to_the_end
from peers import ROOT, build_peers, exported
from report import duration, table

HERE = Path(__file__).parent
NAMES = ("matmul-512", "conv-56-64to64-3x3", "matmul-509")
KNOWN = {case.name: case for case in (*CASES, matmul("matmul-509", 509, 509, 509))}
# Hone's longest run gets this share of TVM's wall time; the others get these seconds.
TIME_SHARE = 1 / 50
SHORT_BUDGETS = (1.0, 2.0, 4.0)
HEADINGS = (
    *("Case", "TVM's trials", "TVM's wall time", "TVM's kernel", "Hone passes it in"),
    *("Hone's longest run", "Hone's kernel", "Ratio"),
)

Curve = list[tuple[float, float]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench tvm", description=__doc__)
    add = parser.add_argument
    add("--case", action="append", choices=NAMES, help="run it; repeatable")
    add("--threads", type=int, default=2, metavar="N")
    add("--trials", type=int, default=1000, metavar="N", help="TVM's")
    add("--keep", type=Path, metavar="DIR", help="keep TVM's runs there, and reuse those it has")
    add("--python", type=Path, metavar="FILE", help="one that has tvm-requirements.txt installed")
    add("--picture", type=Path, default=ROOT / "docs/images/versus-tvm.png", metavar="FILE")
    return parser.parse_args()


def install_tvm(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    wanted = HERE / "tvm-requirements.txt"
    subprocess.run([folder / "bin/pip", "install", "-r", wanted], stdout=sys.stderr, check=True)
    return folder / "bin/python"


def tvm_curve(run: Any, flops: int) -> Curve:
    """TVM learns its times a batch at a time."""
    curve: Curve = []
    for batch in run["batches"]:
        rates = [flops / seconds / 1e9 for seconds in batch["seconds"] if seconds]
        curve.append((batch["wall_seconds"], max([*rates, curve[-1][1] if curve else 0])))
    return [*curve, (run["wall_seconds"], curve[-1][1])]


def hone_curve(run: Any, flops: int) -> Curve:
    points = [*run["curve"], (run["wall_seconds"], run["curve"][-1][1])]
    return [(wall, flops / seconds / 1e9) for wall, seconds in points]


def compare(
    case: Case, arguments: argparse.Namespace, scratch: Path
) -> tuple[list[str], dict[str, Curve]]:
    threads, kept = arguments.threads, arguments.keep / case.name
    peer = [str(arguments.python), "-B", str(HERE / "tvm_peer.py")]
    if not (kept / "curve.json").exists():
        kept.mkdir(parents=True, exist_ok=True)
        tune = [*peer, "tune", case.name, str(threads), str(arguments.trials), str(kept)]
        subprocess.run(tune, stdout=sys.stderr, check=True)
    theirs = json.loads((kept / "curve.json").read_text())

    longest = TIME_SHARE * theirs["wall_seconds"]
    budgets = [*(seconds for seconds in SHORT_BUDGETS if seconds < longest), longest]
    contestants = []
    for seconds in budgets:
        folder = scratch / f"{case.name}-{seconds}"
        try:
            ours = hone(["tune", *case.workload, "--time", str(seconds)], threads, folder)
        except BenchError as error:
            if seconds == longest:
                raise
            print(f"{case.name} in {seconds:g} s: {error}")
            continue
        export = ["export", *case.workload, "--out", str(folder / "export"), "--name", "kernel"]
        hone(export, threads, folder)
        command = exported(folder / "export/libkernel.so").command
        contestants.append(Contestant(str(seconds), command))
    contestants.append(Contestant("TVM", [*peer, "serve", case.name, str(threads), str(kept)]))
    timings = compete(contestants, case.operation, threads, scratch, seconds=12)

    rival, final = timings["TVM"].seconds, timings[str(longest)].seconds
    print(case.name, {name: duration(timing.seconds) for name, timing in timings.items()})
    passing = [float(name) for name, timing in timings.items() if timing.seconds < rival]
    row = [
        case.name,
        str(sum(len(batch["seconds"]) for batch in theirs["batches"])),
        f"{theirs['wall_seconds']:.0f} s",
        duration(rival),
        f"{passing[0]:.3g} s (1/{theirs['wall_seconds'] / passing[0]:.0f})" if passing else "never",
        f"{longest:.3g} s",
        duration(final),
        f"{rival / final:.2f}",
    ]
    flops = case.operation.flops
    return row, {"Hone": hone_curve(ours, flops), "TVM MetaSchedule": tvm_curve(theirs, flops)}


def run(arguments: argparse.Namespace) -> bool:
    build_peers()
    rows, curves = [], {}
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        arguments.python = arguments.python or install_tvm(scratch / "environment")
        arguments.keep = arguments.keep or scratch
        for name in arguments.case or NAMES:
            row, curves[name] = compare(KNOWN[name], arguments, scratch)
            rows.append(row)
        print(table(HEADINGS, rows))
        plot = [arguments.python, "-B", HERE / "plot_curves.py", arguments.picture]
        subprocess.run(plot, input=json.dumps(curves), text=True, check=True)
    return True


if __name__ == "__main__":
    sys.exit(run_to_the_end(lambda: run(parse_arguments())))
