# SPDX-License-Identifier: Apache-2.0
"""Statements ON CLUSTER, as far as a server with no queue for them can judge.

It parses each, and then refuses it: 392 for having no queue, or 701 for an unknown cluster. The
test plays the queue, and runs the statement from the server's log without the clause.
"""

import pytest

from lab import WINDOW, Rig

CLAUSE = "ON CLUSTER 'it\\'s'"


@pytest.mark.parametrize(
    ("pipeline", "sink"),
    [
        ('ledger = "keepermap";', 'state_path = "/@name@"; state_cluster = "it\'s";'),
        ("", 'evolve = true; evolve_cluster = "it\'s";'),
    ],
    ids=["state", "evolve"],
)
def test_the_server_parses_the_statement_and_its_effect_is_awaited(
    rig: Rig, pipeline: str, sink: str
) -> None:
    rig.use_keeper()
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.produce(['{"id":1,"note":"n"}'])
    child = rig.start("run", "--until-end", rig.config(pipeline, sink=sink))
    rig.wait_until("it is refused", lambda: "blocked until" in child.stderr)
    assert rig.count() == 0

    rig.sql("SYSTEM FLUSH LOGS query_log")
    mode, statement = rig.sql(
        "SELECT Settings['distributed_ddl_output_mode'], query FROM system.query_log "
        "WHERE exception_code IN (392, 701) AND query LIKE '%@database@%' "
        "LIMIT 1 FORMAT TSVRaw"
    ).split("\t")
    assert mode == "none"  # under which success is an empty reply, and any host's failure an error
    assert CLAUSE in statement
    rig.sql(statement.replace(CLAUSE, ""))
    assert rig.finish(child) == 0
    rig.expect_ids([1])
