"""Finds the examples of a Markdown page. CONTRIBUTING.md says how they are marked."""

import re
import textwrap
from dataclasses import dataclass

from checkout import ROOT

FENCED = re.compile(
    r"(?P<notes>(?:^ *<!--[^\n]*-->\n)*)"
    r"^ *(?P<fence>```+|~~~+)(?P<kind>[^\n]*)\n(?P<text>.*?)^ *(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)
NOTES = ("before", "given", "run by")


@dataclass(frozen=True)
class Example:
    line: int
    kind: str
    text: str
    notes: dict[str, str]

    @property
    def preparation(self) -> str:
        """The shell script that must run before it."""
        return self.notes["before"] + "\n" if "before" in self.notes else ""

    @property
    def file(self) -> str | None:
        """The file name in a first line that holds nothing else."""
        found = re.match(r"(?:#|//|/\*|--) ([\w/.-]*\w\.\w+)(?: \*/)?\n", self.text)
        return found[1] if found and self.kind != "sh" else None


def read_notes(comments: str) -> dict[str, str]:
    notes = dict(re.findall(r"<!-- ([a-z ]+): (.*?) *-->", comments))
    assert set(notes) <= set(NOTES), f"a note is none of {NOTES}: {comments}"
    return notes


def fenced_examples(page: str) -> list[Example]:
    prose = FENCED.sub("FENCED", page)
    assert not re.search(r"(?m)^[ >]*(```|~~~)", prose), "a fence is not closed"
    assert not re.search(r"\n\n(    |\t)", prose), "an indented block needs a fence and a kind"
    return [
        Example(
            page.count("\n", 0, found.start("fence")) + 1,
            found["kind"].strip(),
            textwrap.dedent(found["text"]),
            read_notes(found["notes"]),
        )
        for found in FENCED.finditer(page)
    ]


def examples_run_by(test: str, page: str) -> list[Example]:
    """Those that `page` leaves to `test`, because they need more than an empty folder."""
    examples = fenced_examples((ROOT / page).read_text())
    left = [example for example in examples if example.notes.get("run by") == test]
    assert left, f"{page} has no example for {test}"
    return left


def inline_examples(page: str) -> list[str]:
    """The code spans of the prose."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", FENCED.sub("", page))]
