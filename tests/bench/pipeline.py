# SPDX-License-Identifier: Apache-2.0
"""millrace as a contender, with its defaults and with one thing changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from lab import EXACTLY_ONCE, LabError, Rig

from .contender import Check, Contender, per_record
from .measure import measure
from .results import Figures
from .workload import AVRO, JSON, WORKLOADS, Topic, Workload

# millrace's defaults, which two of the targets are stated in.
BUFFER_TIME_MS = 1000
MEMORY_MIB = 512

_AT_LEAST_ONCE = 'delivery = "at-least-once";'
_TRANSFORMS = """transforms = (
  { plugin = "flatten"; delimiter = "_"; keep_maps = true; },
  { plugin = "insert-field"; partition_field = "kafka_partition"; },
  { plugin = "replace-field"; renames = ["user_agent:agent"]; }
);"""
# Aliases keep the table checkable.
_TRANSFORMED_TABLE = [
    "ADD COLUMN kafka_partition Int32",
    "DROP COLUMN user_agent",
    "ADD COLUMN agent String",
    "ADD COLUMN user_agent String ALIAS agent",
    "DROP COLUMN properties",
    "ADD COLUMN properties_source String",
    "ADD COLUMN properties_variant String",
    "ADD COLUMN properties Map(String, String) ALIAS"
    " map('source', properties_source, 'variant', properties_variant)",
]


def configure(
    rig: Rig, topic: Topic, *pipeline: str, properties: Sequence[str] = (), value: str = ""
) -> str:
    return rig.config(
        *pipeline,
        topic.shape.transforms,
        f'buffer = {{ time = "{BUFFER_TIME_MS}ms"; }};',
        top=f'memory = "{MEMORY_MIB}MiB";',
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
    workloads: Sequence[Workload] = (JSON,)
    engine: str | None = "MergeTree"
    value: str = ""
    table_changes: Sequence[str] = ()

    def enters(self, work: Workload) -> bool:
        return work in self.workloads

    def fit_table(self, rig: Rig) -> None:
        for change in self.table_changes:
            rig.sql(f"ALTER TABLE @table@ {change}")

    def drain(self, rig: Rig, topic: Topic) -> Figures:
        file = configure(rig, topic, self.settings, value=self.value)
        cost = measure([rig.program, "run", "--until-end", file])
        committed = sum(filter(None, rig.kafka.committed(rig.group, topic.name)))
        if committed != topic.records:
            raise LabError(f"{committed:,} records are committed, of {topic.records:,}")
        return per_record(cost, topic.records)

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


PIPELINES = [
    Pipeline("millrace", "millrace", workloads=list(WORKLOADS.values())),
    Pipeline("at-least-once", "millrace, at-least-once", _AT_LEAST_ONCE),
    Pipeline("null", "millrace, Null table", _AT_LEAST_ONCE, engine="Null"),
    Pipeline(
        "two-workers",
        "millrace, Null table, two workers",
        f"{_AT_LEAST_ONCE} workers = 2;",
        engine="Null",
    ),
    Pipeline(
        "transforms",
        "millrace, three transforms",
        EXACTLY_ONCE + _TRANSFORMS,
        table_changes=_TRANSFORMED_TABLE,
    ),
    Pipeline(
        "prefix",
        'millrace, `schema_id = "prefix"`',
        workloads=[AVRO],
        value=' schema_id = "prefix";',
    ),
]
