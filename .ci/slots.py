"""Finds test functions that would never run. A raw string can make moc skip them in silence."""

import re
from pathlib import Path

from units import BUILD


def declared_slots(source: Path) -> set[str]:
    """The functions in the `private slots` sections of a formatted source."""
    pattern = r"(?ms)^private slots:$(.*?)(?=^(?:private|protected|public|class \w+ ):|\Z)"
    sections = "".join(re.findall(pattern, source.read_text()))
    return set(re.findall(r"(?m)^    (?:static )?void (\w+)\(\)", sections))


def moc_saw_every_test(files: list[Path]) -> bool:
    """Reports each test function that the build's moc output lacks."""
    outputs = {moc.stem: moc for moc in (BUILD / "tests").rglob("tst_*.moc")}
    complete = True
    for source in files:
        if not source.match("tst_*.cpp"):
            continue
        generated = outputs[source.stem].read_text() if source.stem in outputs else ""
        for name in sorted(declared_slots(source)):
            if f"_t->{name}()" not in generated:
                print(f"{source}: moc dropped {name}(); look for a raw string before it")
                complete = False
    return complete
