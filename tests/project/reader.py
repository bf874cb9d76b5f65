"""Follows a page of the docs as a reader would, from an empty folder and an empty database."""

import json
import os
import re
import shlex
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from checkout import BUILD, ROOT, run
from command_lines import check_words
from examples import Example, examples_run_by

LOOKS_RUNNABLE = (
    r"(?m)^(\$ |\./|(hone [a-z]+|cc|cmake|python3|sudo|ssh|srun) |hone-schedule|#include)"
)
COMPILERS = {"c": ["cc", "-std=c11"], "cpp": ["c++", "-std=c++17"]}
WARNINGS = ["-Wall", "-Werror", "-Wno-unused", "-Wno-uninitialized"]


def stop_at_any_failure(script: str) -> str:
    """`script` with a test after each command. `set -e` alone overlooks `a` in `a && b`."""
    tested, command = "", ""
    for line in script.splitlines(keepends=True):
        command += line
        parsed = subprocess.run(["bash", "-n"], input=command.encode(), capture_output=True)
        if not parsed.stderr and not line.endswith("\\\n"):
            tested += command + "(($? == 0)) || exit 1\n"
            command = ""
    return tested + command


def with_additions(diff: str, original: str) -> str:
    """`original` with the added lines of `diff`, which follow one line of context."""
    context, *added = (line[1:] + "\n" for line in diff.splitlines())
    assert context in original, f"the file has no line: {context}"
    return original.replace(context, context + "".join(added), 1)


