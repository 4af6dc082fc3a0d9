# SPDX-License-Identifier: Apache-2.0
"""Prints the tables of a saved benchmark, or writes them and the chart into the docs."""

import argparse
import re
from pathlib import Path

from lab import LabError
from lab.process import run_program

from . import chart, tables
from .results import DEFAULT_FILE, TOP, Results

_CHART = Path("docs/performance.svg")
_GENERATED = re.compile(
    r"(?<=<!-- Written by scripts/bench report --publish -->\n).*(?=\n<!-- End of figures -->)",
    re.DOTALL,
)


def _replace_figures(page: Path, figures: str) -> None:
    text, found = _GENERATED.subn(lambda _: f"\n{figures}\n", page.read_text())
    if not found:
        raise LabError(f"{page} has lost the two comments that its figures go between")
    page.write_text(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench report", description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=DEFAULT_FILE)
    parser.add_argument(
        "--publish", action="store_true", help=f"into README.md, docs/performance.md and {_CHART}"
    )
    options = parser.parse_args()

    try:
        results = Results.load(options.results)
    except (OSError, ValueError, TypeError) as error:
        raise LabError(f"cannot read results from {options.results}: {error}") from error
    if not options.publish:
        print(tables.page(results))
        return 0
    if not (headline := tables.headline(results)):
        raise LabError("the README needs a run of millrace on the json workload")
    picture = "![CPU time per record and peak memory of each contender]"
    _replace_figures(TOP / "README.md", f"{headline}\n\n{picture}({_CHART})")
    _replace_figures(
        TOP / "docs/performance.md", f"{picture}({_CHART.name})\n\n{tables.page(results)}"
    )
    (TOP / _CHART).write_text(chart.draw(results))
    return 0


run_program(main)
