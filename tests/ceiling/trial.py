# SPDX-License-Identifier: Apache-2.0
"""Filling a topic, draining it under a ceiling, and reading what that took."""

import base64
import os
import random
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lab import EXACTLY_ONCE, WINDOW, Child, Record, Rig
from lab.rig import QUICK_REBALANCES

MIB = 1 << 20
TOLERANCE = 1.1
COLUMNS = "id Int64, pad String EPHEMERAL '', size UInt32 DEFAULT length(pad)"
_LARGEST_MESSAGE = 16 * MIB
_PATIENCE = 900


@cache
def _noise() -> bytes:
    return base64.b64encode(random.Random(1).randbytes(_LARGEST_MESSAGE))


def noise(size: int) -> bytes:
    """Text that LZ4 cannot shorten."""
    start = random.randrange(len(_noise()) - size)
    return _noise()[start : start + size]


def peak_mib(child: Child) -> float:
    status = Path(f"/proc/{child.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def percent_of_a_core(child: Child, seconds: float) -> float:
    def ticks() -> int:
        fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    before = ticks()
    time.sleep(seconds)
    return 100 * (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds


@dataclass
class Trial:
    """One pipeline under a ceiling of `memory` MiB. Its messages have an id and some padding."""

    rig: Rig
    memory: int
    backlog: int  # in bytes, uncompressed
    partitions: int = 4
    messages: int = 0
    padding: int = 0  # of all messages
    peak: float = 0

    def prepare(self, partitions: int = 4) -> None:
        self.partitions = partitions
        self.rig.create_table(COLUMNS, WINDOW)
        self.rig.create_topic(partitions, {"max.message.bytes": str(_LARGEST_MESSAGE)})

    def record(self, pad: bytes = b"", more: bytes = b"") -> Record:
        """The next one. `more` is further members of the object, each with a comma before it."""
        padded = b',"pad":"%s"' % pad if pad else b""
        value = b'{"id":%d%s%s}' % (self.messages, padded, more)
        self.messages += 1
        self.padding += len(pad)
        return Record(value, partition=self.messages % self.partitions)

    def noisy(self, size: int, part: float = 1) -> Iterator[Record]:
        return (self.record(noise(size)) for _ in range(int(self.backlog * part) // size))

    def monotonous(self, size: int) -> Iterator[Record]:
        return (self.record(b"x" * size) for _ in range(self.backlog // size))

    def produce(self, records: Iterable[Record], codec: str = "none") -> None:
        settings = {
            "compression.type": codec,
            "linger.ms": 200,
            "message.max.bytes": _LARGEST_MESSAGE,
            "queue.buffering.max.kbytes": 2**31 - 1,
        }
        self.rig.kafka.produce(self.rig.topic, records, settings)

    def start(self, *pipeline: str, properties: Sequence[str] = (), url: str = "") -> Child:
        file = self.rig.config(
            EXACTLY_ONCE,
            *pipeline,
            properties=[*QUICK_REBALANCES, *properties],
            url=url,
            top=f'memory = "{self.memory}MiB";',
        )
        return self.rig.start("run", file)

    def note_peak(self, child: Child) -> None:
        self.peak = max(self.peak, peak_mib(child))

    def finish(self, child: Child, table: str = "@table@") -> None:
        """Waits until all is stored, and checks that it is, once and whole."""
        rig = self.rig
        rig.wait_until("all is committed", lambda: rig.committed() == self.messages, _PATIENCE)
        self.note_peak(child)
        rig.stop(child)
        stored = rig.rows(f"SELECT count(), uniqExact(id), sum(size) FROM {table}")[0]
        assert list(map(int, stored)) == [self.messages, self.messages, self.padding]

    def held(self) -> bool:
        return self.peak <= self.memory * TOLERANCE
