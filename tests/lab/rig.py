# SPDX-License-Identifier: Apache-2.0
"""What one test works with: its own database, topic, group, files and millrace processes."""

import json
import re
import secrets
import signal
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from textwrap import indent
from typing import Self

from .broker import Broker
from .clickhouse import ClickHouse, ClickHouseServer
from .kafka import Kafka, Record
from .process import Child
from .proxy import FaultProxy
from .registry import Registry
from .zookeeper import ZooKeeper

PATIENCE = 90  # seconds that any one step may take

WINDOW = "SETTINGS non_replicated_deduplication_window = 10000"
JSON = 'plugin = "json";'
EXACTLY_ONCE = 'delivery = "exactly-once";'
SKIP = 'errors = { tolerance = "all"; };'
DEAD_LETTERS = 'errors = { tolerance = "all"; dead_letter_topic = "@dead_letter_topic@"; };'
QUICK_REBALANCES = ("session.timeout.ms=6000", "heartbeat.interval.ms=300")

_CONFIG = """{top}
pipelines = (
  {{
    name = "@name@";
    source = {{
      plugin = "kafka";
      brokers = "@brokers@";
      {topics}
      {properties}
    }};
    value = {{ {value} }};
    sink = {{
      plugin = "clickhouse";
      url = {url};
      database = "@database@";
{sink}
    }};
{pipeline}
  }}
);
"""

_SANITIZER_REPORT = re.compile(r"^.*(\b[A-Z]\w+Sanitizer:|:\d+: runtime error: )", re.MULTILINE)


