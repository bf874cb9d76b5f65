"""Compares the stage shares of `hone profile` with those that perf finds in the exported kernel."""

import argparse
import ctypes
import json
import math
import mmap
import multiprocessing
import random
import re
import shutil
import subprocess
import sys
import time
from array import array
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from contest import BenchError
from driver import HONE, hone, run_to_the_end

MOST_POINTS = 5
MOST_SECONDS = 2
PERF_SECONDS = 2
WORKLOADS = [
    "attention",
    "feed_forward",
    "conv2d --fix Y.algorithm=winograd-4",
    "softmax",
    "layer_norm",
    "matmul M=48 N=1024 K=1024 --fix C.pack.B=per-j",
]


def call_for_ever(bundle: Path) -> None:
    """Runs the exported kernel, whose tensors are all f32, on random numbers."""
    values = array("f", (random.uniform(-1, 1) for _ in range(10007))).tobytes()
    memories = []
    by_role: dict[str, list[ctypes.c_void_p]] = {"const": [], "in": [], "out": []}
    for tensor in json.loads((bundle / "manifest.json").read_text())["tensors"]:
        size = 4 * math.prod(tensor["shape"])
        memories.append(mmap.mmap(-1, size, mmap.MAP_PRIVATE))
        memories[-1].write((values * (size // len(values) + 1))[:size])
        address = ctypes.addressof(ctypes.c_char.from_buffer(memories[-1]))
        by_role[tensor["role"]].append(ctypes.c_void_p(address))
    library = ctypes.CDLL(str(bundle / "libkernel.so"))
    library.kernel_create.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.kernel_create(*by_role["const"]))
    while library.kernel_run(state, *by_role["in"], *by_role["out"]) == 0:
        pass


def perf_samples(bundle: Path) -> Counter[str]:
    """By function."""
    caller = multiprocessing.Process(target=call_for_ever, args=(bundle,))
    caller.start()
    data = str(bundle / "perf.data")
    try:
        time.sleep(0.5)
        record = ["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "3989", "-o", data]
        subprocess.run([*record, "-p", str(caller.pid), "sleep", str(PERF_SECONDS)], check=True)
    finally:
        caller.kill()
        caller.join()
    lines = subprocess.check_output(["perf", "script", "-i", data, "-F", "ip,sym"], text=True)
    return Counter(line.split()[-1] for line in lines.splitlines())


def stages_of_tiles(loops: str, stages: list[str]) -> dict[str, set[str]]:
    """The stages that each tile function stores, read from the listing of the lowered loops."""
    compute, *others = re.split(r"(?m)^(?=\w.*:$)", loops)[1:]
    bodies = {text.partition("(")[0]: text for text in others}
    found: dict[str, set[str]] = {}
    for tile, arguments in re.findall(r"(tile\d+)\((.*)\)", compute):
        tensors = re.findall(r"&([\w.]+)\[", arguments)
        for pointer in re.findall(r"(?m)^ *p(\d+)\[.*\] = ", bodies[tile]):
            # A guard's tensors are named after the stage that it guards.
            owners = [each for each in stages if f"{tensors[int(pointer)]}_".startswith(f"{each}_")]
            found.setdefault(tile, set()).add(max(owners, key=len))
    return found


def agrees(workload: str, threads: int, trials: int, program: Path, folder: Path) -> bool:
    """Prints the workload's row."""
    words = workload.split()
    tuned = hone(["tune", *words, "--trials", str(trials)], threads, folder, program)
    trial = str(tuned["best_trial"])
    start = time.monotonic()
    profile = hone(["profile", trial], threads, folder, program)
    took = time.monotonic() - start
    ours = {stage["name"]: 100 * stage["share"] for stage in profile["stages"]}

    bundle = folder / "export"
    export = ["export", "--trial", trial, "--out", str(bundle), "--name", "kernel"]
    hone(export, threads, folder, program)
    loops = hone(["show", trial, "--code", "loops"], threads, folder, program)["code"]
    tiles = stages_of_tiles(loops, list(ours))
    samples = perf_samples(bundle)
    total = sum(samples[tile] for tile in tiles)
    if total == 0:
        raise BenchError(f"perf took no sample in {workload}")
    # Perf cannot tell apart the stages that share a function, so those are compared together.
    groups = [{stage} for stage in ours]
    for stages in tiles.values():
        joined = set().union(*(group for group in groups if group & stages))
        groups = [*(group for group in groups if not group & stages), joined]
    pairs = [
        (
            sum(ours[stage] for stage in group),
            100 * sum(samples[tile] for tile in tiles if tiles[tile] <= group) / total,
            " + ".join(sorted(group)),
        )
        for group in groups
    ]
    worst = max(abs(mine - theirs) for mine, theirs, _ in pairs)
    largest = sorted(pairs, reverse=True)[:3]
    shares = ", ".join(f"{name} {mine:.0f} ({theirs:.0f})" for mine, theirs, name in largest)
    print(f"| `{workload}` | {threads} | {shares} | {worst:.1f} | {took:.2f} s |", flush=True)
    return worst <= MOST_POINTS and took < MOST_SECONDS


def run() -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench profile", description=__doc__)
    parser.add_argument("--hone", type=Path, default=HONE, help="the program to check")
    parser.add_argument("--trials", type=int, default=30, metavar="N", help="of each search")
    arguments = parser.parse_args()
    if not shutil.which("perf"):
        raise BenchError("the benchmark needs perf; on Debian, install linux-perf")
    print("| Workload | Threads | Largest stages, in % (by perf) | Worst gap, in points | Took |")
    print("|---|--:|---|--:|--:|")
    results = []
    for workload in WORKLOADS:
        for threads in (1, 2):
            with TemporaryDirectory() as folder:
                results.append(
                    agrees(workload, threads, arguments.trials, arguments.hone, Path(folder))
                )
    print(f"\n{results.count(False)} of {len(results)} miss a target")
    return all(results)


if __name__ == "__main__":
    sys.exit(run_to_the_end(run))
