"""Tunes through a real ssh server, which listens on loopback with keys of its own."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from reader import follow_for
from tuner_case import HONE, WORKER, TunerCase, eventually, free_ports, run_tests

SERVER = """
ListenAddress 127.0.0.1:{port}
HostKey "{home}/host"
AuthorizedKeysFile "{home}/user.pub"
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
UsePAM {pam}
Banner "{home}/banner"
SetEnv "PATH={programs}:/usr/bin:/bin" HONE_TIMING_LOCK=off VK_LOADER_DRIVERS_SELECT=lvp*
"""
CLIENT = """
HostName 127.0.0.1
Port {port}
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile "{home}/known_hosts"
GlobalKnownHostsFile none
HostKeyAlias board
KexAlgorithms curve25519-sha256
"""


class Ssh(TunerCase):
    home: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="hone-")))
        for key in ("host", "user", "stranger"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(cls.home / key)]
            subprocess.run(keygen, check=True)
        (cls.home / "known_hosts").write_text("board " + (cls.home / "host.pub").read_text())
        (cls.home / "banner").write_text("Authorised use only\n")
        Path("/run/sshd").mkdir(0o755, parents=True, exist_ok=True)  # No setting moves it.
        # The port may be taken meanwhile, and only PAM lets in an account without a password.
        if not any(cls.serve(pam) for pam in ("no", "no", "yes")):
            raise RuntimeError((cls.home / "log").read_text())

    @classmethod
    def serve(cls, pam: str) -> bool:
        settings = {"port": free_ports(1)[0], "home": cls.home, "pam": pam}
        (cls.home / "server").write_text(SERVER.format(programs=Path(HONE).parent, **settings))
        (cls.home / "client").write_text(CLIENT.format(**settings))
        log = cls.home / "log"
        log.write_text("")
        command = [shutil.which("sshd") or "sshd", "-D", f"-f{cls.home}/server", f"-E{log}"]
        server = cls.enterClassContext(subprocess.Popen(command))
        cls.addClassCleanup(server.terminate)
        eventually(lambda: "listening" in log.read_text() or server.poll() is not None)
        if server.poll() is not None:
            return False
        login = shlex.split(cls.ssh(["true"]))
        return subprocess.run(login, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0

    @classmethod
    def ssh(cls, command: list[str], *options: str, key: str = "user") -> str:
        own = ["-F", str(cls.home / "client"), "-i", str(cls.home / key)]
        return shlex.join(["ssh", *own, *options, "board", shlex.join(command)])

    def test_the_examples_of_the_manual(self) -> None:
        own = ["-F", str(self.home / "client"), "-i", str(self.home / "user")]
        ssh = shlex.join([shutil.which("ssh") or "false", *own])
        follow_for("tst_ssh", "docs/workers.md", self.folder, {"ssh": f'exec {ssh} "$@"'})

    def test_tunes_past_a_login_banner(self) -> None:
        chatty = ["sh", "-c", 'echo "You have mail."; exec "$@"', "sh", *self.relay("board")]
        result = self.tune([self.ssh(chatty)], trials=4)
        self.assertEqual(result["failed"], 0)
        self.assertNotIn("warnings", result)
        self.assertIn("retime", self.requests("board"))

    def test_a_killed_workers_trial_goes_to_another(self) -> None:
        self.assert_survives("kill", self.ssh)

    def test_a_failed_login_and_a_terminal_are_explained(self) -> None:
        workers = [self.ssh(WORKER, key="stranger"), self.ssh(WORKER, "-tt")]
        message = self.tune(workers, status=1)["error"]["message"]
        self.assertIn("Permission denied", message)
        self.assertIn("it runs in a terminal", message)

    def test_the_worker_dies_with_the_tuner(self) -> None:
        self.assert_dies_with_the_tuner(self.ssh(self.relay("busy")))


if __name__ == "__main__":
    run_tests("sshd")
