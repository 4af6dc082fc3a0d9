# SPDX-License-Identifier: Apache-2.0
"""What the sink relies on ClickHouse to do, so that a new release shows what has changed."""

import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlencode

import pytest

from lab import WINDOW, QueryError, Rig
from lab.web import connect

pytestmark = pytest.mark.plain

ONE_BLOCK = {
    "async_insert": 0,
    "min_insert_block_size_rows": 10**15,
    "min_insert_block_size_bytes": 10**15,
    "deduplicate_blocks_in_dependent_materialized_views": 1,
}
PLAIN = "INSERT INTO @table@ (id) FORMAT Native"


def block(*ids: int, column: bytes = b"id") -> bytes:
    """A Native block of one Int64 column and fewer than 128 rows."""
    header = bytes([1, len(ids), len(column)]) + column + b"\x05Int64"
    return header + struct.pack(f"<{len(ids)}q", *ids)


def insert(rig: Rig, body: bytes, token: str = "a", statement: str = PLAIN, **settings) -> None:
    rig.clickhouse.query(
        body,
        database=rig.database,
        query=rig.fill(statement),
        insert_deduplication_token=token,
        **{**ONE_BLOCK, **settings},
    )


def test_a_token_is_kept_for_each_partition(rig: Rig):
    rig.create_table(clauses=f"PARTITION BY id % 3 {WINDOW}")
    insert(rig, block(0, 1, 3))
    insert(rig, block(1))
    insert(rig, block(2, 3, 1, 0))
    rig.expect_ids(range(4))


def test_inserts_under_one_token_at_the_same_time_land_once(rig: Rig):
    rig.create_table(clauses=WINDOW)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: insert(rig, block(1, 2)), range(6)))
    rig.expect_ids([1, 2])


def test_the_window_counts_parts_and_each_takes_a_block_number(rig: Rig):
    rig.create_table(clauses="PARTITION BY id SETTINGS non_replicated_deduplication_window = 3")
    insert(rig, block(0))
    insert(rig, block(1, 2, 3), "b")
    rig.sql("OPTIMIZE TABLE @table@ FINAL")
    parts = "FROM system.parts WHERE database = '@database@' AND level = 0"
    assert rig.rows(f"SELECT count(), max(max_block_number) {parts}") == [["4", "4"]]
    insert(rig, block(0))
    assert rig.count() == 5


def test_equal_batches_need_tokens_of_their_own(rig: Rig):
    rig.create_table(clauses=WINDOW)
    for token in ("", "", "a", "b"):
        insert(rig, block(1), token)
    assert rig.count() == 3


def test_an_asynchronous_insert_honours_the_token_in_either_order(rig: Rig):
    rig.create_table(clauses=f"PARTITION BY id % 2 {WINDOW}")
    later = {"async_insert": 1, "wait_for_async_insert": 1, "async_insert_deduplicate": 1}
    insert(rig, block(0, 1), **later)
    insert(rig, block(1), **later)
    insert(rig, block(0, 1))
    insert(rig, block(2), "b")
    insert(rig, block(2, 3), "b", **later)
    rig.expect_ids(range(4))


def test_an_insert_through_input_shares_its_token_with_a_plain_one(rig: Rig):
    rig.create_table(clauses=WINDOW)
    selecting = "INSERT INTO @table@ (id) SELECT id FROM input('id Int64') FORMAT Native"
    insert(rig, block(1), "a", selecting)
    insert(rig, block(1), "a")
    insert(rig, block(2), "b")
    insert(rig, block(2), "b", selecting)
    rig.expect_ids([1, 2])


def test_a_retry_completes_a_view_that_failed(rig: Rig):
    rig.create_table(clauses=WINDOW)
    rig.sql(
        "CREATE TABLE copy (id Int64, CONSTRAINT c CHECK id < 0)"
        f" ENGINE = MergeTree ORDER BY id {WINDOW}"
    )
    rig.sql("CREATE MATERIALIZED VIEW copying TO copy AS SELECT id FROM @table@")
    with pytest.raises(QueryError, match="Code: 469"):
        insert(rig, block(1))
    rig.sql("ALTER TABLE copy DROP CONSTRAINT c")
    insert(rig, block(1))
    insert(rig, block(1))
    assert (rig.count(), rig.sql("SELECT count() FROM copy")) == (1, "1")


def test_two_views_into_one_table_do_not_share_a_token(rig: Rig):
    rig.sql("CREATE TABLE @table@ (id Int64) ENGINE = Null")
    rig.sql(f"CREATE TABLE both (id Int64) ENGINE = MergeTree ORDER BY id {WINDOW}")
    for view in ("first", "second"):
        rig.sql(f"CREATE MATERIALIZED VIEW {view} TO both AS SELECT id FROM @table@")
    insert(rig, block(1))
    insert(rig, block(1))
    assert rig.sql("SELECT count() FROM both") == "2"


def test_a_body_without_its_end_stores_nothing(rig: Rig):
    rig.create_table(clauses=WINDOW)
    login = {"user": rig.clickhouse.user or "default", "password": rig.clickhouse.password}
    parameters = {**ONE_BLOCK, **login, "database": rig.database, "query": rig.fill(PLAIN)}
    with closing(connect(rig.clickhouse.url)) as connection:
        connection.putrequest("POST", f"/?{urlencode(parameters)}")
        connection.putheader("Transfer-Encoding", "chunked")
        connection.endheaders(b"%x\r\n%s\r\n" % (len(block(1)), block(1)))
        connection.sock.shutdown(1)
        while connection.sock.recv(4096):
            pass
    assert rig.count() == 0


def test_a_stale_layout_is_refused_rather_than_converted(rig: Rig):
    rig.create_table("id Int8")
    with pytest.raises(QueryError, match="Code: 53"):
        insert(rig, block(300), input_format_native_allow_types_conversion=0)
    with pytest.raises(QueryError, match="Code: 16"):
        insert(rig, block(1, column=b"gone"), statement="INSERT INTO @table@ (gone) FORMAT Native")


def test_a_null_copy_refuses_the_rows_that_its_table_does(rig: Rig):
    rig.create_table("id Int64, half Int64 DEFAULT intDiv(1, id), CONSTRAINT c CHECK id < 9")
    rig.sql("CREATE TEMPORARY TABLE probe ENGINE = Null AS @table@", session_id=rig.name)
    probe = {"statement": "INSERT INTO probe (id) FORMAT Native", "session_id": rig.name}
    insert(rig, b"", **probe)
    insert(rig, block(1), **probe)
    for bad, code in ((0, 153), (9, 469)):
        with pytest.raises(QueryError, match=f"Code: {code}"):
            insert(rig, block(1, bad), **probe)
        with pytest.raises(QueryError, match=f"Code: {code}"):
            insert(rig, block(1, bad))
    assert rig.count() == 0
