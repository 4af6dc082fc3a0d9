# SPDX-License-Identifier: Apache-2.0
"""millrace check --online, and millrace preview."""

import json
import re
from pathlib import Path

import pytest
from avro_data import long, record
from inspecting import findings, from_file, result
from local import configure, pipeline

from lab import DEAD_LETTERS, EXACTLY_ONCE, SKIP, WINDOW, Record, Rig, free_port

ROW = {"id": 1, "user_name": "ada"}
FIELDS = [{"field": "id", "type": "int64"}, {"field": "user_name", "type": "string"}]
CHANGE = {"before": None, "after": ROW, "source": {"lsn": 1}, "op": "c", "ts_ms": 1}
NESTED = {"id": 1, "user": {"name": "ada"}}

# A message, and the words by which the advice on it is known.
BLANKS = {
    "envelope": ({"schema": {"type": "struct", "fields": FIELDS}, "payload": ROW}, "envelope"),
    "debezium": (CHANGE, "extract-new-record-state"),
    "both": ({"schema": None, "payload": CHANGE}, "envelope = true.*extract-new-record-state"),
    "wrapper": ({"meta": {"v": 1}, "data": ROW}, "extract-field"),
    "nested": (NESTED, "flatten"),
    "wrapped and nested": ({"data": NESTED}, "extract-field.*flatten"),
    "beside a wrapper": ({"ID": 1, "body": {"userName": "ada"}}, "flatten.*replace-field"),
    "text": (json.dumps(ROW), "parse-json"),
    "text in a field": ({"log": json.dumps(ROW)}, "extract-field.*parse-json"),
    "text beside a field": ({"id": 1, "user": '{"name":"ada"}'}, "parse-json.*flatten"),
    "spelling": ({"id": 1, "userName": "ada"}, "userName:user_name"),
}


def rows_of(report: dict) -> list[dict]:
    return [row["values"] for message in report["messages"] for row in message["rows"]]


@pytest.mark.parametrize("case", BLANKS)
def test_the_advice_on_blank_columns_works_as_pasted(rig: Rig, case: str):
    message, words = BLANKS[case]
    rig.create_table("id Int64, user_name String")
    file = from_file(rig, [json.dumps(message)])
    guessed = case == "beside a wrapper"
    verdict = "warning" if guessed else "fault"
    checked = result(rig, "check", "--online", file, status=0 if guessed else 1)
    [advice] = [one for one in findings(checked, verdict, "columns") if "nothing fills" in one]
    assert re.search(words, advice, re.DOTALL)
    assert advice in findings(result(rig, "preview", file), verdict, "columns")

    text = Path(file).read_text()
    for line in advice.splitlines():
        if line.startswith("value = "):
            text = text.replace('value = { plugin = "json"; };', line)
        elif line.startswith("transforms = "):
            text = text.replace("sink = ", f"{line} sink = ")
    mended = result(rig, "preview", rig.write("mended.conf", text))
    assert rows_of(mended) == [{"id": "1", "user_name": "ada"}]
    assert findings(mended, "fault") + findings(mended, "warning") == []


def test_a_column_that_nothing_is_meant_for_gets_no_advice(rig: Rig):
    rig.create_table("id Int64, user Tuple(name String), note String, seen DateTime DEFAULT now()")
    report = result(rig, "check", "--online", from_file(rig, [json.dumps(NESTED | {"extra": 1})]))
    unmatched, unfilled = findings(report, "warning")
    assert ": extra;" in unmatched
    assert ": note;" in unfilled


def test_preview_shows_what_the_server_would_store(rig: Rig):
    rig.create_table(
        "id UInt8, price Decimal(6, 2), note Nullable(String), tags Array(String),"
        " twice UInt16 MATERIALIZED id * 2, kind String DEFAULT concat('k', toString(id)),"
        " lonely Int8, CONSTRAINT small CHECK id < 100"
    )
    lines = [
        r'{"id":1,"price":1.239,"note":"a\tb\u001b[2J","tags":["x"],"stray":0}',
        '{"id":300}',
        '{"id":100}',
        '[{"id":2,"kind":"own"},{"id":3}]',
        "{broken",
    ]
    file = from_file(rig, lines)
    report = result(rig, "preview", file)
    outcomes = [message["outcome"] for message in report["messages"]]
    assert outcomes == ["accepted", "refused", "refused", "accepted", "refused"]
    assert report["messages"][1]["field"] == "id"
    assert "VIOLATED_CONSTRAINT" in report["messages"][2]["reason"]
    first, second, third = rows_of(report)
    assert list(first.values()) == ["1", "1.23", "a\tb\x1b[2J", "['x']", "2", "k1", "0"]
    assert (second["kind"], third["kind"], third["note"]) == ("own", "k3", None)
    [table] = report["tables"]
    assert (table["unmatched_fields"], table["unfilled_columns"]) == (["stray"], ["lonely"])
    assert "\x1b" not in rig.millrace("preview", file).stdout

    [refusal, *_] = findings(result(rig, "check", "--online", file, status=1), "fault")
    assert refusal.startswith("3 of 5 messages refused")
    tolerated = result(rig, "check", "--online", from_file(rig, lines, SKIP))
    assert findings(tolerated, "warning", "records")[0] == refusal
    assert rig.count() == 0


