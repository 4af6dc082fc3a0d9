# SPDX-License-Identifier: Apache-2.0
"""Section 3, from the public headers and their comments.

This is no C parser: it counts on clang-format's layout. A comment describes the declarations that
follow it, up to an empty line. One that an empty line follows is a paragraph of its own.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from roff import Page

_TOKEN = re.compile(
    r"""(?P<gap>\n\n+)
      | /\*(?P<comment>.*?)\*/
      | (?P<directive>\#(?:\\\n|[^\n])*)
      | (?P<inline>static\ inline[^{]*)\n\{.*?\n\}
      | (?P<type>(?:struct|enum)\ \w+)\ \{\n(?P<members>.*?)\n\};
      | (?P<declaration>
            MILLRACE_\w+(?:\ =\ \d+)?(?:,|$|(?=\ +/\*))
          | union\ \{.*?\}\ \w+;
          | [^\s/\#][^;]*;)
        (?:\ +/\*(?P<remark>.*?)\*/)?""",
    re.DOTALL | re.VERBOSE,
)
_FOR_CXX = re.compile(r"^#ifdef __cplusplus\n.*?^#else\n", re.DOTALL | re.MULTILINE)
_FOR_LINTER = re.compile(r"^/\* NOLINT.*\n", re.MULTILINE)
_ATTRIBUTE = re.compile(r"MILLRACE_(API|CHECK_RESULT|PRINTF\(\d, \d\))|static inline")
_DEFINE = re.compile(r"#define (\w+(?:\([^)]*\))?)\s+(.+)", re.DOTALL)
_INCLUDE = re.compile(r"#include <millrace/(.+)>")
_FUNCTION = re.compile(r"\b(millrace_\w+)\((?!\*)")
_LONGEST_VALUE_SHOWN = 40


@dataclass
class _Group:
    """Declarations that share a comment. Either may be missing."""

    comment: str = ""
    declarations: list[str] = field(default_factory=list)
    remark: str = ""  # beside the last declaration
    members: str = ""  # if the one declaration is a struct or an enum


def page_name(header: Path) -> str:
    return f"millrace-{'extension-' if header.parent.name == 'extension' else ''}{header.stem}"


def read(header: Path) -> Page:
    introduction, body = _split(header)
    summary = re.split(r"[.:](?:\s|$)", " ".join(introduction.split()))[0]
    page = Page(page_name(header), "3", summary)
    page.heading("Synopsis")
    page.code([f"#include <millrace/{header.as_posix().rpartition('/millrace/')[2]}>"])
    page.paragraph(
        "Compile and link with `pkg-config --cflags --libs millrace`. "
        "[millrace-plugin(3)](millrace-plugin.3.md) introduces the interface."
    )
    page.heading("Description")
    describe(page, header)
    if included := [page_name(Path(file)) for file in _INCLUDE.findall(body)]:
        links = ", ".join(f"[{name}(3)]({name}.3.md)" for name in included)
        page.heading("Notes")
        page.paragraph(f"The header also brings in {links}.")
    return page


def describe(page: Page, header: Path) -> None:
    """Adds all that the header declares, and makes each of its functions a name of the page."""
    introduction, body = _split(header)
    _add_comment(page, introduction)
    under_type = False
    for group in _groups(body):
        if group.members:
            _add_type(page, group)
            under_type = True
            continue
        if under_type and group.declarations:
            page.subheading("Functions and constants")
            under_type = False
        _add_group(page, group)
        page.aliases += _FUNCTION.findall(" ".join(group.declarations))


def _split(header: Path) -> tuple[str, str]:
    opening, _, body = header.read_text("utf-8").partition("*/")
    introduction = opening.removeprefix("/*").partition(" * SPDX-License-Identifier")[0]
    return _without_stars(introduction), _FOR_LINTER.sub("", _FOR_CXX.sub("", body))


def _without_stars(comment: str) -> str:
    return re.sub(r"\n *\*(?: |$)", "\n", comment, flags=re.MULTILINE).strip()


def _groups(text: str) -> Iterator[_Group]:
    """What a comment covers ends at a gap, at the next comment, or at one beside a declaration."""
    group = _Group()
    for token in _TOKEN.finditer(text):
        declaration = _declaration(token)
        stands_alone = token["type"] or token["remark"] or declaration.startswith("union")
        if token["gap"] or token["comment"] or (stands_alone and group.declarations):
            yield group
            group = _Group(_without_stars(token["comment"] or ""))
        if declaration:
            group.declarations.append(declaration)
        if stands_alone:
            group.remark, group.members = token["remark"] or "", token["members"] or ""
            yield group
            group = _Group()
    yield group


def _declaration(token: re.Match[str]) -> str:
    if token["directive"]:
        return _definition(token["directive"])
    text = token["type"] or token["inline"] or token["declaration"] or ""
    return " ".join(_ATTRIBUTE.sub("", text).split()).replace("* ", "*").rstrip(",; ")


def _definition(directive: str) -> str:
    """A constant with its value, or a macro without its workings. Empty for other directives."""
    found = _DEFINE.fullmatch(directive)
    if not found:
        return ""
    name, value = found.groups()
    is_shown = "(" not in name and len(value) <= _LONGEST_VALUE_SHOWN
    return f"#define {name} {value}" if is_shown else f"#define {name}"


def _add_type(page: Page, group: _Group) -> None:
    page.subheading(group.declarations[0])
    _add_comment(page, group.comment)
    for member in _groups(group.members):
        _add_group(page, member)


def _add_group(page: Page, group: _Group) -> None:
    if not group.declarations:
        _add_comment(page, group.comment)
        return
    first, _, rest = group.comment.partition("\n\n")
    page.entry([f"`{text}`" for text in group.declarations], [first, group.remark.strip()])
    _add_comment(page, rest)


def _add_comment(page: Page, comment: str) -> None:
    """Indented lines are kept as they are laid out."""
    for piece in re.findall(r"(?:^ .*\n?)+|(?:^\S.*\n?)+", comment, re.MULTILINE):
        if piece.startswith(" "):
            page.code(textwrap.dedent(piece).splitlines())
        else:
            page.paragraph(piece)
