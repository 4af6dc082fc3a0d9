# SPDX-License-Identifier: Apache-2.0
"""Plugins that were built against version 1 of the ABI keep working."""

import shutil

import local
import pytest
import sdk

from lab import Rig

pytestmark = pytest.mark.plain

CHECK = local.TOP / "scripts/abi"


def judge(rig: Rig, *changes: tuple[str, str, str]) -> str:
    """Each change is a header, a text in it, and what is to replace that."""
    shutil.copytree(sdk.prefix(rig) / "include", rig.directory / "changed/include")
    shutil.copy(next(sdk.prefix(rig).rglob("millrace.pc")), rig.directory / "changed")
    for header, old, new in changes:
        path = rig.directory / "changed/include/millrace" / header
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))
    return sdk.shell(rig, f"{CHECK} changed || echo refused")


def test_the_abi_is_as_recorded(rig: Rig) -> None:
    assert "as in version 1" in sdk.shell(rig, f"{CHECK} {sdk.prefix(rig)}")


@pytest.mark.parametrize(
    ("header", "old", "new", "allowed"),
    [
        ("host.h", "};\n\n/* [any thread] One", "int more; };\n/* One", True),
        ("record.h", "for read_headers */\n", "*/ int more;\n", True),
        ("host.h", "    uint32_t workers;\n", "    uint32_t workers; int more;\n", False),
        ("host.h", "    uint32_t workers;\n", "    float workers;\n", False),
        ("shape.h", "if it has none */\n};\n\n/* Imm", "*/ int more; };\n/* Imm", False),
        ("error.h", "    MILLRACE_PENDING,", "    MILLRACE_NEW, MILLRACE_PENDING,", False),
        ("memory.h", "millrace_memory_charge(size_t", "millrace_memory_charge(int", False),
        ("extension/reread.h", "reread/1", "reread/2", False),
        ("extension/reread.h", "int timeout_ms", "long timeout_ms", False),
    ],
)
def test_a_change_is_judged(rig: Rig, header: str, old: str, new: str, allowed: bool) -> None:
    output = judge(rig, (header, old, new), ("plugin.h", "ABI_REVISION 0", "ABI_REVISION 1"))
    assert ("refused" not in output) == allowed, output
    assert "error:" not in output


def test_growth_needs_a_new_revision(rig: Rig) -> None:
    output = judge(rig, ("record.h", "for read_headers */\n", "*/ int more;\n"))
    assert output.endswith("raise MILLRACE_ABI_REVISION\nrefused\n")


def test_plugins_built_from_the_frozen_headers_run(rig: Rig) -> None:
    shutil.copytree(sdk.examples(rig), rig.directory / "old")
    output = sdk.shell(rig, f"make -C old -f plugin.mk check CPPFLAGS=-I{local.TOP}/tests/abi/1")
    assert output.count("conforms.") == 4
