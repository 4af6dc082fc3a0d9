# SPDX-License-Identifier: Apache-2.0
"""The millrace processes of a chaos run, and everything that is done to them."""

import json
import random
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from lab import (
    DEAD_LETTERS,
    Broker,
    Child,
    ClickHouseServer,
    Fault,
    FaultProxy,
    LabError,
    Rig,
    ZooKeeper,
)

from .gate import Gate
from .hole import kill_outside_hole

Server = Broker | ClickHouseServer | ZooKeeper

SESSION_TIMEOUT = 2.0
_LONGEST_AIM = 3.0  # to wait for an insert to strike at
_REFUSALS = [(252, 500), (242, 500), (202, 500), (209, 200), (999, 503)]  # code and status


class Tally:
    """Counts the faults that struck, not those that were merely set."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, kind: str) -> None:
        with self._lock:
            self._counts[kind] += 1

    def counts(self) -> Counter[str]:
        with self._lock:
            return self._counts.copy()


@dataclass
class Node:
    """A place for one process. Its own proxy lets a fault be aimed at that process's insert."""

    proxy: FaultProxy | Gate
    file: str
    environment: dict[str, str] = field(default_factory=dict)
    child: Child | None = None


def create_nodes(
    create_node: Callable[..., Node], topics: Sequence[str], delivery: str, ledger: str
) -> Iterator[Node]:
    """They differ in buffer limits, so a replay seldom runs under those that sealed its batch.

    The limits are low, so that a backlog too becomes many inserts to spoil.
    """
    session = [f"session.timeout.ms={SESSION_TIMEOUT * 1000:.0f}", "heartbeat.interval.ms=300"]
    variants = [
        ('buffer = { time = "200ms"; rows = 2000; };', []),
        ('buffer = { time = "500ms"; rows = 4000; }; workers = 2;', []),
        ('buffer = { time = "300ms"; rows = 3000; };', ["group.instance.id=static"]),
        ('buffer = { time = "400ms"; rows = 20000; };', []),
    ]
    for number, (settings, properties) in enumerate(variants):
        yield create_node(
            [f'delivery = "{delivery}"; ledger = "{ledger}";', DEAD_LETTERS, settings],
            topics=f"topics = {json.dumps(topics)};",
            properties=[*session, "reconnect.backoff.max.ms=1000", *properties],
            file=f"node-{number}.conf",
        )


def wait_for(condition: Callable[[], object], stop: threading.Event) -> bool:
    """False if stopped first."""
    while not condition():
        if stop.wait(0.02):
            return False
    return True


def spoil_inserts(
    node: Node,
    table: str,
    spoils: Sequence[str],
    tally: Tally,
    dice: random.Random,
    stop: threading.Event,
) -> None:
    """Spoils about two in five of the node's inserts. Counting them, not seconds, leaves a slow
    machine the same chance of progress as a fast one."""
    while not stop.is_set():
        spared = len(node.proxy.tokens) + dice.randint(0, 3)
        wait_for(lambda spared=spared: len(node.proxy.tokens) >= spared, stop)
        code, status = dice.choice(_REFUSALS)
        fault = node.proxy.inject(Fault(dice.choice(spoils), table, code=code, status=status))
        hold = dice.uniform(0, 0.5) if fault.kind.startswith("hold") else 0
        if wait_for(fault.struck.is_set, stop):
            tally.add(f"insert: {fault.kind}")
            stop.wait(hold)
        node.proxy.withdraw(fault)


def spoil_state_writes(
    node: Node, tally: Tally, dice: random.Random, stop: threading.Event
) -> None:
    """Seldom, since a write that is not made costs the group a rebalance. One that is held comes
    late enough to meet the partitions' next owner."""
    while not stop.is_set():
        spared = len(node.proxy.tokens) + dice.randint(20, 120)
        wait_for(lambda spared=spared: len(node.proxy.tokens) >= spared, stop)
        kind = dice.choice(["lose-reply", "cut-reply", "hold-request", "hold-request", "refuse"])
        fault = node.proxy.inject(Fault(kind, "connect_state", code=999))
        hold = dice.uniform(0, 3) if kind == "hold-request" else 0
        if wait_for(fault.struck.is_set, stop):
            tally.add(f"state write: {kind}")
            stop.wait(hold)
        node.proxy.withdraw(fault)


