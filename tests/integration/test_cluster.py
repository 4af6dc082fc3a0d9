# SPDX-License-Identifier: Apache-2.0
"""Shards and replicas, as far as the embedded server goes.

Its shards are real. Its Replicated tables are real but stay read-only, and the lab plays its
DDL queue.
"""

import json
from contextlib import closing

import pytest

from lab import EXACTLY_ONCE, WINDOW, Fault, FaultProxy, Rig
from lab.shards import Shards

IDS = range(200)
EVOLVE = 'evolve = true; evolve_cluster = "pair"; evolve_schemaless = "natural";'
NO_KEEPER_RETRIES = 'settings = ["insert_keeper_max_retries=0"];'


def use_shards(rig: Rig, *statements: str, config: str = "") -> Shards:
    shards = rig.enter_context(closing(Shards(rig.directory / "shards", config)))
    shards.everywhere(f"CREATE DATABASE {rig.database}")
    rig.clickhouse = shards.servers[0]
    for statement in statements:
        shards.everywhere(rig.fill(statement), database=rig.database)
    rig.create_topic(partitions=2)
    return shards


def use_distributed(rig: Rig) -> Shards:
    return use_shards(
        rig,
        f"CREATE TABLE part (id Int64) ENGINE = MergeTree ORDER BY id {WINDOW}",
        "CREATE TABLE @table@ AS part ENGINE = Distributed(pair, @database@, part, id)",
    )


def use_replicated(rig: Rig, path: str) -> Shards:
    rig.use_keeper()
    keeper = rig.sql("SELECT value FROM system.server_settings WHERE name = 'keeper_hosts'")
    host, _, port = keeper.split(",")[0].rpartition(":")
    config = f"<zookeeper><node><host>{host}</host><port>{port}</port></node></zookeeper>"
    engine = f"ReplicatedMergeTree('{path}', '{{server}}')"
    shards = use_shards(
        rig, f"CREATE TABLE @table@ (id Int64) ENGINE = {engine} ORDER BY id", config=config
    )
    rig.produce_ids(IDS)
    return shards


def declarations(rig: Rig, shards: Shards, column: str) -> list[str]:
    """For each server, in the local table and in the Distributed one."""
    found = shards.everywhere(
        "SELECT trim(concat(type, ' ', default_expression)) FROM system.columns "
        f"WHERE database = '{rig.database}' AND name = '{column}' FORMAT TSVRaw"
    )
    return "\n".join(found).splitlines()


def test_a_retry_through_another_server_reaches_each_shard_once(rig: Rig) -> None:
    shards = use_distributed(rig)
    rig.produce_ids(IDS)
    first = rig.enter_context(closing(FaultProxy(shards.servers[0].url)))
    fault = first.inject(Fault("lose-reply", rig.table))
    file = rig.config(EXACTLY_ONCE, url=[first.url, shards.servers[1].url])
    assert "twice" not in rig.millrace("run", "--until-end", file).stderr
    assert fault.struck.is_set()
    rig.expect_ids(IDS)
    assert shards.everywhere(f"SELECT count() FROM {rig.database}.part") == ["100", "100"]

    rig.sql("SYSTEM FLUSH LOGS query_log")
    retries = "SELECT DISTINCT Settings['insert_keeper_max_retries'] FROM system.query_log"
    assert rig.sql(f"{retries} WHERE startsWith(query_id, 'millrace-')") == "6"


def test_a_batch_is_built_again_while_the_first_server_is_down(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.produce(['{"id":1,"note":"n"}'])
    rig.proxy.down = True
    urls = [rig.proxy.url, rig.clickhouse.url]
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, url=urls, sink="evolve = true;"))
    assert rig.rows() == [["1", "n"]]
    assert rig.proxy.requests == 1


