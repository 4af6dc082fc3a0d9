# SPDX-License-Identifier: Apache-2.0
"""Describes the hardware and software that a benchmark ran on."""

import os
import platform
import re
import subprocess
from pathlib import Path

from lab import ClickHouseServer, Rig


def _first_line(*argv: str) -> str:
    done = subprocess.run(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    return done.stdout.partition("\n")[0]


def describe(rig: Rig, plugins: Path | None) -> dict[str, str]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    embedded = isinstance(rig.clickhouse, ClickHouseServer)
    setup = {
        "Machine": f"{len(os.sched_getaffinity(0))} cores of "
        f"{models[0] if models else platform.machine()}, {memory:.0f} GiB",
        "System": platform.freedesktop_os_release()["PRETTY_NAME"],
        "Program": _first_line(rig.program, "--version"),
        "librdkafka": _first_line("pkg-config", "--modversion", "rdkafka"),
        "ClickHouse": rig.sql("SELECT version()") + ", embedded build" * embedded,
    }
    if plugins:
        jars = [jar.stem for jar in plugins.rglob("*.jar") if "kafka-connect" in jar.name]
        setup["Java connector"] = ", ".join([*sorted(jars), _first_line("java", "--version")])
    return setup
