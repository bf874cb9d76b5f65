"""Runs the linters on the files named, or on every file that git does not ignore.

A source that passed clang-tidy is not checked again until it, a project header that it includes,
its flags, the configuration or clang-tidy itself changes.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/release"
TOOLS = ROOT / "build/lint-tools"
PASSED = ROOT / "build/lint-passed"
TIDY = "clang-tidy-19"
SOURCE_SUFFIXES = (".c", ".cpp")
SHELL_SCRIPTS = (ROOT / "dev", ROOT / ".ci/run")


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return [ROOT / name for name in names if (ROOT / name).is_file()]


@cache
def direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s*"(.+?)"', file.read_text(), re.MULTILINE)
    places = (folder / name for name in names for folder in (file.parent, ROOT))
    return [place.resolve() for place in places if place.is_file()]


def with_includes(source: Path) -> list[Path]:
    files = [source]
    for file in files:
        files.extend(header for header in direct_includes(file) if header not in files)
    return files


@cache
def compile_commands() -> dict[Path, str]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {Path(entry["file"]).resolve(): entry["command"] for entry in entries}


def tidy_command(source: Path) -> list[str]:
    # Warnings are the compiler's job, and its flags may be GCC's.
    command = [TIDY, "--quiet", "--extra-arg=-w", str(source)]
    if source in compile_commands():
        return [*command, "-p", str(BUILD)]
    # Benchmark peers and the sources that only ship with exports are outside the build.
    standard = "-std=c11" if source.suffix == ".c" else "-std=c++20"
    return [*command, "--", standard, f"-I{ROOT}", f"-isystem{TOOLS}/include"]


@cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True)


def fingerprint(source: Path) -> str:
    files = with_includes(source)
    configurations = {folder / ".clang-tidy" for file in files for folder in file.parents}
    files += sorted(file for file in configurations if file.is_file())
    parts = [tidy_version(), tidy_command(source), compile_commands().get(source)]
    return hashlib.sha256(repr([parts, [file.read_bytes() for file in files]]).encode()).hexdigest()


def tidy(source: Path) -> bool:
    stamp = PASSED / fingerprint(source)
    if stamp.exists():
        return True
    result = subprocess.run(tidy_command(source), capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(f"clang-tidy fails on {source}\n{result.stdout or result.stderr}", flush=True)
        return False
    PASSED.mkdir(exist_ok=True)
    stamp.touch()
    return True


def tidy_all(files: list[Path], project: list[Path]) -> bool:
    """Checks the sources among `files`, and each other header through one that includes it."""
    sources = [file for file in files if file.suffix in SOURCE_SUFFIXES]
    for header in (file for file in files if file.suffix == ".h"):
        candidates = sources + [file for file in project if file.suffix in SOURCE_SUFFIXES]
        user = next((source for source in candidates if header in with_includes(source)), header)
        if user not in sources:
            sources.append(user)
    print(f"clang-tidy: {len(sources)} files", flush=True)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(tidy, sources)))


def check(command: list[str], files: list[Path]) -> bool:
    if not files:
        return True
    print(f"{Path(command[0]).name}: {len(files)} files", flush=True)
    return subprocess.run([*command, *files], cwd=ROOT, check=False).returncode == 0


def main() -> int:
    project = project_files()
    files = [Path(name).resolve() for name in sys.argv[1:]] or project
    for file in files:
        if not file.is_file():
            print(f"{file}: no such file", file=sys.stderr)
            return 2
    python = [file for file in files if file.suffix == ".py"]
    c_family = [file for file in files if file.suffix in (*SOURCE_SUFFIXES, ".h")]
    results = [
        check(["clang-format-19", "--dry-run", "--Werror"], c_family),
        check([f"{TOOLS}/bin/ruff", "format", "--quiet", "--diff"], python),
        check([f"{TOOLS}/bin/ruff", "check", "--quiet"], python),
        check([f"{TOOLS}/bin/mypy", "--strict", "--cache-dir=build/mypy"], python),
        check(["shellcheck"], [file for file in files if file in SHELL_SCRIPTS]),
        tidy_all(c_family, project),
    ]
    print("Lint passed." if all(results) else "Lint failed.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
