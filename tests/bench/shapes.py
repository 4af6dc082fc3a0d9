# SPDX-License-Identifier: Apache-2.0
"""The kinds of message that produce.c generates, and the table that each one fills."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    number: str  # SQL for what the generator adds to the column's checksum

    def __str__(self) -> str:
        return f"{self.name} {self.type}"


def _hashed(name: str, type: str, value: str = "") -> Column:
    """A column whose checksum is of its JSON text, as message.c has it."""
    return Column(name, type, f"xxHash64(toJSONString({value or name}))")


def _optional(name: str, type: str) -> Column:
    number = f"if({name} IS NULL, 0, xxHash64(toJSONString(assumeNotNull({name}))))"
    return Column(name, f"Nullable({type})", number)


@dataclass(frozen=True)
class Shape:
    name: str  # as produce.c has it
    columns: list[Column]
    order: str
    format: str = "json"
    schema_file: str = ""
    # For an envelope: the path of the field that fills each column.
    paths: Mapping[str, str] = field(default_factory=dict)
    table_settings: Sequence[str] = ()
    more_columns: Sequence[str] = ()  # which the checksum of another covers

    @property
    def schema(self) -> str:
        return Path(__file__).with_name(self.schema_file).read_text()

    @property
    def structure(self) -> str:
        return ", ".join([*map(str, self.columns), *self.more_columns])

    def create_table(self, table: str, engine: str = "MergeTree", window: bool = True) -> str:
        if engine == "MergeTree":
            settings = [f"non_replicated_deduplication_window = {10000 if window else 0}"]
            settings += self.table_settings
            engine += f" ORDER BY {self.order} SETTINGS {', '.join(settings)}"
        return f"CREATE TABLE {table} ({self.structure}) ENGINE = {engine}"

    @property
    def flattened(self) -> list[str]:
        return [path.replace(".", "_") for path in self.paths.values()]

    @property
    def renames(self) -> list[str]:
        pairs = zip(self.flattened, self.paths, strict=True)
        return [f"{old}:{new}" for old, new in pairs if old != new]

    @property
    def converter(self) -> str:
        """millrace's `value` block."""
        return f'plugin = "{self.format}";' + ' registry = "@registry@";' * bool(self.schema_file)

    @property
    def transforms(self) -> str:
        """What millrace needs to take the row out of an envelope."""
        if not self.paths:
            return ""
        return f"""transforms = (
          {{ plugin = "flatten"; delimiter = "_"; }},
          {{ plugin = "replace-field"; include = {json.dumps(self.flattened)};
            renames = {json.dumps(self.renames)}; }}
        );"""


_EVENT = [
    Column("id", "UInt64", "id"),
    Column("user_id", "UInt32", "user_id"),
    Column("session_id", "UUID", "xxHash64(toString(session_id))"),
    Column("time", "DateTime64(3, 'UTC')", "toUnixTimestamp64Milli(time)"),
    Column("type", "LowCardinality(String)", "xxHash64(type)"),
    Column("url", "String", "xxHash64(url)"),
    Column("user_agent", "String", "xxHash64(user_agent)"),
    Column("country", "LowCardinality(String)", "xxHash64(country)"),
    Column("amount", "Decimal(12, 2)", "amount * 100"),
    Column("load_ms", "UInt32", "load_ms"),
    Column("mobile", "Bool", "mobile"),
    Column(
        "tags",
        "Array(String)",
        """xxHash64(arrayStringConcat(arrayMap(t -> '"' || t || '"', tags), ','))""",
    ),
    Column("properties", "Map(String, String)", "xxHash64(toString(mapSort(properties)))"),
]

_ID = _hashed("id", "UInt64")
_TIME = _hashed("time", "DateTime('UTC')", "toUInt32(time)")
_STATE = _hashed("state", "LowCardinality(String)")
_ADDRESS = (
    "Tuple(street String, city String, postcode String, zone Tuple(region UInt8, route UInt16))"
)
_ITEM = (
    "Tuple(sku String, title String, quantity UInt8,"
    " price Tuple(cents UInt32, tax_cents UInt32, currency String),"
    " gift Bool, labels Array(String))"
)


def _sparse_columns(count: int) -> list[Column]:
    return [
        _ID,
        *(_optional(f"field_{n}", "String" if n % 2 else "Int64") for n in range(1, count)),
    ]


JSON = Shape("json", _EVENT, "(type, time)")
AVRO = Shape("avro", _EVENT, "(type, time)", "avro", "event.avsc")
PROTOBUF = Shape("protobuf", _EVENT, "(type, time)", "protobuf", "event.proto")
TINY = Shape(
    "tiny",
    # ClickHouse's own parser of floats may miss by the last bit.
    [_ID, _hashed("sensor", "UInt32"), _TIME, _hashed("value", "Float64", "round(value, 6)")],
    "(sensor, time)",
)
NESTED = Shape(
    "nested",
    [
        _ID,
        _TIME,
        _STATE,
        _hashed("customer", f"Tuple(id UInt32, name String, email String, address {_ADDRESS})"),
        _hashed("ship_to", _ADDRESS),
        _hashed("items", f"Array({_ITEM})"),
        _hashed("note", "String"),
    ],
    "(state, time)",
)
SPARSE = Shape("sparse", _sparse_columns(200), "id")
# Compact parts, since a wide one opens thousands of files.
SPARSE_2000 = Shape(
    "sparse-2000", _sparse_columns(2000), "id", table_settings=["min_bytes_for_wide_part = '100G'"]
)
DEBEZIUM = Shape(
    "debezium",
    [
        _ID,
        _hashed("name", "String"),
        _hashed("city", "LowCardinality(String)"),
        _STATE,
        _hashed("cents", "UInt32"),
        _hashed("updated", "DateTime('UTC')", "toUInt32(updated)"),
        _hashed("lsn", "UInt64"),
        _hashed("op", "LowCardinality(String)"),
        _hashed("ts_ms", "UInt64"),
    ],
    "id",
    paths={
        **{name: f"after.{name}" for name in ["id", "name", "city", "state", "cents", "updated"]},
        "lsn": "source.lsn",
        "op": "op",
        "ts_ms": "ts_ms",
    },
)


def _split_properties(column: str, type: str, source: str, variant: str) -> Column:
    """Its checksum also fails if the column `site` is wrong."""
    pairs = f"map('source', {source}, 'variant', {variant})"
    return Column(column, type, f"xxHash64(toString({pairs})) * (site = 'shop')")


def _event_table(changes: Mapping[str, Column], *more: str) -> Shape:
    columns = [changes.get(column.name, column) for column in _EVENT]
    return replace(JSON, columns=columns, more_columns=more)


# Two tables that store the JSON event as the same 15 columns. Only transforms can fill the first.
TRANSFORMED = _event_table(
    {
        "user_agent": Column("agent", "String", "xxHash64(agent)"),
        "properties": _split_properties(
            "properties_source", "String", "properties_source", "properties_variant"
        ),
    },
    "properties_variant String",
    "site String",
)
UNTRANSFORMED = _event_table(
    {
        "properties": _split_properties(
            "properties", "Tuple(source String, variant String)", "properties.1", "properties.2"
        )
    },
    "site String DEFAULT 'shop'",
)

SHAPES = {
    shape.name: shape
    for shape in [JSON, AVRO, PROTOBUF, TINY, NESTED, SPARSE, SPARSE_2000, DEBEZIUM]
}
