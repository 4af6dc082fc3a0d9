# SPDX-License-Identifier: Apache-2.0
"""What a process costs."""

import os
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lab import LabError

_LONGEST_RUN = 600


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float  # user and system, of all threads
    peak_mib: float


def measure(argv: Sequence[str], quiet: bool = True) -> Cost:
    """Runs a command from start to exit. Unless `quiet`, it shares this terminal."""
    with tempfile.NamedTemporaryFile("r") as peak:
        # A direct child would report this interpreter's memory as its peak, if that is higher.
        tied = ["setpriv", "--pdeathsig", "KILL", "--"]
        command = [*tied, "time", "--format=%M", f"--output={peak.name}", *tied, *argv]
        start, cpu_before = time.monotonic(), _cpu_of_children()
        done = subprocess.run(
            command, capture_output=quiet, text=True, timeout=_LONGEST_RUN, check=False
        )
        seconds, cpu = time.monotonic() - start, _cpu_of_children() - cpu_before
        if done.returncode:
            raise LabError(f"{argv[0]} exited with status {done.returncode}\n{done.stderr or ''}")
        return Cost(seconds, cpu, int(peak.read()) / 1024)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Meter:
    """Reads what a running process has used."""

    def __init__(self, pid: int) -> None:
        self._proc = Path(f"/proc/{pid}")
        self._clock = ~pid << 3 | 2  # as clock_getcpuclockid(3) gives it; /proc counts in 10 ms

    def cpu_seconds(self) -> float:
        return time.clock_gettime(self._clock)

    def thread_seconds(self, name: str) -> float:
        """The CPU time of the living threads that have this in their names."""
        ticks = 0
        for thread in (self._proc / "task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                head, _, fields = (thread / "stat").read_text().rpartition(")")
                if name in head:
                    ticks += sum(map(int, fields.split()[11:13]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> float:
        status = (self._proc / "status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024

    def reset_peak(self) -> None:
        """To what is resident now."""
        (self._proc / "clear_refs").write_text("5")
