# SPDX-License-Identifier: Apache-2.0
"""Text that ClickHouse parses: no message may change the fate of another."""

import json
from collections.abc import Sequence

import pytest

from lab import DEAD_LETTERS, EXACTLY_ONCE, SKIP, WINDOW, Fault, Rig

STRING = 'plugin = "string";'
BOM = "\ufeff"
REFUSED = None


def expect(rig: Rig, columns: str, sink: str, cases: Sequence[tuple[str, list | None]]) -> None:
    """Each case is a message, and the rows that it gives. They all go into one batch."""
    rig.create_table(columns, WINDOW)
    rig.create_topic()
    rig.produce(message for message, _ in cases)
    file = rig.config(EXACTLY_ONCE, DEAD_LETTERS, value='plugin = "bytes";', sink=sink)
    rig.millrace("run", "--until-end", file)
    stored = json.loads(rig.sql("SELECT * FROM @table@ FORMAT JSONCompact"))["data"]
    assert sorted(stored) == sorted(row for _, rows in cases for row in rows or [])
    refused = sorted(letter.value.decode() for letter in rig.dead_letters())
    assert refused == sorted(message for message, rows in cases if rows is REFUSED)


def test_csv(rig: Rig):
    cases = [
        ("a,b", [["a", "b"]]),  # the columns' names, first in the batch
        ("String,String\n", [["String", "String"]]),
        ('1,"open', REFUSED),
        ('shut"', REFUSED),
        ('2,"x\n""y""" \r\n\n3,z\r\n', [["2", 'x\n"y"'], ["3", "z"]]),
        (BOM + "4,mid\"dle'", [["4", "mid\"dle'"]]),
        ("\r5,x", REFUSED),
        ("5,x\ry", [["5", "x\ry"]]),
        ("6,x\r", [["6", "x"]]),
        ('7,"x"y', REFUSED),
        ("8,good\n8,one,too many", REFUSED),
        ("", REFUSED),
        ("\n", REFUSED),
        ("9,\\", [["9", "\\"]]),
    ]
    columns = "a String, e String EPHEMERAL, b String, m String MATERIALIZED a"
    expect(rig, columns, 'insert_format = "csv";', cases)


def test_a_dialect_of_csv(rig: Rig):
    settings = ["format_csv_delimiter=;", "format_csv_allow_single_quotes=1"]
    cases = [
        ("1;'open", REFUSED),
        ("2;'a;\nb';2025-03-14", [[2, "a;\nb", "2025-03-14"]]),
        ('3;a,"b;2025-3-1', [[3, 'a,"b', "2025-03-01"]]),
        ("4;c;2025", REFUSED),
        ("03;14", REFUSED),  # with the last, it would be a date
    ]
    sink = f'insert_format = "CSV"; settings = {json.dumps(settings)};'
    expect(rig, "id Int8, s String, d Date", sink, cases)


def test_tsv(rig: Rig):
    cases = [
        ("[]\tcrlf\r\n", [[[], "crlf"]]),
        ("['a']\ttrailing\\", REFUSED),
        ("['b']\tx\\\\", [[["b"], "x\\"]]),
        ("[]\ttrailing\\\n", REFUSED),
        ("[]\ta\\\nb\\x41\n\n['\\']']\t\"", [[[], "a\nbA"], [["']"], '"']]),
        ("[]\t\\x", REFUSED),
        ("['open\tx", REFUSED),
        ("shut']\ty", REFUSED),
        ("[]\tx\r\r\n", REFUSED),
        (BOM + "[]\t", [[[], ""]]),
        ("[1]\tno string", REFUSED),
    ]
    expect(rig, "list Array(String), s String", 'insert_format = "Tsv";', cases)


def test_json(rig: Rig):
    cases = [
        ('[{"id":1}, {"id":2}]', [[1, "-"], [2, "-"]]),
        (BOM + '{\n "s": "}\\"",\n "id": 3\n}{"id":4}\n', [[3, '}"'], [4, "-"]]),
        ('{"id":5,"s":"open', REFUSED),
        ('{"id":6,"s":', REFUSED),
        ('{"id":7}', [[7, "-"]]),
        ("}", REFUSED),
        ('{"id":8};', REFUSED),
        ('{"id":9}]', REFUSED),
        ('[{"id":10}', REFUSED),
        ('{"id":11,"s":"\\u12"}', REFUSED),
        ('{"id":12,"s":{\\}}', REFUSED),
        ('{"data":{"id":13},"other":"id"}', REFUSED),
        ("{}", REFUSED),
        ('{"other":1,"\\u0069d":14}', [[14, "-"]]),
        ('{"ID":15}', [[15, "-"]]),
        ('{"id":16} {"id":"many"}', REFUSED),
        ('{"id":17,"s":' + "[" * 5000, REFUSED),
        ('{"e":"kept","id":18}', [[18, "kept"]]),
        ("[]", []),
        (" ", []),
        ("", []),
    ]
    columns = "id Int8, e String EPHEMERAL '-', s String DEFAULT e"
    expect(rig, columns, 'insert_format = "json";', cases)


