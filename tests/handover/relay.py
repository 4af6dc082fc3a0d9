# SPDX-License-Identifier: Apache-2.0
"""One topic and one connector configuration, run by the Java connector and millrace in turn."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from lab import WINDOW, Child, Fault, LabError, Rig
from lab.clickhouse import ClickHouse
from lab.worker import ConnectWorker, clickhouse_sink

_SCHEMA = {
    "type": "struct",
    "fields": [{"field": "id", "type": "int64"}, {"field": "padding", "type": "string"}],
}


@dataclass
class Case:
    title: str
    landed: bool = True  # the insert in which the first runner is killed
    typed: bool = False  # the Java connector then sends RowBinary, and otherwise JSONEachRow
    partitions: int = 3
    wave: int = 300  # records before that insert, in it and its like, and after
    padding: int = 0
    settings: Mapping[str, str] = field(default_factory=dict)
    expected: str = "exact"  # or a part of what goes wrong, where the manual says that it does


class Relay:
    def __init__(self, case: Case, rig: Rig) -> None:
        self.case, self.rig = case, rig
        self.produced = 0
        self.group = f"connect-{rig.name}"
        self.left = ""  # the state that the first runner left
        self.failure = ""
        self._fault: Fault | None = None
        rig.create_table("id Int64, padding String", WINDOW)
        rig.create_topic(case.partitions)
        self.settings = {
            **clickhouse_sink(ClickHouse(rig.proxy.url), rig.database, rig.topic),
            "name": rig.name,
            "exactlyOnce": "true",
            "zkPath": f"/{rig.name}",
            "key.converter": "org.apache.kafka.connect.storage.StringConverter",
            "value.converter": "org.apache.kafka.connect.json.JsonConverter",
            "value.converter.schemas.enable": str(case.typed).lower(),
            "consumer.override.session.timeout.ms": "6000",
            "consumer.override.heartbeat.interval.ms": "500",
            **case.settings,
        }

    def produce_wave(self) -> None:
        ids = range(self.produced, self.produced + self.case.wave)
        rows = ({"id": n, "padding": "x" * self.case.padding} for n in ids)
        if self.case.typed:
            rows = ({"schema": _SCHEMA, "payload": row} for row in rows)
        self.rig.produce(map(json.dumps, rows))
        self.produced += self.case.wave

    def start_java(self, worker: ConnectWorker) -> None:
        worker.call("PUT", f"/connectors/{self.rig.name}/config", self.settings)

    def start_millrace(self, *options: str) -> Child:
        worker = self.rig.write("worker.properties", "bootstrap.servers=@brokers@\n")
        connector = self.rig.write("connector.json", json.dumps(self.settings))
        return self.rig.start("run", *options, "--worker", worker, connector)

    def finish_with_millrace(self) -> None:
        child = self.start_millrace("--until-end")
        if child.wait(600) != 0:
            raise LabError(f"millrace did not finish:\n{child.stderr[-2000:]}")

    def spoil_inserts(self) -> None:
        kind = "hold-reply" if self.case.landed else "refuse"
        self._fault = self.rig.proxy.inject(Fault(kind, self.rig.table, times=10**6))

    def is_in_mid_batch(self) -> bool:
        return self._fault.struck.is_set()

    def note_the_kill(self) -> None:
        self.rig.proxy.heal()
        begun = self.rig.rows(
            "SELECT minOffset, maxOffset FROM connect_state WHERE state = 'BEFORE_PROCESSING'"
        )
        if not begun:
            raise LabError(f"{self.case.title}: the kill left no unfinished batch")
        self.left = ", ".join(f"{first}-{last}" for first, last in begun)

    def has_stored_all(self) -> bool:
        return int(self.rig.sql("SELECT uniqExact(id) FROM @table@")) >= self.produced

    def java_is_done(self, worker: ConnectWorker) -> bool:
        try:
            worker.check(self.rig.name)
        except LabError as error:
            self.failure = str(error).splitlines()[-1].split("Exception: ")[-1][:60]
        return bool(self.failure) or self.has_stored_all()

    def outcome(self) -> str:
        """After comparing every id."""
        if self.failure:
            return f"the task failed: {self.failure}"
        try:
            self.rig.expect_ids(range(self.produced))
        except AssertionError as error:
            return str(error).splitlines()[0]
        return "exact"
