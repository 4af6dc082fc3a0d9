# SPDX-License-Identifier: Apache-2.0
"""The installed systemd units and default configuration."""

import re

import pytest
import sdk

from lab import Rig

pytestmark = pytest.mark.plain


@pytest.mark.parametrize("unit", ["millrace.service", "millrace@8083.service"])
def test_the_unit_is_valid_and_sandboxed(rig: Rig, unit: str) -> None:
    installed = sdk.prefix(rig) / "lib/systemd/system" / unit.replace("8083", "")
    file = rig.write(unit, installed.read_text())
    complaints = sdk.shell(rig, f"systemd-analyze verify --man=no {file}")
    assert "millrace" not in complaints  # an unknown key is only a warning
    sdk.shell(rig, f"systemd-analyze security --offline=yes --threshold=20 {file}")


def test_the_default_configuration_is_valid_with_and_without_its_suggestions(rig: Rig) -> None:
    plain = (sdk.prefix(rig) / "share/millrace/millrace.conf").read_text()
    full, suggestions = re.subn(r"^( *)#(?=\w+ = )", r"\1", plain, flags=re.M)
    assert suggestions > 5
    secrets = dict.fromkeys(["REST_PASSWORD", "CLICKHOUSE_PASSWORD"], "secret")
    rig.millrace("check", rig.write("plain.conf", plain))
    rig.millrace("check", rig.write("full.conf", full), env=secrets)
