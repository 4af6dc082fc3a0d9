# SPDX-License-Identifier: Apache-2.0
"""Commands, exit statuses, signals, the summary and the log."""

import json
import os
import pty
import re
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from local import build_plugin, configure, lines, output, pipeline

from lab import SKIP, Rig


def test_help_and_version(rig: Rig) -> None:
    assert re.fullmatch(r"millrace \d+\.\d+\.\d+\n", rig.millrace("--version").stdout)
    overview = rig.millrace("--help").stdout
    commands = re.findall(r"(?m)^  ([a-z]+) ", overview)
    assert commands == ["run", "status", "check", "preview", "ddl", "offsets", "import", "plugins"]
    for command in commands:
        shown = rig.millrace(command, "--help").stdout
        assert shown.startswith(f"Usage: millrace {command} ")
        assert ("--execute" in shown) == (command == "offsets")


def test_bad_usage_exits_2_with_a_remedy(rig: Rig) -> None:
    file = configure(rig)
    for arguments, message in (
        ([], "no command was given"),
        (["chekc"], 'did you mean "check"?'),
        (["run"], "name a FILE"),
        (["run", "--untilend", file], "did you mean --until-end?"),
        (["run", "--until-end=no", file], "takes no value"),
        (["run", file, "--pipeline"], "needs a value"),
        (["run", "--pipeline", "locla", file], 'did you mean "local"?'),
        (["run", "--skip", "t:0", file], "write TOPIC:PARTITION:OFFSET"),
        (["run", "--skip", "t:0:-1", file], "write TOPIC:PARTITION:OFFSET"),
        (["run", "--skip", "t:4294967296:1", file], "write TOPIC:PARTITION:OFFSET"),
        (["run", "--json", file], "--until-end"),
        (["check", "--until-end", file], "check has no option --until-end"),
        (["check", "--log-level", "loud", file], 'write "debug", "info", "warning" or "error"'),
        (["plugins", "jsno"], 'did you mean "json"?'),
    ):
        child = rig.millrace(*arguments, status=2)
        assert message in child.stderr
        assert child.stdout == ""
    assert output(rig) == ""


def test_plugins_lists_and_describes(rig: Rig) -> None:
    assert re.search(r"(?m)^sink +clickhouse +\w", rig.millrace("plugins").stdout)
    assert "path: text, required" in rig.millrace("plugins", "file").stdout
    listed = json.loads(rig.millrace("plugins", "--json").stdout)
    options = {(one["name"], row["key"]): row for one in listed for row in one["options"]}
    assert options["clickhouse", "password"]["secret"]
    assert all(row["help"] for row in options.values())


def test_a_broken_plugin_hides_no_other(rig: Rig) -> None:
    build_plugin(rig, "mask")
    directory = build_plugin(rig, "future")
    rig.write("plugins/sink-text.so", "not a shared object")
    child = rig.millrace("plugins", "--plugin-path", directory, status=1)
    assert "transform-future.so was built for plugin ABI 2" in child.stderr
    assert "cannot load " + directory + "/sink-text.so" in child.stderr
    assert "Overwrite a string field" in child.stdout


def test_transforms_apply_in_order_and_the_summary_counts(rig: Rig) -> None:
    rig.write("in.jsonl", '{"a":"x"}\n{"a":"spam"}\n{"b":1}\n{"a":"y"}{"a":"z"}\n')
    transforms = """transforms = ({ plugin = "mask"; field = "a"; text = "1"; drop = "spam"; },
                                  { plugin = "mask"; field = "a"; text = "2"; drop = "x"; });"""
    top = f'plugin_path = "{build_plugin(rig, "mask")}";'
    file = configure(rig, pipeline(transforms, SKIP), top=top)
    [summary] = json.loads(rig.millrace("run", "--until-end", "--json", file).stdout)
    assert output(rig) == '{"a":"2"}\n' * 3
    expected = {"state": "finished", "messages_read": 4, "records_stored": 3}
    expected |= {"records_filtered": 1, "messages_skipped": 1, "delivery": "at-least-once"}
    assert {key: summary[key] for key in expected} == expected


def test_one_failed_pipeline_does_not_stop_the_others(rig: Rig) -> None:
    rig.write("in.jsonl", lines(range(1234)))
    rig.write("bad.jsonl", "{\n")
    others = configure(
        rig,
        pipeline(name="absent", source='path = "absent.jsonl";'),
        pipeline(name="bad", source='path = "bad.jsonl";'),
        file="others.conf",
    )
    shown = rig.millrace("run", "--until-end", others, configure(rig), status=1).stdout
    assert output(rig) == lines(range(1234))
    assert re.findall(r"(?m)^(\w+): (\w+)", shown) == [
        ("absent", "failed"),
        ("bad", "failed"),
        ("local", "finished"),
    ]
    assert re.search(r"records stored +1,234 ", shown)
    rig.millrace("run", "--pipeline", "local", others, configure(rig))


