# SPDX-License-Identifier: Apache-2.0
"""Getting started, followed word for word, and the messages that troubleshooting quotes."""

import os
import re
import subprocess
from pathlib import Path

from local import TOP

from lab import Rig, free_port
from lab.registry import prefix


def blocks(page: str) -> list[tuple[str, str]]:
    text = (TOP / "docs" / page).read_text()
    return re.findall(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def test_getting_started(rig: Rig):
    """The first command names the reader's servers and topic, so it alone is replaced."""
    (_, exports), (_, messages), *steps = blocks("getting-started.md")
    facts = {"KAFKA": rig.kafka.brokers, "CLICKHOUSE": rig.clickhouse.address, "TOPIC": rig.topic}
    assert re.findall(r"(\w+)=", exports) == list(facts)
    rig.create_topic()
    rig.produce(messages.splitlines())
    rig.callback(rig.clickhouse.query, f"DROP TABLE IF EXISTS default.{rig.topic} SYNC")

    env = os.environ | facts | {"PATH": f"{Path(rig.program).parent}:{os.environ['PATH']}"}
    printed = ""
    for language, text in steps:
        if language == "sh":
            shell = ["bash", "-euo", "pipefail", "-c", text]
            done = subprocess.run(
                shell, cwd=rig.directory, env=env, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, text + done.stdout + done.stderr
            printed = done.stdout
        else:
            shown = re.escape(text.replace("orders", rig.topic)).replace(re.escape("..."), ".*")
            assert re.search(f"^{shown}", printed, re.MULTILINE), printed


def test_troubleshooting_quotes_what_the_program_says(rig: Rig):
    rig.create_table(
        "id UInt8, user_id Int64, at DateTime64(3), CONSTRAINT small CHECK id < 200",
    )
    rig.create_topic()
    rig.produce(['{"id":1,"stray":2}'])
    rig.millrace("run", "--until-end", rig.config())
    rig.millrace("offsets", rig.config(), "reset", "--to", "earliest")
    rig.millrace("preview", rig.config())

    def check(status=1, **changes):
        rig.millrace("check", "--online", rig.config(**changes), status=status)

    check(topics='topics = ["@topic@-absent"];', url=f"http://127.0.0.1:{free_port()}")
    check(topics='topics_regex = "@topic@-";', sink='user = "default"; password = "wrong";')
    check(sink='table = "absent"; settings = ["no_such_setting=1"];')
    astray = Path(rig.config()).read_text().replace(rig.database, "absent")
    rig.millrace("check", "--online", rig.write("astray.conf", astray), status=1)
    astray = astray.replace(rig.kafka.brokers, f"127.0.0.1:{free_port()}")
    rig.millrace("check", "--online", rig.write("astray.conf", astray), status=1)

    def from_file(command, lines, status, value='plugin = "json";', more=""):
        (rig.directory / "in").write_bytes(b"\n".join(lines))
        file = Path(rig.config(more, value=value, sink='table = "@table@";'))
        source = f'source = {{ plugin = "file"; path = "{rig.directory}/in"; }};'
        file.write_text(re.sub(r"source = \{.*?\};", source, file.read_text(), flags=re.DOTALL))
        rig.millrace(*command.split(), str(file), status=status)

    registry = rig.registry.url
    from_file("preview", [prefix(7) + b"x"], 1, f'plugin = "avro"; registry = "{registry}";')
    from_file("preview", [b"x"], 1, f'plugin = "avro"; registry = "{registry}/elsewhere";')
    for line in [
        rb'{"schema":{},"payload":{"op":"c","source":{},"after":{"userId":1}}}',
        rb'{"data":"{\"id\":1,\"user\":{\"id\":1}}"}',
    ]:
        from_file("preview", [line], 0)
    bad = [b'{"id":300}', b'{"at":1700000000}', b'{"id":250}', b"7", b'{"id":1}' + b" " * 2000]
    from_file("preview", bad, 0, more='max_message_size = "1KiB";')
    from_file("run --until-end", bad[:1], 1)

    said = "\n".join(child.stdout + child.stderr for child in rig.children)
    said = re.sub(r"\n +-> ", "; ", said)
    page = (TOP / "docs/troubleshooting.md").read_text()
    quotes = re.findall(r"^\| `([^`]+)` \|", page, re.MULTILINE)
    assert len(quotes) > 20
    assert [quote for quote in quotes if quote not in said] == []
