# SPDX-License-Identifier: Apache-2.0
"""The sinks that a chaos run can drive. Either way, the rows are audited in ClickHouse."""

import os
import re
import sqlite3
import subprocess
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from lab import FaultProxy, Rig

from . import audit, gate
from .faults import Node

_BROKEN_JSON = b'{"id":%d,"payload":'
_ROWS_IN_A_COPY = 4000


class ClickHouseSink:
    spoils = ("lose-reply", "hold-reply", "cut-reply", "cut-body", "hold-request", "refuse")
    bad_messages = (_BROKEN_JSON, b'{"id":[%d]}', b'{"id":%d,"payload":"forbidden"}')
    has_views = True

    def __init__(self, rig: Rig, deduplicate: bool) -> None:
        self._rig = rig
        audit.create_tables(rig, deduplicate)

    def create_node(self, pipeline: Sequence[str], **config: Any) -> Node:
        """Takes what `Rig.config` does."""
        proxy = self._rig.enter_context(closing(FaultProxy(self._rig.clickhouse.url)))
        file = self._rig.config(*pipeline, url=proxy.url, sink='table = "@table@";', **config)
        return Node(proxy, file)

    def gather(self) -> None:
        """The rows are where the audit looks for them."""


class SqliteSink:
    """The installed example, which does nothing for exactly-once but keep tokens and say so."""

    spoils = gate.SPOILS
    bad_messages = (_BROKEN_JSON,)
    has_views = False

    def __init__(self, rig: Rig, deduplicate: bool) -> None:
        self._rig = rig
        self._path = rig.directory / "records.db"
        self._build()
        if not deduplicate:
            with closing(sqlite3.connect(self._path)) as database:
                database.execute("CREATE TABLE tokens (token TEXT)")  # with no key

    def create_node(self, pipeline: Sequence[str], **config: Any) -> Node:
        keeper = self._rig.enter_context(closing(gate.Gate()))
        file = Path(self._rig.config(*pipeline, top='plugin_path = "@directory@";', **config))
        sink = f'sink = {{ plugin = "sqlite"; path = "{self._path}"; }};'
        self._rig.write(file.name, re.sub(r"sink = \{[^}]*\};", sink, file.read_text()))
        return Node(keeper, str(file), {"CHAOS_GATE": str(keeper.server_address[1])})

    def gather(self) -> None:
        """Copies every row, repeated or not, to where the audit looks for it."""
        self._rig.sql("CREATE TABLE @table@ (id UInt64, payload String) ENGINE = Log")
        with closing(sqlite3.connect(self._path)) as database:
            rows = database.execute("SELECT value FROM records")
            while some := rows.fetchmany(_ROWS_IN_A_COPY):
                lines = "\n".join(value for (value,) in some)
                self._rig.sql(f"INSERT INTO @table@ FORMAT JSONEachRow\n{lines}")

    def _build(self) -> None:
        prefix = Path(self._rig.program).parents[1]
        modules = ":".join(map(str, prefix.glob("lib*/**/pkgconfig")))
        flags = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", "millrace", "sqlite3"],
            env=os.environ | {"PKG_CONFIG_PATH": modules},
            text=True,
        )
        sources = [
            prefix / "share/millrace/examples/more/sink-sqlite.c",
            Path(__file__).with_name("sqlite-gate.c"),
        ]
        output = ["-shared", "-fPIC", "-o", self._rig.directory / "sink-sqlite.so"]
        wrap = "-Wl,--wrap=sqlite3_exec"
        subprocess.run(["cc", *output, *sources, wrap, *flags.split()], check=True)


Sink = ClickHouseSink | SqliteSink
SINKS: dict[str, type[Sink]] = {"clickhouse": ClickHouseSink, "sqlite": SqliteSink}
