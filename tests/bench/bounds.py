# SPDX-License-Identifier: Apache-2.0
"""What is left to pay when a topic's rows are ready-made: inserting them, and sending them."""

import ctypes
import math
import time
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from lab import LabError, Rig

from . import workload
from .contender import Contender, Usage
from .engine import reading
from .pipeline import BUFFER_SIZE
from .workload import Topic

_lz4 = ctypes.CDLL("liblz4.so.1")
_lz4.LZ4F_compressFrame.restype = _lz4.LZ4F_compressFrameBound.restype = ctypes.c_size_t
# An LZ4F_preferences_t that asks for independent blocks of 64 KiB, as the clickhouse sink does.
_LZ4_PREFERENCES = (ctypes.c_int * 14)(4, 1)


@dataclass
class _Batches:
    """The same rows, cut at the same places."""

    text: list[bytes]
    native: list[bytes]


def _insert_text(rig: Rig, topic: Topic, lines: bytes) -> None:
    statement = f"INSERT INTO {rig.table}"
    if topic.shape.paths:
        structure, selected = reading(topic.shape)
        statement += f" SELECT {selected} FROM input({structure!r}) m"
    rig.clickhouse.query(
        lines,
        query=f"{statement} FORMAT JSONEachRow",
        database=rig.database,
        async_insert=0,
        date_time_input_format="best_effort",
        input_format_parallel_parsing=0,  # which costs less CPU in all
    )


def _insert_native(rig: Rig, block: bytes | memoryview, encoding: str = "") -> None:
    headers = [("Content-Encoding", encoding)] if encoding else []
    query = f"INSERT INTO {rig.table} FORMAT Native"
    rig.clickhouse.post(block, headers, query=query, database=rig.database, async_insert=0)


def _as_one_block(rig: Rig, first: int, end: int) -> bytes:
    # Sorting by the id itself would be skipped where that is the key, and leave many blocks.
    query = f"SELECT * FROM {rig.table} WHERE id >= {first} AND id < {end} ORDER BY -id DESC"
    return rig.clickhouse.post(
        f"{query} FORMAT Native".encode(),
        [],
        database=rig.database,
        max_block_size=end - first,
        prefer_external_sort_block_bytes=0,
    )


@cache
def _batches(rig: Rig, topic: Topic) -> _Batches:
    """About as many as millrace makes. The first call for a topic uses the table."""
    lines = topic.lines()
    workload.create_table(rig, topic.shape)
    _insert_text(rig, topic, b"".join(lines))
    count = math.ceil(len(_as_one_block(rig, 0, len(lines))) / BUFFER_SIZE)
    spans = list(pairwise(len(lines) * n // count for n in range(count + 1)))
    return _Batches(
        [b"".join(lines[first:end]) for first, end in spans],
        [_as_one_block(rig, first, end) for first, end in spans],
    )


class _Replay(Contender):
    def prepare(self, rig: Rig, topic: Topic) -> None:
        _batches(rig, topic)


class TextInsert(_Replay):
    """The Kafka engine must at least read the topic, as the floor does, and do this."""

    name, title = "insert", "JSONEachRow inserts"

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        for lines in _batches(rig, topic).text:
            _insert_text(rig, topic, lines)
        return {}


class NativeInsert(_Replay):
    """ClickHouse must at least do this, whoever moves the rows."""

    name, title = "native", "Native inserts"

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        for block in _batches(rig, topic).native:
            _insert_native(rig, block)
        return {}


class Send(_Replay):
    """A mover that compresses must at least do this. The time is all liblz4's and the kernel's."""

    name, title = "send", "LZ4 and sending"
    engine = "Null"

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        blocks = _batches(rig, topic).native
        longest = ctypes.c_size_t(max(map(len, blocks)))
        room = ctypes.c_size_t(_lz4.LZ4F_compressFrameBound(longest, _LZ4_PREFERENCES))
        frame = ctypes.create_string_buffer(room.value)
        before = time.thread_time()
        for block in blocks:
            length = ctypes.c_size_t(len(block))
            size = _lz4.LZ4F_compressFrame(frame, room, block, length, _LZ4_PREFERENCES)
            if size > room.value:
                raise LabError("liblz4 could not compress a block")
            _insert_native(rig, memoryview(frame)[:size], "lz4")
        return {"cpu": time.thread_time() - before}
