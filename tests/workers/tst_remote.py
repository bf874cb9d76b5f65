"""`--worker` and `--input`, with workers that are started here but treated as remote."""

import base64
import json
import os
import shlex
import struct
import subprocess
from pathlib import Path

from tuner_case import HONE, MATMUL, WORKER, TunerCase, descendants, eventually, run_tests, stand_in

AARCH64 = {
    "model": "Board",
    "triple": "aarch64-unknown-linux-gnu",
    "cpu": "generic",
    "features": "+neon",
    "instruction_set": "neon",
    "vector_bytes": 16,
    "vector_registers": 32,
}


def after(script: str) -> str:
    return shlex.join(["sh", "-c", f'{script}; exec "$@"', "sh", *WORKER])


def save_vector(path: Path, values: list[float]) -> None:
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({len(values)},), }}\n".encode()
    data = struct.pack(f"<{len(values)}d", *values)
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)


class Workers(TunerCase):
    def test_a_bad_reply_costs_no_trial(self) -> None:
        self.assert_survives("no-samples", shlex.join)

    def test_a_lone_worker_is_started_again(self) -> None:
        result = self.tune([shlex.join(self.relay("lone", "kill-once"))], trials=4)
        self.assertEqual(result["failed"], 0)
        self.assertEqual(self.requests("lone").count("describe"), 2)

    def test_a_crashing_kernel_costs_its_trial_and_not_the_connection(self) -> None:
        result = self.tune([shlex.join(self.relay("lone", "crash"))], trials=4)
        self.assertEqual(self.requests("lone").count("describe"), 1)
        self.assertEqual(result["failed"], 1)

    def test_a_run_outlives_all_its_workers_and_stores_no_command(self) -> None:
        doomed = shlex.join(self.relay("doomed", "garbage"))
        result = self.tune([doomed], status=1)
        self.assertIn("no worker is left", result["error"]["message"])
        self.assertEqual(self.hone("list")["workloads"][0]["trials"], 1)
        self.assertFalse(any(b"relay" in file.read_bytes() for file in self.folder.glob("*.db*")))
        result = self.hone("tune", "--resume", "1", "--worker", shlex.join(WORKER))
        self.assertEqual((result["trials"], result["failed"]), (8, 0))

    def test_banners_are_passed_over(self) -> None:
        banner = r"printf 'Welcome\r\n\n{\"motd\": 1}\n\377 no newline '; seq 50000 >&2"
        self.assertNotIn("warnings", self.tune([after(banner)], trials=2))

    def test_a_worker_that_cannot_be_used_is_explained(self) -> None:
        released = """sh -c 'echo {\\"generator\\":1,\\"hone_worker\\":1}; cat'"""
        for command, cause in [
            (released, "another version of Hone: of an earlier release (protocol 1"),
            ("/no/such/ssh", "cannot start '/no/such/ssh'"),
            (after("echo Bye; echo denied >&2; exit 5"), "status 5: denied; it printed 'Bye'"),
            ("yes", "1000 lines"),
            (after('"$@" </dev/null'), "a second worker has greeted"),
        ]:
            with self.subTest(command):
                self.assertIn(cause, self.tune([command], status=1)["error"]["message"])
        self.assertIn("quote", self.tune(["ssh 'open"], status=2)["error"]["message"])
        silent = self.tune(["sleep 1000"], "--time", "0.3", status=1)
        self.assertIn("not answered", silent["error"]["message"])
        self.assertFalse((self.folder / "hone.db").exists())
        self.assert_warned(self.tune([released, shlex.join(WORKER)], trials=1), "another version")

    def test_the_space_is_built_for_the_first_workers_target(self) -> None:
        board = stand_in(self.folder, "board", {}, **AARCH64)
        result = self.tune([board, shlex.join(self.relay("other"))])
        self.assertEqual(result["target"], "Board (neon), 1 thread")
        self.assert_warned(result, "worker 2", "is left out", "Board")
        self.assertEqual(self.requests("other"), ["describe"])
        heads = [head for kind, *_, head in map(json.loads, self.requests("board")) if head]
        self.assertEqual({base64.b64decode(head)[18] for head in heads}, {183})  # ELF's AArch64.

        name = self.hone("list")["workloads"][0]["target_name"]
        self.assertEqual(self.hone("list", *MATMUL)["trials"], [])
        best = self.hone("list", *MATMUL[:4], "--target", name)["best_trial"]
        self.assertEqual(best, result["best_trial"])
        knob = next(iter(result["best_decisions"]))
        for command in (["sweep", str(best), knob], ["tune", *MATMUL[:4], "--target", name]):
            self.assertIn("its own machine", self.hone(*command, status=1)["error"]["message"])
        self.assertTrue(self.hone("explain", "1", "2", "--worker", board)["ratio"])
        listed = self.hone("targets", "--worker", board, "--worker", "false")
        self.assertEqual([("error" in each) for each in listed["workers"]], [False, True])
        self.assertEqual(listed["targets"][0]["instruction_set"], "neon")

    def test_a_batch_is_spread_over_several_workers(self) -> None:
        names = [f"stand-in-{number}" for number in range(4)]
        self.tune([stand_in(self.folder, name, {"run": 0.2}) for name in names], trials=16)
        used = [name for name in names if any('"run"' in line for line in self.requests(name))]
        self.assertGreater(len(used), 1)

    def test_a_vulkan_device_of_a_worker(self) -> None:
        words = ["M=16", "N=16", "K=16", "--target", "vulkan", "--trials", "2"]
        result = self.hone("tune", "matmul", *words, "--worker", shlex.join(self.relay("gpu")))
        self.assertIn("vulkan", result["target"])
        self.assertIn("run", self.requests("gpu"))

    def test_even_a_command_that_never_answers_dies_with_the_tuner(self) -> None:
        with self.start("tune", *MATMUL, "--worker", "sh -c 'sleep 1000; : worker'") as tuner:
            guarded = eventually(lambda: "kill -TERM" in str(descendants()))
            tuner.kill()
        self.assertTrue(guarded)
        self.assertTrue(eventually(lambda: not descendants()), descendants())


