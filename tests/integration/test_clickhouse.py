# SPDX-License-Identifier: Apache-2.0
"""The ClickHouse sink: names, compression, changing tables, and rows that the server refuses."""

import json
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
    Record,
    Rig,
    free_port,
    request,
)

QUICK = 'buffer = { time = "100ms"; };'
AT_LEAST_ONCE = 'delivery = "at-least-once";'


def prepare(rig: Rig, columns: str = "id Int64", ids: range = range(10)) -> None:
    rig.create_table(columns, WINDOW)
    rig.create_topic()
    rig.produce_ids(ids)


def await_log(rig: Rig, child: Child, text: str) -> None:
    rig.wait_until(f"the log says {text!r}", lambda: text in child.stderr)


def refused_ids(rig: Rig) -> set[int]:
    return {json.loads(letter.value)["id"] for letter in rig.dead_letters()}


@pytest.mark.parametrize("compression", ["lz4", "zstd", "none"])
def test_a_wide_table_and_a_large_block(rig: Rig, compression: str):
    """The statement is too long for the URL, and the block is many slices long."""
    names = [f"a_rather_long_column_name_{n}" for n in range(150)]
    rig.create_table("id Int64, text String, " + ", ".join(f"{n} Int8" for n in names), WINDOW)
    rig.create_topic()
    wide = dict.fromkeys(names, 7)
    rig.produce(json.dumps({"id": n, "text": f"{n:x}" * 3000, **wide}) for n in range(1, 200))
    fault = rig.proxy.inject(Fault("lose-reply", rig.table))
    file = rig.config(EXACTLY_ONCE, url=rig.proxy.url, sink=f'compression = "{compression}";')
    rig.millrace("run", "--until-end", file)
    assert fault.struck.is_set()
    rig.expect_ids(range(1, 200))
    whole = "text = repeat(trimLeft(lower(hex(id)), '0'), 3000)"
    assert rig.sql(f"SELECT countIf({whole} AND {names[-1]} = 7) FROM @table@") == "199"


def test_a_statement_longer_than_the_server_parses_by_default(rig: Rig):
    names = [f"a_column_with_a_name_that_goes_on_and_on_{n}" for n in range(6000)]
    columns = ", ".join(f"{name} Int8" for name in names)
    rig.sql(f"CREATE TABLE @table@ ({columns}) ENGINE = Memory", max_query_size=10**6)
    rig.create_topic()
    rig.produce([json.dumps(dict.fromkeys(names, 7))])
    rig.millrace("run", "--until-end", rig.config())
    assert rig.sql(f"SELECT {names[-1]} FROM @table@") == "7"


@pytest.mark.threads
def test_topics_go_to_their_tables_whatever_those_are_called(rig: Rig):
    odd = "a.b `c`\\ 'd' ?#$&%+{x:Int8}\té"
    quoted = odd.replace("\\", "\\\\").replace("`", "\\`")
    for table in (f"`{quoted}`", "rest"):
        rig.sql(f"CREATE TABLE {table} (id Int64) ENGINE = MergeTree ORDER BY id {WINDOW}")
    topics = [f"{rig.name}-{n}" for n in range(4)]
    for n, topic in enumerate(topics):
        rig.kafka.create_topic(topic, 1)
        rig.kafka.produce(topic, [Record(b'{"id":%d}' % n)])
    routes = json.dumps([f"{topic}={odd}" for topic in topics[:2]], ensure_ascii=False)
    sink = f'table = "rest"; tables = {routes}; parallel_inserts = 2;'
    file = rig.config(EXACTLY_ONCE, topics=f"topics = {json.dumps(topics)};", sink=sink)
    rig.millrace("run", "--until-end", file)
    assert rig.rows(f"SELECT id FROM `{quoted}` ORDER BY id") == [["0"], ["1"]]
    assert rig.rows("SELECT id FROM rest ORDER BY id") == [["2"], ["3"]]


