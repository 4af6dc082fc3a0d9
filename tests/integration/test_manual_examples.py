# SPDX-License-Identifier: Apache-2.0
"""Runs each configuration that the manual shows, and the commands in millrace(1)."""

import json
import re
import shlex

import avro_data
import local
import pytest
import running

from lab import WINDOW, Record, Rig

pytestmark = pytest.mark.plain

PAGES = {page.stem: page.read_text() for page in sorted(local.TOP.glob("man/*.md"))}
FENCED = re.compile(
    r"^```\n(\w+ = [^`]*)^```$(?:\s+turns\s+`([^`]+)`\s+into\s+`([^`]+)`)?", re.MULTILINE
)
IN_A_TABLE = re.compile(r"`(\w+ = \{[^`]*\};)`")

FILES = {
    "source": '{ plugin = "file"; path = "in.jsonl"; }',
    "value": '"json"',
    "sink": '{ plugin = "file"; path = "out.jsonl"; }',
}
SERVERS = {
    "source": '{ plugin = "kafka"; brokers = "@brokers@"; topics = ["@topic@"]; }',
    "value": '"json"',
    "sink": '{ plugin = "clickhouse"; url = "@url@"; }',
}
# The shared servers have no TLS, and every test has names of its own on them.
IN_THE_LAB = {
    r"localhost:9092|kafka-\d:9092": "@brokers@",
    r"http://localhost:8123|https://ch\d:8443": "@url@",
    "http://localhost:8081": "@registry@",
    "security.protocol=ssl": "security.protocol=plaintext",
    r'"orders(?=["-])': '"@name@',
    '"refunds"': '"@name@-refunds"',
    "=orders": "=@name@",
    r'(database|user) = "\w+";': "",
    'plugin = "clickhouse";': 'plugin = "clickhouse"; database = "@database@"; user = "@login@";',
}
ROW = b'{"id":7}'
AVRO = avro_data.record(id="long")
PROTO = 'syntax = "proto3"; message Order { int64 id = 1; }'
NOVEMBER_2023_MS = 1_700_000_000_000


def examples() -> list[tuple[str, str, str, str]]:
    """The page and the text, then its input and output if the page gives them."""
    found = []
    for page, text in PAGES.items():
        found += [(page, *example) for example in FENCED.findall(text)]
        rows = (IN_A_TABLE.findall(line) for line in text.splitlines() if line.startswith("|"))
        found += [(page, "\n".join(row), "", "") for row in rows if row]
    return found


def around(example: str, stages: dict[str, str]) -> str:
    if "pipelines = " in example:
        return example
    lacking = [
        f"{key} = {text};"
        for key, text in stages.items()
        if not re.search(rf"^{key} = ", example, re.MULTILINE)
    ]
    return f'pipelines = ({{ name = "@name@"; {" ".join(lacking)}\n{example} }});'


def in_the_lab(rig: Rig, text: str) -> str:
    rig.placeholders["login"] = rig.clickhouse.user or "default"
    if "password" not in text:
        text = text.replace(
            '"clickhouse";', '"clickhouse"; password = "${env:CLICKHOUSE_PASSWORD}";'
        )
    for shown, real in IN_THE_LAB.items():
        text = re.sub(shown, real, text)
    return text.replace("127.0.0.1:8083", "127.0.0.1:0")


def environment(rig: Rig) -> dict[str, str]:
    return {"CLICKHOUSE_PASSWORD": rig.clickhouse.password, **running.own_places(rig)}


@pytest.mark.parametrize(
    ("example", "given", "expected"),
    [pytest.param(*rest, id=page) for page, *rest in examples() if rest[1]],
)
def test_an_example_gives_what_it_says(rig: Rig, example: str, given: str, expected: str) -> None:
    rig.write("in.jsonl", "".join(f"{line}\n" for line in re.split(r"(?<=\}) (?=\{)", given)))
    rig.millrace("run", "--until-end", rig.write("example.conf", around(example, FILES)))
    assert " ".join(local.output(rig).splitlines()) == expected


