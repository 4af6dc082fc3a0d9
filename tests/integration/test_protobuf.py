# SPDX-License-Identifier: Apache-2.0
"""Protobuf from Kafka into ClickHouse, and the converter's options."""

import json
import os

from google.protobuf import text_format
from local import configure, output
from protos import Compiled

from lab import DEAD_LETTERS, Record, Rig

REGISTERED = 'plugin = "protobuf"; registry = "@registry@";'
PROTO3 = 'syntax = "proto3";\n'


def encode(kind, text: str) -> bytes:
    return text_format.Parse(text, kind()).SerializeToString()


def store(rig: Rig, proto: str, columns: str, *texts: str, value: str = "", sink: str = "") -> str:
    """Sends each text as a Row, and returns the log."""
    kind = Compiled(rig.directory, {"row.proto": proto}).type("Row")
    prefix = rig.registry.register("row", proto, "PROTOBUF").prefix + b"\0"
    rig.sql(
        f"CREATE TABLE @table@ (id Int32, {columns}) ENGINE = MergeTree ORDER BY id",
        allow_experimental_nullable_tuple_type=1,
        allow_suspicious_variant_types=1,
    )
    rig.create_topic()
    rig.produce(prefix + encode(kind, f"id: {n} {text}") for n, text in enumerate(texts))
    file = rig.config(DEAD_LETTERS, value=REGISTERED + value, sink=sink)
    return rig.millrace("run", "--until-end", file).stderr


def column(rig: Rig, expression: str) -> list[str]:
    return rig.sql(f"SELECT {expression} FROM @table@ ORDER BY id FORMAT TSVRaw").split("\n")


def reasons(rig: Rig) -> list[str]:
    headers = (dict(letter.headers) for letter in rig.dead_letters())
    return [one["__connect.errors.exception.message"].decode() for one in headers]


def test_oneofs(rig: Rig):
    names = ["apart", "variant", "tuple", "text", "unused"]
    oneofs = "".join(
        f"oneof {name} {{ int32 {name}_i = {n}1; int64 {name}_l = {n}2; Tag {name}_t = {n}3; }}"
        for n, name in enumerate(names, 1)
    )
    log = store(
        rig,
        f"""{PROTO3} message Row {{ int32 id = 1; {oneofs} repeated Tag tags = 2; Tag tag = 3;
              message Tag {{ oneof kind {{ string word = 1; Tag inner = 2; }} }} }}""",
        """apart_i Nullable(Int32), apart_t Nullable(Tuple(word Nullable(String))), text String,
           variant Variant(Int32, Int64, String), tags Nested(kind String), tag String,
           tuple Tuple(tuple_i Nullable(Int32), tuple_l Nullable(Int64),
                       tuple_t Tuple(kind Nullable(String)))""",
        "apart_i: 0 variant_i: 1 tuple_i: 0 text_i: 3 tags { word: 'a' } tags {}",
        "apart_t {} variant_l: 1 tuple_t { word: 'w' } text_t { word: 'x' } unused_l: 1",
        "tag { inner { inner { word: 'once' } } }",
        sink='settings = ["allow_experimental_nullable_tuple_type=1"];',
    )
    assert column(rig, "(apart_i, apart_t)") == ["(0,NULL)", "(NULL,(NULL))", "(NULL,NULL)"]
    assert column(rig, "variantType(variant)") == ["Int32", "Int64", "None"]
    assert column(rig, "tuple") == ["(0,NULL,(NULL))", "(NULL,NULL,('w'))", "(NULL,NULL,(NULL))"]
    assert column(rig, "(text, tags.kind)")[0] == "('3',['a',''])"
    assert column(rig, "text")[1] == '{"word":"x"}'
    assert column(rig, "tag")[2] == '{"inner":{"inner":{"word":"once"}}}'
    ignored = [line for line in log.splitlines() if "ignored" in line]
    assert len(ignored) == 1
    assert "unused_l" in ignored[0]


