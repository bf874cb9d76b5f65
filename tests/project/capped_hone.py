#!/usr/bin/env python3
"""The `hone` of the docs' examples: the real one, but a tuning ends after a few trials."""

import os
import sys

from checkout import HONE

words = sys.argv[1:]
if words[:1] == ["tune"]:
    # Of two values the last counts. Each task of a network needs a trial, and time is no limit.
    trials = 6 if any(word.endswith(".onnx") for word in words) else 4
    words += ["--trials", str(trials), "--time", "500"]
os.execv(HONE, [str(HONE), *words])
