"""Downloads one archive, with a progress bar and retries."""

import time
from pathlib import Path

import pooch
import requests
from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from superbench.errors import InputError

RETRY_WAITS = (1.0, 3.0)  # Seconds.
_PASSING_CLIENT_ERRORS = (408, 429)


class _Bar:
    """A rich progress bar behind the interface that pooch drives."""

    def __init__(self, progress: Progress, title: str) -> None:
        self.total = 0
        self._progress = progress
        self._task = progress.add_task(escape(title), total=None)

    def update(self, count: int) -> None:
        self._progress.update(self._task, advance=count, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.remove_task(self._task)


def download(url: str, target: Path) -> None:
    """Save what the address serves, unverified. Failures that may pass are retried."""
    waits = list(RETRY_WAITS)
    while True:
        try:
            return _download_once(url, target)
        except requests.RequestException as error:
            cause, may_pass = _diagnose(error)
            if not (may_pass and waits):
                raise InputError(cause) from error
        time.sleep(waits.pop(0))


def _download_once(url: str, target: Path) -> None:
    columns = (
        "{task.description}",
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        downloader = pooch.HTTPDownloader(progressbar=_Bar(progress, "Downloading"), chunk_size=2**16)
        downloader(url, str(target), None)


def _diagnose(error: requests.RequestException) -> tuple[str, bool]:
    """The cause in a few words, and whether another try may succeed."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"HTTP {status} {error.response.reason}", status >= 500 or status in _PASSING_CLIENT_ERRORS
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off", True
    if isinstance(error, requests.Timeout):
        return "the server did not answer in time", True
    root: BaseException = error
    while root.__context__:
        root = root.__context__
    return f"no connection ({root})", True