class Reader:
    def __init__(self, scratch: Path, examples: list[Example]) -> None:
        self.examples = examples
        self.folder = scratch / "work"
        self.database = scratch / "home/.local/share/hone/hone.db"
        self.product_sources: list[str] = []
        programs = self.folder / "bin"
        programs.mkdir(parents=True)
        (programs / "hone").symlink_to(Path(__file__).with_name("capped_hone.py"))
        (programs / "python3").symlink_to(sys.executable)
        # `./dev run ARGS` is `hone ARGS`, less the build.
        (self.folder / "dev").symlink_to(ROOT / "packaging/bundle-dev.sh")
        self.environment = {
            "PATH": f"{programs}:{os.environ['PATH']}",
            "HOME": str(scratch / "home"),
            "XDG_DATA_HOME": "",
            "FIXTURES": str(ROOT / "tests/fixtures"),
        }

    def follow(self, example: Example) -> None:
        """Fails the test unless `example` works."""
        kinds: dict[str, Callable[[Example], object]] = {
            "sh": lambda example: self.shell(example.text),
            "hone": self.tune,
            "schedule": self.measure,
            "c": self.compile,
            "cpp": self.compile,
            "cmake": self.configure,
            "python": lambda example: self.run("python3", self.save(example, "example.py")),
            "json": self.parse_json,
            "sql": self.query,
            "diff": self.patch,
            "text": self.check_is_no_example,
        }
        assert example.kind in kinds, f"the fence must name one of: {', '.join(kinds)}"
        if "run by" in example.notes:
            check_words(example.text)
            return
        if example.preparation:
            self.shell(example.preparation)
        if example.file and example.file.startswith(("db/", "engine/", "gui/")):
            self.product_sources.append(self.save(example, ""))
        elif self.is_used_later(example):
            self.save(example, "")
        else:
            kinds[example.kind](example)

    def finish(self) -> None:
        """Compiles what the page has added to Hone's own sources, as one unit."""
        if not self.product_sources:
            return
        entries = json.loads((BUILD / "compile_commands.json").read_text())
        widest = next(entry["command"] for entry in entries if "/hone_gui.dir/" in entry["command"])
        compiler, *flags = shlex.split(widest.partition(" -o ")[0])
        unit = self.folder / "unit.cpp"
        unit.write_text("".join(f'#include "{source}"\n' for source in self.product_sources))
        self.run(compiler, "-I.", *flags, "-fsyntax-only", unit)

    def run(self, *command: str | Path) -> str:
        output = run(*command, folder=self.folder, environment=self.environment)
        assert "Traceback (most recent" not in output, output  # Of a callback, which only warns.
        return output

    def shell(self, script: str) -> None:
        self.run("bash", "-euo", "pipefail", "-c", stop_at_any_failure(script))

    def save(self, example: Example, default_name: str, text: str | None = None) -> str:
        name = example.file or default_name
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text or example.text)
        return name

    def is_used_later(self, example: Example) -> bool:
        """Whether `example` is a file that a later command names, or that CMake will read."""
        if not example.file:
            return False
        later = [other for other in self.examples if other.line > example.line]
        commands = "".join(e.text for e in later if e.kind == "sh" and "run by" not in e.notes)
        if "cmake " in commands:
            commands += "".join(other.text for other in self.examples if other.kind == "cmake")
        return re.search(rf"\b{re.escape(Path(example.file).name)}\b", commands) is not None

    def exports(self) -> list[Path]:
        """The folders that the page has exported to, the latest first."""
        manifests = sorted(self.folder.rglob("manifest.json"), key=os.path.getmtime, reverse=True)
        return [manifest.parent for manifest in manifests]

    def tune(self, example: Example) -> None:
        self.run("hone", "tune", self.save(example, "example.hone"), "--db", "examples.db")

    def measure(self, example: Example) -> None:
        task = example.notes.get("given", "matmul M=128 N=128 K=128").split()
        schedule = self.save(example, "example.schedule")
        self.run("hone", "measure", *task, "--schedule", schedule, "--db", "examples.db")

    def compile(self, example: Example) -> None:
        """Runs a program. Compiles anything else, and loose statements as a function's body."""
        text = example.text
        if not re.search(r"(?m)^(?!(if|for|while|switch) )\w[^=;]*\)\s*\{", text):
            includes = "".join(re.findall(r"(?m)^#.*\n", text))
            body = re.sub(r"(?m)^#.*\n", "", text)
            text = f"{includes}void example(void) {{\n{example.notes.get('given', '')}\n{body}}}\n"
        folders = self.exports()
        source = self.save(example, f"example.{example.kind}", text)
        command = [*COMPILERS[example.kind], *WARNINGS, *(f"-I{each}" for each in folders), source]
        if "int main(" not in text:
            self.run(*command, "-fsyntax-only")
            return
        archives = [archive for folder in folders for archive in folder.glob("*.a")]
        self.run(*command, *archives, "-pthread", "-lm", "-o", "example")
        self.run("./example")

    def configure(self, example: Example) -> None:
        """Lines of a project, whose `given` note holds the lines before them."""
        start = "cmake_minimum_required(VERSION 3.25)\nproject(example C CXX)\n"
        given = example.notes.get("given", "")
        (self.folder / "CMakeLists.txt").write_text(f"{start}{given}\n{example.text}")
        prefixes = ";".join(map(str, self.exports()))
        self.run("cmake", "-GNinja", "-B", "example-build", f"-DCMAKE_PREFIX_PATH={prefixes}")
        self.run("cmake", "--build", "example-build")

    def query(self, example: Example) -> None:
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True)) as database:
            database.executescript(example.text)

    def patch(self, example: Example) -> None:
        """Makes the additions of a diff to copies of Hone's sources."""
        for name, diff in re.findall(r"(?m)^--- (\S+)\n((?:[ +].*\n)+)", example.text):
            copy = self.folder / name
            original = (copy if copy.exists() else ROOT / name).read_text()
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(with_additions(diff, original))
            if name.endswith(".cpp") and name not in self.product_sources:
                self.product_sources.append(name)
        assert re.fullmatch(r"(--- \S+\n .*\n(\+.*\n)+)+", example.text), "not a diff of additions"

    @staticmethod
    def parse_json(example: Example) -> None:
        """One value, or several in a row."""
        rest = example.text.strip()
        while rest:
            rest = rest[json.JSONDecoder().raw_decode(rest)[1] :].lstrip()

    @staticmethod
    def check_is_no_example(example: Example) -> None:
        assert not re.search(LOOKS_RUNNABLE, example.text), "code must not be marked as text"


def follow_for(test: str, page: str, scratch: Path, scripts: dict[str, str]) -> None:
    """Runs the tunings that `page` leaves to `test`, with these shell scripts on the path."""
    examples = examples_run_by(test, page)
    reader = Reader(scratch, examples)
    for name, script in scripts.items():
        program = reader.folder / "bin" / name
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    for example in examples:
        reader.shell(example.preparation + example.text)
    assert re.search(r'"best_seconds": [0-9]', reader.run("hone", "list", "--json")), "no trial"
