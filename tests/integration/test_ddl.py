# SPDX-License-Identifier: Apache-2.0
"""millrace ddl: what it prints is run, and must then store the records unaltered."""

import json
import re
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from random import Random

import pytest
from avro_data import logical, long, record, sized, unscaled
from debezium_data import History, Postgres, SqlServer, message
from inspecting import from_file

from lab import EXACTLY_ONCE, Record, Rig

NAMES = [
    *(
        "a",
        "A",
        "b",
        "a.b",
        "a.c",
        "a.b.c",
        "n.x",
        "n.y",
        "keys",
        "values",
        "size",
        "size0",
        "null",
    ),
    *("a.null", "a.size0", "b.size", "_row_exists", "_part", "1", "select", "é世", "two words"),
    *("back`tick", "quo'te", 'dou"ble', "back\\slash", "new\nline", "); DROP TABLE t; --", "{x}"),
]


def create(rig: Rig, file: str, *flags: str) -> dict[str, str]:
    """Runs the statement, and returns the type of each column."""
    rig.sql(rig.millrace("ddl", file, *flags).stdout)
    described = rig.sql("DESCRIBE @table@ FORMAT JSONEachRow", print_pretty_type_names=0)
    return {one["name"]: one["type"] for one in map(json.loads, described.splitlines())}


def scalar(random: Random) -> Callable[[], object]:
    def moment() -> datetime:
        return datetime.fromtimestamp(random.randrange(-(10**9), 4 * 10**9), UTC)

    def number(digits: int, scale: int) -> Decimal:
        return Decimal(f"{random.randrange(-(10**digits), 10**digits)}e{-scale}")

    digits, scale = random.choice([2, 9, 15, 18, 19, 30, 50, 80]), random.choice([0, 2, 17, 40])
    return random.choice(
        [
            lambda: number(digits, 0),
            lambda: number(digits, scale),
            lambda: number(2, random.randint(-330, 330)),
            lambda: Decimal(random.randrange(2**64)),
            lambda: Decimal(repr(random.random())),
            lambda: random.random() < 0.5,
            lambda: "".join(random.choices("ab\\'\"\n\0é世 7", k=random.randrange(5))),
            lambda: str(uuid.UUID(int=random.getrandbits(128))),
            lambda: f"{random.getrandbits(128):032X}",
            lambda: moment().date().isoformat(),
            lambda: moment().isoformat(),
            lambda: moment().strftime(f"%Y-%m-%d %H:%M:%S.{random.randrange(10**6):06}"),
            lambda: random.choice(["0001-01-01", "9999-12-31T23:59:59Z", "2025-02-30", "007", ""]),
        ]
    )


def fields(random: Random, names: list[str], depth: int) -> Callable[[], dict]:
    makers = {name: kind(random, depth + 1) for name in names}
    gaps = {name: random.choice([0, 0, 0.3]) for name in names}
    return lambda: {name: makers[name]() for name in names if random.random() >= gaps[name]}


def kind(random: Random, depth: int) -> Callable[[], object]:
    choice = random.random() if depth < 4 else 1
    if choice < 0.15:
        item = kind(random, depth + 1)
        return lambda: [item() for _ in range(random.randrange(4))]
    if choice < 0.3:
        pool = random.choice([NAMES, ["p", "q", "P", "size", "two words", "back`tick"]])
        return fields(random, random.sample(pool, random.randrange(5)), depth)
    if choice < 0.5:
        usual = kind(random, depth + 1)
        other = kind(random, depth + 1) if choice < 0.4 else lambda: None
        return lambda: usual() if random.random() < 0.8 else other()
    return scalar(random)