def test_skip_passes_only_the_messages_named(rig: Rig) -> None:
    rig.write("in.jsonl", '{"id":1}\nbad\n{"id":3}\nbad\n{"id":5}\n')
    file = configure(rig, pipeline(source='path = "in.jsonl"; topic = "a:b";'))
    assert "--skip a:b:0:4" in rig.millrace("run", "--skip", "a:b:0:2", file, status=1).stderr
    assert output(rig) == lines([1, 3])
    rig.millrace("run", "--skip", "a:b:0:2", "--skip=a:b:0:4", file)
    assert output(rig) == lines([1, 3, 1, 3, 5])
    many = [f"--skip=a:b:0:{offset}" for offset in range(100, 200)]
    assert "`--skip a:b:0:2`" in rig.millrace("run", *many, file, status=1).stderr


def test_a_long_reason_gives_way_to_the_command(rig: Rig) -> None:
    topic = "é" * 120
    rig.write("in.jsonl", "nonsense\n")
    configure(rig, pipeline(source=f'path = "in.jsonl"; topic = "{topic}";'))
    skips = [f"--skip=u:0:{offset}" for offset in range(100, 120)]
    log = rig.millrace("run", *skips, "local.conf", status=1).stderr
    whole, _, shortened = log.partition("stopped: ")
    assert "check that the producer sends JSON" in whole
    assert "...; mend the cause" in shortened
    assert f"--skip {topic}:0:1 local.conf`" in shortened


def test_skip_is_kept_to_the_pipeline_that_needs_it(rig: Rig) -> None:
    rig.write("in.jsonl", '{"id":1}\nbad\n')
    source = 'path = "in.jsonl"; topic = "t";'
    strict = pipeline(name="strict one", source=source)
    text = pipeline(source=source, value="string", sink='plugin = "file"; path = "text";')
    narrowed = "--skip t:0:2 --pipeline 'strict one' "

    file = configure(rig, strict, text)
    assert narrowed in rig.millrace("run", file, status=1).stderr
    assert "each of the 2 pipelines" in rig.millrace("run", "--skip=t:0:2", file).stderr

    file = configure(rig, strict, text.replace('"t"', '"u"'))
    assert narrowed in rig.millrace("run", "--pipeline", "strict one", file, status=1).stderr
    log = rig.millrace("run", "--skip=typo:0:2", "--skip=u:0:9", file, status=1).stderr
    assert "--pipeline" not in log
    assert re.findall(r"topic (\w+), which no pipeline reads", log) == ["typo"]


def test_the_log_as_json(rig: Rig) -> None:
    name = 'q"\n\x1b'
    file = configure(rig, pipeline(name=name).replace("u001b", "x1b"))
    log = rig.millrace("--log-format=json", "run", "--log-level", "ERROR", file, status=1).stderr
    events = [json.loads(line) for line in log.splitlines()]
    assert {(event["level"], event["pipeline"]) for event in events} == {("error", name)}
    assert "cannot read in.jsonl" in log


@pytest.mark.threads
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stores_what_is_held_and_sighup_changes_nothing(
    rig: Rig, how: signal.Signals
) -> None:
    os.mkfifo(rig.directory / "in.jsonl")
    child = rig.start("run", configure(rig, pipeline('buffer = { rows = 3; time = "1h"; };')))
    with open(rig.directory / "in.jsonl", "w", buffering=1) as feed:
        feed.write(lines(range(5)))
        rig.wait_until("a full batch is stored", lambda: output(rig) == lines(range(3)))
        child.signal(signal.SIGHUP)
        rig.wait_until("it has noticed", lambda: "SIGHUP" in child.stderr)
        rig.stop(child, how)
    assert output(rig) == lines(range(5))


def test_a_second_signal_exits_at_once(rig: Rig) -> None:
    rig.write("in.jsonl", lines(range(100_000)))
    os.mkfifo(rig.directory / "out.jsonl")
    child = rig.start("run", configure(rig))
    with open(rig.directory / "out.jsonl", "rb") as stalled:
        assert stalled.read(1) == b"{"
        child.signal(signal.SIGTERM)
        rig.wait_until("it is stopping", lambda: "stopping" in child.stderr)
        time.sleep(0.2)
        child.signal(signal.SIGTERM)
        assert rig.finish(child) == 1


def test_a_terminal_gets_a_bar_that_is_taken_away(rig: Rig) -> None:
    rig.create_topic()
    rig.produce_ids(range(10))
    file = rig.config()
    screen, terminal = pty.openpty()
    command = [rig.program, "run", "--until-end", file]
    environment = {**os.environ, "TERM": "xterm", "no_proxy": "127.0.0.1"}
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment)
    rig.callback(os.close, screen)
    rig.callback(child.kill)
    os.close(terminal)

    seen = b""
    while not re.search(rb"\[[#.]{24}\] +\d+% .*\(blocked\)", seen):
        seen += os.read(screen, 4096)
    rig.create_table()
    with suppress(OSError):  # how a terminal says that its other end is closed
        while more := os.read(screen, 4096):
            seen += more
    assert b"finished" in child.communicate()[0]
    assert child.returncode == 0
    assert seen.rsplit(b"\r\x1b[K", 1)[1].rsplit(b"\n", 1)[-1] == b""
    assert "\x1b" not in rig.millrace("run", "--until-end", file).stderr