def test_preview_of_text_and_of_a_sink_without_tables(rig: Rig):
    rig.create_table("id Int64, word String")
    file = from_file(rig, ['1,"a,b"', "x,y"], value="string", sink='insert_format = "CSV";')
    report = result(rig, "preview", file)
    assert rows_of(report) == [{"id": "1", "word": "a,b"}]
    assert report["messages"][1]["outcome"] == "refused"

    rig.write("in.jsonl", '{"id":1.50}\n')
    to_file = 'plugin = "file"; path = "@directory@/out";'
    file = configure(rig, pipeline(source='path = "@directory@/in.jsonl";', sink=to_file))
    assert result(rig, "preview", file)["messages"][0]["records"] == ['{"id":1.50}']
    rig.millrace("check", "--online", file)
    rig.millrace("ddl", file, status=2)
    assert not (rig.directory / "out").exists()


def test_preview_starts_at_the_groups_position(rig: Rig):
    rig.create_table()
    rig.create_topic(partitions=2)
    file = rig.config()

    def ids(*flags: str) -> list[int]:
        return sorted(int(row["id"]) for row in rows_of(result(rig, "preview", file, *flags)))

    assert "no message yet" in rig.millrace("preview", file).stdout
    rig.produce_ids(range(40))
    assert ids() == list(range(10))
    assert rig.kafka.committed(rig.group, rig.topic) == [None, None]
    rig.kafka.commit(rig.group, rig.topic, [19, 5])
    assert ids("--count", "5") == [11, 13, 15, 17, 38]
    rig.kafka.commit(rig.group, rig.topic, [20, 20])
    assert "--from latest" in rig.millrace("preview", file).stdout
    assert ids("--from", "latest", "--count", "4") == [36, 37, 38, 39]
    assert "40 messages tried" in rig.millrace("check", "--online", file).stdout
    assert (rig.count(), rig.committed()) == (0, 40)
    rig.millrace("preview", file, "--count", "0", status=2)


def test_a_sample_reaches_past_aborted_transactions(rig: Rig):
    rig.create_table()
    rig.create_topic()
    producer = rig.kafka.producer({"transactional.id": rig.name})
    producer.init_transactions(60)
    for ids, end in [
        (range(100, 150), producer.abort_transaction),
        (range(5), producer.commit_transaction),
    ]:
        producer.begin_transaction()
        for n in ids:
            producer.produce(rig.topic, f'{{"id":{n}}}')
        producer.flush(60)
        end(60)
    file = rig.config()
    rig.wait_until("the commit shows", lambda: len(rig.kafka.read(rig.topic)) == 5)
    report = result(rig, "preview", file, "--count", "3")
    assert [row["id"] for row in rows_of(report)] == ["0", "1", "2"]


def test_check_leads_from_nothing_to_ready_and_creates_nothing(rig: Rig):
    router = '{ plugin = "regex-router"; regex = "(.*)"; replacement = "$1_v2"; }'
    file = rig.config(
        EXACTLY_ONCE, DEAD_LETTERS, f"transforms = ({router});", sink="evolve = true;"
    )
    rig.table += "_v2"

    def fault() -> str:
        [only] = findings(result(rig, "check", "--online", file, status=1), "fault")
        return only

    assert "create the topic" in fault()
    rig.create_topic()
    assert f"{rig.table} does not exist" in fault()
    rig.create_table()
    rig.sql(re.search(r"ALTER TABLE .*= \d+", fault())[0])
    rig.produce(['{"id":1,"fresh":"x"}'])
    assert findings(result(rig, "check", "--online", file), "warning") == []
    [table] = result(rig, "preview", file)["tables"]
    assert (table["new_columns"], table["unmatched_fields"]) == ({"fresh": "Nullable(String)"}, [])

    assert [topic for topic in rig.kafka.topics() if topic.startswith(rig.name)] == [rig.topic]
    groups = rig.kafka.admin.list_consumer_groups().result().valid
    assert rig.group not in [group.group_id for group in groups]
    assert (rig.sql("SHOW TABLES"), len(rig.rows("DESCRIBE @table@"))) == (rig.table, 1)
    assert rig.count() == 0


def test_each_server_that_is_down_is_named(rig: Rig):
    ports = [free_port() for _ in range(3)]
    avro = f'plugin = "avro"; registry = "http://u:hush@127.0.0.1:{ports[1]}";'
    text = Path(rig.config(value=avro, url=f"http://u:hush@127.0.0.1:{ports[2]}")).read_text()
    file = rig.write("down.conf", text.replace(rig.kafka.brokers, f"127.0.0.1:{ports[0]}"))
    faults = findings(result(rig, "check", "--online", file, status=1), "fault")
    for port, fault in zip(ports, faults, strict=True):
        assert f":{port}" in fault
        assert "; check that" in fault
        assert "hush" not in fault


