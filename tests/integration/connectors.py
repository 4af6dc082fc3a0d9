# SPDX-License-Identifier: Apache-2.0
"""Kafka Connect's files for a rig."""

import json
from urllib.parse import urlsplit

from lab import Rig
from lab.process import Child

SINK = "com.clickhouse.kafka.connect.ClickHouseSinkConnector"
JSON = "org.apache.kafka.connect.json.JsonConverter"
STRING = "org.apache.kafka.connect.storage.StringConverter"
AVRO = "io.confluent.connect.avro.AvroConverter"
TRANSFORMS = "org.apache.kafka.connect.transforms."
SECURITY = "org.apache.kafka.common.security."
PROVIDERS = """
config.providers=e,f,d
config.providers.e.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
config.providers.f.class=org.apache.kafka.common.config.provider.FileConfigProvider
config.providers.d.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
"""

_WORKER = f"""
bootstrap.servers=@brokers@
key.converter={STRING}
value.converter={JSON}
value.converter.schemas.enable=false
consumer.session.timeout.ms=6000
consumer.heartbeat.interval.ms=300
"""


def settings(rig: Rig, lines: str = "") -> dict[str, str]:
    """Takes `key=value` lines, where a lone `key` removes one of the usual settings."""
    server = urlsplit(rig.clickhouse.url)
    keys = {
        "name": rig.name,
        "connector.class": SINK,
        "topics": rig.topic,
        "hostname": str(server.hostname),
        "port": str(server.port),
        "database": rig.database,
    }
    if rig.clickhouse.user:
        keys |= {"username": rig.clickhouse.user, "password": rig.clickhouse.password}
    for line in filter(None, map(str.strip, rig.fill(lines).splitlines())):
        key, equals, value = line.partition("=")
        if equals:
            keys[key] = value
        else:
            del keys[key]
    return keys


def files(rig: Rig, connector: str = "", worker: str = "") -> list[str]:
    """The arguments that name a worker and a connector."""
    rig.group = f"connect-{rig.name}"
    return [
        "--worker",
        rig.write("worker.properties", _WORKER + worker),
        rig.write("connector.json", json.dumps(settings(rig, connector), indent=1)),
    ]


def imported(rig: Rig, connector: str = "", worker: str = "") -> Child:
    return rig.millrace("import", *files(rig, connector, worker))


def squeezed(text: str) -> str:
    return " ".join(text.split())
