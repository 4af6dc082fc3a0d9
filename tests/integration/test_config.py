# SPDX-License-Identifier: Apache-2.0
"""Configuration files through the program. tests/unit/program has the single mistakes."""

import json
import re

from local import TOP, configure, pipeline

from lab import Rig


def test_the_documented_example_is_valid(rig: Rig) -> None:
    example = (TOP / "man/millrace.conf.5.md").read_text().split("```")[1]
    file = rig.write("example.conf", example)
    shown = rig.millrace("check", "--json", file, env={"CLICKHOUSE_PASSWORD": "x"}).stdout
    assert [row["pipeline"] for row in json.loads(shown)] == ["orders"]


def test_check_contacts_no_server(rig: Rig) -> None:
    rig.millrace("check", rig.config(url=rig.proxy.url))
    assert rig.proxy.requests == 0


def test_every_problem_is_reported_by_its_line(rig: Rig) -> None:
    file = rig.config("buffer = { time = 1000; };", top="memory = 1;", sink='pasword = "s3cr3t";')
    text = (rig.directory / file).read_text()
    wanted = {text[: text.index(word)].count("\n") + 1 for word in ("memory", "buffer", "pasword")}
    for command in ("check", "run"):
        log = rig.millrace(command, file, status=2).stderr
        assert {int(n) for n in re.findall(rf"(?m)^{file}:(\d+): .+; .+", log)} == wanted
        assert "s3cr3t" not in log


def test_a_plugins_own_objection_has_its_line(rig: Rig) -> None:
    file = rig.config(properties=["enable.auto.commit=true"])
    text = (rig.directory / file).read_text()
    line = text[: text.index("enable.auto")].count("\n") + 1
    assert re.match(
        rf"{file}:{line}: .*enable.auto.commit", rig.millrace("check", file, status=2).stderr
    )


def test_what_is_not_a_configuration(rig: Rig) -> None:
    contents = {
        "binary.conf": b"\x7fELF\x02\x00\x00",
        "wide.conf": "pipelines = ();".encode("utf-16")[:-1],
        "huge.conf": b"#" * (5 << 20),
        "connector.json": b'{"name": "x"}',
        "crowded.conf": b"".join(b"a%d=1;" % n for n in range(300_000)),
    }
    for name, content in contents.items():
        (rig.directory / name).write_bytes(content)
    log = rig.millrace("check", *contents, ".", "absent.conf", "/dev/zero", status=2).stderr
    assert [line.split(";")[0] for line in log.splitlines()] == [
        "binary.conf: the file holds binary data",
        "wide.conf: the file begins as UTF-16, but cannot be read so",
        "huge.conf: the file is larger than 4 MiB",
        "connector.json: connector.class is missing",
        "crowded.conf:1: a group has more than 1000 settings",
        ".: this is a directory",
        "absent.conf: cannot read the file: No such file or directory",
        "/dev/zero: the file holds binary data",
    ]


def test_several_files_make_one_configuration(rig: Rig) -> None:
    process = rig.write("process.conf", 'memory = "1GiB";')
    first = configure(rig, pipeline(name="a"), top='memory = "1024MiB";', file="a.conf")
    second = configure(rig, pipeline(name="b"), file="b.conf")
    shown = rig.millrace("check", "--json", process, first, second).stdout
    assert [(row["pipeline"], row["file"]) for row in json.loads(shown)] == [
        ("a", first),
        ("b", second),
    ]

    clash = configure(rig, pipeline(name="a"), top='memory = "2GiB";', file="clash.conf")
    log = rig.millrace("check", first, clash, status=2).stderr
    assert f"{clash}:1: memory applies to the whole process, and {first}:1 sets" in log
    assert f'{clash}:3: the pipeline at {first}:3 already has the name "a"' in log


def test_two_pipelines_may_not_read_a_topic_in_one_group(rig: Rig) -> None:
    def reader(name: str, settings: str) -> str:
        source = f'source = {{ plugin = "kafka"; topics = "t"; {settings} }};'
        return f'{{ name = "{name}"; {source} value = "json"; sink = "file"; }}'

    first = reader("a", 'brokers = "127.0.0.1:1, 127.0.0.1:2";')
    for settings, status in (
        ('brokers = ["PLAINTEXT://127.0.0.1:2"]; group = "millrace-a";', 2),
        ('brokers = "127.0.0.1:20"; group = "millrace-a";', 0),
        ('brokers = "127.0.0.1:2"; group = "a";', 0),
    ):
        file = configure(rig, first, reader("b", settings))
        log = rig.millrace("check", file, status=status).stderr
        assert ("give each its own group" in log) == (status == 2)
