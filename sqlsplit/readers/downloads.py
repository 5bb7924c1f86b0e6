"""The file at an http:// or https:// URL."""

from __future__ import annotations

import base64
import shutil
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit
from urllib.request import HTTPCookieProcessor, Request, build_opener

from sqlsplit.core.progress import doing
from sqlsplit.readers.copies import Copies
from sqlsplit.readers.locations import printable, reaching

SILENT_SECONDS = 60


def download(copies: Copies, url: str) -> Path:
    """The body as it is sent. A Content-Encoding is undone later, as any compression is."""
    shown = printable(url)
    file = copies.new(unquote(PurePosixPath(shown).name), origin=shown)
    with (
        reaching(file, "download", advice="Check the address, or try again."),
        build_opener(HTTPCookieProcessor).open(_request(url), timeout=SILENT_SECONDS) as answer,
        file.open("wb") as written,
    ):
        if answer.status != 200:
            raise OSError(f"the server answered {answer.status}, and not with the whole file")
        size = answer.length
        with doing("downloading", lambda: 1 - answer.length / size if size else None):
            shutil.copyfileobj(answer, written)
        # A body that ends early raises nothing by itself.
        if answer.length:
            raise OSError(f"it was cut off after {written.tell():,} of {size:,} bytes")
    return file


def _request(url: str) -> Request:
    """A login in the URL goes to that server alone, and not to one that it redirects to."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = Request(quote(parts._replace(netloc=host).geturl(), safe="%/:=&?#+!$,;'@()*[]"))
    request.add_header("User-Agent", "sqlsplit")
    if login:
        encoded = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    return request