def test_a_distributed_table_evolves_after_its_shards_and_takes_their_types(rig: Rig) -> None:
    shards = use_distributed(rig)
    shards.everywhere(f"ALTER TABLE {rig.database}.part ADD COLUMN size Float64 DEFAULT 7")
    rig.produce(json.dumps({"id": n, "note": f"n{n}"} | ({"size": n} if n else {})) for n in IDS)
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, url=shards.url, sink=EVOLVE))
    assert declarations(rig, shards, "note") == ["Nullable(String)"] * 4
    assert declarations(rig, shards, "size") == ["Float64 7"] * 4
    assert rig.rows("SELECT id, note, size FROM @table@ ORDER BY id") == [
        [str(n), f"n{n}", str(n or 7)] for n in IDS
    ]


def test_a_shard_that_lags_behind_an_alter_drops_no_value(rig: Rig) -> None:
    shards = use_distributed(rig)
    shards.lagging = shards.servers[1]
    rig.produce(f'{{"id":{n},"size":{n}}}' for n in IDS)
    file = rig.config(EXACTLY_ONCE, url=shards.url, sink=EVOLVE)
    child = rig.start("run", "--until-end", file)
    rig.wait_until("it waits", lambda: "not yet on every server" in child.stderr)
    assert "some hosts have yet to alter" in child.stderr
    assert shards.waited == 10  # half of lookup_timeout
    assert rig.count() == 0
    shards.catch_up()
    assert rig.finish(child) == 0
    assert rig.rows("SELECT id, size FROM @table@ ORDER BY id") == [[str(n)] * 2 for n in IDS]


def test_what_hosts_say_after_status_200_is_classed_and_told(rig: Rig) -> None:
    shards = use_shards(
        rig, f"CREATE TABLE @table@ (id Int64) ENGINE = MergeTree ORDER BY id {WINDOW}"
    )
    rig.produce(['{"id":1,"note":"n"}'])
    shards.late_exception = "Code: 517. DB::Exception: Metadata on replica is not up to date"
    child = rig.start("run", "--until-end", rig.config(url=shards.url, sink=EVOLVE))
    rig.wait_until("it is told", lambda: "not up to date" in child.stderr)
    assert "blocked" not in child.stderr
    shards.late_exception = (
        "Code: 80. DB::Exception: ON CLUSTER is not allowed for Replicated database."
    )
    rig.wait_until("it is told", lambda: "remove evolve_cluster" in child.stderr)
    assert "altered" not in child.stderr
    shards.late_exception = ""
    assert rig.finish(child) == 0
    assert rig.rows() == [["1", "n"]]


@pytest.mark.parametrize("setting", ["window", "window_seconds"])
def test_a_replicated_table_needs_both_parts_of_its_window(rig: Rig, setting: str) -> None:
    rig.use_keeper()
    rig.create_topic()
    rig.sql(
        "CREATE TABLE @table@ (id Int64) ENGINE = ReplicatedMergeTree('/@name@', 'r') ORDER BY id "
        f"SETTINGS replicated_deduplication_{setting} = 0"
    )
    told = rig.millrace("check", "--online", rig.config(EXACTLY_ONCE), status=1)
    assert f"MODIFY SETTING replicated_deduplication_{setting} = " in told.stdout + told.stderr


@pytest.mark.parametrize("path", ["/@name@", "/@name@-{server}"], ids=["replicas", "shards"])
def test_read_only_tables_are_waited_for_and_shards_are_told_from_replicas(
    rig: Rig, path: str
) -> None:
    shards = use_replicated(rig, path)
    urls = [server.url for server in shards.servers]
    child = rig.start("run", rig.config(EXACTLY_ONCE, url=urls, sink=NO_KEEPER_RETRIES))
    refusals = "SELECT sum(value) > 0 FROM system.errors WHERE name = 'TABLE_IS_READ_ONLY'"
    rig.wait_until("both refuse", lambda: shards.everywhere(refusals) == ["1", "1"])
    rig.wait_until("it says why", lambda: "readonly mode" in child.stderr)
    apart = "{server}" in path
    rig.wait_until("the retry is judged", lambda: ("is no replica of" in child.stderr) == apart)
    assert ("not all replicas of one another" in child.stderr) == apart
    assert "blocked" not in child.stderr
    assert rig.committed() == 0
