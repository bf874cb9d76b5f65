"""Compares this build with another, as a change to the search or to the generated code must be."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from cases import Case
from contest import Contestant, Timing
from driver import hone
from peers import exported

OTHER = "the other build"
SAME_SCHEDULE = "its schedule, built here"


class OtherBuild:
    def __init__(self, program: Path) -> None:
        self._program = program
        self._ratios: defaultdict[int, list[tuple[float, float]]] = defaultdict(list)

    def contestants(
        self, case: Case, threads: int, seconds: float, folder: Path
    ) -> list[Contestant]:
        """Tunes with the other build, and exports its winner with both."""
        own, same = folder / "other", folder / "same"
        own.mkdir()
        hone(["tune", *case.workload, "--time", str(seconds)], threads, own, self._program)
        named = ["--name", "kernel", "--out"]
        hone(["export", *case.workload, *named, str(own / "export")], threads, own, self._program)
        schedule = str(own / "export/kernel.schedule")
        hone(["export", "--schedule", schedule, *named, str(same)], threads, folder)
        return [
            replace(exported(own / "export/libkernel.so"), name=OTHER),
            replace(exported(same / "libkernel.so"), name=SAME_SCHEDULE),
        ]

    def take(self, timings: dict[str, Timing], threads: int) -> str:
        """Removes its contestants from `timings`, and says how this build compares."""
        other = timings.pop(OTHER).seconds
        ratios = timings["Hone"].seconds / other, timings.pop(SAME_SCHEDULE).seconds / other
        self._ratios[threads].append(ratios)
        return describe(*ratios)

    def summary(self) -> str:
        return "\n".join(
            f"--threads {threads}, geometric means: "
            + describe(*map(geometric_mean, zip(*ratios, strict=True)))
            for threads, ratios in self._ratios.items()
        )


def describe(tuned: float, same: float) -> str:
    return f"time over {OTHER}'s: {tuned:.3f} as tuned, {same:.3f} with its schedule"