def write_files(rig: Rig) -> None:
    files = {
        "orders.jsonl": ROW + b"\n",
        "orders.avro": avro_data.header(AVRO) + avro_data.block([avro_data.long(7)]),
        "order.avsc": json.dumps(AVRO).encode(),
        "protos/shop/v1/order.proto": PROTO.encode(),
    }
    for name, contents in files.items():
        (rig.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (rig.directory / name).write_bytes(contents)


def message_for(rig: Rig, example: str) -> bytes:
    """The record whose id is 7, as the example's converter wants it."""
    schema = {"type": "object", "properties": {"id": {"type": "integer"}}}
    formats = {
        '"avro"': ("AVRO", json.dumps(AVRO), b"", avro_data.long(7)),
        '"protobuf"': ("PROTOBUF", PROTO, b"\0", b"\x08\x07"),
        '"json-schema"': ("JSON", json.dumps(schema), b"", ROW),
    }
    for name, (kind, text, index, datum) in formats.items():
        if name in example and "registry" in example:
            return rig.registry.register("orders", text, kind).prefix + index + datum
        if name in example:
            return datum
    return ROW


@pytest.mark.parametrize(
    "example", [pytest.param(text, id=page) for page, text, given, _ in examples() if not given]
)
def test_an_example_stores_a_record(rig: Rig, example: str) -> None:
    write_files(rig)
    if 'path = "orders.' in example:
        rig.table = "orders"
    if "timestamp-router" in example:
        rig.table = f"{rig.topic}-202311"
    if "orders-v2" in example:
        rig.topic += "-v2"
    if "refunds" in example:
        rig.kafka.create_topic(f"{rig.name}-refunds", 1)
    rig.sql(f"CREATE TABLE `@table@` (id Int64) ENGINE = MergeTree ORDER BY id {WINDOW}")
    rig.create_topic()
    rig.kafka.produce(rig.topic, [Record(message_for(rig, example), timestamp=NOVEMBER_2023_MS)])

    file = rig.write("example.conf", in_the_lab(rig, around(example, SERVERS)))
    rig.millrace("run", "--until-end", file, env=environment(rig))
    stored = local.output(rig) or rig.sql("SELECT id FROM `@table@` FORMAT JSONEachRow")
    assert json.loads(stored) == json.loads(ROW)


def shown(start: str) -> list[str]:
    """The lines of the block in millrace(1) that begins so."""
    blocks = re.findall(r"^```\w*\n(.*?)^```$", PAGES["millrace.1"], re.MULTILINE | re.DOTALL)
    (block,) = (text for text in blocks if text.startswith(start))
    return block.splitlines()


def arguments(rig: Rig, command: str) -> list[str]:
    return shlex.split(command.removeprefix("$ ").replace("orders:", f"{rig.topic}:"))[1:]


def test_offsets_and_skip(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic(partitions=2)
    values = [b"bad" if n == 137 else b'{"id":%d}' % n for n in range(420)]
    rig.kafka.produce(rig.topic, (Record(v, partition=n // 400) for n, v in enumerate(values)))
    file = rig.config(file="orders.conf")
    rig.millrace("offsets", file, "reset", "--partition", "0", "--to", "137", "--execute")

    command, *table = shown("$ millrace offsets")
    printed = rig.millrace(*arguments(rig, command)).stdout.replace(rig.topic, "orders")
    assert [line.split() for line in printed.splitlines()] == [line.split() for line in table]

    (command,) = shown("millrace run --skip")
    child = rig.start(*arguments(rig, command))
    rig.wait_until("all is committed", lambda: rig.committed() == 420)
    rig.stop(child)
    rig.expect_ids(range(138, 420))


def test_check(rig: Rig) -> None:
    (line,) = shown("orders.conf:")
    rig.config(sink='pasword = "x";', file="orders.conf")
    printed = rig.millrace("check", "orders.conf", status=2).stderr
    assert re.sub(r":\d+:", ":", line) in re.sub(r":\d+:", ":", printed)


def test_status(rig: Rig) -> None:
    """Its figures, names and paths differ from run to run. Its words and their order may not."""
    command, *lines = shown("$ millrace status")
    text = re.escape(" ".join(" ".join(lines).split()))
    for sample, pattern in {
        r"\.\.\.": ".*",
        r"/etc/millrace/shop\.conf": r"\S+",
        r"shop\.orders": r"\S+",
        r"3\ h": r"\d+ \w+",
        r"4\ min": r"\d+ \w+",
    }.items():
        text = text.replace(sample, pattern)
    expected = re.compile(
        re.sub(r"\d+", r"\\d+", text).replace(r"http://\d+\.\d+\.\d+\.\d+:\d+", r"\S+")
    )

    rig.create_table(clauses=WINDOW)
    files = []
    for name, table in (("clicks", rig.table), ("orders", "orders")):
        topic = f"{rig.name}-{name}"
        rig.kafka.create_topic(topic, 1)
        rig.kafka.produce(topic, [Record(ROW)])
        source = f'topics = ["{topic}"]; group = "{topic}";'
        rig.placeholders["name"] = name
        files.append(
            rig.config(topics=source, sink=f'table = "{table}";', top=running.LISTEN, file=name)
        )
    child = rig.start("run", *files, env=running.own_places(rig))
    rig.wait_until(
        "status reads as the manual shows it",
        lambda: expected.fullmatch(
            " ".join(running.status(rig, *arguments(rig, command)[1:]).stdout.split())
        ),
    )
    rig.stop(child)
