# SPDX-License-Identifier: Apache-2.0
"""Reloading, `millrace status`, and what the service manager is told."""

import json
import os
import signal
import socket
import stat
from contextlib import suppress
from pathlib import Path

import pytest
from local import build_plugin, configure, lines, output, pipeline
from running import LISTEN, Daemon, feed, own_places, piped, status

from lab import WINDOW, Rig

pytestmark = pytest.mark.threads


def await_output(rig: Rig, name: str, text: str) -> None:
    rig.wait_until(f"{name} is stored", lambda: output(rig, f"{name}.out") == text)


@pytest.mark.threads
def test_a_reload_restarts_only_what_changed(rig: Rig) -> None:
    feeds = {name: feed(rig, name) for name in ("same", "changed", "gone", "new")}
    # What a restart or a removal would store is held for an hour otherwise.
    held = {name: piped(name, time="1h") for name in ("same", "changed", "gone")}
    daemon = Daemon(rig, configure(rig, *held.values(), top=LISTEN))
    for name in held:
        feeds[name].write(lines([1]))
        daemon.await_value(name, "messages_read", 1)

    respelt = (
        held["same"].replace('name = "same";', "# moved").replace("buffer", 'name = "same"; buffer')
    )
    top = LISTEN + 'memory = "300MiB";'
    configure(rig, piped("new"), piped("changed", out="moved"), respelt, top=top)
    assert "1 of 3 pipelines go on unchanged" in daemon.reload()
    await_output(rig, "gone", lines([1]))
    await_output(rig, "changed", lines([1]))
    daemon.await_value("changed", "state", "running")
    for name, file in (("changed", "moved"), ("new", "new")):
        feeds[name].write(lines([2]))
        await_output(rig, file, lines([2]))

    rig.wait_until("the removed one has ended", lambda: "gone" not in daemon.pipelines())
    assert output(rig, "same.out") == ""
    shares = {name: row["memory_share_bytes"] for name, row in daemon.pipelines().items()}
    assert shares.keys() == {"same", "changed", "new"}
    assert len(set(shares.values())) == 1
    assert 200 << 20 < sum(shares.values()) <= 300 << 20
    metrics = daemon.page("metrics")[1]
    assert 'pipeline="gone"' not in metrics
    assert 'millrace_messages_read_total{pipeline="changed"} 2\n' in metrics
    daemon.stop()
    assert output(rig, "same.out") == lines([1])


def test_a_bad_reload_changes_nothing_and_status_tells_of_it(rig: Rig) -> None:
    inlet = feed(rig, "a")
    file = configure(rig, piped("a"))
    daemon = Daemon(rig, file)
    daemon.await_value("a", "state", "running")

    configure(rig, piped("a", out="elsewhere"), piped("b", "wrokers = 2;"))
    assert 'did you mean "workers"' in daemon.reload()
    screen = status(rig).stdout
    assert "wrokers" in screen
    assert f"kill -HUP {daemon.child.pid}" in screen
    os.unlink(file)
    assert "not reloaded" in daemon.reload()
    inlet.write(lines([1]))
    await_output(rig, "a", lines([1]))

    configure(rig, piped("a"), top=LISTEN)
    log = daemon.reload()
    assert "1 of 1 pipelines go on unchanged" in log
    assert "listen has changed" in log
    assert daemon.pipelines()["a"]["process"]["reload_problem"] is None
    daemon.stop()


def test_a_reload_follows_secrets_and_files_and_revives_a_failure(rig: Rig) -> None:
    feed(rig, "a")
    feed(rig, "b")
    rig.write("secrets", "to=one")
    rig.write("b.avsc", '"long"')
    avro = piped("b").replace('plugin = "json";', 'plugin = "avro"; schema_file = "b.avsc";')
    daemon = Daemon(rig, configure(rig, piped("a", out="${file:secrets:to}"), avro, pipeline()))
    daemon.await_value("local", "state", "failed")
    shown = status(rig)
    assert shown.wait() == 1
    assert "cannot read in.jsonl" in shown.stdout

    rig.write("in.jsonl", lines([7]))
    rig.write("b.avsc", '"long"')
    assert "2 of 3 pipelines go on unchanged" in daemon.reload()
    daemon.await_value("local", "state", "finished")

    rig.write("secrets", "to=two")
    rig.write("b.avsc", '"string"')
    log = daemon.reload()
    assert "[a] changed" in log
    assert "[b] changed" in log
    rig.wait_until("the new path is in use", (rig.directory / "two.out").exists)
    daemon.stop()
    assert output(rig) == lines([7])


