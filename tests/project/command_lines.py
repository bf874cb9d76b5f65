"""Checks the words of command lines that are not run: their commands, options and presets exist."""

import json
import re
from functools import cache
from pathlib import Path

from checkout import BUILD, HONE, ROOT, run

# The arguments of a command: up to a comment, a redirection, the next command or a closing quote.
ARGUMENTS = r"((?: +(?:'[^'\n]*'|\"[^\"\n]*\"|[^\s#|&;<>'\"()]+))*)"


@cache
def offered_by_hone(*words: str) -> set[str]:
    return {line.split("\t")[0] for line in run(HONE, "--complete", *words).splitlines()}


@cache
def source_of(check: Path) -> str:
    files = [check] if check.is_file() else [file for file in check.rglob("*") if file.is_file()]
    return "".join(file.read_text(errors="replace") for file in files)


def find_check(name: str) -> Path:
    """The source of a test, or the file or folder of the repository, that `name` stands for."""
    found = [ROOT / name] if (ROOT / name).exists() else list(ROOT.glob(f"tests/**/{name}.*"))
    assert found, f"'{name}' is neither a test nor a path of the repository"
    return found[0]


def uses(program: str, text: str) -> list[list[str]]:
    """The unquoted arguments of each use of `program`, which is a pattern."""
    found = re.findall(rf"(?:^|(?<=[\s'\"(/])){program}{ARGUMENTS}", text.replace("\\\n", " "))
    return [words for line in found if (words := re.sub(r"'.*?'|\".*?\"", "", line).split())]


def options_in(words: list[str]) -> set[str]:
    return {found[0] for word in words if (found := re.match(r"--[a-z][a-z-]*", word))}


def check_hone(words: list[str]) -> None:
    command = words[:1] if re.fullmatch(r"[a-z]+", words[0]) else []
    assert set(command) <= offered_by_hone(""), f"hone has no command '{words[0]}'"
    if command and (unknown := options_in(words) - offered_by_hone(*command, "-")):
        raise AssertionError(f"hone {words[0]} has no option {unknown}")


def check_dev(words: list[str], checks: list[Path]) -> None:
    commands = re.findall(r"(?m)^  ([a-z-]+)", run(ROOT / "dev", "help"))
    assert words[0] in (*commands, "help"), f"./dev has no command '{words[0]}'"
    if words[0] != "test" and checks:  # The options of that are CTest's.
        for option in options_in(words) - {"--help"}:
            assert any(option in source_of(check) for check in checks), f"no check has {option}"


def check_cmake(text: str) -> None:
    presets = json.loads((ROOT / "CMakePresets.json").read_text())["configurePresets"]
    for name in re.findall(r"--preset ([a-z-]+)", text):
        assert name in (preset["name"] for preset in presets), f"there is no preset '{name}'"
    for name in re.findall(r"--preset \S+ --target (\w+)", text):
        assert f"/{name}:" in (BUILD / "build.ninja").read_text(), f"there is no target '{name}'"


def check_words(text: str, checks: list[Path]) -> None:
    """`checks` are the tests or scripts that cover `text`, if it names any."""
    for words in uses(r"(?:hone|\./dev run)", text):
        check_hone(words)
    for words in uses(r"\./dev(?! run)", text):
        check_dev(words, checks)
    check_cmake(text)