@pytest.mark.threads
@pytest.mark.parametrize("errors", ["", DEAD_LETTERS], ids=["stopping", "tolerant"])
def test_a_table_altered_by_hand_loses_nothing(rig: Rig, errors: str):
    rig.create_table("id Int64, small Int8, gone Int8", WINDOW)
    rig.create_topic()
    daemon = rig.start("run", rig.config(EXACTLY_ONCE, QUICK, errors))
    steps = [
        ("COMMENT COLUMN id 'first'", {"small": 1}),
        ("ADD COLUMN added String", {"added": "x"}),
        ("MODIFY COLUMN small Int16", {"small": 300}),
        ("DROP COLUMN gone", {"gone": 1}),
        ("MODIFY COLUMN added DEFAULT 'y'", {"added": None}),
    ]
    for n, (change, fields) in enumerate(steps):
        rig.sql(f"ALTER TABLE @table@ {change}")
        rig.produce([json.dumps({"id": n, **fields})])
        rig.wait_until(f"row {n} is stored", lambda n=n: rig.count() > n)
    rig.stop(daemon)
    stored = rig.rows("SELECT small, added FROM @table@ WHERE id > 0 ORDER BY id")
    assert stored == [["0", "x"], ["300", ""], ["0", ""], ["0", "y"]]
    assert rig.dead_letters() == []


def test_the_year_9999_is_stored_only_by_a_server_that_can_show_it(rig: Rig):
    rig.create_table("id Int64, at DateTime64(3, 'UTC')")
    rig.create_topic()
    rig.produce(['{"id":1,"at":"9999-12-31T00:00:00Z"}'])
    rig.millrace("run", "--until-end", rig.config(DEAD_LETTERS))
    last = "9999-12-31 00:00:00.000"
    able = rig.sql(f"SELECT toDateTime64('{last}', 3, 'UTC')") == last
    assert rig.rows() == ([["1", last]] if able else [])


def test_a_type_error_with_no_alter_behind_it_blocks(rig: Rig):
    prepare(rig)
    fault = rig.proxy.inject(Fault("refuse", rig.table, times=2, code=53))
    file = rig.config(DEAD_LETTERS, 'buffer = { time = "1m"; };', url=rig.proxy.url)
    run = rig.millrace("run", "--until-end", file)
    assert "mend this on the server" in run.stderr
    assert set(fault.tokens) == set(rig.proxy.tokens)
    rig.expect_ids(range(10))


def test_each_missing_thing_is_named_with_its_remedy(rig: Rig):
    rig.create_topic()
    rig.produce_ids(range(10))
    rig.sql("DROP DATABASE @database@ SYNC", database="default")
    daemon = rig.start("run", rig.config(QUICK))
    await_log(rig, daemon, "create the database")
    rig.sql("CREATE DATABASE @database@", database="default")
    await_log(rig, daemon, "create the table")
    rig.create_table(clauses=WINDOW)
    rig.wait_until("the rows are committed", lambda: rig.committed() == 10)
    rig.stop(daemon)
    rig.expect_ids(range(10))


def test_ignored_fields_and_zeros_are_counted_once_and_logged_once(rig: Rig):
    rig.create_table("id Int64, unfilled Int8", WINDOW)
    rig.create_topic()
    rig.proxy.inject(Fault("lose-reply", rig.table))
    listen = f"127.0.0.1:{free_port()}"
    daemon = rig.start("run", rig.config(QUICK, url=rig.proxy.url, top=f'listen = "{listen}";'))
    for total in (3, 6):
        rig.produce(f'{{"id":{n},"spare":1}}' for n in range(total - 3, total))
        rig.wait_until("the rows are committed", lambda total=total: rig.committed() == total)
    metrics = request("GET", f"http://{listen}/metrics")[1]
    rig.stop(daemon)
    labels = f'pipeline="{rig.name}",table="{rig.table}"'
    assert f'millrace_clickhouse_zeros_filled_total{{{labels},column="unfilled"}} 6\n' in metrics
    assert f'millrace_clickhouse_fields_ignored_total{{{labels},field="spare"}} 6\n' in metrics
    assert f'millrace_clickhouse_inserts_total{{{labels},outcome="failed"}} 1\n' in metrics
    assert (daemon.stderr.count("spare"), daemon.stderr.count("unfilled")) == (1, 1)


@pytest.mark.threads
def test_many_rows_that_only_the_server_refuses(rig: Rig):
    columns = "id Int64, x Int64 DEFAULT intDiv(1, id - 50), CONSTRAINT c CHECK id % 13 != 7"
    prepare(rig, columns, range(100))
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, DEAD_LETTERS))
    bad = {50, *range(7, 100, 13)}
    rig.expect_ids(set(range(100)) - bad)
    assert refused_ids(rig) == bad


