"""Draws the tuners' curves, given as JSON on standard input, into the picture that it is named.

It runs in the environment of `./dev bench tvm`, which has Matplotlib.
"""

import json
import sys
from importlib import import_module
from typing import Any

STYLES = {"Hone": ("#0b6bcb", "-"), "TVM MetaSchedule": ("#c2570c", "--")}


def main() -> None:
    pyplot: Any = import_module("matplotlib.pyplot")
    cases = json.load(sys.stdin)
    figure, panels = pyplot.subplots(
        1, len(cases), figsize=(3.6 * len(cases), 3.1), squeeze=False, layout="constrained"
    )
    for panel, (case, curves) in zip(panels[0], cases.items(), strict=True):
        for tuner, points in curves.items():
            colour, dashes = STYLES[tuner]
            panel.step(*zip(*points, strict=True), dashes, where="post", color=colour, label=tuner)
        panel.set(title=case, xscale="log", xlabel="Wall time (s)", ylim=(0, None))
        panel.grid(alpha=0.3)
    panels[0][0].set_ylabel("Best so far (GFLOP/s)")
    panels[0][0].legend(loc="lower left")
    figure.savefig(sys.argv[1], dpi=110)


if __name__ == "__main__":
    main()
