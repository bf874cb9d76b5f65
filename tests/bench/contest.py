"""Checks and times contestants in turn, each in its own process; see contestants/contest.cpp."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from operations import Operation

TOLERANCE = 2e-4  # Hone's default for f32.
FEWEST_ROUNDS = 7
ROUNDS_SECONDS = 3.0
# After this many rounds, a variant that is this much slower than its library's best sits out.
QUALIFYING_ROUNDS = 3
HOPELESS_RATIO = 1.5


class BenchError(Exception):
    """A failure that its message explains."""


@dataclass(frozen=True)
class Contestant:
    name: str
    command: list[str]


@dataclass(frozen=True)
class Timing:
    seconds: float
    variant: str


def environment(threads: int) -> dict[str, str]:
    """This process's, without settings that could hold a library back, and with their favours."""
    prefixes = ("OPENBLAS_", "GOTO_", "MKL_", "OMP_", "KMP_", "GOMP_", "DNNL_", "ONEDNN_")
    variables = {key: value for key, value in os.environ.items() if not key.startswith(prefixes)}
    variables |= {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "OPENBLAS", "MKL")}
    variables |= {"OMP_WAIT_POLICY": "active", "OPENBLAS_THREAD_TIMEOUT": "30"}
    variables["MKL_DYNAMIC"] = "false"
    if threads > 1:
        variables["OMP_PROC_BIND"] = "spread"
    return variables


class Player:
    """A contestant's process. It runs only while it answers, so no idle thread of its spins."""

    def __init__(self, name: str, process: subprocess.Popen[str]) -> None:
        self.name = name
        self._process = process
        self.version = self._read()
        self.variants = [variant for variant in self._read().split(",") if variant]
        self._best: dict[str, float] = {}
        process.send_signal(signal.SIGSTOP)

    def ask(self, request: str, variant: str) -> float:
        assert self._process.stdin
        self._process.send_signal(signal.SIGCONT)
        print(request, variant, file=self._process.stdin, flush=True)
        answer = float(self._read())
        self._process.send_signal(signal.SIGSTOP)
        return answer

    def take_turns(self) -> None:
        for variant in self.variants:
            seconds = self.ask("time", variant)
            self._best[variant] = min(seconds, self._best.get(variant, seconds))

    def drop_hopeless_variants(self) -> None:
        limit = HOPELESS_RATIO * self.timing().seconds
        self.variants = [variant for variant in self.variants if self._best[variant] <= limit]

    def timing(self) -> Timing:
        variant = min(self._best, key=self._best.__getitem__)
        return Timing(self._best[variant], variant)

    def _read(self) -> str:
        assert self._process.stdout
        line: str = self._process.stdout.readline()
        if not line:
            raise BenchError(f"{self.name} ended with status {self._process.wait()}")
        return line.strip()


@contextmanager
def playing(contestant: Contestant, arguments: list[str], threads: int) -> Iterator[Player]:
    with subprocess.Popen(
        [*contestant.command, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment(threads),
    ) as process:
        try:
            yield Player(contestant.name, process)
        finally:
            process.kill()


def version_of(contestant: Contestant) -> str:
    nothing = Operation({"operation": "none", "constants": [], "inputs": [], "output": 0})
    with playing(contestant, nothing.arguments(), threads=1) as player:
        return player.version


def check_outputs(players: Sequence[Player]) -> None:
    """Compares every variant's whole output with that of the first."""
    first = players[0]
    first.ask("save", first.variants[0])
    for player in players:
        for variant in player.variants:
            error = player.ask("check", variant)
            if error > TOLERANCE:
                raise BenchError(
                    f"{player.name} ({variant}) differs from {first.name} ({first.variants[0]})"
                    f" by {error:.2g}, and the tolerance is {TOLERANCE:g}"
                )


def compete(
    contestants: Sequence[Contestant],
    operation: Operation,
    threads: int,
    folder: Path,
    seconds: float = ROUNDS_SECONDS,
) -> dict[str, Timing]:
    """The best time of each contestant that offers the operation."""
    arguments = [*operation.arguments(), f"reference={folder / 'reference.f32'}"]
    with ExitStack() as stack:
        entered = [stack.enter_context(playing(one, arguments, threads)) for one in contestants]
        players = [player for player in entered if player.variants]
        check_outputs(players)
        end = time.monotonic() + seconds
        rounds = 0
        while rounds < FEWEST_ROUNDS or time.monotonic() < end:
            rounds += 1
            for player in players:
                player.take_turns()
                if rounds >= QUALIFYING_ROUNDS:
                    player.drop_hopeless_variants()
        return {player.name: player.timing() for player in players}
