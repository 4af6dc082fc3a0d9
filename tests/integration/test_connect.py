# SPDX-License-Identifier: Apache-2.0
"""Kafka Connect's files at work, and the native files that they are imported as."""

import json

import pytest
from connectors import JSON, STRING, TRANSFORMS, files

from lab import WINDOW, Record, Rig

TYPED = f"value.converter={JSON}\nerrors.tolerance=all\n"


def enveloped(fields: list[dict[str, object]], payload: object) -> str:
    return json.dumps({"schema": {"type": "struct", "fields": fields}, "payload": payload})


@pytest.mark.parametrize("native", [False, True])
def test_values_follow_the_java_connector(rig: Rig, native: bool) -> None:
    rig.create_table(
        "id Int32, a Nullable(String), b Nullable(Int32) DEFAULT 7, n Int32, list Array(Int32),"
        "pair Tuple(x Int32), at DateTime64(3, 'UTC') DEFAULT 0"
    )
    rig.create_topic()
    number = {"type": "int32", "optional": True}
    fields: list[dict[str, object]] = [
        {"field": "a", "type": "string", "optional": True, "default": "usual"},
        {"field": "pair", "type": "struct", "fields": [{"field": "x", **number}]},
        {"field": "at", "type": "int64", "optional": True},
        *({"field": name, **number} for name in ("id", "b", "n")),
    ]
    rig.produce(
        [
            enveloped(fields, {"id": 1, "n": 1, "pair": {"x": 1}, "at": 1741944413}),
            enveloped(fields, {"id": 2, "pair": {"x": 1}}),
            enveloped(fields, {"id": 3, "n": 1, "pair": {}}),
            json.dumps({"schema": None, "payload": {"id": 4, "a": None, "b": None}}),
        ]
    )
    arguments = files(
        rig,
        TYPED + "errors.deadletterqueue.topic.name=@dead_letter_topic@\n"
        "errors.deadletterqueue.topic.replication.factor=1\nproducer.override.client.id=letters",
    )
    if native:
        arguments = [rig.write("imported.conf", rig.millrace("import", *arguments).stdout)]
    log = rig.millrace("run", "--until-end", *arguments).stderr

    assert rig.rows() == [
        ["1", "usual", "7", "1", "[]", "(1)", "1970-01-21 03:52:24.413"],
        ["4", "\\N", "7", "0", "[]", "(0)", "1970-01-01 00:00:00.000"],
    ]
    assert [json.loads(one.value or b"")["payload"]["id"] for one in rig.dead_letters()] == [2, 3]
    assert rig.committed() == 4
    assert log.count("fall in 1970") == 1
    assert not [line for line in log.splitlines() if "warning" in line and "at-least-once" in line]


def test_transforms_run_under_their_predicates(rig: Rig) -> None:
    rig.create_table("id Int32, _key String", WINDOW)
    rig.create_topic()
    rig.kafka.produce(
        rig.topic,
        [
            Record(b'{"old":1,"id":9}', key=b"k", headers=[("keep", b"")]),
            Record(b'{"old":2}', key=b"k"),
        ],
    )
    connector = f"""
        transforms=drop, rename ,key
        transforms.drop.type={TRANSFORMS}Filter
        transforms.drop.predicate=wanted
        transforms.drop.negate=true
        predicates=wanted
        predicates.wanted.type={TRANSFORMS}predicates.HasHeaderKey
        predicates.wanted.name=keep
        transforms.rename.type={TRANSFORMS}ReplaceField$Value
        transforms.rename.blacklist=id
        transforms.rename.renames=old:id
        transforms.key.type=com.clickhouse.kafka.connect.transforms.KeyToValue
        transforms.key.shema_cache_max_size=32
    """
    rig.millrace("run", "--until-end", *files(rig, connector))
    assert rig.rows() == [["1", "k"]]


def test_an_extracted_field_is_a_record_or_json_text(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.produce(json.dumps({"payload": one}) for one in ({"id": 1}, '{"id": 2}', None))
    connector = f"""
        customInsertFormat=true
        transforms=outbox
        transforms.outbox.type={TRANSFORMS}ExtractField$Value
        transforms.outbox.field=payload
    """
    rig.millrace("run", "--until-end", *files(rig, connector))
    rig.expect_ids([1, 2])


def test_a_missing_table_can_be_suppressed(rig: Rig) -> None:
    rig.create_table("id Int32, s String", WINDOW)
    rig.create_topic()
    rig.produce(["1,a"])
    rig.kafka.create_topic(f"{rig.name}-lost", 1)
    rig.kafka.produce(f"{rig.name}-lost", [Record(b"2,b")])
    connector = f"""
        topics=@topic@, @name@-lost
        value.converter={STRING}
        insertFormat=csv
        suppressTableExistenceException=true
    """
    child = rig.millrace("run", "--until-end", "--json", *files(rig, connector))
    log, (summary,) = child.stderr, json.loads(child.stdout)
    assert (summary["records_stored"], summary["records_discarded"]) == (1, 1)
    assert rig.rows() == [["1", "a"]]
    assert rig.kafka.committed(rig.group, f"{rig.name}-lost") == [1]
    assert log.count("its records are dropped") == 1


def test_a_quiet_topic_does_not_wait_for_the_buffer(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.produce_ids(range(3))
    child = rig.start("run", *files(rig, "millrace.buffer.time=10m"))
    rig.wait_until("the rows are stored", lambda: rig.count() == 3)
    rig.stop(child)


def test_buffer_count_holds_rows_back_with_exactly_once(rig: Rig) -> None:
    rig.use_keeper()
    rig.create_table()
    rig.create_topic()
    rig.produce_ids(range(25))
    connector = "exactlyOnce=true\nzkPath=/@name@\nbufferCount=10\nbufferFlushTime=3600000"
    child = rig.start("run", *files(rig, connector))
    rig.wait_until("two batches are stored", lambda: rig.committed() == 20)
    assert rig.count() == 20
    rig.stop(child)
    rig.expect_ids(range(25))
    assert rig.rows("SELECT minOffset, maxOffset FROM connect_state") == [["20", "24"]]
    assert [line for line in child.stderr.splitlines() if "warning" in line and "ALTER" in line]


def test_not_waiting_for_inserts_warns_of_loss(rig: Rig) -> None:
    rig.create_table()
    rig.create_topic()
    rig.produce_ids(range(3))
    settings = "clickhouseSettings=async_insert=1,wait_for_async_insert=0,wait_end_of_query=1"
    child = rig.start("run", *files(rig, settings))
    rig.wait_until("the rows are stored", lambda: rig.count() == 3)
    rig.stop(child)
    assert "delivery is at-least-once" in child.stderr
    assert "rows are lost if" in child.stderr
    rig.expect_ids(range(3))

    log = rig.millrace("check", *files(rig, settings + "\nexactlyOnce=true"), status=2).stderr
    assert "wait_for_async_insert=0 would report rows as stored" in log