def test_types_that_took_a_setting_to_create_need_none_afterwards(rig: Rig):
    """The copy names them, and so does an insert in which some rows need an array's default."""
    rig.sql(
        "CREATE TABLE @table@ (id Int64, long FixedString(300), few LowCardinality(Int8),"
        " n Nested(a Int8), list Array(Int8) DEFAULT [7], CONSTRAINT c CHECK id != 2)"
        f" ENGINE = MergeTree ORDER BY id {WINDOW}",
        allow_suspicious_fixed_string_types=1,
        allow_suspicious_low_cardinality_types=1,
        flatten_nested=0,
    )
    rig.create_topic()
    fields = {"long": "x", "few": 1, "n": [{"a": 1}]}
    rig.produce(json.dumps({"id": n, "list": [n] if n else None, **fields}) for n in range(3))
    rig.proxy.inject(Fault("lose-reply", rig.table))
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, DEAD_LETTERS, url=rig.proxy.url))
    assert rig.rows("SELECT id, list FROM @table@ ORDER BY id") == [["0", "[7]"], ["1", "[1]"]]
    assert refused_ids(rig) == {2}


def test_a_dry_run_follows_a_changed_constraint(rig: Rig):
    prepare(rig, "id Int64, CONSTRAINT c CHECK id % 10 != 1")
    daemon = rig.start("run", rig.config(EXACTLY_ONCE, DEAD_LETTERS, QUICK))
    rig.wait_until("the first rows are committed", lambda: rig.committed() == 10)
    rig.sql("ALTER TABLE @table@ DROP CONSTRAINT c, ADD CONSTRAINT d CHECK id % 10 != 2")
    rig.produce_ids(range(10, 20))
    rig.wait_until("the rest are committed", lambda: rig.committed() == 20)
    rig.stop(daemon)
    assert refused_ids(rig) == {1, 12}


def test_a_dry_run_survives_a_balancer_that_ignores_sessions(rig: Rig):
    servers = [rig.use_own_clickhouse()]
    servers.append(rig.enter_context(closing(ClickHouseServer(rig.directory / "second"))))
    servers[1].query(f"CREATE DATABASE {rig.database}")
    for rig.clickhouse in servers:
        rig.create_table("id Int64, CONSTRAINT c CHECK id != 3")
    rig.create_topic()
    rig.produce_ids(range(10))
    balancer = rig.enter_context(closing(FaultProxy(*(server.url for server in servers))))
    rig.millrace("run", "--until-end", rig.config(AT_LEAST_ONCE, DEAD_LETTERS, url=balancer.url))
    assert refused_ids(rig) == {3}
    count = rig.fill("SELECT count() FROM @database@.@table@")
    assert sum(int(server.query(count)) for server in servers) == 9


def test_a_dropped_dictionary_condemns_no_row(rig: Rig):
    """Its error has the code of a bad argument, and the Null copy gives it too."""
    dictionary = (
        "CREATE DICTIONARY words (id UInt64, word String) PRIMARY KEY id"
        " SOURCE(NULL()) LAYOUT(FLAT()) LIFETIME(0)"
    )
    rig.sql(dictionary)
    prepare(rig, "id Int64, word String DEFAULT dictGet('@database@.words', 'word', toUInt64(id))")
    rig.sql("DROP DICTIONARY words", check_table_dependencies=0)
    daemon = rig.start("run", rig.config(DEAD_LETTERS, QUICK))
    await_log(rig, daemon, "words")
    rig.wait_until("the pipeline is blocked", lambda: "mend" in daemon.stderr)
    rig.sql(dictionary)
    rig.wait_until("the rows are committed", lambda: rig.committed() == 10)
    rig.stop(daemon)
    rig.sql("DROP DICTIONARY words", check_table_dependencies=0)  # the copy outlives millrace
    rig.expect_ids(range(10))


def test_a_malformed_setting_condemns_no_row(rig: Rig):
    prepare(rig)
    daemon = rig.start("run", rig.config(DEAD_LETTERS, QUICK, sink='settings = "max_threads=x";'))
    await_log(rig, daemon, "the sink's settings")
    assert (rig.committed(), rig.dead_letters()) == (0, [])


def test_settings_that_break_the_guarantee_are_refused_by_line(rig: Rig):
    sink = 'settings = ["insert_deduplicate=0"];'
    refusal = rig.millrace("check", rig.config(sink=sink), status=2).stderr
    assert "millrace.conf:" in refusal
    assert "insert_deduplicate=0 would store a retried batch twice" in refusal
    rig.millrace("check", rig.config(AT_LEAST_ONCE, sink=sink))
