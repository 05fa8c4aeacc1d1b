"""Checked downloads of catalog instances."""

import shutil
import time
from pathlib import Path
from urllib.request import url2pathname

lazy import requests
lazy from urllib3.exceptions import ProtocolError

from bucketlens.exceptions import InputError
from bucketlens.runtime.files import hash_file, write_atomically
from bucketlens.study.catalog import CatalogEntry

_RETRY_DELAYS = (0.5, 1, 2, 4)  # seconds
_MAX_RETRY_AFTER = 60
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_TIMEOUT = 20


class _TransientError(Exception):
    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.delay = min(int(retry_after), _MAX_RETRY_AFTER) if retry_after.isdecimal() else 0


def download_instance(entry: CatalogEntry, mirror: str | None, target: Path) -> None:
    """Make `target` the instance's file. It appears only once its checksum has been verified."""
    if hash_file(target) == entry.sha256:
        return
    source = f"{mirror.rstrip('/')}/{entry.file}" if mirror else entry.url
    with write_atomically(target) as temporary_path:
        if source.lower().startswith(("http://", "https://")):
            _fetch_with_retries(source, entry, temporary_path)
        else:
            _copy_file(source, temporary_path)
        if hash_file(temporary_path) != entry.sha256:
            cause = "its checksum is not the catalog's: run again, or use another `mirror`"
            raise InputError(f"{source}: {cause}")


def _copy_file(source: str, target: Path) -> None:
    is_url = source.lower().startswith("file:")
    try:
        path = Path(url2pathname(source, require_scheme=True) if is_url else source).expanduser()
        file = path.open("rb")
    except OSError as error:
        cause = "no such file" if isinstance(error, FileNotFoundError) else error.strerror or error
        raise InputError(f"{source}: {cause}: check `mirror`") from None
    with file, target.open("wb") as output:
        shutil.copyfileobj(file, output)


def _fetch_with_retries(url: str, entry: CatalogEntry, target: Path) -> None:
    for delay in (*_RETRY_DELAYS, None):
        try:
            return _fetch_url(url, entry, target)
        except _TransientError as error:
            if delay is None:
                attempt_count = len(_RETRY_DELAYS) + 1
                raise InputError(
                    f"{url}: {error}, in {attempt_count} attempts: run again"
                ) from None
            time.sleep(max(delay, error.delay))


def _fetch_url(url: str, entry: CatalogEntry, target: Path) -> None:
    response = None
    try:
        with (
            requests.get(url, stream=True, timeout=_TIMEOUT) as response,
            target.open("wb") as file,
        ):
            status = f"{response.status_code} {response.reason}"
            if response.status_code in _TRANSIENT_STATUSES:
                raise _TransientError(status, response.headers.get("Retry-After", ""))
            if not response.ok:
                raise InputError(f"{url}: {status}: check `mirror`")
            for chunk in response.iter_content(1 << 16):
                if file.write(chunk) and file.tell() > entry.size:
                    break  # another file, which the checksum will refuse
            # Without a Content-Length, only the size shows that the connection closed early.
            if file.tell() < entry.size and "Content-Length" not in response.headers:
                raise _TransientError("the download was cut off")
    except (
        requests.ConnectionError,
        requests.Timeout,
        requests.exceptions.ChunkedEncodingError,
    ) as error:
        was_connected = response is not None or isinstance(error, requests.ReadTimeout)
        if was_connected or isinstance(error.args[0], ProtocolError):
            raise _TransientError("the download was cut off") from None
        cause = (
            f"cannot be reached: go online, or set `mirror` to a directory that holds {entry.file}"
        )
        raise InputError(f"{url}: {cause}") from None
    except requests.RequestException:
        raise InputError(f"{url}: is not an address that can be fetched: check `mirror`") from None
