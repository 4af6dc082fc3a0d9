# SPDX-License-Identifier: Apache-2.0
"""Starts the servers once for all of pytest's workers, and gives each test a Rig."""

import os
import shutil
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from lab import LabError, Rig, Servers
from lab.secured import Starter


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput") or config.option.collectonly or config.option.help:
        return
    if not (program := shutil.which(os.environ.get("MILLRACE", ""))):
        raise pytest.UsageError("set MILLRACE to the program to test, or run scripts/test")
    try:
        servers = Servers().__enter__()
    except LabError as error:
        raise pytest.UsageError(error) from error
    config.add_cleanup(servers.close)
    starter = Starter(servers.home / "secured")
    config.add_cleanup(starter.close)
    os.environ.update(servers.variables() | starter.variables(), MILLRACE=os.path.abspath(program))


@pytest.fixture(scope="session")
def servers() -> Iterator[Servers]:
    with Servers() as running:
        yield running


@pytest.fixture
def rig(servers: Servers, tmp_path: Path) -> Iterator[Rig]:
    with Rig(os.environ["MILLRACE"], tmp_path, servers.kafka, servers.clickhouse) as made:
        yield made


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Fails a test on any sanitizer's report, and shows a failed test's files and logs."""
    used = getattr(item, "funcargs", {}).get("rig")
    try:
        return (yield)
    finally:
        if used is not None:
            item.add_report_section("call", "millrace", used.evidence())
            if reports := used.sanitizer_reports():
                pytest.fail("\n".join(reports), pytrace=False)
