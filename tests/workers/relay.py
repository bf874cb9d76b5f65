"""Stands between a tuner and a real worker, notes each request, and may spoil the second trial.

Usage: relay.py LOG FAULT COMMAND...
"""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path

FAULTS = {
    "garbage": "Connection reset",
    "no-samples": '{"result": {"status": "ok", "message": "", "seconds": 1, "samples": []}}',
}


def trapping_kernel(folder: Path) -> str:
    source = "void hone_kernel_prepare() {} void hone_kernel_compute() { __builtin_trap(); }"
    command = ["cc", "-c", "-fPIC", "-xc", "-", "-o", str(folder / "trap.o")]
    subprocess.run(command, input=source, text=True, check=True)
    return base64.b64encode((folder / "trap.o").read_bytes()).decode()


def main() -> None:
    log, fault, *command = sys.argv[1:]
    spoilt = Path(log + ".spoilt")
    if spoilt.exists() and fault not in ("kill-once", "crash"):
        sys.exit("this worker does not come back")
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, text=True)
    assert worker.stdin
    trials = 0
    for line in sys.stdin:
        kind = json.loads(line)["do"] if line.strip() else "give up"
        with open(log, "a") as notes:
            print(kind, file=notes)
        trials += kind == "run"
        if kind != "run" or trials != 2 or fault == "none" or spoilt.exists():
            print(line, end="", file=worker.stdin, flush=True)
            continue
        spoilt.touch()
        if fault in FAULTS:
            print(FAULTS[fault], flush=True)
        elif fault == "crash":
            request = json.loads(line)
            request["candidate"]["object"] = trapping_kernel(spoilt.parent)
            print(json.dumps(request), file=worker.stdin, flush=True)
        else:
            worker.kill()
            os._exit(1)
    worker.stdin.close()
    worker.wait()


if __name__ == "__main__":
    main()
