"""Times `hone tune` on long chains of stages: the first trial, the end of --time, and Ctrl-C."""

import argparse
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from driver import HONE, run_to_the_end

FIRST_TRIAL_SECONDS = 10
# Ctrl-C comes after these shares of --time, so that it meets several phases.
INTERRUPTIONS = (0.1, 0.4, 0.7)
PATIENCE_SECONDS = 180

# One link of a chain. {S} is the stage before it, and {n} its number.
LINKS = {
    "element-wise": "[i: 64, j: 256] = max({S}[i, j] * 0.99 + 0.01, -0.9)",
    "stencil": "[i: 64, j: 256] = ({S}[i, j - 1] else 0) * 0.25 + {S}[i, j] * 0.5"
    " + ({S}[i, j + 1] else 0) * 0.25",
    "matmul": "[i: 64, j: 256] = sum(k: 256) {S}[i, k] * W[k, j]",
}
# Rows of W add up to about one, so that values neither vanish nor overflow along the chain.
WEIGHTS = "const W: f32[256, 256] range(0, 0.0078125)"


class Case(NamedTuple):
    name: str
    stages: int  # 0 for a built-in workload.
    seconds: float


CASES = [
    Case("element-wise", 40, 5),
    Case("element-wise", 100, 5),
    *(Case(kind, 500, 10) for kind in LINKS),
    *(Case(kind, 2000, 40) for kind in LINKS),
    Case("dense M=1 N=200064 K=3072", 0, 30),
]


def chain(kind: str, stages: int) -> str:
    lines = ["in S0: f32[64, 256] range(0, 1)", *([WEIGHTS] if kind == "matmul" else [])]
    for number in range(1, stages + 1):
        role = "out " if number == stages else ""
        lines.append(f"{role}S{number}" + LINKS[kind].format(S=f"S{number - 1}"))
    return "\n".join(lines) + "\n"


class Ending(NamedTuple):
    seconds: float  # Since the start, or since Ctrl-C.
    first_trial: float | None


def tune(command: list[str], case: Case, interrupt_after: float | None = None) -> Ending:
    """One search from an empty database."""
    with TemporaryDirectory() as folder:
        workload = case.name.split()
        if case.stages:
            workload = [f"{folder}/chain.hone"]
            Path(workload[0]).write_text(chain(case.name, case.stages))
        options = ["--time", str(case.seconds), "--db", f"{folder}/hone.db", "--json", "--quiet"]
        start = time.monotonic()
        with subprocess.Popen([*command, *workload, *options], stdout=subprocess.PIPE) as tuner:
            if interrupt_after is not None:
                time.sleep(interrupt_after)
                start = time.monotonic()
                tuner.send_signal(signal.SIGINT)
            try:
                answer = json.loads(tuner.communicate(timeout=PATIENCE_SECONDS)[0] or "{}")
            except subprocess.TimeoutExpired:
                tuner.kill()
                answer = {}
        return Ending(time.monotonic() - start, answer.get("first_trial_seconds"))


def meets_targets(command: list[str], case: Case) -> bool:
    """Prints the case's row."""
    whole = tune(command, case)
    stop = max(tune(command, case, share * case.seconds).seconds for share in INTERRUPTIONS)
    name = f"{case.stages} {case.name} stages" if case.stages else f"`{case.name}`"
    first = "none" if whole.first_trial is None else f"{whole.first_trial:.1f} s"
    print(
        f"| {name} | {first} | {case.seconds:g} s | {whole.seconds:.1f} s | {stop:.1f} s |",
        flush=True,
    )
    allowance = max(1, case.seconds / 10)
    prompt = case.stages != 500 or (whole.first_trial or PATIENCE_SECONDS) <= FIRST_TRIAL_SECONDS
    return prompt and whole.seconds <= case.seconds + allowance and stop <= allowance


def run() -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench stages", description=__doc__)
    parser.add_argument("--hone", default=str(HONE), help="the program to time")
    parser.add_argument("--target", default="cpu", help="as for hone tune")
    parser.add_argument("--stages", type=int, help="run only the cases of so many; 0 for built-ins")
    arguments = parser.parse_args()
    command = [arguments.hone, "tune", "--target", arguments.target]
    print("| Workload | First trial | `--time` | Wall time | Longest from Ctrl-C to exit |")
    print("|---|--:|--:|--:|--:|")
    cases = [case for case in CASES if arguments.stages in (None, case.stages)]
    missed = [case for case in cases if not meets_targets(command, case)]
    print(f"\n{len(missed)} of {len(cases)} miss a target")
    return not missed


if __name__ == "__main__":
    sys.exit(run_to_the_end(run))
