# SPDX-License-Identifier: Apache-2.0
"""Kafka Connect's REST API."""

import base64
import json
import shlex
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest
from kafka_connect import KafkaConnect
from local import configure, pipeline
from running import JSON_TYPE, LISTEN, Daemon, feed, own_places, piped

from lab import WINDOW, Rig, free_port
from lab.web import connect

pytestmark = pytest.mark.threads

SINK = "com.clickhouse.kafka.connect.ClickHouseSinkConnector"
MASK = "[hidden]"
SECRET = "hush-5d1c"


def worker_file(rig: Rig, *lines: str, port: int = 0, state: str = "kept") -> str:
    properties = [
        "bootstrap.servers=@brokers@",
        "key.converter=org.apache.kafka.connect.storage.StringConverter",
        "value.converter=org.apache.kafka.connect.json.JsonConverter",
        "value.converter.schemas.enable=false",
        f"listeners=http://127.0.0.1:{port}",
        f"millrace.rest.state_directory={state}" if state else "",
        *lines,
    ]
    return rig.write("worker.properties", "\n".join(properties))


def start_worker(rig: Rig, *lines: str, port: int = 0, state: str = "kept") -> Daemon:
    return Daemon(rig, "--worker", worker_file(rig, *lines, port=port, state=state))


def settings(rig: Rig, **more: object) -> dict[str, object]:
    server = urlsplit(rig.clickhouse.url)
    return {
        "connector.class": SINK,
        "topics": rig.topic,
        "hostname": server.hostname,
        "port": server.port,
        "ssl": server.scheme == "https",
        "database": rig.database,
        "username": rig.clickhouse.user or "default",
        "password": rig.clickhouse.password or "",
        **more,
    }


def create_stopped(daemon: Daemon, name: str, **more: object) -> tuple[int, dict]:
    body = {"name": name, "config": settings(daemon.rig, **more), "initial_state": "STOPPED"}
    return daemon.call("POST", "/connectors", body)


def kept(rig: Rig) -> dict:
    return json.loads((rig.directory / "kept/connectors.json").read_text())["connectors"]


