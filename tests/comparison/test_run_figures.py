"""Means, intervals and tests of runs, against SciPy, statsmodels and the formula in plain NumPy."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from made_runs import rows_by, run_of, study

import sqlsplit

stats = pytest.importorskip("scipy.stats")
DIFFERENCE = ("difference", "difference_low", "difference_high")


def figures(row, *names):
    return pytest.approx([row[name] for name in names or ("mean", "low", "high")])


def values_of(runs, model, column="ndcg@10"):
    """A row for each seed, and a column for each query of each fold."""
    seeds = {}
    for run in runs:
        if run["model"][0].as_py() == model:
            seeds.setdefault(run["seed"][0].as_py(), []).extend(run[column].to_pylist())
    return np.array(list(seeds.values()))


def test_one_query_a_user_is_the_paired_t_test_in_any_row_order():
    draw = np.random.default_rng(0)
    a, b = draw.random((2, 50))
    order = draw.permutation(50)
    found = rows_by(
        sqlsplit.compare([run_of("a", a), run_of("b", b[order], order)], against="a"), "model"
    )
    test = stats.ttest_rel(b, a)
    assert [a.mean(), *stats.ttest_1samp(a, 0).confidence_interval()] == figures(found["a"])
    assert [(b - a).mean(), *test.confidence_interval()] == figures(found["b"], *DIFFERENCE)
    assert found["b"]["p_value"] == pytest.approx(test.pvalue)
    assert [found["a"][name] for name in ("p_value", "seed_sd", *DIFFERENCE)] == [None] * 5


@pytest.mark.parametrize("against", [None, "b"])
def test_users_who_recur_are_statsmodels_clusters_and_holm_counts_each_test(against):
    ols = pytest.importorskip("statsmodels.regression.linear_model").OLS
    holm = pytest.importorskip("statsmodels.stats.multitest").multipletests
    runs = study({name: (0.012 * n, [None]) for n, name in enumerate("abcd")})
    users = values_of(runs, "a", "user")[0].astype(int)
    values = {name: values_of(runs, name)[0] for name in "abcd"}

    def fit(y):
        return ols(y, np.ones(len(y))).fit(
            cov_type="cluster", cov_kwds={"groups": users}, use_t=True
        )

    pairs = [pair for pair in itertools.combinations("abcd", 2) if against in (None, *pair)]
    raw = [fit(values[a] - values[b]).pvalues[0] for a, b in pairs]
    expected = dict(zip(map(frozenset, pairs), holm(raw, method="holm")[1], strict=True))
    found = sqlsplit.compare(runs, against=against)
    other = against or max(values, key=lambda name: values[name].mean())
    assert found.users == len(set(users))
    for name, row in rows_by(found, "model").items():
        assert [values[name].mean(), *fit(values[name]).conf_int()[0]] == figures(row)
        assert row["p_value"] == pytest.approx(expected.get(frozenset((name, other))))


def test_seeds_alone_are_welchs_test():
    seeds = {"a": [0.30, 0.34, 0.31], "b": [0.2, 0.28, 0.22, 0.25, 0.21]}
    runs = [run_of(m, [v] * 40, seed=n) for m, own in seeds.items() for n, v in enumerate(own)]
    row = rows_by(sqlsplit.compare(runs, against="a"), "model")["b"]
    test = stats.ttest_ind(seeds["b"], seeds["a"], equal_var=False)
    assert [test.pvalue, *test.confidence_interval()] == figures(row, "p_value", *DIFFERENCE[1:])
    assert [5, np.std(seeds["b"], ddof=1)] == figures(row, "seeds", "seed_sd")


def test_users_and_seeds_add_their_variances():
    runs = study({"a": (0.3, [0, 1, 2]), "b": (0.3, [1, 4])})
    a, b, users = values_of(runs, "a"), values_of(runs, "b"), values_of(runs, "a", "user")[0]
    gaps = a.mean(axis=0) - b.mean(axis=0)
    sums = np.array([(gaps - gaps.mean())[users == user].sum() for user in set(users)])
    parts = [len(sums) * sums.var(ddof=1) / len(gaps) ** 2]
    parts += [own.mean(axis=1).var(ddof=1) / len(own) for own in (a, b)]
    freedom = sum(parts) ** 2 / sum(np.square(parts) / [len(sums) - 1, 2, 1])
    bounds = stats.t.interval(0.95, freedom, gaps.mean(), np.sqrt(sum(parts)))
    found = sqlsplit.compare(runs, against="b")
    assert [gaps.mean(), *bounds] == figures(rows_by(found, "model")["a"], *DIFFERENCE)
    assert "seeds (2 of b; 3 of a)" in str(found) and "Two seeds" in str(found)


def test_data_sets_and_folds_are_compared_apart():
    models = {"a": (0.3, [0, 1]), "b": (0.2, [None])}
    first, second = study(models, (10, 2), "x"), study({"b": (0.1, [None])}, (2,), "y", size=40)
    found = rows_by(sqlsplit.compare(first + second, by="fold"), "dataset", "group", "model")
    assert ["".join(key) for key in found] == ["x2a", "x2b", "x10a", "x10b", "y2b"]
    for dataset, fold, runs in (("x", "10", first[:3]), ("y", "2", second)):
        for model, row in rows_by(sqlsplit.compare(runs), "model").items():
            assert found[dataset, fold, model] == pytest.approx(row | {"group": fold})


def test_left_out_queries_and_metrics_with_no_direction():
    auc = {"a": [0.5, None, 1.0, 0.75], "b": [0.25, None, 0.5, 0.75]}
    popularity = {"a": [2e6, 3.5, None, 9.0], "b": [1.0, 2.0, 3.0, 4.0]}
    runs = [
        run_of(m, {"auc": auc[m], "popularity@5": popularity[m], "gini@5": [len(m) / 4] * 4})
        for m in "ab"
    ]
    found = sqlsplit.compare(runs)
    rows = rows_by(found, "model", "metric")
    test = stats.ttest_rel([0.5, 1, 0.75], [0.25, 0.5, 0.75])
    assert [0.5, test.pvalue] == figures(rows["b", "auc"], "mean", "p_value")
    bounds = stats.ttest_1samp([2e6, 3.5, 9], 0).confidence_interval()
    assert [2000012.5 / 3, *bounds] == figures(rows["a", "popularity@5"])
    assert figures(rows["a", "gini@5"]) == [0.25, None, None]
    assert [row["p_value"] for (_, metric), row in rows.items() if metric != "auc"] == [None] * 4
    assert found.to_latex().count("textbf") == 1
    assert "vs a" in str(sqlsplit.compare(pa.concat_tables(runs), against="a"))


def gated(values, drop=0.01, **labels):
    runs = [run_of("live", [0.5] * len(values)), run_of("new", values, **labels)]
    runs.append(run_of("popular", [0.0] * len(values), baseline=True))
    return sqlsplit.compare(runs, against="live", max_drop={"ndcg@10": drop})


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([0.49] * 40, "Passed"),
        ([0.6, 0.7] * 20, "Passed"),
        ([0.0] * 40, "Failed: new is worse than live in ndcg@10. The difference is -0.5000"),
        ([0.0, 1.0] * 20, "Failed: the users are too few to tell whether new is worse"),
        ([1.0], "Failed: the users are too few"),
    ],
)
def test_the_gate_says_why(values, reason):
    found = gated(values)
    assert found.passed is bool(found) is (reason == "Passed")
    assert len(found.reasons) == 1 and found.reasons[0].startswith(reason)
    assert str(found).endswith(found.reasons[0])


def test_a_model_that_lacks_a_data_set_fails_the_gate():
    runs = [run_of(m, [0.5] * 2, dataset=d) for m, d in (("a", "x"), ("a", "y"), ("b", "x"))]
    found = sqlsplit.compare(runs, against="a", max_drop={"ndcg": 0})
    assert found.reasons == ["Failed: b has no ndcg@10 in y."] and not found


def test_the_gate_blames_few_seeds_and_is_absent_unless_asked_for():
    runs = [
        run_of("live", [0.5] * 40),
        *(run_of("new", [0.4 + n / 5] * 40, seed=n) for n in (0, 1)),
    ]
    assert "seeds are too few" in str(
        sqlsplit.compare(runs, against="live", max_drop={"ndcg@10": 0})
    )
    found = sqlsplit.compare(runs, against="live")
    assert found.passed is None and found and not found.reasons


def test_a_column_of_ones_own_gets_its_mean_interval_and_test():
    a, b = np.random.default_rng(0).normal([[-3e12], [-2e12]], 1e12, (2, 50))
    runs = [run_of(m, {"ndcg@10": [0] * 50, "model's size": v}) for m, v in (("a", a), ("b", b))]
    found = sqlsplit.compare(runs, metrics=["model's size"])
    row = rows_by(found, "model")["a"]
    assert [a.mean(), *stats.ttest_1samp(a, 0).confidence_interval()] == figures(row)
    assert row["p_value"] == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert "*" not in str(found) and "size" not in str(sqlsplit.compare(runs))
    for better, passed in (("higher", True), ("lower", False)):
        options = {"better": {"model's size": better}, "max_drop": {"model's size": 0}}
        assert (
            sqlsplit.compare(runs, metrics="model's size", against="a", **options).passed is passed
        )


def test_errors_are_pooled_over_rows_and_lower_is_better():
    draw = np.random.default_rng(0)
    users = np.repeat(np.arange(300), sizes := draw.integers(1, 30, 300))
    errors = {"good": draw.normal(0, 1, len(users)), "bad": draw.normal(0, 1.2, len(users))}
    squares = {model: np.bincount(users, own**2) for model, own in errors.items()}
    runs = [
        run_of(model, {"rmse": np.sqrt(squares[model] / sizes), "ratings": sizes}).append_column(
            "mae", [np.bincount(users, abs(own)) / sizes]
        )
        for model, own in errors.items()
    ]
    found = sqlsplit.compare(runs)
    rows, samples = rows_by(found, "model", "metric"), draw.integers(300, size=(2000, 300))
    for model, own in errors.items():
        assert rows[model, "rmse"]["mean"] == pytest.approx(np.sqrt(np.mean(own**2)))
        assert rows[model, "mae"]["mean"] == pytest.approx(np.mean(abs(own)))
        bootstrap = np.sqrt(squares[model][samples].sum(axis=1) / sizes[samples].sum(axis=1))
        width = rows[model, "rmse"]["high"] - rows[model, "rmse"]["low"]
        assert width == pytest.approx(np.ptp(np.quantile(bootstrap, [0.025, 0.975])), rel=0.1)
    assert [line.count("*") for line in str(found).splitlines()[2:4]] == [2, 0]
    assert sqlsplit.compare(runs, against="bad", max_drop={"rmse": 0}).passed
    [reason] = sqlsplit.compare(runs, against="good", max_drop={"rmse": 0.05}).reasons
    assert reason.startswith("Failed: bad is worse than good in rmse. The difference is +0.")
