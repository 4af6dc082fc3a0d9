# SPDX-License-Identifier: Apache-2.0
"""Building plugins as their authors would: from the installed files alone."""

import os
import shlex
import subprocess
from pathlib import Path

from lab import Rig


def prefix(rig: Rig) -> Path:
    return Path(rig.program).parents[1]


def examples(rig: Rig) -> Path:
    return prefix(rig) / "share/millrace/examples"


def shell(rig: Rig, command: str, status: int = 0) -> str:
    """Runs in the test's directory, where millrace and its SDK can be found."""
    environment = os.environ | {
        "PATH": f"{prefix(rig)}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": ":".join(map(str, prefix(rig).glob("lib*/**/pkgconfig"))),
    }
    done = subprocess.run(
        ["sh", "-ec", command],
        cwd=rig.directory,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    assert done.returncode == status, f"{command}\n{done.stdout}"
    return done.stdout


def build_as_commented(rig: Rig, example: str) -> None:
    """With the command that the example's first comment gives."""
    source = examples(rig) / "more" / example
    lines = [line[2:].strip() for line in source.read_text().splitlines() if line[:7] == " *     "]
    shell(rig, "\n".join([f"cp {shlex.quote(str(source))} .", *lines]))
