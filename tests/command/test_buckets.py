"""The command reads and writes through a real S3 server on loopback."""

import pytest
from pages import ROOT
from store.buckets import bucket, s3_server  # noqa: F401

import sqlsplit
from sqlsplit.command.main import main


@pytest.mark.slow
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


@pytest.mark.slow
def test_models_are_named_without_credentials(bucket, capsys, tmp_path):  # noqa: F811
    sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]}).write(tmp_path / "s")
    names = ["a/recs.csv", "b/recs.csv"]
    for name in names:
        bucket.put(name, b"user,item,rank\n1,8,1\n")
    assert main(["evaluate", str(tmp_path / "s"), *map(bucket.url, names), "-k", "1"]) == 0
    assert main(["evaluate", str(tmp_path / "s"), bucket.url(names[0]), "-k", "1"]) == 0
    printed = "".join(capsys.readouterr())
    assert f"\ns3://{bucket.name}/b/recs.csv " in printed and "\nrecs " in printed
    assert bucket.secret not in printed