def test_text_after_a_statement_in_the_body_stays_data(rig: Rig):
    lines = ["SETTINGS max_threads = 1", "; SELECT 1", "", "  /* '", "-- {x:Int8}"]
    cases = [(line + "\n", [[line]]) for line in lines]
    expect(rig, f"{'long' * 400} String", 'insert_format = "TSV";', cases)


def test_each_kind_of_parse_error_is_the_fault_of_its_row(rig: Rig):
    good = ["1.5", "a", "xy", "true", "(1,2)", "::1", "{}", "00000000-0000-0000-0000-000000000000"]
    bad = ["123456", "b", "xyz", "maybe", "(1)", "::g", "[1]", "0"]
    columns = [
        "Decimal(3,1)",
        "Enum('a')",
        "FixedString(2)",
        "Bool",
        "Tuple(Int8,Int8)",
        "IPv6",
        "JSON",
        "UUID",
    ]
    rig.create_table(", ".join(f"c{n} {kind}" for n, kind in enumerate(columns)), WINDOW)
    rig.create_topic()
    rig.produce("\t".join([*good[:n], *bad[n : n + 1], *good[n + 1 :]]) for n in range(9))
    file = rig.config(SKIP, value=STRING, sink='insert_format = "TSV";')
    rig.millrace("run", "--until-end", file)
    assert (rig.count(), rig.committed()) == (1, 9)


def test_a_large_batch_is_one_block_and_lands_once(rig: Rig):
    """24 MB and 2.2 million rows, which the server would cut if left to itself."""
    rig.create_table("id Int32", WINDOW)
    rig.sql("SYSTEM STOP MERGES @table@")
    rig.create_topic()
    starts = range(10**9, 10**9 + 2_200_000, 50_000)
    messages = ["\n".join(map(str, range(start, start + 50_000))) for start in starts]
    rig.clickhouse.query(
        f"INSERT INTO {rig.table} FORMAT CSV\n" + "\n".join(messages),
        database=rig.database,
        async_insert=0,
    )
    assert int(rig.sql("SELECT uniqExact(_part) FROM @table@")) > 1
    rig.sql("TRUNCATE TABLE @table@")
    rig.produce(messages)
    fault = rig.proxy.inject(Fault("lose-reply", rig.table))
    buffer = 'buffer = { time = "60s"; size = "64MiB"; };'
    sink = 'insert_format = "CSV";'
    file = rig.config(EXACTLY_ONCE, buffer, value=STRING, url=rig.proxy.url, sink=sink)
    rig.millrace("run", "--until-end", file)
    assert fault.struck.is_set()
    assert rig.rows("SELECT count(), uniqExact(_part) FROM @table@") == [["2200000", "1"]]


@pytest.mark.parametrize(
    ("sink", "complaint"),
    [
        ('settings = ["input_format_allow_errors_num=5"];', "could report rows as stored"),
        ('settings = ["input_format_csv_skip_first_lines=1"];', "could report rows as stored"),
        ('settings = ["input_format_parallel_parsing=1"];', "twice"),
        ('settings = ["format_csv_delimiter=||"];', "one character"),
        ('time_units = ["at=ms"];', "cannot act on text"),
    ],
)
def test_what_is_refused_only_with_text(rig: Rig, sink: str, complaint: str):
    rig.millrace("check", rig.config(sink=sink))
    file = rig.config(value=STRING, sink=f'insert_format = "CSV"; {sink}')
    assert complaint in rig.millrace("check", file, status=2).stderr


def test_decoded_records_block_rather_than_die(rig: Rig):
    rig.create_table()
    rig.create_topic()
    rig.produce_ids([1])
    transform = 'transforms = ( { plugin = "flatten"; } );'  # without one, check would refuse it
    child = rig.start("run", rig.config(DEAD_LETTERS, transform, sink='insert_format = "JSON";'))
    rig.wait_until("it says why", lambda: "use the string or bytes converter" in child.stderr)
    assert rig.dead_letters() == []
