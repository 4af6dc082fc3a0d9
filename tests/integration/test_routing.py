# SPDX-License-Identifier: Apache-2.0
"""One topic to many tables and databases, exactly once, and routes that lead nowhere."""

import json
from collections.abc import Iterable

import pytest

from lab import DEAD_LETTERS, EXACTLY_ONCE, WINDOW, Fault, Record, Rig

BY_FIELD = 'transforms = ({ plugin = "extract-topic"; field_name = "to"; });'
QUICK = 'buffer = { time = "100ms"; };'
ONE_BATCH = 'buffer = { time = "1m"; };'
SPLIT = 'database_separator = ".";'
REJECT = 'unknown_table = "reject";'


def create(rig: Rig, *tables: str, columns: str = "id Int64") -> None:
    for table in tables:
        rig.sql(f"CREATE TABLE {table} ({columns}) ENGINE = MergeTree ORDER BY id {WINDOW}")


def create_database(rig: Rig) -> str:
    other = f"{rig.database}_other"
    rig.sql(f"CREATE DATABASE {other}")
    rig.callback(rig.sql, f"DROP DATABASE {other} SYNC")
    return other


def send(rig: Rig, destinations: Iterable[str], first: int = 0) -> None:
    rig.produce(json.dumps({"id": n, "to": to}) for n, to in enumerate(destinations, first))


def ids(rig: Rig, table: str) -> list[int]:
    return [int(n) for (n,) in rig.rows(f"SELECT id FROM {table} ORDER BY id")]


def refused(rig: Rig) -> list[int]:
    return sorted({json.loads(letter.value)["id"] for letter in rig.dead_letters()})


def test_names_are_split_and_then_mapped(rig: Rig):
    other = create_database(rig)
    create(rig, "t", "`x.y.z`", "`.t`", "`t.`")
    create(rig, f"{other}.t", columns="id Int64, to String")
    rig.create_topic()
    own = rig.database
    send(rig, ["t", f"{own}.t", "alias", f"{other}.t", f"{other}.alias", "x.y.z", ".t", "t."])
    sink = f'{SPLIT} tables = ["alias=t"];'
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, BY_FIELD, ONE_BATCH, sink=sink))
    assert rig.rows("SELECT id, _part FROM t") == [[n, "all_1_1_0"] for n in "012"]
    assert rig.rows(f"SELECT * FROM {other}.t") == [["3", f"{other}.t"], ["4", f"{other}.alias"]]
    assert [ids(rig, name) for name in ("`x.y.z`", "`.t`", "`t.`")] == [[5], [6], [7]]


def test_a_namesake_in_another_database_is_assessed_apart(rig: Rig):
    other = create_database(rig)
    create(rig, "t")
    rig.sql(f"CREATE TABLE {other}.t (id Int64) ENGINE = MergeTree ORDER BY id")
    rig.create_topic()
    send(rig, ["t", f"{other}.t"])
    file = rig.config(EXACTLY_ONCE, BY_FIELD, sink=SPLIT)
    assert f"ALTER TABLE `{other}`.`t`" in rig.millrace("run", "--until-end", file, status=1).stderr


@pytest.mark.threads
def test_a_batch_over_several_tables_lands_once_through_every_fault(rig: Rig):
    other = create_database(rig)
    tables = ["a", f"{other}.a", "b", f"{other}.checked"]
    create(rig, *tables[:3])
    create(rig, tables[3], columns="id Int64, CONSTRAINT c CHECK id != 7")
    rig.create_topic(3)
    send(rig, [*tables] * 5 + ["nowhere"])
    lost = rig.proxy.inject(Fault("lose-reply", "a", times=2))
    rig.proxy.inject(Fault("cut-body", "b"))
    held = rig.proxy.inject(Fault("hold-reply", "checked"))
    settings = (EXACTLY_ONCE, DEAD_LETTERS, BY_FIELD)
    sink = f"{SPLIT} {REJECT}"
    member = ["group.instance.id=only"]  # so that the group does not wait for the one killed
    file = rig.config(*settings, url=rig.proxy.url, sink=sink, properties=member)

    child = rig.start("run", file)
    rig.wait_until("part of the batch has landed", lambda: held.struck.is_set() and ids(rig, "a"))
    child.kill()
    rig.proxy.withdraw(held)
    rig.millrace("run", "--until-end", file)

    assert len(lost.tokens) == 2
    labels = {token.partition(":")[2] for token in rig.proxy.tokens if token}
    assert labels == set(tables)
    for first, table in enumerate(tables):
        assert ids(rig, table) == [n for n in range(first, 20, 4) if n != 7]
    assert refused(rig) == [7, 20]


