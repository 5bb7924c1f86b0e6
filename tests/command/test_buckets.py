"""The command reads and writes through a real S3 server on loopback."""

from pages import ROOT
from store.buckets import bucket, s3_server  # noqa: F401

from sqlsplit.command.main import main


def test_folds_go_to_a_bucket_and_run_from_there(bucket, capsys):  # noqa: F811
    bucket.put("log.csv", (ROOT / "docs" / "examples" / "ratings.csv").read_bytes())
    log, out, fold = map(bucket.url, ("log.csv", "folds", "folds/fold=1"))
    assert main(["k-fold", log, "-k", "3", "--fold", "2", "--out", out]) == 0
    assert main(["k-fold", log, "-k", "2", "--out", out]) == 2
    assert main(["k-fold", log, "-k", "3", "--fold", "1", "--out", out, "--fingerprint"]) == 0
    assert main(["verify", fold]) == main(["run", fold, log]) == 0
    assert {"folds/fold=1/test.parquet", "folds/fold=2/manifest.json"} <= bucket.contents().keys()
    printed = "".join(capsys.readouterr())
    assert f"folder: s3://{bucket.name}/folds/fold=1" in printed
    assert "check: the fingerprint is the recipe's" in printed
    assert bucket.secret not in printed
