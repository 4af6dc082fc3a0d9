# SPDX-License-Identifier: Apache-2.0
"""The manual pages and their examples, the links between all documents, and bash completion."""

import re
import shlex
from pathlib import Path

import local
import pytest
import sdk
from local import TOP

from lab import Rig

pytestmark = pytest.mark.plain

SOURCES = sorted(TOP.glob("man/*.md"))
DOCUMENTS = [*SOURCES, *TOP.glob("docs/*.md"), *TOP.glob("*.md")]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def installed(rig: Rig) -> dict[str, Path]:
    """By the name that a cross-reference uses: millrace(1)."""
    files = sdk.prefix(rig).glob("share/man/man?/*")
    return {f"{file.stem}({file.suffix[1:]})": file for file in files}


def plain_text(page: Path) -> str:
    return re.sub(r"\\f.", "", page.read_text()).replace(r"\-", "-")


def help_entries(rig: Rig, title: str, *command: str) -> list[str]:
    section = rig.millrace("--help", *command).stdout.split(f"{title}:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in section.splitlines()]


def test_the_pages_are_clean_and_refer_to_pages_that_exist(rig: Rig) -> None:
    pages = installed(rig)
    files = {file.resolve() for file in pages.values()}
    assert {source.stem for source in SOURCES} <= {file.name for file in files}
    assert sdk.shell(rig, shlex.join(["mandoc", "-Tlint", *map(str, files)])) == ""
    for file in files:
        assert set(re.findall(r"\bmillrace[\w.-]*\(\d\)", plain_text(file))) <= set(pages), file


def test_every_public_name_is_described(rig: Rig) -> None:
    pages = installed(rig)
    manual = "".join(map(plain_text, {file.resolve() for file in pages.values()}))
    words = set(re.findall(r"\w+", manual))
    headers = "".join(file.read_text() for file in sdk.prefix(rig).glob("include/**/*.h"))
    functions = set(re.findall(r"\b(millrace_\w+)\((?!\*)", headers))
    assert len(functions) > 100
    assert {name for name in functions if f"{name}(3)" not in pages} == set()
    names = set(re.findall(r"\bmillrace_\w+|\bMILLRACE_\w+", headers))
    assert {name for name in names - words if not name.endswith(("_H", "_"))} == set()


def test_the_options_are_those_of_the_plugins(rig: Rig) -> None:
    script = str(TOP / "scripts/update-options")
    assert sdk.shell(rig, shlex.join([script, "--check", rig.program])) == ""


def test_every_command_and_flag_is_in_the_manual(rig: Rig) -> None:
    page = plain_text(installed(rig)["millrace(1)"])
    synopsis = page.split(".SH SYNOPSIS")[1].split(".SH")[0]
    common = set(help_entries(rig, "Options"))
    assert all(flag in page for flag in common)
    for command in help_entries(rig, "Commands"):
        forms = " ".join(re.findall(rf"^millrace {command} .*(?:\n .*)*", synopsis, re.MULTILINE))
        assert forms, command
        flags = set(help_entries(rig, "Options", command)) - common
        assert set(re.findall(r"--[\w-]+", forms)) == flags, command


def anchors(document: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", document.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere() -> None:
    dead = []
    for document in DOCUMENTS:
        prose = FENCE.sub("", document.read_text())
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
            target = document.parent / path if path else document
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{document.name}: {path}#{anchor}")
    assert dead == []


def test_the_links_of_the_installed_guides_lead_somewhere(rig: Rig) -> None:
    guides = list(sdk.prefix(rig).glob("share/doc/millrace/*.md"))
    prose = "".join(FENCE.sub("", guide.read_text()) for guide in guides)
    pages = set(re.findall(r"\]\(man:([^()]+\(\d\))\)", prose))
    files = set(re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", prose))
    assert set() < pages <= set(installed(rig))
    assert set() < files <= {file.name for file in guides[0].parent.iterdir()}


def blocks_for_authors(language: str) -> list[str]:
    blocks = FENCE.findall((TOP / "man/millrace-plugin.3.md").read_text())
    return [text for kind, text in blocks if kind == language]


def test_the_steps_for_plugin_authors_work(rig: Rig) -> None:
    output = sdk.shell(rig, "".join(blocks_for_authors("sh")))
    assert output.count("The transform shorten conforms.") == 2


def test_the_code_for_plugin_authors_works(rig: Rig) -> None:
    _synopsis, transform, offer = blocks_for_authors("c")
    rig.write("offer.c", f"#include <millrace/extension/deduplication.h>\n{offer}")
    rig.write("length.c", transform)
    sdk.shell(rig, "cc -Werror -fsyntax-only offer.c $(pkg-config --cflags millrace)")
    flags = "-Werror -shared -fPIC $(pkg-config --cflags --libs millrace)"
    sdk.shell(rig, f"cc -o transform-length.so length.c {flags}")
    rig.millrace("test-plugin", "transform-length.so")
    rig.write("in.jsonl", local.lines([7]))
    pipeline = local.pipeline('transforms = ("length");')
    rig.millrace("run", "--until-end", local.configure(rig, pipeline, top='plugin_path = ".";'))
    assert local.output(rig) == '{"id":7,"length":8}\n'


def complete(rig: Rig, *lines: str) -> list[list[str]]:
    """What bash offers at the end of each line."""
    script = sdk.prefix(rig) / "share/bash-completion/completions/millrace"
    program = f"""
        source /usr/share/bash-completion/bash_completion
        source {shlex.quote(str(script))}
        for COMP_LINE; do
            read -ra COMP_WORDS <<<"${{COMP_LINE//=/ = }}"
            [[ $COMP_LINE != *' ' ]] || COMP_WORDS+=('')
            COMP_POINT=${{#COMP_LINE}} COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _millrace
            echo "${{COMPREPLY[*]}}"
        done"""
    typed = [f"millrace {line}" for line in lines]
    output = sdk.shell(rig, shlex.join(["bash", "-c", program, "bash", *typed]))
    return [line.split() for line in output.splitlines()]


def test_completion_offers_every_command_and_flag(rig: Rig) -> None:
    commands = help_entries(rig, "Commands")
    flags = [help_entries(rig, "Options", command) for command in commands]
    assert complete(rig, "", *(f"{command} --" for command in commands)) == [commands, *flags]


def test_completion_offers_operands_and_values(rig: Rig) -> None:
    rig.write("orders.conf", "")
    offers = {
        "run --until-end ord": ["orders.conf"],
        "check --worker ord": ["orders.conf"],
        "check --pipeline ": [],
        "--log-level debug off": ["offsets"],
        "offsets --pipeline a orders.conf ": ["show", "reset"],
        "offsets orders.conf reset --to e": ["earliest"],
        "dead-letters orders.conf r": ["replay"],
        "preview --from=l": ["latest"],
        "plugins kaf": ["kafka"],
        "new-plugin s": ["source", "sink"],
        "new-plugin sink ": [],
    }
    assert dict(zip(offers, complete(rig, *offers), strict=True)) == offers