class Rig(ExitStack):
    """The pipeline, its topic and its table all go by `name`, unless a test changes them.

    On leaving, it kills its processes, and drops its database and any topic named `name`*.
    """

    def __init__(self, program: str, directory: Path, kafka: Kafka, clickhouse: ClickHouse) -> None:
        super().__init__()
        self.program, self.directory = program, directory
        self.kafka, self.clickhouse = kafka, clickhouse
        self.name = self.table = self.topic = f"t{secrets.token_hex(5)}"
        self.database = f"db_{self.name}"
        self.group = f"millrace-{self.name}"
        self.dead_letter_topic = f"{self.name}-dlq"
        self.placeholders: dict[str, str] = {}
        self.children: list[Child] = []
        self._files: dict[str, str] = {}

    def __enter__(self) -> Self:
        self.clickhouse.query(f"CREATE DATABASE {self.database}")
        self.callback(self.clickhouse.query, f"DROP DATABASE IF EXISTS {self.database} SYNC")
        self.callback(self._delete_topics, self.kafka)
        return self

    def _delete_topics(self, kafka: Kafka) -> None:
        for topic in kafka.topics():
            if topic.startswith(self.name):
                kafka.delete_topic(topic)

    # Servers

    @cached_property
    def proxy(self) -> FaultProxy:
        return self.enter_context(closing(FaultProxy(self.clickhouse.url)))

    @cached_property
    def registry(self) -> Registry:
        """Once it has been used, @registry@ is its URL."""
        registry = self.enter_context(closing(Registry()))
        self.placeholders["registry"] = registry.url
        return registry

    def use_own_clickhouse(
        self, timezone: str = "UTC", config: str = "", users: str = ""
    ) -> ClickHouseServer:
        """For a test that kills the server. Call it first."""
        server = self.enter_context(
            closing(ClickHouseServer(self.directory / "clickhouse", timezone, config, users))
        )
        server.query(f"CREATE DATABASE {self.database}")
        self.clickhouse = server
        return server

    def use_keeper(self) -> None:
        """For KeeperMap tables. Call it first. It starts servers only if $CLICKHOUSE_URL names one
        that has no Keeper. All tests share the Keeper, so give each table the path /@name@."""
        if not self.sql("SELECT value FROM system.server_settings WHERE name = 'keeper_hosts'"):
            keeper = self.enter_context(closing(ZooKeeper(self.directory / "zookeeper")))
            self.use_own_clickhouse(config=keeper.config)

    def use_own_broker(self, settings: Mapping[str, str] | None = None) -> Broker:
        """For a test that kills the broker. Call it first. It is slow to start."""
        broker = self.enter_context(closing(Broker(self.directory / "kafka", settings)))
        self.kafka = broker
        return broker

    # Tables and topics

    def sql(self, statement: str, **settings: object) -> str:
        return self.clickhouse.query(
            self.fill(statement), **{"database": self.database, **settings}
        )

    def rows(self, query: str = "SELECT * FROM @table@ ORDER BY ALL") -> list[list[str]]:
        """Each value as TSV spells it, so NULL is \\N."""
        text = self.sql(query)
        return [line.split("\t") for line in text.split("\n")] if text else []

    def create_table(self, columns: str = "id Int64", clauses: str = "") -> None:
        self.sql(f"CREATE TABLE @table@ ({columns}) ENGINE = MergeTree ORDER BY tuple() {clauses}")

    def create_topic(self, partitions: int = 1, config: Mapping[str, str] | None = None) -> None:
        self.kafka.create_topic(self.topic, partitions, config)

    def produce(self, messages: Iterable[str | bytes]) -> None:
        """Deals the messages out to the partitions in turn."""
        partitions = len(self.kafka.partitions(self.topic))
        values = (one.encode() if isinstance(one, str) else one for one in messages)
        records = (Record(value, partition=n % partitions) for n, value in enumerate(values))
        self.kafka.produce(self.topic, records)

    def produce_ids(self, ids: Iterable[int]) -> None:
        self.produce(f'{{"id":{n}}}' for n in ids)

    def count(self) -> int:
        return int(self.sql("SELECT count() FROM @table@"))

    def committed(self) -> int:
        """The sum of the group's offsets."""
        return sum(offset or 0 for offset in self.kafka.committed(self.group, self.topic))

    def dead_letters(self) -> list[Record]:
        """Empty if their topic does not exist."""
        return self.kafka.read(self.dead_letter_topic)

    def expect_ids(self, ids: Iterable[int]) -> None:
        """Each of these is stored exactly once, and nothing else is."""
        wanted = set(ids)
        stored = {
            int(n): int(times)
            for n, times in self.rows("SELECT id, count() FROM @table@ GROUP BY id")
        }
        faults = {
            "lost": wanted - stored.keys(),
            "unexpected": stored.keys() - wanted,
            "duplicated": {n for n, times in stored.items() if times > 1},
        }
        found = [
            f"{len(some)} {kind}, from {sorted(some)[:5]}" for kind, some in faults.items() if some
        ]
        assert not found, f"of {len(wanted)} ids: {'; '.join(found)}"

    # Files

    def fill(self, text: str) -> str:
        """Replaces each @placeholder@."""
        known = {
            "name": self.name,
            "table": self.table,
            "topic": self.topic,
            "database": self.database,
            "group": self.group,
            "dead_letter_topic": self.dead_letter_topic,
            "brokers": self.kafka.brokers,
            "url": self.clickhouse.url,
            "directory": str(self.directory),
            "user": ClickHouseServer.USER,
            "password": ClickHouseServer.PASSWORD,
            **self.placeholders,
        }
        return re.sub(r"@(\w+)@", lambda match: known.get(match[1], match[0]), text)

    def write(self, name: str, text: str) -> str:
        """Fills the text, writes it, and returns its path."""
        self._files[name] = self.fill(text)
        (self.directory / name).write_bytes(self._files[name].encode())
        return str(self.directory / name)

    def config(
        self,
        *pipeline: str,
        value: str = JSON,
        topics: str = 'topics = ["@topic@"];',
        properties: Sequence[str] = QUICK_REBALANCES,
        url: str | list[str] = "",
        sink: str = "",
        top: str = "",
        file: str = "millrace.conf",
    ) -> str:
        """Writes a pipeline from the topic to the database, and returns its path.

        `pipeline`, `value`, `sink` and `top` are libconfig text for the block of that name, and
        `topics` for the source's.
        """
        if self.clickhouse.user and not re.search(r"\buser\b", sink):
            sink += f"\nuser = {json.dumps(self.clickhouse.user)};"
            sink += f"\npassword = {json.dumps(self.clickhouse.password)};"
        text = _CONFIG.format(
            top=top,
            topics=topics,
            properties=f"properties = {json.dumps(list(properties))};" if properties else "",
            value=value,
            url=json.dumps(url or self.clickhouse.url),
            sink=indent(sink, " " * 6),
            pipeline=indent("\n".join(pipeline), " " * 4),
        )
        return self.write(file, "".join(line for line in text.splitlines(True) if line.strip()))

    # Processes

    def start(
        self, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b""
    ) -> Child:
        child = Child(
            [self.program, *arguments],
            self.directory / f"millrace-{len(self.children)}",
            env,
            stdin,
        )
        self.children.append(child)
        self.callback(child.kill)
        return child

    def millrace(
        self,
        *arguments: str,
        status: int = 0,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
    ) -> Child:
        """Runs a command to its end."""
        child = self.start(*arguments, env=env, stdin=stdin)
        assert self.finish(child) == status, f"exit status {child.wait()}, not {status}"
        return child

    def finish(self, child: Child) -> int:
        """Waits for the exit status."""
        status = child.wait(PATIENCE)
        assert status is not None, f"millrace is still running after {PATIENCE} s"
        return status

    def stop(self, child: Child, how: signal.Signals = signal.SIGTERM) -> None:
        assert child.wait() is None, f"exit status {child.wait()} before {how.name}"
        child.signal(how)
        assert self.finish(child) == 0, f"exit status {child.wait()} after {how.name}"

    def wait_until(
        self, what: str, condition: Callable[[], object], seconds: float = PATIENCE
    ) -> None:
        """Gives up early once every millrace that was started has exited."""
        deadline = time.monotonic() + seconds
        while True:
            hopeful = not self.children or any(child.wait() is None for child in self.children)
            if condition():
                return
            assert hopeful, f"millrace exited while waiting until {what}"
            assert time.monotonic() < deadline, f"waited {seconds} s in vain until {what}"
            time.sleep(0.1)

    def sanitizer_reports(self) -> list[str]:
        logs = (child.stderr for child in self.children)
        return [
            log[found.start() :][:8000] for log in logs if (found := _SANITIZER_REPORT.search(log))
        ]

    def evidence(self) -> str:
        """The files written, and the end of the last few logs."""
        parts = [f"--- {name}\n{text[:4000].rstrip()}" for name, text in self._files.items()]
        for child in self.children[-3:]:
            state = "still running" if child.wait() is None else f"exit status {child.wait()}"
            parts.append(f"--- end of stderr of millrace {' '.join(child.argv[1:])} ({state})")
            parts += [line[:600] for line in child.stderr.splitlines()[-25:]]
        return "\n".join(parts)
