# SPDX-License-Identifier: Apache-2.0
"""What a table must offer for exactly-once, and the doubts that a token cannot settle."""

import re
import time
from contextlib import closing

import pytest

from lab import (
    DEAD_LETTERS,
    EXACTLY_ONCE,
    WINDOW,
    Child,
    ClickHouseServer,
    Fault,
    FaultProxy,
    Rig,
    free_port,
)

IDS = range(10)
TREE = "ENGINE = MergeTree ORDER BY tuple()"
SOURCE = f"CREATE TABLE @table@ (id Int64) {TREE} {WINDOW}"
NULL_SOURCE = "CREATE TABLE @table@ (id Int64) ENGINE = Null"
TINY_WINDOW = "SETTINGS non_replicated_deduplication_window = 2"
MAY_REPEAT = "remembers 2 parts"
MAY_LOSE = "restarted while an insert"


def prepare(rig: Rig, *statements: str) -> None:
    for statement in statements:
        rig.sql(statement)
    rig.create_topic()
    rig.produce_ids(IDS)


def refusal(rig: Rig, **config: str) -> str:
    return rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, **config), status=1).stderr


def mend_as_told(rig: Rig, told: str) -> int:
    statements = set(re.findall(r"ALTER TABLE [^;]*", told))
    for statement in statements:
        rig.sql(statement)
    return len(statements)


def run_with_a_lost_reply(rig: Rig) -> Child:
    fault = rig.proxy.inject(Fault("lose-reply", rig.table))
    run = rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, url=rig.proxy.url))
    assert fault.struck.is_set()
    return run


def test_the_printed_statements_mend_every_table_behind_a_null_source(rig: Rig):
    prepare(
        rig,
        NULL_SOURCE,
        f"CREATE TABLE `a b` (id Int64, at DateTime DEFAULT now()) {TREE} PARTITION BY toDate(at)",
        "CREATE MATERIALIZED VIEW first TO `a b` AS SELECT id FROM @table@",
        f"CREATE MATERIALIZED VIEW second {TREE} AS SELECT sum(id) AS total FROM `a b`",
    )
    assert mend_as_told(rig, refusal(rig)) == 3
    run_with_a_lost_reply(rig)
    assert rig.rows("SELECT count(), (SELECT sum(total) FROM second) FROM `a b`") == [["10", "45"]]


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        (["CREATE TABLE @table@ (id Int64) ENGINE = Memory"], "engine Memory"),
        (
            [
                "CREATE TABLE @table@ (id Int64, at DateTime MATERIALIZED now(),"
                f" day Date MATERIALIZED at) {TREE} PARTITION BY day {WINDOW}"
            ],
            "depends on now()",
        ),
        (
            [
                SOURCE,
                f"CREATE MATERIALIZED VIEW v {TREE} PARTITION BY top {WINDOW}"
                " AS SELECT maxIf(id, id > 0) AS top FROM @table@",
            ],
            "depends on maxIf() in view",
        ),
    ],
    ids=["engine", "time", "aggregate"],
)
def test_a_table_that_cannot_deduplicate_is_refused(rig: Rig, statements: list[str], reason: str):
    prepare(rig, *statements)
    told = refusal(rig)
    assert reason in told
    assert reason in told.partition("stopped: ")[2].splitlines()[0]  # which is what status shows
    assert rig.count() == 0


def test_a_null_table_qualifies(rig: Rig):
    prepare(rig, NULL_SOURCE)
    run_with_a_lost_reply(rig)
    assert rig.committed() == len(IDS)


def test_a_views_output_of_millions_of_rows_lands_once(rig: Rig):
    prepare(
        rig,
        SOURCE,
        f"CREATE MATERIALIZED VIEW v {TREE} PARTITION BY odd {WINDOW}"
        " AS SELECT id % 2 AS odd, n FROM @table@ ARRAY JOIN range(250000) AS n",
    )
    run_with_a_lost_reply(rig)
    assert rig.sql("SELECT count() FROM v") == "2500000"


def test_a_window_that_the_server_gives_every_table_counts(rig: Rig):
    setting = "non_replicated_deduplication_window"
    rig.use_own_clickhouse(config=f"<merge_tree><{setting}>5</{setting}></merge_tree>")
    prepare(rig, f"CREATE TABLE @table@ (id Int64) {TREE}")
    assert "remembers only 5 parts" in run_with_a_lost_reply(rig).stderr
    rig.expect_ids(IDS)


def test_a_distributed_table_is_judged_by_its_key_and_its_shards(rig: Rig):
    port = free_port()  # of this very server, so that the shard is local and never dialled
    replica = f"<replica><host>127.0.0.1</host><port>{port}</port></replica>"
    cluster = f"<remote_servers><one><shard>{replica}</shard></one></remote_servers>"
    rig.use_own_clickhouse(config=f"<tcp_port>{port}</tcp_port>{cluster}")
    spread = (
        "CREATE OR REPLACE TABLE @table@ AS part ENGINE = Distributed(one, @database@, part, %s)"
    )
    prepare(rig, f"CREATE TABLE part (id Int64) {TREE}", spread % "rand()")
    told = refusal(rig)
    assert "calls rand()" in told
    assert mend_as_told(rig, told.replace(" ON CLUSTER 'one'", "")) == 1
    rig.sql(spread % "cityHash64(id)")
    run_with_a_lost_reply(rig)
    rig.expect_ids(IDS)


