# SPDX-License-Identifier: Apache-2.0
"""What the tests of secured clusters share."""

import re
from pathlib import Path

from lab import Child, Rig, request
from lab.authority import SECRET

DOCS = Path(__file__).parents[2] / "docs"
LISTEN = 'listen = "127.0.0.1:0";'


def table_in(page: str, heading: str) -> list[list[str]]:
    """The rows of the first table under a heading of the manual, without backticks."""
    section = (DOCS / page).read_text().split(f"# {heading}\n")[1]
    lines = re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE)[0].splitlines()[2:]
    return [[cell.strip().replace("`", "") for cell in line.split("|")[1:-1]] for line in lines]


def expect_no_secret(rig: Rig, *secrets: str) -> None:
    for child in rig.children:
        for secret in (SECRET, *secrets):
            assert secret not in child.stdout + child.stderr


class Daemon:
    """Runs a file that has LISTEN."""

    def __init__(self, rig: Rig, file: str, *flags: str) -> None:
        self._rig = rig
        self.child: Child = rig.start("run", *flags, file)
        rig.wait_until("it listens", lambda: "listening on" in self.child.stderr)
        self._url = re.findall(r"listening on (\S+)", self.child.stderr)[0]

    def expect_blocked(self, *words: str) -> None:
        """Waits until /readyz gives a reason that has all the words."""

        def blocked() -> bool:
            status, reason = request("GET", f"{self._url}/readyz")
            assert SECRET not in reason
            return status == 503 and all(word in reason for word in ("blocked", *words))

        self._rig.wait_until(f"it is blocked with {words}", blocked)
        self._rig.wait_until("it says so", lambda: "blocked until" in self.child.stderr)
        assert request("GET", f"{self._url}/healthz")[0] == 200
        assert SECRET not in request("GET", f"{self._url}/metrics")[1]

    def expect_ready(self) -> None:
        self._rig.wait_until("it is ready", lambda: request("GET", f"{self._url}/readyz")[0] == 200)

    def stop(self) -> None:
        self._rig.stop(self.child)
        expect_no_secret(self._rig)