@pytest.mark.threads
def test_a_third_party_client_manages_a_pipeline(rig: Rig, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    rig.create_table(clauses=WINDOW)
    rig.create_topic(partitions=2)
    rig.produce_ids(range(10))
    daemon = start_worker(rig)
    client, name = KafkaConnect(daemon.url), rig.name

    def states() -> list[str]:
        status = client.get_connector_status(name)
        return [part["state"] for part in (status["connector"], *status["tasks"])]

    assert client.list_connectors() == []
    assert [plugin["class"] for plugin in client.list_connector_plugins()] == [SINK]
    assert client.validate_connector_config(SINK, settings(rig, name=name))["error_count"] == 0
    created = client.create_connector({"name": name, "config": settings(rig)})
    assert created["tasks"] == [{"connector": name, "task": 0}]
    daemon.await_value(name, "records_stored", 10)
    assert states() == ["RUNNING"] * 2
    assert list(client.list_connectors(expand="status", state="running")) == [name]
    rig.wait_until("the cluster is known", lambda: client.get_cluster_info()["kafka_cluster_id"])

    client.pause_connector(name)
    assert states() == ["PAUSED"] * 2
    assert client.list_connector_topics(name) == {name: {"topics": [rig.topic]}}
    client.reset_connector_topics(name)
    assert client.list_connector_topics(name) == {name: {"topics": []}}
    rig.produce_ids(range(10, 20))
    client.update_connector(name, client.get_connector_config(name) | {"tasks.max": "2"})
    assert states() == ["PAUSED"] * 3
    assert [task["id"]["task"] for task in client.list_connector_tasks(name)] == [0, 1]
    rig.expect_ids(range(10))

    client.resume_connector(name)
    client.restart_connector_task(name, 1)
    assert client.get_connector_task_status(name, 1)["state"] == "RUNNING"
    assert client.restart_connector(name, include_tasks=True)["tasks"][0]["state"] == "RESTARTING"
    rig.wait_until("the rest is stored", lambda: rig.count() >= 20)
    client.stop_connector(name)
    assert states() == ["STOPPED"]
    client.delete_connector(name)
    assert (client.list_connectors(), kept(rig)) == ([], {})
    assert name not in daemon.page("metrics")[1]
    daemon.stop()
    rig.expect_ids(range(20))


def test_a_bad_record_fails_the_tasks_and_the_trace_gives_the_way_past(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.produce(['{"id":1}', "{", '{"id":2}'])
    daemon = start_worker(rig)
    assert daemon.call("PUT", f"/connectors/{rig.name}/config", settings(rig))[0] == 201
    rig.wait_until("it has failed", lambda: daemon.state(rig.name) == "FAILED")
    command = daemon.get(f"/connectors/{rig.name}/tasks/0/status")["trace"].split("`")[1]
    daemon.child.kill()

    daemon = Daemon(rig, *shlex.split(command.removeprefix("millrace run ")))
    daemon.await_value(rig.name, "records_stored", 1)
    daemon.stop()
    rig.expect_ids([1, 2])


def test_offsets_move_only_while_stopped(rig: Rig) -> None:
    def at(partition: object, offset: int | None) -> dict:
        where = {"kafka_topic": rig.topic, "kafka_partition": partition}
        return {"partition": where, "offset": None if offset is None else {"kafka_offset": offset}}

    def alter(*rows: dict) -> int:
        return daemon.call("PATCH", path, {"offsets": rows})[0]

    rig.create_table(clauses=WINDOW)
    rig.create_topic(partitions=2)
    rig.produce_ids(range(10))
    daemon = start_worker(rig)
    connector, path = f"/connectors/{rig.name}", f"/connectors/{rig.name}/offsets"
    assert create_stopped(daemon, rig.name)[1]["tasks"] == []
    assert daemon.get(path) == {"offsets": []}
    assert alter(at(0, 1), at("1", 5)) == 200
    assert {alter(), alter(at(0, 3), at(2, 0)), alter(at(0, 6)), alter(at(0, -1)), alter({})} == {
        400
    }
    assert daemon.get(path) == {"offsets": [at(0, 1), at(1, 5)]}
    assert daemon.call("DELETE", path)[0] == 200
    assert daemon.get(path) == {"offsets": [at(0, 0), at(1, 0)]}
    assert alter(at(0, 4), at(1, 2)) == alter(at(1, None)) == 200

    assert daemon.call("PUT", f"{connector}/resume")[0] == 202
    assert alter(at(0, 0)) == daemon.call("DELETE", path)[0] == 400
    rig.wait_until("the rows are stored", lambda: rig.count() >= 6)
    daemon.stop()
    rig.expect_ids([8, 1, 3, 5, 7, 9])


def test_connectors_and_their_secrets_outlast_the_process(rig: Rig) -> None:
    name = "a/b ?é"
    path = f"/connectors/{quote(name, safe='')}"
    daemon = start_worker(rig)
    code, info = create_stopped(daemon, name, password=SECRET, bufferCount=5)
    assert (code, info["config"]["password"], info["config"]["bufferCount"]) == (201, MASK, "5")
    assert create_stopped(daemon, name)[0] == 409
    assert create_stopped(daemon, "copy", password=MASK)[0] == 400
    rival = create_stopped(daemon, "rival", **{"consumer.override.group.id": f"connect-{name}"})
    assert (rival[0], "the same group" in rival[1]["message"]) == (400, True)
    assert daemon.call("PUT", f"{path}/config", daemon.get(f"{path}/config"))[0] == 200
    assert daemon.call("PATCH", f"{path}/config", {"bufferCount": None, "tasks.max": 2})[0] == 200
    assert daemon.call("PATCH", f"{path}/config", {"port": "many"})[0] == 400
    checked = daemon.call(
        "PUT", f"/connector-plugins/{SINK}/config/validate", kept(rig)[name]["config"]
    )
    assert checked[1]["error_count"] == 0
    before = daemon.get("/connectors?expand=info&expand=status")[name]["info"]
    assert ("bufferCount" in before["config"], before["config"]["tasks.max"]) == (False, "2")
    assert kept(rig)[name]["config"]["password"] == SECRET
    assert SECRET not in daemon.replies + daemon.child.stderr + json.dumps(daemon.pipelines())
    modes = [(rig.directory / part).stat().st_mode for part in ("kept", "kept/connectors.json")]
    assert [stat.S_IMODE(mode) for mode in modes] == [0o700, 0o600]

    arguments = ("run", "--worker", "worker.properties")
    assert "another process" in rig.millrace(*arguments, status=1, env=own_places(rig)).stderr
    daemon.child.kill()
    daemon = start_worker(rig)
    assert (daemon.get(path), daemon.state(quote(name, safe=""))) == (before, "STOPPED")

    # A change that cannot be kept is not made.
    (rig.directory / "kept/connectors.json.new").mkdir()
    assert daemon.call("DELETE", path)[0] == create_stopped(daemon, "other")[0] == 500
    assert daemon.get("/connectors") == [name]
    daemon.stop()

    rig.write("kept/connectors.json", '{"version": 1, "connectors": {"a": ')
    assert "is damaged" in rig.millrace(*arguments, status=1, env=own_places(rig)).stderr


def test_the_default_state_directory_goes_by_the_port(rig: Rig) -> None:
    daemon = start_worker(rig, state="")
    assert "rest.state_directory" in create_stopped(daemon, "a")[1]["message"]
    daemon.stop()
    port = free_port()
    daemon = start_worker(rig, port=port, state="")
    assert daemon.get("/connectors") == []
    assert not (rig.directory / "state").exists()
    assert create_stopped(daemon, "a")[0] == 201
    daemon.stop()
    assert (rig.directory / f"state/millrace/{port}/connectors.json").exists()


def test_posted_settings_read_only_what_the_worker_allows(rig: Rig) -> None:
    (rig.directory / "allowed").mkdir()
    allowed = rig.write("allowed/secrets", f"password={SECRET}")
    private = rig.write("private", f"password={SECRET}")
    providers = (
        "config.providers=file,env,vault",
        "config.providers.vault.class=FileConfigProvider",
        "config.providers.vault.param.allowed.paths=@directory@/allowed",
        "config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider",
        "config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider",
        "config.providers.file.param.allowed.paths=@directory@/allowed",
    )
    daemon = start_worker(rig, *providers)
    library = str(rig.directory / "absent.so")
    for refused in (
        {"password": f"${{file:{private}:password}}"},
        {"password": f"${{file:{rig.directory}/allowed/../private:password}}"},
        {"password": "${env:HOME}"},
        {"millrace.kafka.plugin.library.paths": library},
    ):
        assert create_stopped(daemon, "a", **refused)[0] == 400, refused
    for password, shown in ((f"${{vault:{allowed}:password}}",) * 2, (f"${{a:{SECRET}}}", MASK)):
        assert create_stopped(daemon, "b", password=password)[1]["config"]["password"] == shown
        assert daemon.call("DELETE", "/connectors/b")[0] == 204
    reference = f"${{file:{allowed}:password}}"
    # An unknown key only warns. Had librdkafka been given this one, the connector would not run.
    unknown = {"consumer.override.plugin.library.paths": library}
    info = create_stopped(daemon, "a", password=reference, **unknown)[1]
    assert info["config"]["password"] == reference
    assert SECRET not in daemon.replies + json.dumps(kept(rig))

    # Without its secret it stays as it is, until a new process shows it as failed.
    (rig.directory / "allowed/secrets").unlink()
    assert "stays as it was" in daemon.reload()
    daemon.stop()
    daemon = start_worker(rig, *providers)
    assert daemon.call("PUT", "/connectors/a/resume")[0] == 202
    task = daemon.get("/connectors/a/tasks/0/status")
    assert (task["state"], "password" in task["trace"]) == ("FAILED", True)
    assert daemon.page("readyz")[0] == 503
    rig.write("allowed/secrets", "password=")
    assert daemon.call("POST", "/connectors/a/restart?onlyFailed=true")[0] == 202
    assert daemon.state("a") == "RUNNING"
    daemon.stop()


def test_bad_requests_say_why_and_change_nothing(rig: Rig) -> None:
    daemon = start_worker(rig, "millrace.memory=48MiB")
    good = settings(rig)
    for code, method, path, body, word in (
        (400, "POST", "/connectors", f'{{"password": "{SECRET}" x'.encode(), "line 1"),
        (400, "POST", "/connectors", b"", "not JSON"),
        (400, "POST", "/connectors", [], "object"),
        (400, "POST", "/connectors", {"config": good}, "name"),
        (400, "POST", "/connectors", {"name": "a\n", "config": good}, "control"),
        (400, "POST", "/connectors", {"name": "a", "config": good, "initial_state": 1}, "PAUSED"),
        (400, "PUT", "/connectors/%ff/config", good, "name"),
        (400, "PUT", "/connectors/a/config", good | {"name": "b"}, "the same"),
        (400, "PUT", "/connectors/a/config", {"config": good}, "flat"),
        (400, "PUT", "/connectors/a/config", good | {"port": "x"}, "port"),
        (400, "PUT", "/connectors/a/config", good | {"tasks.max": 256}, "memory"),
        (400, "PUT", "/connector-plugins/Other/config/validate", good, SINK),
        (400, "PUT", "/admin/loggers/root", {"level": "LOUD"}, "DEBUG"),
        (404, "PATCH", "/connectors/a/config", {}, "not found"),
        (404, "GET", "/connectors/a/tasks/0/status", None, "not found"),
        (404, "GET", "/connectors/a/b/c", None, "no such path"),
        (405, "DELETE", "/connectors", None, "GET, POST"),
        (413, "POST", "/connectors", b" " * (2 << 20), "bytes"),
    ):
        got, reply = daemon.call(method, path, body)
        assert got == code, reply
        assert (reply["error_code"], word in reply["message"]) == (code, True), reply
    with closing(connect(daemon.url)) as connection:
        connection.request("POST", "/connectors", iter([b" " * (1 << 20), b"{}"]), JSON_TYPE)
        assert connection.getresponse().status == 413
    assert daemon.get("/connectors") == []
    assert SECRET not in daemon.replies

    validate = "/connector-plugins/ClickHouseSinkConnector/config/validate"
    result = daemon.call("PUT", validate, good | {"port": "x"})[1]
    faulty = {row["value"]["name"] for row in result["configs"] if row["value"]["errors"]}
    assert (faulty, result["error_count"]) == ({"name", "port"}, 2)
    assert "hostname" in [key["name"] for key in daemon.get(f"/connector-plugins/{SINK}/config")]
    assert "converter" in {
        one["type"] for one in daemon.get("/connector-plugins?connectorsOnly=false")
    }
    assert daemon.call("PUT", "/admin/loggers/root", {"level": "debug"}) == (200, ["root"])
    assert daemon.get("/admin/loggers") == {"root": {"level": "DEBUG"}}
    daemon.stop()


def test_a_native_pipeline_is_shown_without_secrets_and_belongs_to_its_file(rig: Rig) -> None:
    feed(rig, "a")
    sink = f'plugin = "clickhouse"; url = "@url@"; password = "{SECRET}"; user = "${{env:WHO}}";'
    native = pipeline('transforms = ("flatten");', name="a", source='path = "a.in";', sink=sink)
    top = LISTEN + 'rest = { state_directory = "kept"; };'
    daemon = Daemon(rig, configure(rig, native, top=top), env={"WHO": SECRET})
    shown = daemon.get("/connectors/a/config")
    assert (shown["sink.password"], shown["sink.user"]) == (MASK, "${env:WHO}")
    assert (shown["name"], shown["tasks.max"], shown["transforms.0"]) == ("a", "1", "flatten")
    assert daemon.get("/connectors/a/tasks")[0]["config"] == shown
    assert daemon.call("PUT", "/connectors/a/config", shown)[0] == 200
    for method, path in (("PUT", "/config"), ("PATCH", "/config"), ("DELETE", "")):
        code, reply = daemon.call(method, f"/connectors/a{path}", {"sink.url": "elsewhere"})
        assert (code, "local.conf" in reply["message"]) == (409, True)
    assert daemon.call("GET", "/connectors/a/tasks/1/status")[0] == 404
    assert daemon.call("GET", "/connectors/a%00b")[0] == 404
    assert "keeps no offsets" in daemon.call("GET", "/connectors/a/offsets")[1]["message"]
    assert SECRET not in daemon.replies

    # Its last pipeline being stopped is no reason for the process to exit.
    assert daemon.call("PUT", "/connectors/a/stop")[0] == 204
    daemon.reload()
    assert daemon.state("a") == "STOPPED"
    daemon.stop()


def test_web_pages_are_kept_out_and_a_login_is_kept_to(rig: Rig) -> None:
    def pause(**headers: str) -> int:
        return daemon.call("PUT", "/connectors/a/pause", None, headers)[0]

    def login(password: str) -> str:
        return "Basic " + base64.b64encode(f"ops:{password}".encode()).decode()

    feed(rig, "a")
    daemon = Daemon(rig, configure(rig, piped("a"), top=LISTEN))
    assert pause(Origin="http://page.example") == pause(Host="page.example") == 403
    assert daemon.call("GET", "/connectors", None, {"Sec-Fetch-Site": "cross-site"})[0] == 403
    assert daemon.call("POST", "/connectors", b"{}", {"Content-Type": "text/plain"})[0] == 415
    assert daemon.state("a") != "PAUSED"

    rest = f'rest = {{ user = "ops"; password = "{SECRET}"; }};'
    configure(rig, piped("a"), top=LISTEN + rest)
    daemon.reload()
    assert pause() == pause(Authorization=login("guess")) == pause(Authorization="Basic =") == 401
    assert daemon.page("healthz")[0] == daemon.page("metrics")[0] == 200
    assert pause(Authorization=login(SECRET)) == 202
    assert "curl -u ops -X PUT" in daemon.pipelines()["a"]["advice"]
    daemon.stop()

    file = configure(rig, top='rest = { user = "ops"; };')
    assert "a user and a password" in rig.millrace("check", file, status=2).stderr


@pytest.mark.threads
def test_changes_from_every_side_at_once_keep_to_the_ceiling(rig: Rig) -> None:
    def churn(name: str) -> None:
        path = f"/connectors/{name}"
        for _ in range(2):
            assert daemon.call("PUT", f"{path}/config", settings(rig))[0] == 201
            daemon.child.signal(signal.SIGHUP)
            assert daemon.call("PUT", f"{path}/pause")[0] == 202
            assert name in daemon.get("/connectors?expand=status")
            assert daemon.call("DELETE", path)[0] == 204
        assert daemon.call("PUT", f"{path}/config", settings(rig))[0] == 201

    daemon = start_worker(rig, "millrace.memory=512MiB")
    names = [f"{rig.name}-{n}" for n in range(5)]
    assert daemon.get("/connectors") == []
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(churn, names))

    def shares() -> list[int]:
        found = [row["memory_share_bytes"] for row in daemon.pipelines().values()]
        assert sum(found) <= 512 << 20
        return found

    rig.wait_until("the shares are even", lambda: len(set(shares())) == 1)
    assert sorted(kept(rig)) == sorted(daemon.get("/connectors")) == names
    daemon.stop()
