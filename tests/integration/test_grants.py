# SPDX-License-Identifier: Apache-2.0
"""The manual's grants are enough for each feature, and each of their privileges is needed."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

import pytest
from guarded import LISTEN, Daemon, table_in

from lab import (
    DEAD_LETTERS,
    EXACTLY_ONCE,
    WINDOW,
    ClickHouseServer,
    Fault,
    Rig,
    ZooKeeper,
    free_port,
)
from lab.authority import SECRET

pytestmark = pytest.mark.plain

IDS = range(10)
TREE = "ENGINE = MergeTree ORDER BY tuple()"
SINK = f'user = "@database@"; password = "{SECRET}"; tables = "@topic@=table";'
LEDGER = 'ledger = "keepermap";'
STATE_PATH = 'state_path = "/@name@";'
# A feature that comes on top of another.
BUILDS_ON = {
    "Exactly-once through views": "A table with materialized views",
    "Creating the ledger's table": "The KeeperMap ledger",
}


@dataclass
class Case:
    """`name` is its user's and its database's."""

    name: str
    feature: str
    grants: list[str]
    missing: str  # empty if it has them all


def make_cases() -> Iterator[Case]:
    documented: dict[str, list[str]] = {}
    for feature, grant, _ in table_in("security.md", "Grants"):
        privileges, target = grant.split(" ON ")
        documented.setdefault(feature, []).extend(
            f"{privilege} ON {target}" for privilege in privileges.split(", ")
        )
    for number, (feature, own) in enumerate(documented.items()):
        grants = {*documented["Always"], *documented.get(BUILDS_ON.get(feature, ""), []), *own}
        for variant, missing in enumerate(["", *own]):
            yield Case(f"case_{number}_{variant}", feature, sorted(grants - {missing}), missing)


CASES = list(make_cases())


def user_for(case: Case) -> str:
    grants = (grant.replace(" db.", f" {case.name}.") for grant in case.grants or ["USAGE ON *.*"])
    queries = "".join(f"<query>GRANT {grant}</query>" for grant in grants)
    account = f"<password>{SECRET}</password><profile>default</profile><grants>{queries}</grants>"
    return f"<{case.name}>{account}</{case.name}>"


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ClickHouseServer]:
    """It reads its users only as it starts."""
    home = tmp_path_factory.mktemp("grants")
    port = free_port()  # of this very server, so that the shard is local and never dialled
    with closing(ZooKeeper(home / "zookeeper")) as keeper:
        config = f"""{keeper.config}<tcp_port>{port}</tcp_port>
          <remote_servers><one><shard><replica>
            <host>127.0.0.1</host><port>{port}</port>
          </replica></shard></one></remote_servers>
          <merge_tree>
            <non_replicated_deduplication_window>1000</non_replicated_deduplication_window>
          </merge_tree>"""
        users = "".join(user_for(case) for case in CASES)
        with closing(ClickHouseServer(home / "clickhouse", config=config, users=users)) as running:
            yield running


def stores_or_blocks(
    rig: Rig, missing: str, *pipeline: str, sink: str = "", delivery: str = EXACTLY_ONCE
) -> None:
    file = rig.config(delivery, DEAD_LETTERS, *pipeline, sink=SINK + sink, top=LISTEN)
    if not missing:
        assert "blocked" not in rig.millrace("run", "--until-end", file).stderr
        rig.expect_ids(IDS)
        return
    daemon = Daemon(rig, file)
    daemon.expect_blocked("GRANT", missing.partition(" ON ")[0])
    daemon.stop()
    assert rig.committed() <= rig.count()
    assert rig.dead_letters() == []


def qualifies_or_not(rig: Rig, missing: str, complaint: str = "") -> None:
    file = rig.config(EXACTLY_ONCE, sink=SINK)
    log = rig.millrace("run", "--until-end", file, status=1 if missing else 0).stderr
    rig.expect_ids([] if missing else IDS)
    assert not missing or (complaint or missing.partition(" ON ")[0]) in log


def plain(rig: Rig, missing: str) -> None:
    rig.create_table(clauses=WINDOW)
    stores_or_blocks(rig, missing)


def create_view(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.sql(f"CREATE TABLE target (id Int64) {TREE} {WINDOW}")
    rig.sql("CREATE MATERIALIZED VIEW view TO target AS SELECT id FROM `table`")


def views(rig: Rig, missing: str) -> None:
    create_view(rig)
    stores_or_blocks(rig, missing, delivery='delivery = "at-least-once";')


def views_exactly_once(rig: Rig, missing: str) -> None:
    create_view(rig)
    qualifies_or_not(rig, missing)
    assert int(rig.sql("SELECT count() FROM target")) == rig.count()


def distributed(rig: Rig, missing: str) -> None:
    rig.sql(f"CREATE TABLE local (id Int64) {TREE} {WINDOW}")
    rig.sql("CREATE TABLE `table` AS local ENGINE = Distributed(one, @database@, local, id)")
    qualifies_or_not(rig, missing, "hidden from the user" if "db.local" in missing else "")


def evolution(rig: Rig, missing: str) -> None:
    rig.create_table("note String", WINDOW)
    stores_or_blocks(rig, missing, sink="evolve = true;")


def bisecting(rig: Rig, missing: str) -> None:
    rig.create_table("id Int64, CONSTRAINT c CHECK id < 10", WINDOW)
    rig.produce_ids([10])
    stores_or_blocks(rig, missing)
    assert len(rig.dead_letters()) == (not missing)


def strays(rig: Rig, missing: str) -> None:
    rig.create_table(clauses=WINDOW)
    rig.produce(['{"id":10,"to":"nowhere"}'])
    route = 'transforms = ({ plugin = "extract-topic"; field_name = "to"; });'
    stores_or_blocks(rig, missing, route, sink='unknown_table = "reject";')
    assert len(rig.dead_letters()) == (not missing)


def server_window(rig: Rig, missing: str) -> None:
    rig.create_table()
    qualifies_or_not(rig, missing, "may not read the server's default")


def retry_unanswered_insert(rig: Rig) -> str:
    """Into a table that remembers so little that a guess at its parts must raise a doubt."""
    rig.create_table(clauses="SETTINGS non_replicated_deduplication_window = 2")
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    run = rig.start("run", "--until-end", rig.config(EXACTLY_ONCE, url=rig.proxy.url, sink=SINK))
    rig.wait_until("the insert has landed", fault.struck.is_set)
    rig.sql("SYSTEM FLUSH LOGS")
    rig.proxy.heal()
    assert rig.finish(run) == 0
    rig.expect_ids(IDS)
    return run.stderr


def parts(rig: Rig, missing: str) -> None:
    assert ("remembers 2 parts" in retry_unanswered_insert(rig)) == bool(missing)


def query_log(rig: Rig, missing: str) -> None:
    log = retry_unanswered_insert(rig)
    assert ("remembers 2 parts" in log) == bool(missing)
    assert ("system.query_log shows" in log) == (not missing)


def ledger(rig: Rig, missing: str) -> None:
    rig.sql(
        "CREATE TABLE connect_state (key String, minOffset Int64, maxOffset Int64, state String)"
        " ENGINE = KeeperMap('/@name@') PRIMARY KEY key"
    )
    new_ledger(rig, missing)


def new_ledger(rig: Rig, missing: str) -> None:
    rig.create_table(clauses=WINDOW)
    stores_or_blocks(rig, missing, LEDGER, sink=STATE_PATH)


TRIALS: dict[str, Callable[[Rig, str], None]] = {
    "Always": plain,
    "A table with materialized views": views,
    "Exactly-once through views": views_exactly_once,
    "Exactly-once into a Distributed table": distributed,
    "Evolution": evolution,
    "Finding a row that the server refuses": bisecting,
    "Rejecting unknown tables": strays,
    "A window set for the whole server": server_window,
    "Judging a late replay": parts,
    "Proof that an insert landed": query_log,
    "The KeeperMap ledger": ledger,
    "Creating the ledger's table": new_ledger,
}


@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: f"{TRIALS[case.feature].__name__}-{case.missing or 'all'}"
)
def test_least_grants(rig: Rig, server: ClickHouseServer, case: Case):
    rig.clickhouse, rig.database, rig.table = server, case.name, "table"
    server.query(f"CREATE DATABASE {case.name}")
    rig.create_topic()
    rig.produce(f'{{"id":{n},"to":"table"}}' for n in IDS)
    TRIALS[case.feature](rig, case.missing)