def test_a_user_who_may_only_insert_is_told_what_is_hidden(rig: Rig):
    grant = f"<grants><query>GRANT INSERT ON {rig.database}.{rig.table}</query></grants>"
    rig.use_own_clickhouse(users=f"<narrow><password/><profile>default</profile>{grant}</narrow>")
    narrow = {"sink": 'user = "narrow";'}
    prepare(rig, f"CREATE TABLE @table@ (id Int64, CONSTRAINT c CHECK id < 10) {TREE}")
    assert mend_as_told(rig, refusal(rig, **narrow)) == 1

    rig.proxy.inject(Fault("lose-reply", rig.table))
    file = rig.config(EXACTLY_ONCE, url=rig.proxy.url, **narrow)
    assert "remembers" not in rig.millrace("run", "--until-end", file).stderr
    rig.expect_ids(IDS)

    rig.sql("CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT id FROM @table@")
    assert "GRANT SHOW TABLES" in refusal(rig, **narrow)

    rig.sql("DROP VIEW v")
    rig.produce_ids([10])
    daemon = rig.start("run", rig.config(DEAD_LETTERS, **narrow))
    rig.wait_until("the grant is named", lambda: "TEMPORARY TABLE" in daemon.stderr)
    assert rig.dead_letters() == []


def crash_before_the_reply(rig: Rig) -> None:
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    daemon = rig.start("run", rig.config(EXACTLY_ONCE, url=rig.proxy.url))
    rig.wait_until("the insert has landed", fault.struck.is_set)
    daemon.kill()
    rig.proxy.heal()


def overrun_the_window(rig: Rig) -> None:
    for n in range(10, 13):
        rig.sql(f"INSERT INTO @table@ VALUES ({n})", async_insert=0)


def test_a_quick_replay_raises_no_doubt_however_busy_the_table_was(rig: Rig):
    prepare(rig, f"CREATE TABLE @table@ (id Int64) {TREE} {TINY_WINDOW}")
    overrun_the_window(rig)
    time.sleep(4)
    crash_before_the_reply(rig)
    rig.sql("OPTIMIZE TABLE @table@ FINAL")
    log = rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, url=rig.proxy.url)).stderr
    assert not re.search(f"{MAY_REPEAT}|{MAY_LOSE}|query_log", log)
    rig.expect_ids(range(13))


def test_a_late_replay_is_spared_by_the_query_log(rig: Rig):
    prepare(rig, f"CREATE TABLE @table@ (id Int64) {TREE} {TINY_WINDOW}")
    crash_before_the_reply(rig)
    overrun_the_window(rig)
    rig.sql("SYSTEM FLUSH LOGS")
    log = rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, url=rig.proxy.url)).stderr
    assert MAY_REPEAT not in log
    assert rig.proxy.tokens == []
    rig.expect_ids(range(13))


def test_a_late_retry_without_proof_is_reported(rig: Rig):
    prepare(rig, f"CREATE TABLE @table@ (id Int64) {TREE} {TINY_WINDOW}")
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    file = rig.config(EXACTLY_ONCE, url=rig.proxy.url, sink='settings = "log_queries=0";')
    run = rig.start("run", "--until-end", file)
    rig.wait_until("the insert has landed", fault.struck.is_set)
    overrun_the_window(rig)
    rig.proxy.heal()
    assert rig.finish(run) == 0
    assert MAY_REPEAT in run.stderr
    assert rig.count() == 23


def test_a_retry_on_an_unrelated_server_is_reported(rig: Rig):
    first = rig.use_own_clickhouse()
    prepare(rig, SOURCE)
    rig.clickhouse = rig.enter_context(closing(ClickHouseServer(rig.directory / "second")))
    rig.sql("CREATE DATABASE @database@", database="default")
    rig.sql(SOURCE)
    proxy = rig.enter_context(closing(FaultProxy(first.url)))
    proxy.inject(Fault("lose-reply", rig.table))
    file = rig.config(EXACTLY_ONCE, url=[proxy.url, rig.clickhouse.url])
    assert "another table or server" in rig.millrace("run", "--until-end", file).stderr


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_restart_during_an_insert(rig: Rig, delivery: str):
    """A token on record stays, and the risk is reported. Any other is replaced."""
    server = rig.use_own_clickhouse()
    prepare(rig, SOURCE)
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    sink = 'settings = "log_queries=0";'
    file = rig.config(f'delivery = "{delivery}";', url=rig.proxy.url, sink=sink)
    run = rig.start("run", "--until-end", file)
    rig.wait_until("the insert has landed", fault.struck.is_set)
    server.kill()
    server.start()
    rig.proxy.heal()
    assert rig.finish(run) == 0
    marked = delivery == "exactly-once"
    assert (MAY_LOSE in run.stderr) == marked
    assert (fault.tokens == rig.proxy.tokens) == marked
    assert rig.count() == (10 if marked else 20)
