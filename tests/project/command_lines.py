"""Checks the words of command lines: their commands, options and presets exist."""

import json
import re
from functools import cache

from checkout import BUILD, HONE, ROOT, run

# The arguments of a command: up to a comment, a redirection, the next command or a closing quote.
ARGUMENTS = r"((?: +(?:'[^'\n]*'|\"[^\"\n]*\"|[^\s#|&;<>'\"()]+))*)"


@cache
def offered_by_hone(*words: str) -> set[str]:
    return {line.split("\t")[0] for line in run(HONE, "--complete", *words).splitlines()}


def check_runner(name: str, page: str) -> None:
    """`name` must be a test, or a script of the repository, that takes examples from `page`."""
    found = [ROOT / name] if (ROOT / name).is_file() else list(ROOT.glob(f"tests/**/{name}.*"))
    assert found, f"'{name}' is neither a test nor a path of the repository"
    assert page in found[0].read_text(), f"{name} does not read {page}"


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


def check_dev(words: list[str]) -> None:
    commands = re.findall(r"(?m)^  ([a-z-]+)", run(ROOT / "dev", "help"))
    assert words[0] in (*commands, "help"), f"./dev has no command '{words[0]}'"


def check_cmake(text: str) -> None:
    presets = json.loads((ROOT / "CMakePresets.json").read_text())["configurePresets"]
    for name in re.findall(r"--preset ([a-z-]+)", text):
        assert name in (preset["name"] for preset in presets), f"there is no preset '{name}'"
    for name in re.findall(r"--preset \S+ --target (\w+)", text):
        built = (BUILD / "build.ninja").read_text()
        assert re.search(rf"[/ ]{name}:", built), f"there is no target '{name}'"


def check_words(text: str) -> None:
    for words in uses(r"(?:hone|\./dev run)", text):
        check_hone(words)
    for words in uses(r"\./dev(?! run)", text):
        check_dev(words)
    check_cmake(text)
