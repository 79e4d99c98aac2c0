"""One download, whole or not at all."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import requests
from tqdm import tqdm

from attnmt.common.files import replacing
from attnmt.corpus.files import check_size
from attnmt.corpus.source import file_name
from attnmt.errors import UserError

ATTEMPTS = 3
PAUSE_SECONDS = 0.5
CONNECT_SECONDS = 4
READ_SECONDS = 30
# Some hosts turn away Python's default user agent.
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; attnmt)", "Accept": "*/*"}

_TRANSIENT = {408, 429, 500, 502, 503, 504}


def fetch(url: str, destination: Path, verify: Callable[[Path], None]) -> None:
    """Download to `destination`, which appears only once `verify` has accepted the whole file."""
    if not url.lower().startswith(("http://", "https://")):
        raise UserError(f"{url}: only http and https can be downloaded; give a local file's path")
    with replacing(destination) as draft:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                _download(url, draft)
                break
            except requests.RequestException as error:
                cause, transient = _diagnose(error)
                if attempt == ATTEMPTS or not transient:
                    raise UserError(f"cannot download {url}: {cause}.\n{_ways_on(url)}") from None
                print(f"{file_name(url)}: {cause}; trying again", file=sys.stderr)
                time.sleep(PAUSE_SECONDS * attempt)
        verify(draft)


def _download(url: str, path: Path) -> None:
    timeout = (CONNECT_SECONDS, READ_SECONDS)
    with requests.get(url, headers=HEADERS, stream=True, timeout=timeout) as response:
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        total = int(length) if length.isdecimal() else None
        check_size(url, total or 0)
        bar = tqdm(desc=file_name(url), total=total, unit="B", unit_scale=True, disable=None)
        with bar, path.open("wb") as file:
            for block in response.iter_content(1 << 16):
                bar.update(file.write(block))
                check_size(url, file.tell())


def _diagnose(error: requests.RequestException) -> tuple[str, bool]:
    """The cause in plain words, without any proxy's address, and whether it is transient."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered {status} {error.response.reason}", status in _TRANSIENT
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off", True
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified", False
    if isinstance(error, requests.ConnectTimeout):
        return f"no connection within {CONNECT_SECONDS} s", False
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server is out of reach or stopped answering", True
    return type(error).__name__, False


def _ways_on(url: str) -> str:
    return (
        f"Put {file_name(url)} in a folder and name that folder in ATTNMT_MIRROR, or set "
        "corpus.source to a local file. The demo needs no network: make demo, or "
        "attnmt run --preset demo"
    )
