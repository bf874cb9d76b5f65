"""Turns results into table rows, and keeps the tables of docs/performance.md up to date."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from cases import CASES, GROUPS, SUITE, Case
from contest import BenchError, Timing

BEGIN = "<!-- Written by ./dev bench, from here -->"
END = "<!-- to here. -->"


class Row(NamedTuple):
    """The cells of a table's line. The document is the only place where results are kept."""

    case: str
    threads: str
    tuning: str
    reported: str
    exported: str
    gflops: str
    share_of_peak: str
    vendor: str
    vendor_time: str
    ratio: str


HEADINGS = Row(
    *("Case", "Threads", "Tuning", "Reported", "Exported", "GFLOP/s", "Of peak"),
    *("Best vendor", "Its time", "Ratio"),
)
GROUP_OF = {case.name: case.group for case in CASES}


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.4g} µs" if seconds < 1e-3 else f"{seconds * 1e3:.4g} ms"


def make_row(
    case: Case,
    threads: int,
    tuning_seconds: float,
    reported_seconds: float,
    timings: Mapping[str, Timing],
    peak_flops: float,
) -> Row:
    hone = timings["Hone"].seconds
    vendor = min((name for name in timings if name != "Hone"), key=lambda n: timings[n].seconds)
    rate = case.operation.flops / hone
    return Row(
        case=case.name,
        threads=str(threads),
        tuning=f"{tuning_seconds:g} s",
        reported=duration(reported_seconds),
        exported=duration(hone),
        gflops=f"{rate / 1e9:.1f}" if rate else "",
        share_of_peak=f"{rate / peak_flops:.0%}" if rate else "",
        vendor=vendor,
        vendor_time=duration(timings[vendor].seconds),
        ratio=f"{timings[vendor].seconds / hone:.3f}",
    )


def table(headings: Iterable[str], lines: Iterable[Iterable[str]]) -> str:
    names = list(headings)
    rule = ["---"] + ["---:"] * (len(names) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (names, rule, *lines))


def summary(rows: list[Row]) -> str:
    """The geometric mean and the lowest of the ratios, of the suite and of each group."""
    lines = []
    for title, groups in {"whole suite": SUITE, **{group: (group,) for group in GROUPS}}.items():
        total = sum(case.group in groups for case in CASES)
        for threads in sorted({row.threads for row in rows}, key=int):
            chosen = (row for row in rows if GROUP_OF[row.case] in groups)
            if ratios := [float(row.ratio) for row in chosen if row.threads == threads]:
                figures = f"{geometric_mean(ratios):.2f}", f"{min(ratios):.2f}"
                lines.append([title, threads, f"{len(ratios)} of {total}", *figures])
    return table(["Group", "Threads", "Cases run", "Geometric mean", "Lowest ratio"], lines)


def render(setup: str, rows: list[Row]) -> str:
    names = list(GROUP_OF)
    ordered = sorted(rows, key=lambda row: (names.index(row.case), int(row.threads)))
    parts = [setup, summary(ordered)]
    for group in GROUPS:
        if own := [row for row in ordered if GROUP_OF[row.case] == group]:
            parts += [f"### {group.capitalize()}", table(HEADINGS, own)]
    return "\n\n".join(parts)


def split_document(path: Path, begin: str) -> tuple[str, str, str]:
    """What stands before `begin`, between it and END, and after that."""
    before, _, rest = path.read_text(encoding="utf-8").partition(begin)
    block, found, after = rest.partition(END)
    if not found:
        raise BenchError(f"{path} has lost the markers around its tables")
    return before, block, after


def update_document(path: Path, setup: str, case: Case, threads: int, row: Row | None) -> None:
    """Replaces one row, or removes it. Rows from another machine or other libraries are dropped."""
    before, block, after = split_document(path, BEGIN)
    lines = block.splitlines() if setup in block.splitlines() else []
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    rows = [Row(*line) for line in cells if len(line) == len(HEADINGS) and line[0] in GROUP_OF]
    rows = [old for old in rows if (old.case, old.threads) != (case.name, str(threads))]
    tables = render(setup, [*rows, row] if row else rows)
    path.write_text(f"{before}{BEGIN}\n\n{tables}\n\n{END}{after}", encoding="utf-8")
