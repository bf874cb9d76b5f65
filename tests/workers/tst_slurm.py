"""Tunes through a real Slurm cluster of one node, on loopback, with its own key and state."""

import fcntl
import ipaddress
import json
import os
import shlex
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from reader import follow_for
from tuner_case import HONE, LIBC, MATMUL, WORKER, TunerCase, eventually, free_ports, run_tests

CLUSTER = """
ClusterName=hone
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
PlugStackConfig={home}/plugstack.conf
ProctrackType=proctrack/linuxproc
TaskPlugin=task/{binding}
MpiDefault=none
MailProg=/bin/true
MessageTimeout=60
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeAddr=127.0.0.1 CPUs={cpus}
PartitionName=all Nodes=node Default=YES State=UP
"""


def keep_to_loopback() -> bool:
    """Slurm listens on the address of the host's name, and srun on all. So, where the system allows
    it, this process gets a name of its own and a network that has nothing but loopback."""
    own_name_and_network = 0x04000000 | 0x40000000
    if LIBC.unshare(own_name_and_network) != 0:
        hosts = Path("/etc/hosts").read_text().splitlines() if Path("/etc/hosts").exists() else []
        entries = [line.partition("#")[0].split() for line in hosts]
        own = [entry[0] for entry in entries if socket.gethostname() in entry[1:]]
        return bool(own) and all(ipaddress.ip_address(each).is_loopback for each in own)
    socket.sethostname("127.0.0.1")
    set_flags, set_address, up = 0x8914, 0x8916, 1
    with socket.socket() as control:
        fcntl.ioctl(control, set_flags, struct.pack("16sH22x", b"lo", up))
        # The C library looks up no IPv4 address unless there is one besides 127.0.0.1.
        alias = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(control, set_address, alias)
    return True


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def srun(command: list[str], *options: str) -> str:
    return shlex.join(["srun", "--ntasks=1", *options, *command])


class Slurm(TunerCase):
    @classmethod
    def setUpClass(cls) -> None:
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="hone-")))
        for name in [name for name in os.environ if name.startswith(("SLURM", "SRUN"))]:
            del os.environ[name]
        os.environ["SLURM_CONF"] = str(home / "slurm.conf")
        # Clusters bind tasks to cores, which works only where all of the machine's may be used.
        cores = os.cpu_count() or 1
        binding = "affinity" if 1 < cores == len(os.sched_getaffinity(0)) else "none"
        cluster = CLUSTER.format(
            home=home, ports=free_ports(2), binding=binding, cpus=max(cores, 2)
        )
        (home / "slurm.conf").write_text(cluster)
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        for folder in ("state", "spool"):
            (home / folder).mkdir()
        log = cls.enterClassContext((home / "log").open("a"))
        servers: list[subprocess.Popen[bytes]] = []

        def start(*command: str) -> None:
            server = subprocess.Popen(command, cwd=home, stdout=log, stderr=log)
            servers.append(cls.enterClassContext(server))
            cls.addClassCleanup(server.kill)

        def has_failed() -> bool:
            return any(server.poll() is not None for server in servers)

        def is_up() -> bool:
            return output_of("sinfo", "--noheader", "--format=%t") == "idle"

        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files)
        eventually(lambda: (home / "munge.socket").exists() or has_failed())
        start("slurmctld", "-D")
        eventually(lambda: "Running as primary" in (home / "log").read_text() or has_failed())
        start("slurmd", "-D", "-N", "node")
        if not eventually(lambda: has_failed() or is_up()) or has_failed():
            raise RuntimeError((home / "log").read_text())

    def tearDown(self) -> None:
        self.assertTrue(eventually(lambda: not output_of("squeue", "-h")), output_of("squeue"))

    def test_the_examples_of_the_manual(self) -> None:
        follow_for("tst_slurm", "docs/workers.md", self.folder, {})

    def test_tunes_on_a_whole_node(self) -> None:
        result = self.tune([srun(self.relay("node"), "--exclusive")], trials=4)
        self.assertEqual(result["failed"], 0)
        self.assertIn("retime", self.requests("node"))

    def test_a_whole_node_gives_all_its_cores(self) -> None:
        def target(*options: str) -> str:
            worker = ["--worker", shlex.join(["srun", *options, *WORKER])] if options else []
            database = str(self.folder / "none.db")
            answer = output_of(HONE, "list", "matmul", "--json", "--db", database, *worker)
            return str(json.loads(answer)["target"])

        whole = target()
        self.assertEqual(target("--nodes=1", "--exclusive"), whole)
        self.assertEqual(target("--ntasks=1", "--exclusive"), whole)
        self.assertEqual(target("--partition=all", "--exclusive", "-n1"), whole)
        if "task/affinity" in Path(os.environ["SLURM_CONF"]).read_text():
            self.assertIn("1 thread", target("--ntasks=1", "--exclusive", "--cpus-per-task=1"))

    def test_a_killed_workers_trial_goes_to_another(self) -> None:
        self.assert_survives("kill", srun)

    def test_a_killed_tuner_leaves_no_job(self) -> None:
        self.assert_dies_with_the_tuner(srun(self.relay("busy")))

    def test_a_killed_tuner_leaves_no_job_in_the_queue(self) -> None:
        with self.start("tune", *MATMUL, "--worker", srun(WORKER, "--begin=now+1hour")) as tuner:
            queued = eventually(lambda: output_of("squeue", "--noheader", "--format=%t") == "PD")
            tuner.kill()
        self.assertTrue(queued)


if __name__ == "__main__":
    if os.geteuid() == 0 and not keep_to_loopback():
        print("Skipped: Slurm would listen beyond loopback, where this host's name leads.")
        sys.exit(77)
    run_tests("slurmctld")
