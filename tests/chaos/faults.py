# SPDX-License-Identifier: Apache-2.0
"""The millrace processes of a chaos run, and everything that is done to them."""

import json
import random
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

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

SESSION_TIMEOUT = 2.0
_LONGEST_AIM = 3.0  # to wait for an insert to strike at
_SPOILS = ["lose-reply", "hold-reply", "cut-reply", "cut-body", "hold-request", "refuse"]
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

    proxy: FaultProxy
    file: str
    child: Child | None = None
    started: float = 0


def create_nodes(rig: Rig, topics: Sequence[str], delivery: str, ledger: str) -> Iterator[Node]:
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
        proxy = rig.enter_context(closing(FaultProxy(rig.clickhouse.url)))
        file = rig.config(
            f'delivery = "{delivery}"; ledger = "{ledger}";',
            DEAD_LETTERS,
            settings,
            topics=f"topics = {json.dumps(topics)};",
            properties=[*session, "reconnect.backoff.max.ms=1000", *properties],
            url=proxy.url,
            sink='table = "@table@";',
            file=f"node-{number}.conf",
        )
        yield Node(proxy, file)


def wait_for(condition: Callable[[], object], stop: threading.Event) -> bool:
    """False if stopped first."""
    while not condition():
        if stop.wait(0.02):
            return False
    return True


def spoil_inserts(
    node: Node, table: str, tally: Tally, dice: random.Random, stop: threading.Event
) -> None:
    """Spoils about two in five of the node's inserts. Counting them, not seconds, leaves a slow
    machine the same chance of progress as a fast one."""
    while not stop.is_set():
        spared = len(node.proxy.tokens) + dice.randint(0, 3)
        wait_for(lambda spared=spared: len(node.proxy.tokens) >= spared, stop)
        code, status = dice.choice(_REFUSALS)
        fault = node.proxy.inject(Fault(dice.choice(_SPOILS), table, code=code, status=status))
        hold = dice.uniform(0, 0.5) if fault.kind.startswith("hold") else 0
        if wait_for(fault.struck.is_set, stop):
            tally.add(f"proxy: {fault.kind}")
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


class Saboteur:
    """Strikes at processes and servers. Use it from the main thread: children die with theirs."""

    def __init__(
        self,
        rig: Rig,
        nodes: Sequence[Node],
        broker: Broker,
        clickhouse: ClickHouseServer,
        keeper: ZooKeeper | None,
        tally: Tally,
        dice: random.Random,
    ) -> None:
        self._rig, self._nodes, self._tally, self._dice = rig, nodes, tally, dice
        self._broker, self._clickhouse, self._keeper = broker, clickhouse, keeper
        self._strikes = 0
        self._deck: list[Callable[[], None]] = []
        self._all_kinds = [
            self._kill,
            self._pause,
            self._scale,
            self._restart_broker,
            self._restart_clickhouse,
            *([self._restart_keeper] if keeper else []),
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
        node.child, node.started = self._rig.start("run", node.file), time.monotonic()

    def _stop(self, node: Node) -> None:
        time.sleep(max(node.started + 1 - time.monotonic(), 0))  # until it handles signals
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

    def _restart_broker(self) -> None:
        self._broker.kill()
        self._broker.start()
        self._tally.add("broker killed and restarted")

    def _restart_clickhouse(self) -> None:
        self._aim()
        self._clickhouse.kill()
        self._clickhouse.start()
        self._tally.add("ClickHouse killed and restarted")

    def _restart_keeper(self) -> None:
        self._keeper.kill()
        self._keeper.start()
        self._tally.add("ZooKeeper killed and restarted")
