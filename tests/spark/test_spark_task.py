"""One task with many terms, for every version of Spark. test_spark_task_agrees.py has more."""

import pytest
from tasks import FEW_STAGES, Twins

pytestmark = [pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("distributed")]


@pytest.fixture(scope="module")
def settings():
    return FEW_STAGES


@pytest.fixture(scope="module")
def twins(spark):
    twins = Twins(spark, "sessions", 0, equal_scores="worst")
    assert {"per": "target", "sample": 3}.items() <= twins.case.terms.items()
    return twins


def test_the_queries_and_their_histories_are_the_same(twins):
    twins.assert_same(lambda task: task.sequences(2, columns=["stars"]))


def test_the_fingerprint_is_the_same(twins):
    assert twins.on_spark.fingerprint() == twins.on_duckdb.fingerprint()


def test_every_metric_is_the_references(twins):
    twins.assert_the_references_figures()
