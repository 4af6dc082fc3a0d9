# SPDX-License-Identifier: Apache-2.0
"""Counts, under callgrind, the instructions that take a message from bytes to its columns, and
holds them against the recorded counts. Unlike a time, a count is the same on a busy machine."""

import argparse
import json
import platform
import subprocess
from pathlib import Path

from lab import LabError, Rig
from lab.process import run_program

from . import workload
from .pipeline import configure
from .workload import WORKLOADS, Topic

_RECORDED = Path(__file__).with_name("instructions.json")
_WORKLOADS = ["json", "avro", "protobuf", "tiny", "nested", "sparse", "debezium"]
_RECORDS = 4000
_ENTRY = "load_offer"
_TOLERANCE = 0.03
_TOLERANCE_OF_OTHER_TOOLCHAINS = 0.5


def toolchain() -> str:
    version = subprocess.run(["cc", "--version"], capture_output=True, text=True, check=True)
    return f"{platform.machine()}, {version.stdout.splitlines()[0].rpartition('.')[0].split()[-1]}"


def own_instructions(profile: Path, prefix: str) -> int:
    """Leaves out system libraries, whose code differs with the processor."""
    total, own, is_call = 0, False, False
    for line in profile.read_text().splitlines():
        if line.startswith("ob="):
            own = line.removeprefix("ob=").startswith(prefix)
        elif own and line[:1].isdigit() and not is_call:
            total += int(line.split()[1])
        is_call = line.startswith("calls=")
    return total


def count(rig: Rig, name: str) -> int:
    """For one record."""
    work = workload.Workload(name, name, WORKLOADS[name].shape, partitions=1)
    topic = Topic(rig, f"{rig.name}-{name}", work, _RECORDS, seed=1)
    topic.fill()
    workload.create_table(rig, topic.shape, "Null")
    topic.rewind()
    profile = rig.directory / f"{name}.callgrind"
    valgrind = [
        *("valgrind", "--quiet", "--tool=callgrind", f"--toggle-collect={_ENTRY}"),
        *("--compress-strings=no", "--compress-pos=no", f"--callgrind-out-file={profile}"),
    ]
    argv = [*valgrind, rig.program, "run", "--until-end", configure(rig, topic)]
    done = subprocess.run(argv, capture_output=True, text=True, check=False, timeout=600)
    if done.returncode:
        raise LabError(f"{name}: {done.stderr[-2000:]}")
    return round(own_instructions(profile, str(Path(rig.program).parents[1])) / _RECORDS)


def judge(counts: dict[str, int]) -> None:
    """A gain is a fault too until it is recorded, or it could be lost again unseen."""
    recorded = json.loads(_RECORDED.read_text())
    tolerance = (
        _TOLERANCE if recorded["toolchain"] == toolchain() else _TOLERANCE_OF_OTHER_TOOLCHAINS
    )
    changes = {name: counts[name] / recorded["counts"][name] - 1 for name in counts}
    for name, change in changes.items():
        print(f"{name:<10}{counts[name]:>8,} instructions a record, {change:+.1%}")
    if moved := [name for name, change in changes.items() if abs(change) > tolerance]:
        raise LabError(
            f"{', '.join(moved)} moved by more than {tolerance:.0%}; "
            "if that is meant, run scripts/bench instructions --record"
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench instructions", description=__doc__)
    parser.add_argument("--record", action="store_true", help="make these the recorded counts")
    options = parser.parse_args()
    with workload.open_rig() as rig:
        counts = {name: count(rig, name) for name in _WORKLOADS}
    if options.record:
        record = {"toolchain": toolchain(), "counts": counts}
        _RECORDED.write_text(json.dumps(record, indent=2) + "\n")
    judge(counts)
    return 0


run_program(main)
