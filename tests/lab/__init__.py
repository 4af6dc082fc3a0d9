# SPDX-License-Identifier: Apache-2.0
"""Real servers on loopback ports, and the means to drive millrace against them."""

from .broker import Broker
from .clickhouse import ClickHouse, ClickHouseServer, QueryError
from .kafka import Kafka, Record
from .process import Child, LabError, free_port
from .proxy import Fault, FaultProxy
from .registry import Registry, Schema
from .rig import DEAD_LETTERS, EXACTLY_ONCE, JSON, SKIP, WINDOW, Rig
from .servers import Servers
from .web import request
from .zookeeper import ZooKeeper

__all__ = [
    "DEAD_LETTERS",
    "EXACTLY_ONCE",
    "JSON",
    "SKIP",
    "WINDOW",
    "Broker",
    "Child",
    "ClickHouse",
    "ClickHouseServer",
    "Fault",
    "FaultProxy",
    "Kafka",
    "LabError",
    "QueryError",
    "Record",
    "Registry",
    "Rig",
    "Schema",
    "Servers",
    "ZooKeeper",
    "free_port",
    "request",
]