def test_a_registry_and_a_spare_url(rig: Rig):
    rig.create_table("id Int64", WINDOW)
    rig.create_topic()
    schema = rig.registry.register("ids", json.dumps(record(id="long")))
    rig.kafka.produce(rig.topic, [Record(schema.prefix + long(7))])
    urls = [f"http://127.0.0.1:{free_port()}", rig.clickhouse.url]
    file = rig.config(value='plugin = "avro"; registry = "@registry@";', url=urls)
    [warning] = findings(result(rig, "check", "--online", file), "warning", "login")
    assert urls[0] in warning
    assert rows_of(result(rig, "preview", file)) == [{"id": "7"}]
    rig.registry.authorization = "Basic other"
    assert findings(result(rig, "check", "--online", file, status=1), "fault", "registry")


def test_grants(rig: Rig):
    grants = {"looker": "SHOW", "writer": "INSERT"}
    rig.use_own_clickhouse(
        users="".join(
            f"<{user}><password/><profile>default</profile><grants><query>"
            f"GRANT {grant} ON {rig.database}.*</query></grants></{user}>"
            for user, grant in grants.items()
        )
    )
    rig.create_table("id Int64, at Date, note Nullable(String), n Int8 DEFAULT id + 1, z Int8")
    note = "long " * 30000
    lines = ['{"id":1,"at":"2025-03-14"}', json.dumps({"note": note})]

    file = from_file(rig, lines, sink='user = "looker"; evolve = true;')
    faults = findings(result(rig, "check", "--online", file, status=1), "fault", "grants")
    assert [re.search("run GRANT (.*) ON", one)[1] for one in faults] == [
        "INSERT",
        "ALTER ADD COLUMN",
    ]

    file = from_file(rig, lines, sink='user = "writer";')
    assert findings(result(rig, "check", "--online", file), "warning", "dry run")
    report = result(rig, "preview", file)
    first, second = rows_of(report)
    assert first == {"id": "1", "at": "2025-03-14", "note": None, "n": "id + 1", "z": "0"}
    assert second["note"] == note
    assert findings(report, "warning", "preview")
    assert "CREATE TABLE" in rig.millrace("ddl", file).stdout

    rig.sql("CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT id FROM @table@")
    [fault] = findings(result(rig, "check", "--online", file, status=1), "fault")
    assert "run GRANT SELECT ON" in fault


@pytest.mark.parametrize("suffix", ["json", "properties"])
def test_a_connect_file_gets_advice_in_its_own_syntax(rig: Rig, suffix: str):
    rig.create_topic()
    rig.produce([json.dumps({"schema": None, "payload": {"data": NESTED}})])
    host, port = rig.clickhouse.url.removeprefix("http://").split(":")
    settings = {
        "name": "@name@",
        "connector.class": "com.clickhouse.kafka.connect.ClickHouseSinkConnector",
        "topics": "@topic@",
        "hostname": host,
        "port": port,
        "ssl": "false",
        "database": "@database@",
        "value.converter": "org.apache.kafka.connect.json.JsonConverter",
        "value.converter.schemas.enable": "false",
    }
    worker = ("--worker", rig.write("worker.properties", "bootstrap.servers=@brokers@\n"))

    def write() -> str:
        plain = "".join(f"{key}={value}\n" for key, value in settings.items())
        return rig.write(f"sink.{suffix}", json.dumps(settings) if suffix == "json" else plain)

    assert "schemas.enable" in rig.millrace("ddl", write(), *worker).stderr
    rig.create_table("id Int64, user_name String", WINDOW)
    checked = result(rig, "check", "--online", write(), *worker, status=1)
    _, *lines = findings(checked, "fault", "columns")[0].splitlines()
    if suffix == "json":
        settings |= json.loads("{" + "".join(lines).rstrip(",") + "}")
    else:
        settings |= dict(line.split("=") for line in lines)
    rig.millrace("check", "--online", write(), *worker)
    assert rows_of(result(rig, "preview", write(), *worker)) == [{"id": "1", "user_name": "ada"}]


def test_the_keepermap_ledger_is_read_and_not_created(rig: Rig):
    rig.use_keeper()
    rig.create_table("id Int64", WINDOW)
    rig.create_topic()
    rig.produce_ids(range(3))
    file = rig.config('ledger = "keepermap";', sink='state_path = "/@name@";')
    assert findings(result(rig, "check", "--online", file), "ok", "ledger")
    assert rig.sql("SHOW TABLES") == rig.table
    rig.sql("CREATE TABLE connect_state (n Int8) ENGINE = Memory")
    assert findings(result(rig, "check", "--online", file, status=1), "fault", "ledger")