def test_status_gives_the_reason_of_a_bad_record(rig: Rig) -> None:
    rig.write("in.jsonl", "nonsense\n")
    daemon = Daemon(rig, configure(rig, top=LISTEN))
    daemon.await_value("local", "state", "failed")
    screen = status(rig).stdout
    assert "topic in partition 0 offset 1: invalid JSON" in screen
    assert "`millrace run --skip in:0:1 " in screen
    daemon.child.signal(signal.SIGTERM)
    rig.finish(daemon.child)


def test_a_reload_follows_the_certificates_of_kafka(rig: Rig) -> None:
    rig.write("ca.pem", "one")
    rig.create_topic()
    daemon = Daemon(rig, rig.config(properties=["ssl.ca.location=ca.pem"]))
    daemon.await_value(rig.name, "partitions", 1)
    rig.write("ca.pem", "one")
    assert "1 of 1 pipelines go on unchanged" in daemon.reload()
    rig.write("ca.pem", "two")
    assert "changed, so restarting" in daemon.reload()
    daemon.stop()


@pytest.mark.threads
def test_status_says_what_is_wrong_and_pausing_keeps_the_group(rig: Rig) -> None:
    rig.create_topic(partitions=2)
    rig.produce_ids(range(10))
    file = rig.config('buffer = { time = "50ms"; };', top=LISTEN)
    daemon = Daemon(rig, file)
    daemon.await_value(rig.name, "state", "blocked")
    daemon.await_value(rig.name, "lag", 10)
    screen = status(rig).stdout
    assert f"{rig.name}: blocked for " in screen
    assert f"millrace check --online {file}" in screen

    rig.create_table(clauses=WINDOW)
    daemon.await_value(rig.name, "lag", 0)
    assert daemon.call("PUT", f"/connectors/{rig.name}/pause")[0] == 202
    row = daemon.pipelines()[rig.name]
    assert (row["state"], row["workers"]["paused"], row["partitions"]) == ("paused", 1, 2)
    assert row["advice"].endswith(f"curl -X PUT {daemon.url}/connectors/{rig.name}/resume")
    assert daemon.page("readyz")[0] == 200
    rig.produce_ids(range(10, 25))
    daemon.await_value(rig.name, "lag", 15)
    daemon.reload()
    assert daemon.state(rig.name) == "PAUSED"
    rig.expect_ids(range(10))

    assert daemon.call("PUT", f"/connectors/{rig.name}/resume")[0] == 202
    daemon.await_value(rig.name, "records_stored", 25)
    assert f'millrace_assignments_total{{pipeline="{rig.name}"}} 1\n' in daemon.page("metrics")[1]
    daemon.stop()
    rig.expect_ids(range(25))


def test_status_ends_with_what_is_wrong_in_any_process(rig: Rig) -> None:
    rig.write("in.jsonl", "nonsense\n")
    file = configure(rig, top=LISTEN)
    daemons = [Daemon(rig, file) for _ in range(2)]
    for daemon in daemons:
        daemon.await_value("local", "state", "failed")
    troubles = status(rig).stdout.rpartition("PIPELINE")[2]
    for daemon in daemons:
        assert f"local in process {daemon.child.pid}: failed" in troubles


