# SPDX-License-Identifier: Apache-2.0
"""JSON whose keys come in random order, for long enough that the decoder stops predicting them."""

import json
import random

from lab import Rig

# The long ones differ only between the ends by which the decoder looks names up.
KEYS = [f"k{n}" for n in range(8)] + [f"the_same_{n}_at_both_ends" for n in range(4)]


def shuffled(count: int) -> list[dict[str, int]]:
    chance = random.Random(1)
    keys = (chance.sample(KEYS, chance.randint(1, len(KEYS))) for _ in range(count))
    return [
        {key: chance.randrange(1000) for key in some} | {"id": n} for n, some in enumerate(keys)
    ]


def compact(record: dict[str, int]) -> str:
    return json.dumps(record, separators=(",", ":"))


def test_each_value_reaches_its_column(rig: Rig) -> None:
    records = shuffled(2000)
    rig.create_table(", ".join(["id Int64", *(f"{key} Nullable(Int64)" for key in KEYS)]))
    rig.create_topic()
    rig.produce(map(compact, records))
    rig.millrace("run", "--until-end", rig.config())
    assert rig.rows() == [[str(one.get(key, "\\N")) for key in ["id", *KEYS]] for one in records]


def test_a_record_that_is_stored_as_text_keeps_its_order(rig: Rig) -> None:
    texts = list(map(compact, shuffled(2000)))
    rig.create_table("whole String")
    rig.create_topic()
    rig.produce(texts)
    hoist = 'transforms = ({ plugin = "hoist-field"; field = "whole"; });'
    rig.millrace("run", "--until-end", rig.config(hoist))
    assert rig.rows() == [[text] for text in sorted(texts)]


def test_an_absent_field_does_not_hide_one_in_other_letter_case(rig: Rig) -> None:
    """Once the records share a shape, each has both fields, and one of them absent."""
    records = [one | {"old" if one["id"] % 2 else "Name": one["id"]} for one in shuffled(2000)]
    rig.create_table("id Int64, name Int64")
    rig.create_topic()
    rig.produce(map(compact, records))
    rename = 'transforms = ({ plugin = "replace-field"; renames = ["old:name"]; });'
    rig.millrace("run", "--until-end", rig.config(rename))
    assert rig.rows("SELECT count(), countIf(name = id) FROM @table@") == [["2000", "2000"]]
