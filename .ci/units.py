"""Groups sources into the units that share one reading of the library headers."""

import json
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/release"
TOOLS = ROOT / "build/lint-tools"
SOURCE_SUFFIXES = (".c", ".cpp")


@dataclass(frozen=True)
class Unit:
    sources: tuple[Path, ...]
    flags: tuple[str, ...]


@cache
def direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s*"(.+?)"', file.read_text(), re.MULTILINE)
    places = (folder / name for name in names for folder in (file.parent, ROOT))
    return [place.resolve() for place in places if place.is_file()]


def with_includes(*sources: Path) -> list[Path]:
    files = list(sources)
    for file in files:
        files.extend(header for header in direct_includes(file) if header not in files)
    return files


@cache
def built_units() -> dict[Path, Unit]:
    """The unit in which the build compiles each source."""
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        words = shlex.split(entry["command"])
        sources = direct_includes(file) if file.parent.name == "Unity" else [file]
        unit = Unit(tuple(sources), tuple(words[1 : words.index("-o")]))
        units.update(dict.fromkeys(sources, unit))
    return units


def built_unit(source: Path) -> Unit:
    # Benchmark peers and the sources that only ship with exports are outside the build.
    is_c = source.suffix == ".c" or source.parent == ROOT / "resources/runtime"
    standard = "-std=c11" if is_c else "-std=c++20"
    alone = Unit((source,), (standard, f"-I{ROOT}", f"-isystem{TOOLS}/include"))
    return built_units().get(source, alone)


def is_test_program(source: Path) -> bool:
    """Whether it can share a unit with others. One that replaces `operator new` cannot."""
    is_program = source.name.startswith("tst_") and len(built_unit(source).sources) == 1
    return is_program and "operator new(" not in source.read_text()


def units_of(sources: list[Path]) -> list[Unit]:
    """The build's units, cut down to `sources`. Test programs with equal flags share a unit too."""
    members: dict[Unit, list[Path]] = defaultdict(list)
    moc_flags: dict[Unit, list[str]] = defaultdict(list)
    for source in sorted(sources):
        unit = built_unit(source)
        if is_test_program(source):
            own = [flag for flag in unit.flags if f"/{source.stem}_autogen/" in flag]
            unit = Unit((), tuple(flag for flag in unit.flags if flag not in own))
            moc_flags[unit] += own
        members[unit].append(source)
    return [Unit(tuple(some), (*unit.flags, *moc_flags[unit])) for unit, some in members.items()]


def text_of(unit: Unit) -> str:
    """A source that includes those of `unit`."""
    if not is_test_program(unit.sources[0]):
        return "".join(f'#include "{source}"\n' for source in unit.sources)
    # A namespace keeps each program's names and main() apart. Its headers must come before that.
    pattern = re.compile(r'^#include (?!.*\.moc").*\n', re.MULTILINE)
    headers = dict.fromkeys(pattern.findall("".join(file.read_text() for file in unit.sources)))
    programs = (f'namespace {source.stem} {{\n#include "{source}"\n}}\n' for source in unit.sources)
    return "".join([*headers, *programs])


def local_functions(source: Path) -> set[str]:
    """The functions in the anonymous namespaces of a formatted source."""
    blocks = re.findall(r"(?ms)^namespace \{$(.*?)^\} // namespace$", source.read_text())
    return set(re.findall(r"(?m)^(?=[\w\[])(?:[^=(\n]*[ &*])?([a-z]\w*)\(", "\n".join(blocks)))


def local_functions_differ(files: list[Path], project: list[Path]) -> bool:
    """Reports each file-local function that would overload a namesake in a folder's unit."""
    folders = {file.parent for file in files}
    owners: dict[tuple[Path, str], Path] = {}
    differ = True
    for source in project:
        if source.parent not in folders or len(built_unit(source).sources) == 1:
            continue
        for name in sorted(local_functions(source) - {"static_assert"}):
            if (owner := owners.setdefault((source.parent, name), source)) != source:
                print(f"{source}: {owner.name} has a file-local '{name}' too; rename one of them")
                differ = False
    return differ
