"""The cache of downloads, for data sets and model files: one process at a time, and whole or not at all."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from superbench.errors import InputError
from superbench.files.listing import bullets


def cache_folder() -> Path:
    """Where data sets and model files are kept."""
    chosen = os.environ.get("SUPERBENCH_DATA")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("superbench") / "data"


def file_digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def tell(*lines: str) -> None:
    """Print the lines that are not empty, apart from any result."""
    from rich.console import Console

    Console(stderr=True).out("\n".join(filter(None, lines)), highlight=False)


def absent(name: str) -> InputError:
    """The error for a process that needs something which it may not fetch."""
    return InputError(
        f"{name} is not in {cache_folder()}; run `superbench data fetch {name}`. {_way_out(name)}"
    )


def unfetched(name: str, failures: Iterable[str]) -> InputError:
    """The error for when no address has served a good copy."""
    return InputError(f"could not fetch {name}. Tried:{bullets(failures)}\n{_way_out(name)}")


def check_online(name: str, urls: Iterable[str]) -> None:
    """Refuse to go on to a download if the user has forbidden them."""
    if os.environ.get("SUPERBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no"):
        raise InputError(
            f"{name} is not in {cache_folder()}, and SUPERBENCH_OFFLINE forbids fetching it from:"
            f"{bullets(urls)}\n{_way_out(name)}"
        )


def download(name: str, terms: str, url: str, target: Path) -> None:
    """Say what is fetched on which terms, and save what the address serves, unverified."""
    from superbench.files.transfer import save

    tell(f"Fetching {name} from {url}", terms and f"Terms: {terms}")
    save(url, target)


@contextmanager
def locked(name: str) -> Iterator[Path]:
    """Hold that name's lock, and yield an empty scratch folder within the cache."""
    from filelock import FileLock, Timeout

    cache_folder().mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache_folder() / f".{name}.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        tell(f"Waiting for another process that is preparing {name}")
        lock.acquire()
    scratch = cache_folder() / f".{name}.partial"
    try:
        shutil.rmtree(scratch, ignore_errors=True)  # A killed process may have left one.
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


def move_into_place(ready: Path, place: Path) -> None:
    """Rename a finished folder from the scratch folder. A damaged one in its place goes with the scratch."""
    if place.exists():
        place.rename(ready.with_name("damaged"))
    ready.rename(place)


def _way_out(name: str) -> str:
    return f"If you have a copy, as a file or a folder, run `superbench data add {name} PATH`."
