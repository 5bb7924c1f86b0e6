"""The file at an http:// or https:// URL."""

from __future__ import annotations

import base64
import re
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import Request, urlopen

from sqlsplit.core.errors import SplitError
from sqlsplit.core.progress import doing
from sqlsplit.readers.locations import printable

SILENT_SECONDS = 60
_BLOCK = 1 << 16
_WEB_PAGE = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)


def download(url: str, file: Path) -> None:
    shown, size, done = printable(url), None, 0
    try:
        with (
            doing("downloading", lambda: done / size if size else None),
            urlopen(_request(url), timeout=SILENT_SECONDS) as answer,
            file.open("wb") as written,
        ):
            size = answer.length
            while block := answer.read(_BLOCK):
                if not done and _WEB_PAGE.match(block):
                    raise SplitError(
                        f"{shown} is a web page. Give the address of the file itself or, if the "
                        "site asks you to sign in, download it first."
                    )
                done += written.write(block)
            # A body that ends early raises nothing by itself.
            if answer.length:
                raise IncompleteRead(b"")
    except SplitError:
        raise
    except HTTPError as error:
        error.close()
        cause = f"the server answered {error.code} {' '.join(error.reason.split())}"
    except (IncompleteRead, ConnectionResetError):
        cause = f"it was cut off after {done:,}{f' of {size:,}' if size else ''} bytes. Try again"
    except (OSError, HTTPException, ValueError) as error:
        cause = str(getattr(error, "reason", error))
    else:
        return
    raise SplitError(f"Cannot download {shown}: {cause.rstrip('.')}.")


def _request(url: str) -> Request:
    """A login in the URL goes to that server alone, and not to one that it redirects to."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    path, query = (quote(text, safe="%/:=&?~+!$,;'@()*[]") for text in (parts.path, parts.query))
    request = Request(parts._replace(netloc=host, path=path, query=query).geturl())
    request.add_header("User-Agent", "sqlsplit")
    if login:
        encoded = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    return request
