"""Tunes each case on a Vulkan device from an empty database, and compares it with the untuned
shader and, through PyTorch, with cuBLAS and cuDNN. It needs only Python 3.10 and `hone`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gpu_cases import GPU_CASES, GpuCase
from gpu_vendor import Vendor, find_vendor


class HoneError(Exception):
    pass


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench gpu", description=__doc__)
    add = parser.add_argument
    add("--case", action="append", choices=list(GPU_CASES), help="run only it; repeatable")
    add("--target", default="vulkan", metavar="vulkan:INDEX", help="default: the preferred device")
    add("--time", type=float, default=45, metavar="SECONDS", help="of tuning a case; default: 45")
    add("--keep", type=Path, metavar="DIR", help="keep each case's database in this new folder")
    add("--hone", required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.target.startswith("vulkan"):
        parser.error("--target must be a Vulkan device")
    return options


def ask_hone(options: argparse.Namespace, database: Path, *words: str) -> Any:
    command = [options.hone, *words, "--target", options.target, "--db", database]
    done = subprocess.run([*command, "--json", "--quiet"], stdout=subprocess.PIPE, check=False)
    answer = json.loads(done.stdout or "{}")
    if done.returncode != 0:
        raise HoneError(answer.get("error", {}).get("message", f"status {done.returncode}"))
    return answer


def untuned_seconds(options: argparse.Namespace, case: GpuCase, folder: Path) -> float:
    """An empty schedule gives every element of every stage a thread of its own."""
    schedule = folder / "untuned.schedule"
    schedule.write_text("hone-schedule 1\n")
    words = ["measure", *case.arguments, "--schedule", str(schedule)]
    return float(ask_hone(options, folder / "untuned.db", *words)["seconds"])


def table_row(
    options: argparse.Namespace, case: GpuCase, device: Any, vendor: Vendor | None, database: Path
) -> list[str]:
    tuned = ask_hone(options, database, "tune", *case.arguments, "--time", str(options.time))
    seconds = tuned["best_seconds"]
    if case.bandwidth_bound:
        rate = case.moved_bytes / seconds / 1e9
        speed = f"{rate:.4g} GB/s, {rate / device['gigabytes_per_second']['copy']:.0%} of a copy"
    else:
        rate = tuned["best_gflops"]
        speed = f"{rate:.4g} GFLOP/s, {rate / device['peak_gflops']['f32']:.0%} of the peak"
    try:
        over_untuned = f"{untuned_seconds(options, case, database.parent) / seconds:.2f}x"
    except HoneError as error:  # One long dispatch can outlast the driver's watchdog.
        over_untuned = f"untuned failed: {error}".splitlines()[0]
    return [
        f"{1e3 * seconds:.4g} ms",
        speed,
        over_untuned,
        f"{vendor.seconds(case) / seconds:.2f}x" if vendor else "-",
        f"{tuned['trials']} ({tuned['failed']} failed)",
    ]


def compare_all(options: argparse.Namespace, folder: Path) -> bool:
    """Whether every case gave a result."""
    device = ask_hone(options, folder / "untuned.db", "targets")["targets"][0]
    if "error" in device:
        raise HoneError(device["error"])
    vendor = find_vendor(device["device"]["model"])
    print(f"{device['description']}; {options.time:g} s of tuning a case.")
    if device["software"]:
        print("A software driver, so the sizes are small, and the times say nothing about GPUs.")
    print(f"Vendor: {vendor.name if vendor else 'none, as no PyTorch here has this device'}.\n")
    print("| Case | Time | Speed | Over untuned | Over vendor | Trials |\n" + "|---" * 6 + "|")
    complete = True
    for name in options.case or GPU_CASES:
        case = GPU_CASES[name][1 if device["software"] else 0]
        try:
            cells = table_row(options, case, device, vendor, folder / f"{name}.db")
        except (HoneError, RuntimeError) as error:  # PyTorch raises the second.
            cells = [f"failed: {error}".splitlines()[0]]
            complete = False
        print(f"| {' '.join(case.arguments)} | {' | '.join(cells)} |", flush=True)
    return complete


def main() -> int:
    options = read_options()
    try:
        if options.keep:
            options.keep.mkdir(parents=True)
        with TemporaryDirectory() as scratch:
            return 0 if compare_all(options, options.keep or Path(scratch)) else 1
    except (HoneError, OSError) as error:
        print(f"./dev bench gpu: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