def test_strays_cost_no_request_each(rig: Rig):
    create(rig, "t")
    rig.create_topic()
    send(rig, ("t" if n % 100 == 0 else f"stray'`{n}" for n in range(3000)))
    file = rig.config(
        EXACTLY_ONCE, DEAD_LETTERS, BY_FIELD, ONE_BATCH, url=rig.proxy.url, sink=REJECT
    )
    assert "does not exist" in rig.millrace("run", "--until-end", file).stderr
    assert ids(rig, "t") == list(range(0, 3000, 100))
    assert refused(rig) == [n for n in range(3000) if n % 100 != 0]
    assert rig.proxy.requests < 50


@pytest.mark.threads
def test_tables_that_come_and_go_are_judged_afresh(rig: Rig):
    create(rig, "old")
    rig.create_topic()
    send(rig, ["old", "new"])
    child = rig.start("run", rig.config(EXACTLY_ONCE, DEAD_LETTERS, BY_FIELD, QUICK, sink=REJECT))
    rig.wait_until("both are done with", lambda: rig.committed() == 2)

    create(rig, "new")
    rig.sql("DROP TABLE old SYNC")
    send(rig, ["old", "new"], first=2)
    rig.wait_until("the next two are", lambda: rig.committed() == 4)
    rig.stop(child)
    assert (ids(rig, "new"), refused(rig)) == ([3], [1, 2])


def test_without_tolerance_a_stray_stops_the_pipeline(rig: Rig):
    create(rig, "t")
    rig.create_topic()
    send(rig, ["t", "nowhere", "t"])
    child = rig.millrace("run", "--until-end", rig.config(BY_FIELD, sink=REJECT), status=1)
    assert '"nowhere"' in child.stderr
    assert (ids(rig, "t"), rig.committed()) == ([0], 1)


@pytest.mark.parametrize(
    ("transforms", "sink"),
    [(BY_FIELD, ""), ("", REJECT), (BY_FIELD, f'{REJECT} tables = ["@table@=@table@"];')],
    ids=["by default", "not routed", "configured"],
)
def test_a_missing_table_that_is_no_fault_of_the_record_blocks(
    rig: Rig, transforms: str, sink: str
):
    rig.topic = rig.table if not transforms else f"{rig.name}-in"
    rig.create_topic()
    send(rig, [rig.table])
    child = rig.start("run", "--until-end", rig.config(DEAD_LETTERS, transforms, sink=sink))
    rig.wait_until("it is blocked", lambda: "create the table" in child.stderr)
    create(rig, rig.table)
    assert rig.finish(child) == 0
    assert (ids(rig, rig.table), refused(rig)) == ([0], [])


def test_a_table_hidden_for_want_of_a_grant_is_not_a_stray(rig: Rig):
    grant = f"<grants><query>GRANT INSERT ON {rig.database}.t</query></grants>"
    rig.use_own_clickhouse(users=f"<narrow><password/><profile>default</profile>{grant}</narrow>")
    create(rig, "t", "hidden")
    rig.create_topic()
    rig.kafka.produce(rig.topic, [Record(b'{"id":0,"to":"hidden"}')])
    child = rig.start("run", rig.config(DEAD_LETTERS, BY_FIELD, sink=f'user = "narrow"; {REJECT}'))
    remedy = f"GRANT SHOW TABLES ON `{rig.database}`.* TO `narrow`"
    rig.wait_until("the grant is named", lambda: remedy in child.stderr)
    assert refused(rig) == []
