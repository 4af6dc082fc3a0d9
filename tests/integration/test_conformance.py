# SPDX-License-Identifier: Apache-2.0
"""`test-plugin`: every built-in plugin passes it, and each kind of fault fails it."""

import json
import shlex
from pathlib import Path

import avro_data
import pytest
import sdk

from lab import Rig

CHANGE = {"before": None, "after": {"id": 1, "to": "t"}, "op": "c", "source": {"lsn": 5}}
ROW = {"id": 1, "name": '{"a":[1]}', "time": 1700000000000, "inner": {"x": 1.5}}

# Options under which each does its work. @input@ holds a few messages that suit them.
BUILT_IN = {
    "converter-avro": "registry=@registry@",
    "converter-bytes": "",
    "converter-json": "",
    "converter-json-schema": "registry=@registry@",
    "converter-protobuf": "registry=@registry@",
    "converter-string": "",
    "sink-clickhouse": "url=@url@ database=@database@ table=@table@",
    "sink-file": "path=out.jsonl",
    "source-file": "path=input",
    "source-kafka": "brokers=@brokers@ topics=@topic@ group=@group@",
    "transform-cast": "spec=id:string",
    "transform-drop-headers": "headers=trace",
    "transform-extract-field": "field=inner.x field_syntax_version=V2",
    "transform-extract-new-record-state": "add_fields=op add_headers=lsn route_by_field=to",
    "transform-extract-topic": "field_name=id",
    "transform-filter": "",
    "transform-filter-by-field": "field=name matches=.*a.* action=keep",
    "transform-flatten": "",
    "transform-header-from": "fields=id headers=h operation=move",
    "transform-headers-to-value": "headers=trace field=all",
    "transform-hoist-field": "field=whole",
    "transform-insert-field": "topic_field=topic timestamp_field=at",
    "transform-insert-header": "header=h value_literal=v",
    "transform-key-to-value": "",
    "transform-mask-field": "fields=name",
    "transform-parse-json": "fields=name",
    "transform-raw-to-value": "",
    "transform-regex-router": "regex=t(.*) replacement=$1",
    "transform-replace-field": "exclude=tags renames=name:title",
    "transform-set-schema-metadata": "schema_name=Other",
    "transform-timestamp-converter": "field=time target_type=string format=yyyy-MM-dd",
    "transform-timestamp-router": "",
    "transform-tombstone-to-delete": "key_field=id",
    "transform-value-to-key": "fields=id",
}


def installed(rig: Rig) -> dict[str, Path]:
    return {path.stem: path for path in sdk.prefix(rig).glob("lib*/**/millrace/1/*.so")}


def prepare(rig: Rig, plugin: str) -> list[bytes]:
    """Sets up what the plugin works with, and returns its messages."""
    row = json.dumps(ROW).encode()
    if plugin == "converter-avro":
        schema = avro_data.record(id="long", tags={"type": "array", "items": "string"})
        return [rig.registry.register("a", json.dumps(schema), "AVRO").prefix + b"\2\2\2a\0"]
    if plugin == "converter-protobuf":
        text = 'syntax = "proto3"; message M { int64 id = 1; repeated string tags = 2; }'
        return [rig.registry.register("p", text, "PROTOBUF").prefix + b"\0\x08\1\x12\1a"]
    if plugin == "converter-json-schema":
        schema = {"type": "object", "properties": {"id": {"type": "integer"}}}
        return [rig.registry.register("j", json.dumps(schema), "JSON").prefix + row]
    if plugin == "sink-clickhouse":
        rig.sql(
            "CREATE TABLE @table@ (id Int64, name Nullable(String), time DateTime64(3) DEFAULT 0,"
            " tags Array(String), inner Tuple(x Float64)) ENGINE = Null"
        )
    if plugin == "source-kafka":
        rig.create_topic()
        rig.produce_ids(range(400))
    return [row, json.dumps(CHANGE).encode()]


def test_the_list_of_built_in_plugins_is_whole(rig: Rig) -> None:
    assert installed(rig).keys() == BUILT_IN.keys()


@pytest.mark.parametrize("plugin", BUILT_IN)
def test_a_built_in_plugin_conforms(rig: Rig, plugin: str) -> None:
    (rig.directory / "input").write_bytes(b"".join(one + b"\n" for one in prepare(rig, plugin)))
    options = rig.fill(BUILT_IN[plugin]).split()
    if plugin == "sink-clickhouse" and rig.clickhouse.user:
        options += [f"user={rig.clickhouse.user}", f"password={rig.clickhouse.password}"]
    done = rig.start("test-plugin", "--input", "input", str(installed(rig)[plugin]), *options)
    assert rig.finish(done) == 0, done.stdout
    assert " 0 of them changed" not in done.stdout