def dump(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{','.join(f'{json.dumps(k)}:{dump(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(map(dump, value))}]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value)


def load(text: str) -> object:
    return json.loads(text, parse_int=Decimal, parse_float=Decimal)


def is_same(sent: object, stored: object) -> bool:
    if isinstance(stored, dict) and (sent is None or isinstance(sent, dict)):
        own = sent or {}
        return own.keys() <= stored.keys() and all(is_same(own.get(k), stored[k]) for k in stored)
    if isinstance(stored, list) and (sent is None or isinstance(sent, list)):
        return len(sent or []) == len(stored) and all(map(is_same, sent or [], stored))
    if isinstance(stored, str) and not isinstance(sent, str):
        return sent is not None and load(stored) == sent
    if isinstance(stored, str) and stored != sent:
        written = datetime.fromisoformat(sent)
        return written.replace(tzinfo=written.tzinfo or UTC) == datetime.fromisoformat(stored)
    return type(sent) is type(stored) and sent == stored


@pytest.mark.parametrize("seed", range(8))
def test_random_records_are_stored_unaltered(rig: Rig, seed: int):
    random = Random(seed)
    names = random.sample(NAMES, 20) + [f"f{n}" for n in range(30)]
    make = fields(random, names, 0)
    records = [{"row": Decimal(n)} | make() for n in range(60)]
    file = from_file(rig, map(dump, records))
    columns = create(rig, file)
    assert sum("String" not in kind for kind in columns.values()) > 10
    rig.millrace("run", "--until-end", file)
    rig.sql("OPTIMIZE TABLE @table@ FINAL")

    text = rig.sql(
        "SELECT * FROM @table@ ORDER BY row FORMAT JSONEachRow",
        date_time_output_format="iso",
        output_format_json_quote_64bit_integers=0,
    )
    for sent, line in zip(records, text.split("\n"), strict=True):
        stored = load(line)
        for name in sent.keys() | set(names):
            column = name if name in stored else name.upper()
            assert is_same(sent.get(name), stored[column]), (name, columns[column])


def test_the_types_of_plain_json(rig: Rig):
    cases = {
        "Int64": ["1", "-2"],
        "UInt64": ["1", str(2**64 - 1)],
        "Int128": ["-1", str(2**64 - 1)],
        "Float64": ["1", "19.99"],
        "Decimal(38, 18)": ["0.5", "12345678901234567.89"],
        "Nullable(Bool)": ["true", "null"],
        "UUID": [f'"{uuid.UUID(int=1)}"'] * 2,
        "Date32": ['"2025-03-14"', '"1950-01-01"'],
        "DateTime64(9, 'UTC')": ['"2025-03-14T09:26:53+02:00"', '"2025-03-14 09:26:53.1234567"'],
        "Array(Tuple(a Int64, b Nullable(String)))": ['[{"a":1}]', '[{"a":2,"b":""}]'],
        "Map(String, Int64)": ['{"a.b":1}', '{"c":2}'],
        "String": ["1", '"one"'],
    }
    lines = [
        "{" + "".join(f'"f{n}":{pair[row]},' for n, pair in enumerate(cases.values()))
        for row in (0, 1)
    ]
    lines = [line + '"created_at":1741944413589,"":1}' for line in lines]
    notes = rig.millrace("ddl", from_file(rig, lines)).stderr
    assert 'field "" is left out' in notes
    units = re.search(r'time_units = \["created_at=ms"\]', notes)[0]
    columns = create(rig, from_file(rig, lines, sink=f"{units};"))
    assert list(columns.values()) == [*cases, "DateTime64(3, 'UTC')"]


def test_a_container_that_may_be_missing_has_a_default(rig: Rig):
    whole = '{"id":1,"at":{"x":1,"tags":["a"],"in":{"y":"b"},"by":{"a.b":1}},"list":[1]}'
    file = from_file(rig, [whole, '{"id":2}', '{"id":3,"at":null,"list":null}'])
    create(rig, file)
    assert "zero" not in rig.millrace("run", "--until-end", file).stderr
    empty = ["(NULL,[],(NULL),{})", "[]"]
    assert rig.rows("SELECT at, list FROM @table@ ORDER BY id")[1:] == [empty, empty]


AVRO = record(
    id="int",
    note=["null", "string"],
    price=logical("bytes", "decimal", precision=10, scale=2),
    at=logical("long", "timestamp-micros"),
    kind={"type": "enum", "name": "Kind", "symbols": ["A", "B"]},
    either=["string", "long"],
    spot=["null", record("Spot", x="float", next=["null", "Spot"])],
    counts={"type": "map", "values": "long"},
)
PROTO = """syntax = "proto3"; import "google/protobuf/timestamp.proto";
message M { uint32 id = 1; repeated string tags = 2; google.protobuf.Timestamp at = 3;
            oneof pay { string card = 4; sint64 cash = 5; } }"""
JSON_SCHEMA = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "price": {"type": "number"}},
    "required": ["id"],
}
SCHEMAS = {
    "avro": (
        ("AVRO", json.dumps(AVRO)),
        long(7) + long(0) + unscaled(150) + long(1) + long(1) + long(0) + sized("s") + b"\0\0",
        "Int32; Nullable(String); Decimal(10, 2); DateTime64(6, 'UTC'); LowCardinality(String); "
        "Variant(Int64, String); Tuple(x Nullable(Float32), next Nullable(String)); "
        "Map(String, Int64)",
    ),
    "protobuf": (
        ("PROTOBUF", PROTO),
        b"\0\x08\x07",
        "UInt32; Array(String); Nullable(DateTime64(9, 'UTC')); Nullable(String); Nullable(Int64)",
    ),
    "json-schema": (("JSON", json.dumps(JSON_SCHEMA)), b'{"id":7}', "Int64; Nullable(Float64)"),
}


@pytest.mark.parametrize("converter", SCHEMAS)
def test_a_schema_gives_one_table_with_and_without_messages(rig: Rig, converter: str):
    (kind, text), body, types = SCHEMAS[converter]
    rig.create_topic()
    value = f'plugin = "{converter}"; registry = "{rig.registry.url}";'
    file = rig.config(EXACTLY_ONCE, value=value)
    assert "produce a message" in rig.millrace("ddl", file, status=1).stderr

    schema = rig.registry.register(f"{rig.topic}-value", text, kind)
    assert "; ".join(create(rig, file).values()) == types
    foreseen = rig.children[-1].stdout
    rig.kafka.produce(rig.topic, [Record(schema.prefix + body)])
    assert rig.millrace("ddl", file).stdout == foreseen
    rig.millrace("run", "--until-end", file)
    rig.expect_ids([7])


def test_every_routed_table_fits_the_first_and_the_last_records(rig: Rig):
    rig.create_topic(partitions=2)
    rig.produce(json.dumps({"to": "ab"[n % 3 % 2], "id": n}) for n in range(100))
    rig.produce(['{"to":"b","id":100,"late":true}', "{broken"])
    file = rig.config('transforms = ({ plugin = "extract-topic"; field_name = "to"; });')
    child = rig.millrace("ddl", file, "--count", "10", "--json")
    statements = {one["table"]: one["statement"] for one in json.loads(child.stdout)}
    late = {table.split(".")[1]: "`late`" in text for table, text in statements.items()}
    assert late == {"a": False, "b": True}
    assert "would fit no table" in child.stderr


@pytest.mark.parametrize(("database", "version"), [(Postgres, "UInt64"), (SqlServer, "UInt128")])
def test_a_mirror_of_change_events(rig: Rig, database, version: str):
    history = History(database, 1, statements=60)
    rig.create_topic()
    rig.kafka.produce(rig.topic, [message(value, {"id": key}) for key, value in history.events])
    assert "debezium = true" in rig.millrace("ddl", rig.config()).stderr

    file = rig.config(EXACTLY_ONCE, sink="debezium = true;")
    assert create(rig, file)["_version"] == version
    assert "ReplacingMergeTree(`_version`, `is_deleted`)\nORDER BY `id`" in rig.children[-1].stdout
    rig.millrace("check", "--online", file)
    rig.millrace("run", "--until-end", file)
    assert [int(n) for [n] in rig.rows("SELECT id FROM @table@ FINAL ORDER BY id")] == sorted(
        history.table
    )


def test_engines_and_keys(rig: Rig):
    file = from_file(rig, ['{"id":1,"n":2}', '{"n":3}'])
    for flags, expected in {
        "--engine ReplacingMergeTree": "ReplacingMergeTree ORDER BY id SETTINGS allow_nullable_key",
        "--engine ReplacingMergeTree(n) --order-by n,id": "ReplacingMergeTree(n) ORDER BY (n, id)",
        "--engine Null": "Null",
    }.items():
        create(rig, file, *flags.split())
        engine = rig.sql("SELECT engine_full FROM system.tables WHERE name = '@table@'")
        assert engine.replace("`", "").startswith(expected)
        rig.sql("DROP TABLE @table@")

    change = json.dumps({"op": "c", "source": {"lsn": 1}, "after": {"n": 1}})
    file = from_file(rig, [change], sink="debezium = true;")
    assert "--order-by" in rig.millrace("ddl", file, status=2).stderr


@pytest.mark.parametrize(("layout", "line"), [("CSV", '7,"a,b"'), ("JSON", '{"n":7,"s":"a,b"}')])
def test_text_that_the_server_parses(rig: Rig, layout: str, line: str):
    file = from_file(rig, [line], value="string", sink=f'insert_format = "{layout}";')
    create(rig, file)
    rig.millrace("run", "--until-end", file)
    assert rig.rows() == [["7", "a,b"]]


def test_a_cluster_gets_a_replicated_table(rig: Rig):
    replicas = "".join(f"<replica><host>127.0.0.1</host><port>{n}</port></replica>" for n in (1, 2))
    rig.use_own_clickhouse(
        config=f"<remote_servers><main><shard>{replicas}</shard></main></remote_servers>"
        "<macros><cluster>main</cluster><shard>1</shard><replica>one</replica></macros>"
    )
    file = from_file(rig, ['{"id":1}'])
    statement = rig.millrace("ddl", file).stdout
    assert "ON CLUSTER 'main'" in statement
    assert "ReplicatedMergeTree('/clickhouse/tables/{shard}/{database}/{table}'" in statement
    rig.sql(f"EXPLAIN AST {statement}")
    assert "CLUSTER" not in rig.millrace("ddl", file, "--engine", "MergeTree").stdout
