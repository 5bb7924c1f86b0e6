"""A comparison of runs in print, in a notebook, as a figure, and through the real pdfTeX."""

import re
import shutil
import subprocess

import pytest
from made_runs import rows_by, run_of, study

import sqlsplit

pytest.importorskip("scipy")
SIX = [f"{name}@10" for name in ("hit_rate", "precision", "recall", "ndcg", "mrr", "map")]
MODELS = {"β-VAE": (0.3, [0, 1, 2]), "EASE": (0.31, [None]), "_pop $x$": (0.1, [None])}
ODD = ["S³-Rec Ωé ñ ł ǫ", "模型 🙂", "[x] *a* <b>&$_1$ 5%\n\\x{#}~^|--"]


@pytest.fixture(scope="module")
def runs():
    return study(MODELS, dataset="<ML>") + study(MODELS, dataset="A & B", size=40)


def test_each_data_set_is_a_group_of_columns(runs):
    found = sqlsplit.compare(runs, against="EASE")
    lines, row = str(found).splitlines(), rows_by(found, "dataset", "model")["A & B", "_pop $x$"]
    assert lines[1].split() == ["<ML>", "A", "&", "B"]
    assert lines[5][lines[1].index("A & B") :].startswith(f"{row['mean']:.4f} ±")
    margin = row["difference_high"] - row["difference"]
    assert lines[10].endswith(f"{row['difference']:.4f} ± {margin:.4f}<")
    assert found.to_markdown().startswith(r"| model | \<ML\> ndcg@10 | A \& B ndcg@10 |")
    assert r"\multicolumn{1}{c}{A \& B}" in found.to_latex()


@pytest.mark.slow
def test_over_folds_each_model_is_a_line(runs):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    found = sqlsplit.compare(runs, by="fold")
    figure, rows = found.plot(), rows_by(found, "dataset", "group", "model")
    figure.canvas.draw()
    pyplot.close(figure)
    assert [axes.get_title() for axes in figure.axes] == ["<ML>: ndcg@10", "A & B: ndcg@10"]
    assert [text.get_text().strip() for text in figure.legends[0].get_texts()] == list(MODELS)
    for model, bars in zip(MODELS, figure.axes[1].containers, strict=True):
        expected = [rows["A & B", fold, model]["mean"] for fold in "012"]
        assert list(bars.lines[0].get_ydata()) == pytest.approx(expected)


def test_a_caption_is_text_and_a_label_a_key(runs):
    found = sqlsplit.compare(runs)
    assert r"\caption{5\% of $\beta$. Means over" in found.to_latex(caption="5% of β")
    with pytest.raises(sqlsplit.SplitError, match="label takes"):
        found.to_latex(label="a}b")


def test_every_form_states_the_terms_and_each_data_sets_users():
    runs = [
        run_of("a", [0.25, 0.5], dataset="x"),
        run_of("a", [0.5] * 3, dataset="y", like="replay"),
    ]
    found = sqlsplit.compare(runs)
    for text in (str(found), found.to_markdown(), found.to_latex(), found._repr_markdown_()):
        assert re.search(r"x: 2 users and 50 items. Terms: .*seen=True\.\sy: 3 users.*replay", text)


def test_latex_is_one_tabular_with_the_digits_asked_for(runs):
    found = sqlsplit.compare(runs, against="EASE")
    text, row = found.to_latex(digits=2, intervals=False), rows_by(found, "model")["_pop $x$"]
    assert text.count(r"\begin{tabular}") == 1 and r"\pm" not in text
    assert rf"& {row['mean']:.2f}\rlap{{$^\downarrow$}} \\" in text


def tables():
    six = study(MODELS, (0,), metrics=SIX)
    yield sqlsplit.compare(six).to_latex("Next-item results", "tab:results")
    models = MODELS | dict.fromkeys(("LightGCN", "item-kNN", "popular"), (0.29, [None]))
    names = ("MovieLens-1M", "Amazon Beauty", "Yelp", "Gowalla")
    four = [run for name in names for run in study(models, (0,), name, (SIX[0], SIX[3]))]
    yield sqlsplit.compare(four).to_latex()
    yield sqlsplit.compare(four, against="EASE").to_latex(digits=3, intervals=False)
    yield sqlsplit.compare(study(MODELS, metrics=SIX[:3]), by="fold").to_latex()
    yield sqlsplit.compare(study(dict.fromkeys(ODD, (0.3, [None])), (0,))).to_latex(ODD[2])
    log = {"user": [1, 1, 2, 2], "item": [7, 8, 8, 7], "ts": [1, 2, 1, 2]}
    split = sqlsplit.leave_last_out(sqlsplit.read(log).where("'β模' <> ''"))
    yield split.describe("latex").split("\n\n")[0]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex (texlive-latex-base)")
def test_pdftex_sets_every_table_within_the_page(tmp_path):
    body = "\n\n\\clearpage\n\n".join(tables())
    page = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(page, "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-2000:]
    log = (tmp_path / "paper.log").read_text("latin-1")
    assert re.findall("(?:Overfull|.*too large|Missing character).*\n.*", log) == []
    assert r"\newlabel{tab:results}" in (tmp_path / "paper.aux").read_text()
