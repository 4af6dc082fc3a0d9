# SPDX-License-Identifier: Apache-2.0
"""The lab does what the other tests take it to do."""

import http.client

import pytest

from lab import ClickHouse, Fault, Record, Rig

pytestmark = pytest.mark.plain


def test_records_and_commits_come_back(rig: Rig) -> None:
    rig.create_topic(partitions=2)
    records = [
        Record(b"a", b"key", [("h", b"v")], 1000, 1),
        Record(None, timestamp=2000, partition=1),
    ]
    rig.kafka.produce(rig.topic, records)
    assert rig.kafka.read(rig.topic) == records
    assert rig.kafka.committed(rig.group, rig.topic) == [None, None]
    rig.kafka.commit(rig.group, rig.topic, [0, 2], "note")
    assert rig.kafka.committed(rig.group, rig.topic) == [0, 2]
    assert rig.kafka.marks(rig.group, rig.topic) == ["note", "note"]
    assert rig.kafka.members(rig.group) == 0
    assert rig.dead_letters() == []


@pytest.mark.parametrize(
    ("stored", "complaint"),
    [("(1)", "1 lost"), ("(1),(2),(2)", "1 duplicated"), ("(1),(2),(3)", "1 unexpected")],
)
def test_wrong_ids_are_noticed(rig: Rig, stored: str, complaint: str) -> None:
    rig.create_table()
    rig.sql(f"INSERT INTO @table@ VALUES {stored}")
    with pytest.raises(AssertionError, match=complaint):
        rig.expect_ids([1, 2])


@pytest.mark.parametrize(
    ("kind", "rows"), [("lose-reply", 100), ("cut-reply", 100), ("cut-body", 0)]
)
def test_the_proxy_spoils_an_insert(rig: Rig, kind: str, rows: int) -> None:
    rig.create_table()
    fault = rig.proxy.inject(Fault(kind, rig.table))
    proxied = ClickHouse(rig.clickhouse.address)
    proxied.url = rig.proxy.url
    statement = rig.fill("INSERT INTO @database@.@table@ FORMAT RowBinary")
    with pytest.raises((ConnectionError, http.client.IncompleteRead)):
        proxied.query(bytes(8 * 100), query=statement, async_insert=0)
    assert fault.struck.is_set()
    assert rig.count() == rows


def test_a_sanitizer_report_is_noticed(rig: Rig) -> None:
    rig.program = "sh"
    rig.millrace("-c", "echo 'plain text' >&2")
    assert rig.sanitizer_reports() == []
    rig.millrace("-c", "echo '==1==ERROR: LeakSanitizer: detected memory leaks' >&2")
    rig.millrace("-c", "echo 'a.c:1:2: runtime error: signed integer overflow' >&2")
    assert len(rig.sanitizer_reports()) == 2
    rig.children.clear()
