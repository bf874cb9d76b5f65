"""Times `hone import` of a long, made-up Ansor log, and checks that it can be cancelled."""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from driver import HONE

LIMIT_SECONDS_A_MILLION = 60
SIZES = (64, 128, 256, 384, 512, 768, 1024)
TARGET = '"llvm -keys=cpu -mcpu=core-avx2", [8, 64, 64, 0, 0, 0, 0, 0], "", 1, []'


class Outcome(NamedTuple):
    seconds: float
    mebibytes: float
    report: dict[str, int]
    progress_lines: int


def record(dice: random.Random, number: int) -> str:
    """A matmul with a write cache. Its workload changes every 5,000 records."""
    rows, depth, columns = random.Random(number // 5000).choices(SIZES, k=3)
    i, j = dice.choices((1, 2, 4), k=3), dice.choices((1, 2, 4), k=3)
    times = ", ".join(f"{dice.lognormvariate(-6, 1):.6g}" for _ in range(3))
    result = "[1e+10], 4" if dice.random() < 0.02 else f"[{times}], 0"
    return (
        f'{{"i": [["[\\"matmul\\", {rows}, {depth}, {columns}, \\"float32\\"]", {TARGET}], [[], '
        f'[["CHW", 2, "local"], ["SP", 2, 0, {rows}, {i}, 1], ["SP", 2, 4, {columns}, {j}, 1], '
        f'["SP", 2, 8, {depth}, [{1 << dice.randrange(7)}], 1], '
        '["RE", 2, [0, 4, 1, 5, 8, 2, 6, 9, 3, 7]], ["FSP", 3, 0, 1, 2], ["FSP", 3, 3, 2, 2], '
        '["RE", 3, [0, 3, 1, 4, 2, 5]], ["CA", 2, 3, 3], ["FU", 3, [0, 1, 2, 3]], ["AN", 3, 0, 3], '
        f'["PR", 2, 0, "auto_unroll_max_step${dice.choice((0, 16, 64, 512))}"], '
        '["AN", 2, 9, 2]]]], '
        f'"r": [{result}, {dice.uniform(0.5, 3):.6g}, {1_700_000_000 + number}], "v": "v0.6"}}\n'
    )


def run_import(hone: str, log: Path, database: Path, cancel_after: float | None = None) -> Outcome:
    """If it is cancelled, the seconds are those from the signal on."""
    command = [hone, "import", str(log), "--db", str(database), "--json"]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as progress:
        began = time.monotonic()
        with subprocess.Popen(command, stdout=output, stderr=progress) as process:
            if cancel_after is not None:
                time.sleep(cancel_after)
                began = time.monotonic()
                os.kill(process.pid, signal.SIGINT)
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.monotonic() - began
        output.seek(0)
        progress.seek(0)
        return Outcome(seconds, usage.ru_maxrss / 1024, json.load(output), len(list(progress)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench import", description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--hone", default=str(HONE), help="the program to time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log = folder / "log.json"
        for lines in (arguments.lines // 10, arguments.lines):
            dice = random.Random(1)
            with log.open("w") as file:
                file.writelines(record(dice, number) for number in range(lines))
            database = folder / f"{lines}.db"
            whole = run_import(arguments.hone, log, database)
            print(
                f"{lines} lines, {log.stat().st_size / 1e6:.0f} MB: {whole.seconds:.1f} s, "
                f"{whole.mebibytes:.0f} MiB at most, {whole.report['added']} added, "
                f"{whole.progress_lines} lines of progress, "
                f"a database of {database.stat().st_size / 1e6:.0f} MB",
                flush=True,
            )
        again = run_import(arguments.hone, log, database)
        print(f"Again: {again.seconds:.1f} s, {again.report['added']} added")
        cut = run_import(arguments.hone, log, folder / "cut.db", whole.seconds / 4)
        print(f"Cancelled: ends {cut.seconds:.1f} s after Ctrl-C, {cut.report['added']} kept")
    in_time = whole.seconds < LIMIT_SECONDS_A_MILLION * lines / 1e6
    sound = whole.report["added"] == lines > cut.report["added"] and again.report["added"] == 0
    return 0 if in_time and sound else 1


if __name__ == "__main__":
    sys.exit(main())
