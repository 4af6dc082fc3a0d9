# SPDX-License-Identifier: Apache-2.0
"""millrace as a contender, with its defaults and with one thing changed."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from lab import EXACTLY_ONCE, LabError, Rig

from . import shapes
from .contender import Check, Contender, Usage, usage_of
from .measure import measure
from .shapes import Shape
from .workload import Topic

# millrace's defaults, which the targets and the bounds are stated in.
BUFFER_TIME_MS = 1000
BUFFER_SIZE = 32 << 20
MEMORY_MIB = 512

_JOIN_SECONDS = 60
_AT_LEAST_ONCE = 'delivery = "at-least-once";'
_TRANSFORMS = """transforms = (
  { plugin = "flatten"; delimiter = "_"; },
  { plugin = "insert-field"; static_field = "site"; static_value = "shop"; },
  { plugin = "replace-field"; renames = ["user_agent:agent"]; }
);"""


def configure(
    rig: Rig, topic: Topic, *pipeline: str, properties: Sequence[str] = (), value: str = ""
) -> str:
    return rig.config(
        *pipeline,
        topic.shape.transforms,
        value=topic.shape.converter + value,
        topics=f'topics = ["{topic.name}"]; group = "@group@";',
        properties=properties,
        sink='table = "@table@";',
    )


@dataclass(eq=False)
class Pipeline(Contender):
    name: str
    title: str
    settings: str = EXACTLY_ONCE
    engine: str | None = "MergeTree"
    value: str = ""
    table: Shape | None = None
    deduplicates = True

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        file = configure(rig, topic, self.settings, value=self.value)
        cost = measure([rig.program, "run", "--until-end", file])
        committed = sum(filter(None, rig.kafka.committed(rig.group, topic.name))) - topic.skipped
        if committed != topic.records:
            raise LabError(f"{committed:,} records are committed, of {topic.records:,}")
        return usage_of(cost)

    @contextmanager
    def following(self, rig: Rig, topic: Topic) -> Iterator[Check]:
        child = rig.start("run", configure(rig, topic, self.settings))

        def check() -> None:
            if child.wait() is not None:
                raise LabError(f"millrace exited:\n{child.stderr[-2000:]}")

        try:
            yield check
        finally:
            child.kill()


class Merged(Pipeline):
    """Shows what stopping merges leaves out: here each row is merged once."""

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        usage = super().drain(rig, topic)
        rig.sql("SYSTEM START MERGES @table@")
        rig.sql("OPTIMIZE TABLE @table@ FINAL", optimize_skip_merged_partitions=1)
        return usage


class TwoWorkers(Pipeline):
    """The first worker to join could take every partition, and finish before its next heartbeat
    told it of the second. A third member that does not poll holds the group until both are in."""

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        deadline = time.monotonic() + _JOIN_SECONDS
        with ThreadPoolExecutor() as pool, rig.kafka.consumer(rig.group) as holder:
            holder.subscribe([topic.name])
            while not holder.assignment() and time.monotonic() < deadline:
                holder.poll(0.01)
            holder.pause(holder.assignment())
            run = pool.submit(super().drain, rig, topic)
            while not run.done() and rig.kafka.members(rig.group) < 3:
                if time.monotonic() > deadline:
                    raise LabError("the two workers did not join the group")
                time.sleep(0.01)
        return run.result()


PIPELINES = [
    Pipeline("millrace", "millrace"),
    Pipeline("at-least-once", "millrace, at-least-once", _AT_LEAST_ONCE),
    Merged("merged", "millrace, then a merge"),
    Pipeline("null", "millrace, Null table", _AT_LEAST_ONCE, "Null"),
    TwoWorkers(
        "two-workers", "millrace, Null table, two workers", f"{_AT_LEAST_ONCE} workers = 2;", "Null"
    ),
    Pipeline("no-transforms", "millrace, 15 columns", table=shapes.UNTRANSFORMED),
    Pipeline(
        "transforms",
        "millrace, 15 columns by transforms",
        EXACTLY_ONCE + _TRANSFORMS,
        table=shapes.TRANSFORMED,
    ),
    Pipeline("prefix", 'millrace, `schema_id = "prefix"`', value=' schema_id = "prefix";'),
]
