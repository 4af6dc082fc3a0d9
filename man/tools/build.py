# SPDX-License-Identifier: Apache-2.0
"""Writes the manual as a tree that `man -M DIRECTORY` can read.

Each source is a page in Markdown or a public header. A header gets a page of its own unless one in
Markdown has its name, and each function gets a link to the page that describes it.
"""

import argparse
import os
import time
from pathlib import Path

import interface
import prose
from roff import Page


def read_pages(sources: list[Path]) -> list[Page]:
    pages = [prose.read(source) for source in sources if source.suffix == ".md"]
    names = {page.name for page in pages}
    headers = [source for source in sources if source.suffix == ".h"]
    return pages + [interface.read(h) for h in headers if interface.page_name(h) not in names]


def date_of(sources: list[Path]) -> str:
    newest = max(source.stat().st_mtime for source in sources)
    return time.strftime("%Y-%m-%d", time.gmtime(float(os.getenv("SOURCE_DATE_EPOCH") or newest)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True, help="a new directory")
    parser.add_argument("--version", required=True, help="of millrace")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    date = date_of(arguments.sources)
    for page in read_pages(arguments.sources):
        file = arguments.output / f"man{page.section}" / f"{page.name}.{page.section}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page.finish(date, arguments.version), "ascii")
        for alias in page.aliases:
            file.with_name(f"{alias}.{page.section}").symlink_to(file.name)


if __name__ == "__main__":
    main()
