# SPDX-License-Identifier: Apache-2.0
"""A page from its Markdown source. CONTRIBUTING.md lists what that may hold."""

import re
from pathlib import Path

import interface
from roff import Page

_BLOCK = re.compile(r"^```.*?^```$|^(?:[^\n]+\n?)+", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"^<!--.*-->$", re.MULTILINE)
_INCLUSION = re.compile(r"\[[^\]]+\]\(([^()]+\.[ch])\)")
_MARKER = re.compile(r"^(-|\d+\.) ", re.MULTILINE)

# A column with such a title needs no introduction.
_PLAIN_TITLES = {"", "Does", "Is", "Meaning"}


def read(source: Path) -> Page:
    name, section, _ = source.name.rsplit(".", 2)
    title, summary, *blocks = _BLOCK.findall(_COMMENT.sub("", source.read_text("utf-8")))
    if title.strip() != f"# {name}({section})" or not blocks[0].startswith("## "):
        raise SystemExit(f"{source}: begin with '# {name}({section})', a summary and a section")
    page = Page(name, section, " ".join(summary.split()).removesuffix("."))
    for block in blocks:
        _add_block(page, block.rstrip(), source.parent)
    return page


def _add_block(page: Page, block: str, directory: Path) -> None:
    if block.startswith("```"):
        page.code(block.splitlines()[1:-1])
    elif block.startswith("## "):
        page.heading(block.lstrip("# "))
    elif block.startswith("###"):
        page.subheading(block.lstrip("# "))
    elif block.startswith("|"):
        _add_table(page, block.splitlines())
    elif _MARKER.match(block):
        pieces = _MARKER.split(block)
        for index in range(1, len(pieces), 2):
            page.list_item(pieces[index], pieces[index + 1])
    elif included := _INCLUSION.fullmatch(block):
        _include(page, directory / included[1])
    else:
        page.paragraph(block)


def _include(page: Page, file: Path) -> None:
    if file.suffix == ".h":
        interface.describe(page, file)
    else:
        page.code(file.read_text("utf-8").splitlines())


def _cells(row: str) -> list[str]:
    return [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def _add_table(page: Page, rows: list[str]) -> None:
    """As a list, since columns of sentences do not fit a terminal."""
    titles = _cells(rows[0].replace("`", ""))
    labels = ["" if title in _PLAIN_TITLES else f"*{title}:* " for title in titles]
    if len(titles) == 2 and (labels[1] or " " in titles[0]):
        page.entry([f"*{titles[0]}*"], [f"*{titles[1]}*"])
        labels[1] = ""
    elif " " in titles[0] or rows[0].startswith("| `"):
        page.paragraph(f"*{titles[0]}:*")
    for term, *cells in map(_cells, rows[2:]):
        page.entry([term], [labels[i] + cell for i, cell in enumerate(cells, 1) if cell])
