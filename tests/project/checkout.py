"""Where the tests of the project as a whole find it, and how they run commands."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HONE_BUILD", ROOT / "build/release"))
HONE = BUILD / "bin/hone"


def run(
    *command: str | Path, folder: Path | None = None, environment: Mapping[str, str] | None = None
) -> str:
    """What `command` prints on both streams. Fails the test unless it succeeds."""
    result = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        words = " ".join(map(str, command))
        raise AssertionError(f"status {result.returncode} from: {words}\n{result.stdout}")
    return result.stdout
