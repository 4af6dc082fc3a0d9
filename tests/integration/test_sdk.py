# SPDX-License-Identifier: Apache-2.0
"""The installed headers, the examples, and `new-plugin`."""

import shlex

import local
import pytest
import sdk

from lab import Rig

pytestmark = pytest.mark.plain

STRICT = "-Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-qual -fsyntax-only"


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c11", "clang++ -xc++ -std=c++11"])
def test_each_header_stands_alone(rig: Rig, compiler: str) -> None:
    include = sdk.prefix(rig) / "include"
    headers = [header.relative_to(include) for header in include.rglob("*.h")]
    files = [
        rig.write(f"{number}.c", f"#include <{header}>\nextern int anything;\n")
        for number, header in enumerate(headers)
    ]
    assert len(files) > 20
    sdk.shell(rig, f"{compiler} {STRICT} $(pkg-config --cflags millrace) {' '.join(files)}")


@pytest.mark.parametrize(
    ("compiler", "files"),
    [
        ("gcc -std=c11", "*.c"),
        ("clang -std=c11", "*.c"),
        ("g++ -std=c++20", "more/*.cc"),
        ("clang++ -std=c++20", "more/*.cc"),
    ],
)
def test_the_macros_draw_no_warning(rig: Rig, compiler: str, files: str) -> None:
    flags = "$(pkg-config --cflags millrace)"
    sdk.shell(rig, f"{compiler} {STRICT} {flags} {shlex.quote(str(sdk.examples(rig)))}/{files}")


@pytest.mark.parametrize("kind", ["source", "converter", "transform", "sink"])
def test_a_new_plugin_builds_passes_its_test_and_installs(rig: Rig, kind: str) -> None:
    rig.millrace("new-plugin", kind, "my-own")
    output = sdk.shell(rig, "make -C my-own check install DESTDIR=$PWD/root")
    assert f"The {kind} my-own conforms." in output
    assert "warning" not in output
    directory = sdk.shell(rig, "pkg-config --variable=plugindir millrace").strip()
    listing = rig.millrace("plugins", "--plugin-path", f"root{directory}")
    assert "my-own" in listing.stdout


def test_a_default_that_is_not_text_does_not_build(rig: Rig) -> None:
    rig.millrace("new-plugin", "source", "mine")
    sdk.shell(rig, """sed -i 's/"10"/10/' mine/source-mine.c""")
    assert "int-conversion" in sdk.shell(rig, "make -C mine", status=2)


def test_a_failure_without_a_reason_is_called_that(rig: Rig) -> None:
    rig.write(
        "transform-mute.c",
        """#include <millrace/plugin.h>
        static enum millrace_status
        apply(void *self, struct millrace_record *record, struct millrace_error *error)
        { return MILLRACE_FAILED; }
        MILLRACE_TRANSFORM(.name = "mute", .summary = "Fail", .apply = apply);
        """,
    )
    rig.write("in.jsonl", local.lines([1]))
    mute = local.pipeline('transforms = ({ plugin = "mute"; });')
    file = local.configure(rig, mute, top='plugin_path = ".";')
    assert "directory of transform-mute.so" in rig.millrace("check", file, status=2).stderr
    sdk.shell(rig, f"make -f {shlex.quote(str(sdk.examples(rig)))}/plugin.mk")
    log = rig.millrace("run", "--until-end", file, status=1).stderr
    assert "stopped: a plugin gave no reason while converting" in log


def test_new_plugin_overwrites_nothing(rig: Rig) -> None:
    (rig.directory / "mine").mkdir()
    assert "File exists" in rig.millrace("new-plugin", "sink", "mine", status=1).stderr
    assert not list((rig.directory / "mine").iterdir())


@pytest.mark.parametrize(
    ("kind", "name", "advice"),
    [
        ("filter", "a", "write source, converter"),
        ("sink", "../a", "small letters"),
        ("sink", "file", "installed already"),
    ],
)
def test_new_plugin_refuses(rig: Rig, kind: str, name: str, advice: str) -> None:
    assert advice in rig.millrace("new-plugin", kind, name, status=2).stderr


def test_a_plugin_in_cxx(rig: Rig) -> None:
    sdk.build_as_commented(rig, "transform-upper.cc")
    rig.millrace("test-plugin", "transform-upper.so", "field=city")
    rig.write("in.jsonl", '{"city":"Oslo"}\n')
    upper = local.pipeline('transforms = ({ plugin = "upper"; field = "city"; });')
    rig.millrace("run", "--until-end", local.configure(rig, upper, top='plugin_path = ".";'))
    assert local.output(rig) == '{"city":"OSLO"}\n'