def _handles_sigterm(child: Child) -> bool:
    """Until a child has become millrace, it may still show this process's handlers."""
    lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
    status = dict(line.split(":", 1) for line in lines)
    caught = int(status["SigCgt"], 16) >> (signal.SIGTERM - 1) & 1
    return "millrace" in status["Name"] and bool(caught)


class Saboteur:
    """Strikes at processes and servers. Use it from the main thread: children die with theirs."""

    def __init__(
        self,
        rig: Rig,
        nodes: Sequence[Node],
        servers: Mapping[str, Server],
        tally: Tally,
        dice: random.Random,
    ) -> None:
        self._rig, self._nodes, self._tally, self._dice = rig, nodes, tally, dice
        self._strikes = 0
        self._deck: list[Callable[[], None]] = []
        self._all_kinds = [
            self._kill,
            self._pause,
            self._scale,
            *(partial(self._restart, name, server) for name, server in servers.items()),
        ]
        self._deal(self._all_kinds)  # so that even a short run meets each
        for node in nodes[:-1]:
            self._start(node)

    def strike(self) -> None:
        if not self._deck:
            self._deal(
                [*self._all_kinds, *[self._kill] * 7, *[self._pause] * 2, *[self._scale] * 5]
            )
        self._deck.pop()()
        self._strikes += 1

    def has_tried_every_kind(self) -> bool:
        return self._strikes >= len(self._all_kinds)

    def expect_alive(self) -> None:
        for node in self._running():
            if (status := node.child.wait()) is not None:
                raise LabError(
                    f"millrace exited unasked, with status {status}:\n{node.child.stderr[-3000:]}"
                )

    def stop_all(self) -> None:
        for node in self._running():
            self._stop(node)

    def _deal(self, kinds: Sequence[Callable[[], None]]) -> None:
        self._deck = self._dice.sample(kinds, len(kinds))

    def _running(self) -> list[Node]:
        return [node for node in self._nodes if node.child]

    def _start(self, node: Node) -> None:
        node.child = self._rig.start("run", node.file, env=node.environment)

    def _stop(self, node: Node) -> None:
        self._rig.wait_until("it handles signals", lambda: _handles_sigterm(node.child))
        node.child.signal(signal.SIGTERM)
        if (status := node.child.wait(90)) != 0:
            raise LabError(
                f"after SIGTERM, millrace's exit status is {status}:\n{node.child.stderr[-3000:]}"
            )
        node.child = None

    def _aim(self) -> tuple[Node, str]:
        """Picks a process. Usually it also waits for the worst moment, and says so."""
        node = self._dice.choice(self._running())
        if self._dice.random() < 0.3:
            return node, ""
        fault = node.proxy.inject(Fault("hold-reply", self._rig.table))
        landed = fault.struck.wait(_LONGEST_AIM)
        threading.Timer(0.2, node.proxy.withdraw, [fault]).start()
        return node, ", insert unanswered" if landed else ""

    def _kill(self) -> None:
        node, moment = self._aim()
        self.expect_alive()
        node.child.kill()
        self._tally.add(f"kill -9{moment}")
        self._start(node)

    def _pause(self) -> None:
        node, moment = self._aim()
        node.child.signal(signal.SIGSTOP)
        time.sleep(SESSION_TIMEOUT + self._dice.uniform(0.7, 2))
        node.child.signal(signal.SIGCONT)
        self._tally.add(f"SIGSTOP past the session{moment}")

    def _scale(self) -> None:
        running = self._running()
        idle = [node for node in self._nodes if not node.child]
        if idle and (len(running) <= 2 or self._dice.random() < 0.5):
            self._start(self._dice.choice(idle))
            self._tally.add("scale out")
        else:
            self._stop(self._dice.choice(running))
            self._tally.add("scale in")

    def _restart(self, name: str, server: Server) -> None:
        if isinstance(server, ClickHouseServer):
            self._aim()
            kill_outside_hole(server)
        else:
            server.kill()
        server.start()
        self._tally.add(f"{name} killed and restarted")
