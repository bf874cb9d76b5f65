"""Runs clang-tidy over units of sources.

A unit that passed is not checked again until one of its sources, a project header that they
include, its flags, the configuration or clang-tidy itself changes.
"""

import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from units import ROOT, SOURCE_SUFFIXES, Unit, text_of, units_of, with_includes

PASSED = ROOT / "build/lint-passed"
# Warnings are the compiler's job, and its flags may be GCC's.
TIDY = ("clang-tidy-19", "--quiet", "--extra-arg=-w")


@cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY[0], "--version"], text=True)


def fingerprint(unit: Unit) -> str:
    files = with_includes(*unit.sources)
    configurations = {folder / ".clang-tidy" for file in files for folder in file.parents}
    files += sorted(file for file in configurations if file.is_file())
    parts = [tidy_version(), TIDY, unit, [file.read_bytes() for file in files]]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def findings(unit: Unit) -> str:
    """What clang-tidy objects to; empty if the unit passes."""
    # Inside the repository, where the configuration is found.
    with TemporaryDirectory(dir=ROOT / "build") as folder:
        main = unit.sources[0]
        if len(unit.sources) > 1:
            main = Path(folder) / "unit.cpp"
            main.write_text(text_of(unit))
        command = [*TIDY, str(main), "--", *unit.flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return ""
    return result.stdout or result.stderr or f"status {result.returncode}"


def tidy(unit: Unit) -> bool:
    stamp = PASSED / fingerprint(unit)
    if stamp.exists():
        return True
    if report := findings(unit):
        print(f"clang-tidy fails on {' '.join(file.name for file in unit.sources)}\n{report}")
        return False
    PASSED.mkdir(exist_ok=True)
    stamp.touch()
    return True


def effort(unit: Unit) -> int:
    """A guess at the time that a unit takes, in bytes of source."""
    qt_headers = 100_000 if "-DQT_CORE_LIB" in unit.flags else 0
    return qt_headers + sum(source.stat().st_size for source in unit.sources)


def tidy_all(files: list[Path], project: list[Path]) -> bool:
    """Checks the sources among `files`, and each other header through one that includes it."""
    sources = [file for file in files if file.suffix in SOURCE_SUFFIXES]
    candidates = [file for file in project if file.suffix in SOURCE_SUFFIXES]
    covered = set(with_includes(*sources))
    for header in (file for file in files if file.suffix == ".h"):
        if header not in covered:
            user = next((file for file in candidates if header in with_includes(file)), header)
            sources.append(user)
            covered.update(with_includes(user))
    units = sorted(units_of(sources), key=effort, reverse=True)
    print(f"clang-tidy: {len(sources)} files in {len(units)} units", flush=True)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(tidy, units)))
