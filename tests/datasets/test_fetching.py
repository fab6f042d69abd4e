import hashlib
import io
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from imagecodecs import png_encode

from superbench.datasets import cache, open_dataset
from superbench.datasets.catalogue import find_definition
from superbench.errors import InputError
from superbench.files import model_files
from superbench.files.downloads import cache_folder
from superbench.files.model_files import model_file

IMAGE = np.random.default_rng(0).integers(0, 256, (2, 3, 3), np.uint8)
FILES = {
    "img/test/007.png": png_encode(IMAGE),
    "img/train/8.png": png_encode(IMAGE),
    "gt/test/007-a.csv": b"0,0,1\n-1,70000,1\n",
    "gt/test/007-b.csv": b"0,0,0\n0,0,0\n",
}


def _sha256(content):
    return hashlib.sha256(content).hexdigest()


DIGEST = _sha256("".join(f"{_sha256(FILES[name])}  {name}\n" for name in sorted(FILES)).encode())


def _tar(files, top="top/", links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            tar.addfile(link)
        for name, content in files.items():
            member = tarfile.TarInfo(top + name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


ARCHIVE = _tar(FILES)
BODIES = {
    "/repacked": _tar(FILES | {"README": b"extra"}, "other/top/"),
    "/html": b"<!DOCTYPE html><html>Down for maintenance</html>",
    "/altered": _tar(FILES | {"gt/test/007-b.csv": b"0,0,0\n0,0,1\n"}),
    "/short": ARCHIVE[:200],
}
BODIES |= {
    f"/{name}.tgz": _tar({path: content for path, content in FILES.items() if word in path}, f"{name}/")
    for name, word in {"images": "img/", "truths": "gt/", "set-test": "test/", "set-train": "train/"}.items()
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        if self.path in self.server.down or (self.path == "/flaky" and len(self.server.seen) == 1):
            self.send_error(404 if self.path in self.server.down else 503)
            return
        body = BODIES.get(self.path, ARCHIVE)
        time.sleep(1.5 * (self.path == "/slow"))
        self.send_response(200)
        for _ in range(1 + (self.path == "/repeated")):
            self.send_header("Content-Length", "many" if self.path == "/malformed" else str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.seen, running.down = [], {"/gone"}
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def register(tmp_path, monkeypatch, server):
    """Defines the set `toy`, served from these paths of the loopback server."""

    def define(*paths, digest=DIGEST, sha256=None):
        sums = [_sha256(BODIES.get(path, ARCHIVE)) if sha256 == "own" else sha256 or "" for path in paths]
        sources = ", ".join(
            f'{{url = "http://127.0.0.1:{server.server_port}{path}", sha256 = "{checksum}"}}'
            for path, checksum in zip(paths, sums, strict=True)
        )
        (tmp_path / "sets.toml").write_text(
            f'[toy]\nimages = "img/{{split}}/{{id}}.png"\ntruths = "gt/{{split}}/{{id}}-*.csv"\n'
            f"sources = [{sources}]\n" + (f'digest = "{digest}"' if digest else "")
        )
        monkeypatch.setenv("SUPERBENCH_DATASETS", str(tmp_path / "sets.toml"))
        monkeypatch.setenv("SUPERBENCH_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("SUPERBENCH_OFFLINE", "0")
        return find_definition("toy")

    return define


def _assert_good(toy):
    assert toy.ids("all") == ["007", "8"] and toy.ids("test") == ["007"] and toy.split_of("8") == "train"
    assert (toy.shape("007"), toy.annotators("007"), toy.truths("8")) == ((2, 3), 2, [])
    np.testing.assert_array_equal(toy.image("007"), IMAGE)
    np.testing.assert_array_equal(toy.truths("007"), [[[0, 0, 1], [-1, 70000, 1]], np.zeros((2, 3))])


def _cache_content():
    return [path.name for path in cache_folder().glob("*") if path.suffix != ".lock"]


@pytest.mark.parametrize(
    ("path", "known"),
    [
        ("/good", {"digest": None, "sha256": _sha256(ARCHIVE)}),
        ("/repacked", {}),
        ("/repacked", {"sha256": "0" * 64}),
    ],
)
def test_checksum_or_digest_admits_a_copy_and_it_is_fetched_once(register, server, monkeypatch, path, known):
    register(path, **known)
    source = open_dataset("toy").source
    cache.fetch(find_definition("toy"))
    monkeypatch.delenv("SUPERBENCH_DATASETS")
    _assert_good(open_dataset(source, fetch=False))
    assert server.seen == [path] and len(_cache_content()) == 1


@pytest.mark.parametrize(
    ("path", "cause", "tries"),
    [
        ("/cut", "cut off", 3),
        ("/short", "not a whole tar", 1),
        ("/html", "web page", 1),
        ("/gone", "HTTP 404", 3),
        ("/altered", "differs from the known copy", 1),
    ],
)
def test_bad_download_names_address_and_way_out_and_leaves_nothing(register, server, path, cause, tries):
    register(path)
    with pytest.raises(InputError, match=rf"(?s)127\.0\.0\.1:\d+{path}: .*{cause}.*data add toy PATH"):
        open_dataset("toy")
    assert len(server.seen) == tries and not _cache_content()


@pytest.mark.parametrize(
    "paths", [["/flaky"], ["/repeated"], ["/html", "/cut", "/malformed", "/altered", "/good"]]
)
def test_retries_and_mirrors(register, paths):
    register(*paths)
    _assert_good(open_dataset("toy"))


def test_progress_bar_on_a_terminal(register, monkeypatch, capsys):
    register("/good")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    _assert_good(open_dataset("toy"))
    assert "Downloading" in capsys.readouterr().err


def test_unverifiable_copy_is_refused_with_its_checksums(register):
    register("/good", digest=None)
    with pytest.raises(InputError, match=f"{DIGEST}.*{_sha256(ARCHIVE)}"):
        open_dataset("toy")


def test_no_request_offline_or_from_a_worker(register, server, monkeypatch):
    register("/good")
    with pytest.raises(InputError, match="data fetch toy"):
        open_dataset("toy", fetch=False)
    monkeypatch.setenv("SUPERBENCH_OFFLINE", "1")
    with pytest.raises(InputError, match=r"(?s)SUPERBENCH_OFFLINE.*/good.*data add toy"):
        open_dataset("toy")
    assert not server.seen


def test_two_processes_make_one_download(register, server):
    register("/slow")
    processes = [subprocess.Popen([sys.executable, "-m", "superbench", "data", "fetch", "toy"]) for _ in "ab"]
    assert [process.wait(120) for process in processes] == [0, 0]
    assert server.seen == ["/slow"] and len(_cache_content()) == 1
    _assert_good(open_dataset("toy", fetch=False))


def test_unsafe_members_are_never_written(register, tmp_path):
    unsafe = {"../../escaped": b"x", "../../img/test/9.png": b"x", str(tmp_path / "absolute"): b"x"}
    links = [("top/gt", str(tmp_path)), ("top/img/test/link.png", str(tmp_path / "sets.toml"))]
    files = {f"top/{name}": content for name, content in FILES.items()}
    (tmp_path / "a.tgz").write_bytes(_tar(files | unsafe, "", links))
    cache.add(register("/gone"), tmp_path / "a.tgz")
    _assert_good(open_dataset("toy"))
    assert {path.name for path in tmp_path.iterdir()} == {"a.tgz", "cache", "sets.toml"}
    assert len(_cache_content()) == 1


@pytest.mark.parametrize("copy", ["a.zip", "unpacked", "unpacked/top"])
def test_add_takes_archives_and_folders_repeatedly_and_repairs(register, tmp_path, copy):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as bundle:
        for name, content in (FILES | {"img/test/._007.png": b"x", "img/test/Thumbs.db": b"x"}).items():
            bundle.writestr(f"top/{name}", content)
        bundle.extractall(tmp_path / "unpacked")
    definition = register("/gone")
    cache.add(definition, tmp_path / copy)
    cache.add(definition, tmp_path / copy)
    (cache.cached(definition).folder / "0.npz").write_bytes(b"damaged")
    with pytest.raises(InputError, match="data fetch toy"):
        open_dataset("toy").truths("007")
    cache.add(definition, tmp_path / copy)
    _assert_good(open_dataset("toy"))


def test_adding_a_wrong_copy_keeps_the_good_one(register, tmp_path):
    definition = register("/good")
    cache.fetch(definition)
    for content, cause in ((BODIES["/altered"], "differs"), (_tar({"a": b""}), "no files laid out as img/")):
        (tmp_path / "a.tgz").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            cache.add(definition, tmp_path / "a.tgz")
    _assert_good(open_dataset("toy", fetch=False))


PARTS = [("/images.tgz", "/truths.tgz"), ("/set-test.tgz", "/set-train.tgz")]


@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("known", [{"digest": None, "sha256": "own"}, {"sha256": "own"}, {}])
def test_a_set_of_several_archives(register, server, parts, known):
    register(*parts, **known)
    _assert_good(open_dataset("toy"))
    assert server.seen == list(parts)


@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("digest", [None, DIGEST])
def test_a_set_with_a_part_missing_is_not_kept(register, server, parts, digest):
    register(*parts, digest=digest, sha256="own")
    server.down.add(parts[1])
    with pytest.raises(InputError, match=f"{parts[1]}: HTTP 404"):
        open_dataset("toy")
    assert not _cache_content()


@pytest.mark.parametrize("first", ["/gone", "/repacked"])
def test_a_source_that_is_down_is_a_mirror_only_if_a_digest_says_so(register, first):
    paths = sorted(["/gone", "/repacked"], key=lambda path: path != first)
    register(*paths, digest=None, sha256="own")
    with pytest.raises(InputError, match=f'(?s)may hold more.*/gone.*4 files.*digest = "{DIGEST}"'):
        open_dataset("toy")
    assert not _cache_content()
    register(*paths, sha256="own")
    _assert_good(open_dataset("toy"))


def test_a_source_without_a_checksum_may_be_a_part(register, server, tmp_path):
    file, first, second = tmp_path / "sets.toml", *PARTS[1]
    for digest in (None, DIGEST):
        register(first, second, digest=digest, sha256="own")
        file.write_text(file.read_text().replace(_sha256(BODIES[second]), ""))
        server.down = {second}
        with pytest.raises(InputError, match=f"may hold more.*\\s+http.*{second}"):
            open_dataset("toy")
    server.down = set()
    _assert_good(open_dataset("toy"))


def test_a_truths_pattern_must_match(register):
    register("/images.tgz", digest=None, sha256="own")
    with pytest.raises(InputError, match="no file matches the truths pattern"):
        open_dataset("toy")


@pytest.mark.parametrize("given", [["in/images.tgz", "in/truths.tgz"], ["in"]])
def test_add_takes_several_archives_or_their_folder(register, tmp_path, given):
    definition = register(*PARTS[0], digest=None, sha256="own")
    (tmp_path / "in").mkdir()
    for name in PARTS[0]:
        (tmp_path / "in" / name[1:]).write_bytes(BODIES[name])
    with pytest.raises(InputError, match=r"may hold more.*\s+http.*truths\.tgz"):
        cache.add(definition, tmp_path / "in/images.tgz")
    cache.add(definition, *(tmp_path / name for name in given))
    _assert_good(open_dataset("toy"))


def test_ignore_changes_only_the_digests_of_a_cached_set_that_it_touches(register):
    register("/good")
    plain, toy = open_dataset("toy"), open_dataset(open_dataset("toy", ignore=70000).source, fetch=False)
    assert toy.truths("007")[0].tolist() == [[0, 0, 1], [-1, -1, 1]]
    assert toy.digest("007") != plain.digest("007") and toy.digest("8") == plain.digest("8")


@pytest.fixture
def net(register, server, tmp_path, monkeypatch):
    """A model file, whose first address serves something else."""
    register("/good")
    sources = ", ".join(f'{{url = "http://127.0.0.1:{server.server_port}/{p}"}}' for p in ("html", "good"))
    (tmp_path / "ours.toml").write_text(
        f'[net]\nfile = "w.bin"\ndigest = "{_sha256(ARCHIVE)}"\nsources = [{sources}]'
    )
    monkeypatch.setattr(model_files, "built_in_file", lambda: tmp_path / "ours.toml")
    return model_files.model_files()["net"]


def test_a_model_file_is_fetched_once_and_repaired(net, server):
    with pytest.raises(InputError, match="data fetch net"):
        model_file("net", fetch=False)
    assert model_file("net") == model_file("net") == model_file("net", fetch=False)
    assert server.seen == ["/html", "/good"] and len(_cache_content()) == 1
    net.path.write_bytes(b"damaged")
    assert model_file("net").read_bytes() == ARCHIVE


def test_offline_a_model_file_is_added_from_a_folder(net, server, tmp_path, monkeypatch):
    monkeypatch.setenv("SUPERBENCH_OFFLINE", "1")
    with pytest.raises(InputError, match="data add net PATH"):
        model_file("net")
    for folder, content in (("a", b"another model"), ("b", ARCHIVE)):
        (tmp_path / "hub" / folder).mkdir(parents=True)
        (tmp_path / "hub" / folder / "w.bin").write_bytes(content)
    with pytest.raises(InputError, match="another file"):
        net.add(tmp_path / "hub/a")
    net.add(tmp_path / "hub")
    assert model_file("net").read_bytes() == ARCHIVE and not server.seen