class Inputs(TunerCase):
    def test_the_users_data_reaches_each_worker(self) -> None:
        # The data takes two pieces to send.
        (self.folder / "tail.hone").write_text(
            "in X: f32[300000]\nout Y[i: 300000] = max(X[i] - 5, 0)"
        )
        save_vector(self.folder / "my x.npy", [0.0] * 299999 + [6.0])
        tune = ["tune", "tail.hone", "--threads", "1", "--trials", "2"]
        given = ["--input", "X=my x.npy"]
        self.assertEqual(self.hone(*tune, *given)["failed"], 0)
        remote = self.hone(*tune, *given, "--worker", shlex.join(self.relay("far")))
        self.assertEqual((remote["failed"], remote["preloaded"]), (0, 2))
        self.assertEqual(self.requests("far").count("input"), 2)

        resume = ["tune", "--resume", "1", "--trials", "1"]
        self.assertIn("other data", self.hone(*resume, status=1)["error"]["message"])
        (self.folder / "plain.schedule").write_text("hone-schedule 1\n")
        measure = ["measure", "tail.hone", "--threads", "1", "--schedule", "plain.schedule"]
        self.assertEqual(self.hone(*measure, *given)["status"], "ok")
        save_vector(self.folder / "my x.npy", [1.0])
        self.assertEqual(self.hone(*measure, *given, status=1)["error"]["file"], "my x.npy")


class BusyMachine(TunerCase):
    def test_other_programs_on_the_same_core_are_reported(self) -> None:
        if not any(map(int, Path("/proc/stat").read_text().split()[1:4])):
            self.skipTest("this system does not count the use of its cores")
        pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        (self.folder / "plain.schedule").write_text("hone-schedule 1\n")
        measure = [HONE, "measure", *MATMUL[:4], "--schedule", "plain.schedule", "--db", "a.db"]
        for _ in range(2):
            hog = self.enterContext(subprocess.Popen([*pinned, "yes"], stdout=subprocess.DEVNULL))
            self.addCleanup(hog.kill)
        command = [*pinned, "env", f"HONE_TIMING_LOCK={self.folder}", *measure, "--quiet"]
        output = subprocess.check_output(command, cwd=self.folder, text=True)
        self.assertIn("this machine is busy", output)
        self.assertIn("1 thread", output)


if __name__ == "__main__":
    run_tests()