RETURN = "    return MILLRACE_OK;\n}\n\nMILLRACE_TRANSFORM"
# The example, what is replaced in it and by what, and the check that must then fail, saying this.
FAULTS = {
    "summary": ("transform-redact", 'text field",', 'text field.",', "description", "full stop"),
    "state": (
        "transform-redact",
        RETURN,
        f"static int n; record->timestamp_ms = n++;{RETURN}",
        "replay",
        "another result",
    ),
    "never at work": (
        "transform-redact",
        "if (value == NULL)",
        'if (value == NULL || strcmp(record->destination.data, "orders") != 0)',
        "life cycle",
        "with --input",
    ),
    "no reason": (
        "transform-redact",
        "return millrace_fail(",
        "return MILLRACE_BAD_RECORD; millrace_fail(",
        "life cycle",
        "without a reason",
    ),
    "odd option": (
        "transform-redact",
        RETURN,
        f"if (!*instance->text) __builtin_trap();{RETURN}",
        "odd options",
        "`apply` crashed",
    ),
    "reads past the end": (
        "converter-columns",
        "separator[0], rest.length)",
        "separator[0], rest.length + 1)",
        "life cycle",
        "`convert` crashed",
    ),
    "old shape": (
        "converter-columns",
        " && instance->generation == workspace->generation",
        "",
        "replay",
        "new generation",
    ),
    "unchecked arena": (
        "converter-columns",
        "record == NULL ||",
        "",
        "allocations",
        "when allocation",
    ),
    "blames the record": (
        "sink-printer",
        "millrace_fail_memory(error)",
        'millrace_fail(error, MILLRACE_BAD_RECORD, "no")',
        "allocations",
        "answered BAD_RECORD",
    ),
    "leak": (
        "sink-printer",
        "millrace_buffer_batch_free",
        "millrace_buffer_batch_clear",
        "allocations",
        "unfreed",
    ),
    "no veto": ("sink-printer", "shipment->may_finish(shipment)", "1", "life cycle", "may_finish"),
    "same offset": ("source-counter", "next.offset++;", "next.offset += 0;", "life cycle", "rise"),
    "not accepting": ("source-counter", "(!accepting)", "(0)", "life cycle", "`accepting`"),
}
OPTIONS = {
    "transform-redact": "field=name",
    "converter-columns": "--input input names=a names=b",
    "sink-printer": "path=out",
    "source-counter": "",
}


@pytest.mark.plain
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found(rig: Rig, fault: str) -> None:
    example, old, new, check, message = FAULTS[fault]
    source = (sdk.examples(rig) / f"{example}.c").read_text()
    assert source.count(old) == 1
    rig.write(f"{example}.c", source.replace(old, new))
    rig.write("input", "1,2\n")
    sdk.shell(rig, f"make -f {shlex.quote(str(sdk.examples(rig)))}/plugin.mk CFLAGS=-O0")
    output = sdk.shell(rig, f"millrace test-plugin {example}.so {OPTIONS[example]} || echo $?")
    assert output.endswith("does not conform.\n1\n")
    assert message in output.partition(f"FAILED   {check}")[2]


@pytest.mark.plain
def test_options_without_an_end_are_refused(rig: Rig) -> None:
    source = (sdk.examples(rig) / "transform-redact.c").read_text()
    rig.write("transform-redact.c", source.replace("MILLRACE_OPTION_END,", ""))
    sdk.shell(rig, f"make -f {shlex.quote(str(sdk.examples(rig)))}/plugin.mk")
    done = rig.millrace("test-plugin", "transform-redact.so", "field=name", status=2)
    assert "MILLRACE_OPTION_END" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["missing.so"], "KIND-NAME.so"),
        (["sink-missing.so"], "build it first"),
        (["@file@"], "add field=VALUE"),
        (["@file@", "feild=a"], "none of the plugin's options"),
        (["@file@", "field=a", "--input", "missing"], "cannot read missing"),
    ],
)
def test_bad_usage(rig: Rig, arguments: list[str], advice: str) -> None:
    rig.placeholders["file"] = str(installed(rig)["transform-hoist-field"])
    assert advice in rig.millrace("test-plugin", *map(rig.fill, arguments), status=2).stderr