def test_well_known_types(rig: Rig):
    imports = ["any", "duration", "empty", "struct", "timestamp", "wrappers"]
    store(
        rig,
        PROTO3
        + "".join(f'import "google/protobuf/{name}.proto";' for name in imports)
        + """import "google/type/date.proto";
          message Row { int32 id = 1; google.protobuf.Timestamp at = 2; google.type.Date day = 3;
            google.protobuf.Duration took = 4; google.protobuf.Any any = 5;
            google.protobuf.Empty nothing = 6; google.protobuf.Struct attributes = 7;
            google.protobuf.Value loose = 8; repeated google.protobuf.Int32Value boxes = 9; }""",
        """at DateTime64(9, 'UTC'), day Date32, took Int64, nothing Nullable(String),
           any Tuple(type_url String, value String),
           attributes JSON, loose Dynamic, boxes Array(Int32)""",
        """at { seconds: -1 nanos: 999999999 } day { year: 1900 month: 1 day: 1 }
           took { seconds: -1 nanos: -5 } any { type_url: 'a/B' value: 'raw' } nothing {}
           attributes { fields { key: 'k' value { string_value: 'v' } } }
           loose { number_value: 1.5 } boxes {} boxes { value: 2 }""",
        "",
        "at { seconds: 1700000000000 }",
        "day { month: 2 day: 29 }",
        "took { seconds: 10000000000 }",
    )
    assert column(rig, "(at, day, took, any, nothing, loose, boxes)") == [
        "('1969-12-31 23:59:59.999999999','1900-01-01',-1000000005,('a/B','raw'),'{}',1.5,[0,2])",
        "('1970-01-01 00:00:00.000000000','1970-01-01',0,('',''),NULL,NULL,[])",
    ]
    assert column(rig, "attributes") == ['{"k":"v"}', "{}"]
    timestamp, day, duration = reasons(rig)
    assert "outside the years 1 to 9999" in timestamp
    assert '{"year":0,"month":2,"day":29} does not fit Date32' in day
    assert "does not fit Int64" in duration


def test_presence_defaults_and_unknown_labels(rig: Rig):
    store(
        rig,
        """edition = "2023"; enum State { NEW = 0; PAID = 1; }
           message Row { int32 id = 1; int32 unset = 2; int32 declared = 3 [default = 7];
             int32 plain = 4 [features.field_presence = IMPLICIT];
             State label = 5; State listed = 6 [default = PAID]; repeated State all = 7; }""",
        """unset Int32 DEFAULT 9, declared Int32 DEFAULT 9, plain Int32 DEFAULT 9, label String,
           listed Enum('NEW', 'PAID'), all Array(Nullable(Enum('NEW', 'PAID')))""",
        "",
        "unset: 0 declared: 0 label: 5 listed: NEW",
        "listed: 2",  # the column's number for PAID
        "all: [1, 2]",
    )
    assert column(rig, "(unset, declared, plain, label, listed)") == [
        "(9,7,0,'','PAID')",
        "(0,0,0,'5','NEW')",
    ]
    assert ["no label for this number" in reason for reason in reasons(rig)] == [True, True]


def test_connects_styles(rig: Rig):
    store(
        rig,
        f"""{PROTO3} enum State {{ NEW = 0; PAID = 1; }}
            message Row {{ int32 id = 1; State state = 2; oneof pick {{ string word = 3; }}
                          State newer = 4; }}""",
        "state Int8, pick_0 Tuple(word Nullable(String)), newer Enum8('SENT' = 2)",
        "state: PAID word: 'w' newer: 2",
        value="enum_numbers = true; oneof_suffix = true;",
    )
    assert column(rig, "(state, pick_0, newer)") == ["(1,('w'),'SENT')"]


def test_versions_mix_and_bad_messages_say_what_they_are(rig: Rig):
    def register(subject: str, text: str) -> bytes:
        return rig.registry.register(subject, PROTO3 + text, "PROTOBUF").prefix

    old = register("value", "message Row { int32 id = 1; }")
    new = register("value", "message Spare {} message Row { string note = 2; int64 id = 1; }")
    key = register("key", "message Key { string name = 1; }") + b"\0"
    rig.create_table("id Int64, note String DEFAULT 'none'")
    rig.create_topic()
    records = [
        Record(old + b"\0\x08\x01", key=key + b"\x0a\x01k"),
        Record(new + b"\x02\x02\x08\x02\x12\x01n"),
        Record(b"\x08\x03", headers=[("__value_schema_id", new + b"\x02\x02")]),
        Record(old + b"\0\x08\x04\x12\x01n"),
        Record(new + b"\x02\x08\x08\x05"),
        Record(b'{"id":6}'),
        Record(new + b"\x02\x02\x10\x07"),
        Record(old + b"\0\x08\x08", key=key + b"\x0a\x01\xff"),
    ]
    rig.kafka.produce(rig.topic, records)
    file = rig.config(DEAD_LETTERS, f"key = {{ {REGISTERED} }};", value=REGISTERED)
    rig.millrace("run", "--until-end", file)

    assert rig.rows() == [["1", "none"], ["2", "n"], ["3", ""], ["4", "none"]]
    indexes, text, wire, bad_key = reasons(rig)
    assert "no message at the indexes [4]" in indexes
    assert "JSON" in text
    assert "note" in wire
    assert "declared as string" in wire
    assert "not UTF-8" in bad_key


