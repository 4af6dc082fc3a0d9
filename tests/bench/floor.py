# SPDX-License-Identifier: Apache-2.0
"""A bare librdkafka loop that reads the topic and drops it."""

import re

from lab import Rig

from . import workload
from .contender import Contender, Usage, usage_of
from .measure import measure
from .pipeline import configure
from .workload import Topic

_FETCH_SETTING = re.compile(
    r" ((?:auto|check|enable\.auto|fetch|isolation|max|queued|socket)\.\S+) = (\S+)"
)

# The kafka source keeps about two replies queued, and tells librdkafka of far higher limits.
_QUEUE = {"queued.max.messages.kbytes": "8192", "queued.min.messages": "25000"}
_FETCH_BYTES, _FETCH_BYTES_PER_PARTITION = 1 << 20, 4 << 10
# As millrace sets glibc's allocator.
_ALLOCATOR = [f"MALLOC_MMAP_THRESHOLD_={3 << 20}", f"MALLOC_TRIM_THRESHOLD_={16 << 20}"]


class Floor(Contender):
    name, title = "floor", "librdkafka loop"
    engine = None

    def __init__(self) -> None:
        self._properties: dict[str, str] = {}

    def prepare(self, rig: Rig, topic: Topic) -> None:
        """Takes the other settings from librdkafka's account of millrace's consumer."""
        if self._properties:
            return
        workload.create_table(rig, topic.shape, "Null")
        topic.rewind()
        file = configure(rig, topic, properties=["debug=conf"])
        child = rig.start("run", "--log-level", "debug", file)
        rig.wait_until("its settings are logged", lambda: "queued.max.messages" in child.stderr)
        rig.stop(child)
        self._properties = dict(_FETCH_SETTING.findall(child.stderr))

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        fetch_bytes = _FETCH_BYTES + topic.workload.partitions * _FETCH_BYTES_PER_PARTITION
        own = _QUEUE | {
            "bootstrap.servers": rig.kafka.brokers,
            "group.id": rig.group,
            "fetch.max.bytes": str(fetch_bytes),
        }
        properties = map("=".join, (self._properties | own).items())
        floor = [workload.program("floor"), topic.name, str(topic.records), *properties]
        return usage_of(measure(["env", *_ALLOCATOR, *floor]))