def test_status_finds_each_process_and_no_dead_one(rig: Rig) -> None:
    sockets = Path(own_places(rig)["MILLRACE_RUNTIME_DIR"])
    nobody = status(rig)
    assert nobody.wait() == 1
    assert "no running process" in nobody.stderr

    daemons = {}
    for name in "ab":
        feed(rig, name)
        daemons[name] = Daemon(rig, configure(rig, piped(name), file=f"{name}.conf"))
        daemons[name].await_value(name, "state", "running")
    assert {stat.S_IMODE(path.stat().st_mode) for path in sockets.iterdir()} == {0o600}

    def named(*arguments: str) -> list[str]:
        return sorted(
            row["pipeline"] for row in json.loads(status(rig, "--json", *arguments).stdout)
        )

    assert named() == ["a", "b"]
    assert named("a.conf") == ["a"]
    assert named("--pipeline", "b") == ["b"]
    assert status(rig, "--pipeline", "c").wait() == 1

    daemons["b"].child.kill()
    assert named() == ["a"]
    watcher = rig.start("status", "--watch", "--json", env=own_places(rig))
    rig.wait_until("it has refreshed", lambda: watcher.stdout.count("\n") >= 2)
    rig.stop(watcher, signal.SIGINT)
    assert json.loads(watcher.stdout.splitlines()[1])[0]["pipeline"] == "a"

    again = Daemon(rig, "b.conf")
    again.await_value("b", "state", "running")
    again.stop()
    daemons["a"].stop()
    assert list(sockets.iterdir()) == []


def test_a_named_socket_is_not_taken_from_a_live_process(rig: Rig) -> None:
    feed(rig, "a")
    file = configure(rig, piped("a"))
    for _ in range(2):
        daemon = Daemon(rig, "--socket", "a.sock", file)
        rig.wait_until("it answers", lambda: status(rig, "--socket", "a.sock").wait() == 0)
        assert "a.sock" in rig.millrace("run", "--socket", "a.sock", file, status=1).stderr
        daemon.child.kill()
    assert "no answer from a.sock" in status(rig, "--socket", "a.sock").stderr
    rig.millrace("run", "--socket", file, file, status=1)
    assert Path(file).is_file()


def test_the_service_manager_hears_each_step_and_misses_a_stuck_worker(rig: Rig) -> None:
    path = own_places(rig)["MILLRACE_RUNTIME_DIR"] + "/notify"
    manager = rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(path)
    manager.setblocking(False)
    heard: list[str] = []

    def listen() -> list[str]:
        with suppress(BlockingIOError):
            while True:
                heard.append(manager.recv(4096).decode())
        return heard

    def await_word(word: str) -> None:
        rig.wait_until(f"it says {word}", lambda: word in listen())

    inlet = feed(rig, "a")
    stalling = piped("a", 'transforms = ({ plugin = "stall"; during = "hold"; });')
    file = configure(rig, stalling, top=f'plugin_path = "{build_plugin(rig, "stall")}";')
    env = {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "600000", "WATCHDOG_PID": ""}
    daemon = Daemon(rig, file, env=env)
    await_word("STATUS=1 running")
    await_word("WATCHDOG=1")
    assert heard[0] == "READY=1"

    def reload() -> list[str]:
        listen().clear()
        daemon.child.signal(signal.SIGHUP)
        await_word("READY=1")
        return heard.copy()

    assert any(word.startswith("RELOADING=1\nMONOTONIC_USEC=") for word in reload())

    false_alarms = daemon.child.stderr.count("a worker has been stuck")  # on a busy machine
    rig.write("hold", "")
    inlet.write(lines([1]))
    daemon.await_log("a worker has been stuck", false_alarms + 1)
    rig.wait_until("a turn of the loop feeds nothing", lambda: "WATCHDOG=1" not in reload())
    assert "WATCHDOG=1" not in reload() + reload()
    (rig.directory / "hold").unlink()
    await_word("WATCHDOG=1")
    daemon.stop()
    await_word("STOPPING=1")


def test_a_line_that_keeps_coming_is_counted(rig: Rig) -> None:
    feed(rig, "a")
    daemon = Daemon(rig, configure(rig, piped("a"), top=LISTEN))
    for _ in range(13):
        assert daemon.call("POST", "/connectors/a/restart")[0] == 204
    daemon.stop()
    assert daemon.child.stderr.count("[a] restarted through") == 10
    assert "[a] repeated 3 more times: restarted through" in daemon.child.stderr
