"""Downloads one file, with a progress bar and retries."""

from pathlib import Path

import pooch
import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from superbench.errors import InputError

_RETRIES = 2


class _Bar:
    """A rich progress bar behind the interface that pooch drives."""

    def __init__(self, progress: Progress) -> None:
        self.total = 0
        self._progress = progress
        self._task = progress.add_task("", total=None)

    def update(self, count: int) -> None:
        self._progress.update(self._task, advance=count, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.remove_task(self._task)


def save(url: str, target: Path) -> None:
    """Save what the address serves, unverified."""
    target.unlink(missing_ok=True)
    pooch.get_logger().setLevel("WARNING")
    names = {"registry": {target.name: None}, "urls": {target.name: url}}
    fetcher = pooch.Pooch(target.parent, "", retry_if_failed=_RETRIES, **names)
    columns = (BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(
        "Downloading", *columns, console=console, transient=True, disable=not console.is_terminal
    ) as progress:
        try:
            downloader = pooch.HTTPDownloader(_Bar(progress), 2**16, hooks={"response": _keep_one_length})
            fetcher.fetch(target.name, downloader=downloader)
        except (requests.RequestException, ValueError) as error:
            raise InputError(_cause(error)) from error


def _keep_one_length(response: requests.Response, **_: object) -> None:
    """Some proxies repeat Content-Length, which pooch cannot parse."""
    if "content-length" in response.headers:
        response.headers["content-length"] = response.headers["content-length"].partition(",")[0]


def _cause(error: BaseException) -> str:
    match error:
        case requests.HTTPError(response=requests.Response() as response):
            return f"HTTP {response.status_code} {response.reason}"
        case requests.exceptions.ChunkedEncodingError():
            return "the download was cut off"
        case requests.Timeout():
            return "the server did not answer in time"
        case ValueError():
            return f"the server's answer is malformed ({error})"
    while error.__context__:
        error = error.__context__
    return f"no connection ({error})"