def test_a_schema_that_cannot_be_compiled_blocks(rig: Rig):
    schema = rig.registry.register("row", 'edition = "2099"; message Row {}', "PROTOBUF")
    rig.create_table()
    rig.create_topic()
    rig.produce([schema.prefix + b"\0"])
    child = rig.start("run", rig.config(DEAD_LETTERS, value=REGISTERED))
    rig.wait_until("it says why", lambda: '"2099" is not known' in child.stderr.replace("\\", ""))
    rig.stop(child)
    assert (rig.committed(), rig.dead_letters()) == (0, [])


def bare(rig: Rig, options: str) -> str:
    pipeline = f"""{{ name = "bare"; errors = {{ tolerance = "all"; }};
        source = {{ plugin = "file"; path = "in"; }};
        value = {{ plugin = "protobuf"; {options} }};
        sink = {{ plugin = "file"; path = "out.jsonl"; }}; }}"""
    return configure(rig, pipeline)


def test_bare_messages_from_text_and_from_a_descriptor_set(rig: Rig):
    files = {
        "tree/shop/money.proto": f"{PROTO3} package shop; message Money {{ int32 cents = 1; }}",
        "extra/unit.proto": f"{PROTO3} enum Unit {{ KG = 0; }}",
        "tree/shop/v1/row.proto": f"""{PROTO3} package shop.v1;
            import "tree/shop/money.proto"; import "extra/unit.proto";
            message Row {{ Money price = 2; Unit unit = 3; }}""",
    }
    compiled = Compiled(rig.directory, files)
    (rig.directory / "elsewhere").mkdir()
    (rig.directory / "extra").rename(rig.directory / "elsewhere/extra")
    (rig.directory / "in").write_bytes(b'\x12\x02\x08\x05\n{"a":1}\n\0\0\0\0\1\0\x18\x01\n')

    for options in (
        'schema_file = "tree/shop/v1/row.proto"; import_path = "elsewhere";',
        f'schema_file = "{compiled.path}"; message = "shop.v1.Row";',
    ):
        log = rig.millrace("run", "--until-end", bare(rig, options)).stderr
        assert "is this topic JSON?" in log
        assert "set registry, not schema_file" in log
    records = [json.loads(line) for line in output(rig).splitlines()]
    assert records == [{"price": {"cents": 5}, "unit": "KG"}] * 2


def test_check_finds_faults_offline(rig: Rig):
    rig.write("good.proto", PROTO3 + "package p; message A {} message B {}")
    rig.write("bad.proto", PROTO3 + "message A {\n  int32 a = 1\n}")
    rig.write("outer.proto", PROTO3 + 'import "bad.proto";')
    rig.write("lacking.proto", PROTO3 + '\nimport "gone.proto";')
    rig.write("pasted.proto", PROTO3 + "message\u00a0A {}")
    os.mkfifo(rig.directory / "pipe.proto")
    (rig.directory / "cut.desc").write_bytes(b"\n\x20\n\x01a")
    faults = {
        'schema_file = "bad.proto";': 'local.conf:5: schema_file: bad.proto:4: expected ";"',
        'schema_file = "outer.proto";': "/bad.proto:4: expected",
        'schema_file = "lacking.proto";': 'lacking.proto:3: the import "gone.proto" is not found',
        'schema_file = "none.proto";': "none.proto: cannot be read: No such file",
        'schema_file = "pasted.proto";': "0xc2 outside a string or comment; remove any no-break",
        'schema_file = "pipe.proto";': "pipe.proto declares no message",
        'schema_file = "cut.desc";': "cut.desc: not a descriptor",
        'schema_file = "good.proto";': "message is not set",
        'schema_file = "good.proto"; message = "p.C";': "which has: p.A, p.B",
        'schema_file = "good.proto"; registry = "http://127.0.0.1:1";': "but not both",
        'message = "A"; registry = "http://127.0.0.1:1";': "go with schema_file",
        "": "set either registry",
    }
    for options, fault in faults.items():
        assert fault in rig.millrace("check", bare(rig, options), status=2).stderr
    rig.millrace("check", bare(rig, 'schema_file = "good.proto"; message = "B";'))
