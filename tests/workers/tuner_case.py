"""What the tests of workers share: a folder, the real `hone`, and a watch on every process."""

import contextlib
import ctypes
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
HONE = str(Path(os.environ.get("HONE_BUILD", HERE.parent.parent / "build/release"), "bin/hone"))
WORKER = ["env", "HONE_TIMING_LOCK=off", "VK_LOADER_DRIVERS_SELECT=lvp*", HONE, "worker"]
MATMUL = ["matmul", "M=48", "N=40", "K=32", "--threads", "1"]
PATIENCE = 120
LIBC = ctypes.CDLL(None, use_errno=True)


def eventually(condition: Callable[[], object]) -> bool:
    end = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(0.02)
    return True


def descendants() -> dict[int, str]:
    """The living processes that this one has started, however indirectly, with their commands."""
    parents: dict[int, int] = {}
    commands: dict[int, str] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, ValueError):  # It has ended meanwhile.
            state, parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            parents[int(folder.name)] = int(parent)
            if state != b"Z":
                commands[int(folder.name)] = os.fsdecode((folder / "cmdline").read_bytes())
    family = {os.getpid()}
    while joining := {child for child, parent in parents.items() if parent in family} - family:
        family |= joining
    return {pid: commands[pid] for pid in family - {os.getpid()} if pid in commands}


def end_descendants() -> None:
    def none_left() -> bool:
        left = descendants()
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not left

    eventually(none_left)


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


def stand_in(folder: Path, name: str, latency: dict[str, float], **cpu: object) -> str:
    """The command of a stand-in for this machine, changed by `cpu`. It logs to `folder/name`."""
    describe = '{"do": "describe", "with_devices": false}\n'
    said = subprocess.run(WORKER, input=describe, text=True, capture_output=True, check=True)
    greeting, reply = map(json.loads, said.stdout.splitlines())
    reply["result"]["cpu"] |= cpu
    setup = {"greeting": greeting, "machine": reply["result"], "latency": latency}
    (folder / f"{name}.json").write_text(json.dumps(setup | {"log": str(folder / name)}))
    return shlex.join([sys.executable, str(HERE / "stand_in.py"), str(folder / f"{name}.json")])


def run_tests(server: str = "") -> None:
    """With a server to start, it skips all unless it is root, with the status that CTest knows."""
    os.environ["PATH"] += ":/usr/sbin"
    if server and os.geteuid() != 0:
        print(f"Skipped: only root can start {server}.")
        sys.exit(77)
    LIBC.prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER: orphans stay in sight.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        unittest.main(verbosity=2)
    finally:
        end_descendants()


class TunerCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="hone-")))
        self.addCleanup(self.assert_no_worker_is_left)

    def assert_no_worker_is_left(self) -> None:
        def workers() -> list[str]:
            return [line for line in descendants().values() if "worker" in line]

        self.assertTrue(eventually(lambda: not workers()), workers())

    def start(self, *words: str) -> subprocess.Popen[str]:
        command = [HONE, *words, "--db", "hone.db", "--json"]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, stdout=pipe, stderr=pipe, text=True)

    def hone(self, *words: str, status: int = 0) -> Any:
        with self.start(*words) as process:
            try:
                output, errors = process.communicate(timeout=2 * PATIENCE)
            finally:
                process.kill()
        self.assertEqual(process.returncode, status, output + errors)
        return json.loads(output)

    def tune(self, workers: list[str], *words: str, trials: int = 8, status: int = 0) -> Any:
        options = [word for worker in workers for word in ("--worker", worker)]
        result = self.hone(
            "tune", *MATMUL, "--trials", str(trials), *options, *words, status=status
        )
        if status == 0:
            self.assertEqual(result["trials"], trials)
        return result

    def relay(self, name: str, fault: str = "none") -> list[str]:
        return [sys.executable, str(HERE / "relay.py"), str(self.folder / name), fault, *WORKER]

    def requests(self, name: str) -> list[str]:
        log = self.folder / name
        return log.read_text().splitlines() if log.exists() else []

    def assert_warned(self, result: Any, *parts: str) -> None:
        warnings = result.get("warnings", [])
        self.assertTrue(any(all(part in text for part in parts) for text in warnings), warnings)

    def assert_survives(self, fault: str, reach: Callable[[list[str]], str]) -> None:
        """The first of two workers fails in the middle of a batch, and the other takes over."""
        result = self.tune([reach(self.relay("doomed", fault)), reach(self.relay("heir"))])
        self.assertEqual(result["failed"], 0)
        self.assertEqual(self.requests("doomed").count("run"), 2)
        self.assertIn("run", self.requests("heir"))
        self.assertIn("retime", self.requests("heir"))
        self.assert_warned(result, "worker 1", "is lost")

    def assert_dies_with_the_tuner(self, worker: str) -> None:
        """The worker is the relay `busy`. What is left is checked when the test ends."""
        options = ["--worker", worker]
        with self.start("tune", *MATMUL, "--trials", "100000", "--quiet", *options) as tuner:
            running = eventually(lambda: "run" in self.requests("busy") or tuner.poll())
            ended = tuner.poll()
            tuner.kill()
        self.assertTrue(running and ended is None)
