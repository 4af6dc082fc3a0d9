# SPDX-License-Identifier: Apache-2.0
"""One manual page, in the man(7) macros. All text that it takes is inline Markdown."""

import re
import textwrap
from collections.abc import Iterable
from pathlib import PurePath

_LINE_WIDTH = 78
_INLINE = re.compile(
    r"(?P<ticks>`+)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
    r"|\[(?P<label>[^\[\]]+)\]\((?P<target>[^()\s]+)\)"
    r"|\*\*(?P<bold>\S.*?)\*\*"
    r"|(?<![\w*])\*(?P<italic>\w[^*]*)\*(?!\w)"
)
_PAGE_NAME = re.compile(r"([\w.-]+)\((\d)\)")
_PAGE_FILE = re.compile(r"([\w.-]+)\.(\d)\.md")
_VERBATIM = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}


def _prose(text: str) -> str:
    return _ascii(text.replace("\\", r"\e"))


def _verbatim(text: str) -> str:
    """For what a reader may copy, which a typesetter must not prettify."""
    return _ascii(text.translate(str.maketrans(_VERBATIM)))


def _ascii(text: str) -> str:
    return re.sub(r"[^\0-\x7f]", lambda found: rf"\[u{ord(found[0]):04X}]", text)


def _not_a_request(line: str) -> str:
    return rf"\&{line}" if line.startswith((".", "'")) else line


class Page:
    def __init__(self, name: str, section: str, summary: str) -> None:
        self.name = name
        self.section = section
        self.summary = summary
        self.aliases: list[str] = []
        self._lines: list[str] = []
        self._pages_cited: set[tuple[str, str]] = set()
        self._guides_cited: set[str] = set()

    def heading(self, text: str) -> None:
        self._lines.append(f".SH {self._inline(text.upper())}")

    def subheading(self, text: str) -> None:
        self._lines.append(f".SS {_prose(text.replace('`', ''))}")

    def paragraph(self, text: str) -> None:
        self._begin_paragraph()
        self._fill(text)

    def code(self, lines: Iterable[str]) -> None:
        self._begin_paragraph()
        self._lines += [".EX", *(_not_a_request(_verbatim(line)) for line in lines), ".EE"]

    def list_item(self, marker: str, text: str) -> None:
        self._lines.append(f".IP {marker} 3" if marker[0].isdigit() else r".IP \(bu 3")
        self._fill(text)

    def entry(self, terms: list[str], remarks: list[str]) -> None:
        """The terms, one under the other, and then each remark indented on a line of its own."""
        self._begin_paragraph()
        self._fill_each(terms)
        if remarks := [remark for remark in remarks if remark]:
            self._lines.append(".RS 4")
            self._fill_each(remarks)
            self._lines.append(".RE")

    def finish(self, date: str, version: str) -> str:
        """Puts NAME in front, and ends with a SEE ALSO of everything that the page has cited."""
        self._pages_cited.add(("1", "millrace"))
        pages = sorted(self._pages_cited - {(self.section, self.name)})
        self.heading("See also")
        self.paragraph(", ".join(f"**{name}**({section})" for section, name in pages))
        if self._guides_cited:
            guides = ", ".join(f"*{guide}*" for guide in sorted(self._guides_cited))
            self.paragraph(f"In the package's documentation directory: {guides}")
        body = self._lines
        self._lines = [
            f'.TH {self.name.upper()} {self.section} {date} "millrace {version}"',
            ".nh",
            ".ad l",
            ".SH NAME",
        ]
        names = ", ".join([self.name, *self.aliases])
        self._wrap(rf"{names} \- {self._inline(self.summary)}")
        return "\n".join([*self._lines, *body, ""])

    def _begin_paragraph(self) -> None:
        if not self._lines[-1].startswith((".SH", ".SS")):
            self._lines.append(".PP")

    def _fill_each(self, texts: list[str]) -> None:
        for index, text in enumerate(texts):
            if index > 0:
                self._lines.append(".br")
            self._fill(text)

    def _fill(self, text: str) -> None:
        self._wrap(self._inline(" ".join(text.split())))

    def _wrap(self, roff: str) -> None:
        lines = textwrap.wrap(roff, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
        self._lines += map(_not_a_request, lines)

    def _inline(self, text: str) -> str:
        pieces = []
        position = 0
        for found in _INLINE.finditer(text):
            pieces += [_prose(text[position : found.start()]), self._span(found)]
            position = found.end()
        return "".join([*pieces, _prose(text[position:])])

    def _span(self, found: re.Match[str]) -> str:
        if found["label"]:
            return self._link(found["label"], found["target"])
        if found["italic"]:
            return rf"\fI{_prose(found['italic'])}\fR"
        return rf"\fB{_verbatim(found['bold'] or found['code'].strip())}\fR"

    def _link(self, label: str, target: str) -> str:
        """A terminal has no links, so the label is followed by where to look."""
        if named := _PAGE_NAME.fullmatch(label):
            return self._cite(named[1], named[2])
        shown = self._inline(label)
        if "://" in target:
            return f"{shown} <{_verbatim(target)}>"
        file = PurePath(target.partition("#")[0]).name
        if page := _PAGE_FILE.fullmatch(file):
            return f"{shown} (see {self._cite(page[1], page[2])})"
        if file.endswith(".md"):
            self._guides_cited.add(file)
            return rf"\fI{file}\fR" if label == file else rf"{shown} (\fI{file}\fR)"
        return shown

    def _cite(self, name: str, section: str) -> str:
        self._pages_cited.add((section, name))
        return rf"\fB{_verbatim(name)}\fR({section})"
