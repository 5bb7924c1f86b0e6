"""Each paper's recipe gives the rows of a plain reference that was written from its rule."""

import tomllib

import paper_rules
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import quietly
from pages import ROOT

import sqlsplit
from sqlsplit.features.recipes.rebuilding import PAPERS

EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"
# The one seed of mult-vae has 140,000 rows, since it holds out 20,000 users.
SEEDS = [(name, seed) for name in paper_rules.PAPERS for seed in range(1 + (name != "mult-vae"))]


def labels(split):
    return split.labels["split"].to_pylist()


def test_every_recipe_has_a_reference_and_says_where_it_is_from():
    assert PAPERS.keys() == paper_rules.PAPERS.keys()
    page = (ROOT / "docs" / "recipes.md").read_text("utf-8")
    for name, file in PAPERS.items():
        recipe = tomllib.loads(file.read_text("utf-8"))
        assert recipe["about"] and recipe["file"] and recipe["matched"] in ("rows", "rule")
        assert f"| [`{name}`]({recipe['source']}) |" in page


@pytest.mark.sampled(10)
@pytest.mark.parametrize(("name", "seed"), SEEDS)
def test_a_recipe_follows_its_rule(name, seed, tmp_path):
    rows = paper_rules.raw_log(name, seed)
    found = labels(sqlsplit.run(name, paper_rules.write_raw(name, rows, tmp_path)))
    assert found == paper_rules.expected(name, rows, found)
    assert {"train", "test"} <= set(found)


@pytest.mark.sampled(3)
@pytest.mark.parametrize("kind", ["csv", "parquet", "table"])
def test_keys_fall_back_one_by_one_and_steps_follow_them(kind, tmp_path):
    rows = paper_rules.raw_log("gru4rec", 0)
    table = pa.Table.from_pylist(rows).rename_columns(["visitor", "time", "sku", "ts"])
    source = table if kind == "table" else tmp_path / f"clicks.{kind}"
    if kind == "parquet":
        pq.write_table(table, source)
    elif kind == "csv":
        lines = [table.column_names, *(row.values() for row in rows)]
        source.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    assert labels(sqlsplit.run("gru4rec", source)) == paper_rules.expected("gru4rec", rows)


def test_a_time_that_falls_back_loses_its_format():
    with quietly():
        split = sqlsplit.run("next-basket", EXAMPLE)
    assert split.summary()["columns"]["time"] == "timestamp"


def test_a_key_that_the_user_names_does_not_fall_back():
    with pytest.raises(sqlsplit.SplitError, match="user='reviewerID' is not a column"):
        sqlsplit.run("s3rec", EXAMPLE, user="reviewerID")


def test_a_stream_is_not_read_twice():
    stream = sqlsplit.read(EXAMPLE).table.to_reader()
    with pytest.raises(sqlsplit.SplitError, match="user='reviewerID' is not a column"):
        sqlsplit.run("s3rec", stream)


def test_published_counts_are_compared_only_for_a_log_of_that_size():
    def log(size):
        return {"user": [n % 7 for n in range(size)], "item": [1] * size, "ts": list(range(size))}

    assert sqlsplit.run("s3rec", log(167_596)).test.num_rows == 7
    message = "cleaning of 'Toys and Games' left 7 users, not 19,412; 1 item, not 11,924"
    with pytest.raises(sqlsplit.SplitError, match=message):
        sqlsplit.run("s3rec", log(167_597))
    assert sqlsplit.run("s3rec", log(167_597), check=False).test.num_rows == 7


@pytest.mark.parametrize(("name", "option"), [("s3rec", "lists"), ("sasrec", "ordered")])
def test_a_recipe_takes_the_authors_own_file_which_has_no_time(tmp_path, name, option):
    items = {user: [(user + step) % 5 + 1 for step in range(5)] for user in range(1, 6)}
    lines = [[user, *row] for user, row in items.items()]
    if option == "ordered":
        lines = [[user, item] for user, *row in lines for item in row]
    (file := tmp_path / "Beauty.txt").write_text("\n".join(" ".join(map(str, x)) for x in lines))
    names = {"names": ["user_id", "item_id"]} if option == "ordered" else {}
    split = sqlsplit.run(name, file, **{option: True}, **names)
    assert split.test["item_id"].to_pylist() == [row[-1] for row in items.values()]


def test_a_recipe_for_an_ordered_file_uses_the_time_of_another_log(tmp_path):
    (file := tmp_path / "log.csv").write_text("user,item,ts\n1,c,3\n1,a,1\n1,b,2\n")
    for source in (file, sqlsplit.read(file).table):
        assert sqlsplit.run("bert4rec", source).test["item"].to_pylist() == ["c"]
