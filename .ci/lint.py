"""Runs the linters on the files named, or on every file that git does not ignore."""

import subprocess
import sys
from pathlib import Path

from slots import moc_saw_every_test
from tidy import tidy_all
from units import ROOT, SOURCE_SUFFIXES, TOOLS, local_functions_differ

SHELL_SCRIPTS = (
    ROOT / "dev",
    ROOT / ".ci/run",
    *ROOT.glob("packaging/*.sh"),
    *ROOT.glob("packaging/*/*.bash"),
)


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return [ROOT / name for name in names if (ROOT / name).is_file()]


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
        local_functions_differ(c_family, project),
        moc_saw_every_test(c_family),
        tidy_all(c_family, project),
    ]
    print("Lint passed." if all(results) else "Lint failed.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
