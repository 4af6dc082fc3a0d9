# SPDX-License-Identifier: Apache-2.0
"""Writes the benchmark's messages to files, for profiling without a broker.

Each shape gets SHAPE.sql, with its table, and SHAPE.jsonl or SHAPE.bin, in which each message
follows its length as 4 little-endian bytes and names schema 1. A JSON shape also gets SHAPE.conf,
a pipeline from the file to the table.
"""

import argparse
import os
import subprocess
from pathlib import Path

from lab.process import positive, run_program

from .shapes import SHAPES
from .workload import program

_PIPELINE = """pipelines = ({{
  name = "{table}";
  source = {{ plugin = "file"; path = "{path}"; topic = "{table}"; }};
  value = {{ plugin = "json"; }};
  sink = {{ plugin = "clickhouse"; url = "{url}"; }};
  {transforms}
}});
"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench dump", description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--shapes", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    parser.add_argument("--records", type=positive, default=10_000)
    options = parser.parse_args()

    options.directory.mkdir(parents=True, exist_ok=True)
    url = os.environ.get("CLICKHOUSE_URL", "http://localhost:8123")
    for shape in map(SHAPES.__getitem__, options.shapes):
        binary, table = bool(shape.schema_file), shape.name.replace("-", "_")
        path = options.directory.resolve() / f"{shape.name}.{'bin' if binary else 'jsonl'}"
        numbers = map(str, (int(binary), options.records, 1, 0))
        with path.open("wb") as file:
            argv = [program("produce"), "-", shape.name, *numbers]
            subprocess.run(argv, stdout=file, stderr=subprocess.DEVNULL, check=True)
        path.with_suffix(".sql").write_text(f"{shape.create_table(table)}\n")
        if not binary:
            text = _PIPELINE.format(table=table, path=path, url=url, transforms=shape.transforms)
            path.with_suffix(".conf").write_text(text)
    return 0


run_program(main)
