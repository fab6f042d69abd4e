"""Weights that are too large for the package: the tables of our datasets.toml that have a `file`."""

import shutil
from pathlib import Path

from superbench.errors import InputError
from superbench.files import downloads
from superbench.files.documents import read_toml, validated
from superbench.files.listing import visible_files
from superbench.files.sources import Downloadable, built_in_file


class ModelFile(Downloadable):
    """One file, whose SHA-256 is `digest`. It is kept unchanged, in a folder of its own."""

    name: str
    file: str

    @property
    def path(self) -> Path:
        """Its place in the cache."""
        return downloads.cache_folder() / f"{self.name}-{self.digest[:8]}" / self.file

    def fetch(self) -> None:
        """Download it from the first address that serves a good copy, unless it is here and undamaged."""
        if self._is_copy(self.path):
            return
        downloads.check_online(self.name, (source.url for source in self.sources))
        failures = []
        with downloads.locked(self.name) as scratch:
            if self._is_copy(self.path):  # Another process fetched it while we waited.
                return
            for source in self.sources:
                try:
                    downloads.download(self.name, self.terms, source.url, scratch / "download")
                    self._install(scratch / "download", scratch)
                    return
                except InputError as error:
                    failures.append(f"{source.url}: {error}")
        raise downloads.unfetched(self.name, failures)

    def add(self, copy: Path) -> None:
        """Verify and keep the user's copy: the file, or a folder that holds it at any depth."""
        files = [path for path in visible_files(copy) if path.name == self.file] if copy.is_dir() else [copy]
        if not files:
            raise InputError(f"{copy} holds no file named {self.file}")
        with downloads.locked(self.name) as scratch:
            try:
                self._install(next(filter(self._is_copy, files), files[0]), scratch)
            except InputError as error:
                raise InputError(f"cannot use {files[0]} as {self.name}: {error}") from error

    def _is_copy(self, path: Path) -> bool:
        return path.is_file() and downloads.file_digest(path) == self.digest

    def _install(self, copy: Path, scratch: Path) -> None:
        ready = scratch / "ready"
        ready.mkdir(exist_ok=True)
        # A copy, so that it is no link and has the permissions that a shared cache needs.
        shutil.copyfile(copy, ready / self.file)
        if (found := downloads.file_digest(ready / self.file)) != self.digest:
            raise InputError(f"it is incomplete or another file: its SHA-256 is {found}, not {self.digest}")
        if not self._is_copy(self.path):
            downloads.move_into_place(ready, self.path.parent)


def model_files() -> dict[str, ModelFile]:
    """All of them, by name."""
    tables = read_toml(built_in_file()).items()
    return {name: validated(ModelFile, table | {"name": name}) for name, table in tables if "file" in table}


def model_file(name: str, *, fetch: bool = True) -> Path:
    """Where that model file lies. With `fetch` it is verified, and downloaded if need be."""
    model = model_files()[name]
    if fetch:
        model.fetch()
    elif not model.path.is_file():
        raise downloads.absent(name)
    return model.path
