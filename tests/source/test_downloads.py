"""URLs of the web, from a server on loopback."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import duckdb
import pytest
from comparing import rows_of
from test_archives import MOVIELENS, ROWS, TEXT, packed

import sqlsplit
from sqlsplit import SplitError
from sqlsplit.command.main import main
from sqlsplit.core import progress
from sqlsplit.readers import downloads

FILES = {
    "/log.csv": TEXT,
    "/my%20log.csv": TEXT,
    "/export": gzip.compress(TEXT),
    "/ml.zip": packed(MOVIELENS),
    "/page.csv": b"\n<!DOCTYPE html><title>Sign in</title>",
    "/bad.csv": TEXT + b"1\n",
    "/cut.csv": TEXT,
    "/part.csv": TEXT,
    "/members.csv": TEXT,
    "/encoded/ml.zip": gzip.compress(packed({"log.csv": TEXT})),
    "/encoded/log.csv": gzip.compress(TEXT),
    "/encoded/once.csv.gz": gzip.compress(TEXT),
    "/encoded/twice.csv.gz": gzip.compress(gzip.compress(TEXT)),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.asked.append((self.path, self.headers["Authorization"]))
        if path == "/silent.csv":
            self.server.over.wait(5)
            return
        status = {"/moved": 302, "/part.csv": 206}.get(path, 200 if path in FILES else 404)
        if path == "/members.csv" and self.headers["Cookie"] != "seen=1":
            status = 302
        self.send_response(status, "No \x1b[2J" if path == "/escape.csv" else None)
        self.send_header("Location", "/log.csv" if path == "/moved" else path)
        self.send_header("Set-Cookie", "seen=1")
        if path.startswith("/encoded/"):
            self.send_header("Content-Encoding", "gzip")
        body = FILES.get(path, b"")
        if path == "/cut.csv" and "chunked" in self.path:
            self.send_header("Transfer-Encoding", "chunked")
            body = b"%x\r\n%s\r\n" % (len(body), body)
        else:
            self.send_header("Content-Length", len(body) + 6 * (path == "/cut.csv"))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.over = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


def test_a_url_is_read_like_its_file(server):
    paths = ["/log.csv", "/my log.csv", "/my%20log.csv", "/export?id=1", "/moved", "/members.csv"]
    for path in [*paths, *(path for path in FILES if path.startswith("/encoded/"))]:
        assert rows_of(sqlsplit.read(server.url + path).table) == ROWS
    with pytest.raises(SplitError, match=r"log\.csv twice"):
        sqlsplit.read([f"{server.url}/log.csv"] * 2)


def test_the_command_reads_a_member_and_its_recipe_names_no_url(server, tmp_path, capsys):
    recipe, url = tmp_path / "split.toml", f"{server.url}/ml.zip?token=secret"
    flags = ["--table", "ratings.csv", "--save-recipe", str(recipe), "--out", str(tmp_path / "out")]
    assert main(["leave-last-out", url, *flags]) == 0
    assert len(server.asked) == 1
    texts = recipe.read_text() + (tmp_path / "out/manifest.json").read_text()
    assert '"ml.zip"' in recipe.read_text() and '"ratings.csv"' in recipe.read_text()
    assert "127.0.0.1" not in texts and "secret" not in texts + "".join(capsys.readouterr())
    assert rows_of(sqlsplit.run(recipe, url).test) == ROWS[1:]
    with pytest.raises(SplitError, match="only a file of rows"):
        sqlsplit.run(f"{server.url}/split.toml", url)
    assert len(server.asked) == 2


def test_a_login_does_not_follow_a_redirect(server):
    sqlsplit.read(server.url.replace("//", "//me:p%40ss@") + "/moved")
    assert server.asked == [("/moved", "Basic bWU6cEBzcw=="), ("/log.csv", None)]


def test_a_download_tells_how_far_it_is(server, monkeypatch):
    seen = []

    def by_halves(answer, written):
        for _ in range(2):
            written.write(answer.read(len(TEXT) // 2))
            seen.append(progress.activity())

    monkeypatch.setattr(downloads.shutil, "copyfileobj", by_halves)
    sqlsplit.read(f"{server.url}/log.csv")
    assert seen == [("downloading", 0.5), ("downloading", 1)]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("none.csv?", ": HTTP Error 404: Not Found"),
        ("escape.csv?", r": HTTP Error 404: No \\x1b"),
        ("part.csv?", ": the server answered 206"),
        ("cut.csv?", ": it was cut off after 38 of 44 bytes"),
        ("cut.csv?chunked&", ": IncompleteRead"),
        ("silent.csv?", ": timed out"),
        ("page.csv?", " is a web page"),
        ("bad.csv?", ", line 4, has .*fewer fields"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing(server, tmp_path, monkeypatch, path, cause):
    if "silent" in path:
        monkeypatch.setattr(downloads, "SILENT_SECONDS", 0.1)
    connection = duckdb.connect(config={"temp_directory": tmp_path})
    url = f"{server.url.replace('//', '//me:secret@')}/{path}key=secret"
    with pytest.raises(SplitError, match=f"{server.url}/{path.split('?')[0]}{cause}") as caught:
        sqlsplit.read(url, connection=connection)
    assert "secret" not in str(caught.value)
    assert list(tmp_path.iterdir()) == []
