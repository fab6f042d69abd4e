"""No edit leaves stale rows, and nothing else hides any."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from superbench.store import load_results

MINE = "--method mine.py:segment --k 4,6"
# Each method makes COUNT stripes, and finds COUNT in another way.
SOURCES = {
    "a constant in a top-level call": "box = []\nmessage = box.append(COUNT)\ncount = lambda: box[0]",
    "a JSON configuration": "import json\nsettings = json.load(open('count.json'))\ncount = lambda: settings",
    "weights that a call loads": "count = lambda: int(np.load('count.npy'))",
    "a module that a call imports": "count = lambda: __import__('helper').COUNT",
    "an environment variable": "count = lambda: int(os.environ['STRIPES'])",
}
SEGMENT = "\ndef segment(image, k):\n    return stripes(0 * image, count())\n"


def counts():
    return set(load_results("out")["n"])


def check(cli):
    return cli("check out --baseline baseline.parquet").status


@pytest.mark.parametrize("kind", SOURCES)
def test_an_edit_of_any_kind_gives_new_rows(run, cli, write_method, monkeypatch, kind):
    for count in (2, 3):
        write_method(SOURCES[kind].replace("(COUNT)", f"({count})") + SEGMENT)
        Path("count.json").write_text(str(count))
        np.save("count.npy", count)
        Path("helper.py").write_text(f"COUNT = {count}")
        monkeypatch.setenv("STRIPES", str(count))
        outcome = run(MINE)
        assert counts() == {count}
        cli("baseline out baseline.parquet")
    assert "so those stored rows are outdated" in outcome.err and check(cli) == 1


def test_a_loaded_file_outdates_rows_that_no_spot_check_visits(run, write_method):
    write_method("segment = lambda image, k: stripes(0 * image, int(open(f'{k}.txt').read()))")
    for count in (2, 3):
        for k in (4, 5, 6):
            Path(f"{k}.txt").write_text(str(count if k == 5 else 2))
        run("--method mine.py:segment --k 4,5,6 --limit 1")
    assert counts() == {2, 3}


def test_weights_that_a_parameter_names_outdate_only_their_variant(run, write_method):
    write_method("segment = lambda image, k, weights: stripes(0 * image, os.stat(weights).st_size)")
    Path("a.pt").write_text("12")
    for content in ("123", "1234"):
        Path("b.pt").write_text(content)
        outcome = run("--method mine.py:segment:weights=a.pt,b.pt --k 4")
    assert "3 of 6 rows" in outcome.err and counts() == {2, 4}


@pytest.mark.skipif(not shutil.which("cc") or os.name == "nt", reason="needs a C compiler")
def test_a_rebuilt_shared_library_gives_new_rows(run, write_method):
    write_method("import ctypes\ncount = ctypes.CDLL('./count.so').count" + SEGMENT)
    for count in (2, 3):
        Path("count.c").write_text(f"int count(void) {{ return {count}; }}")
        subprocess.run(["cc", "-shared", "-o", "count.so", "count.c"], check=True)
        run(MINE)
        assert counts() == {count}


def test_a_module_that_a_program_imports_gives_new_rows(run):
    Path("tool.py").write_text(
        "import sys, helper\n"
        "row = ','.join(str(x * helper.COUNT // 44) for x in range(44))\n"
        "open(sys.argv[2], 'w').write((row + '\\n') * 30)"
    )
    command = json.dumps([sys.executable, "-SB", "tool.py", "{input}", "{output}"])
    Path("study.toml").write_text(f'[[methods]]\nname = "Tool"\ncommand = {command}\noutput_format = "csv"')
    for count in (2, 3):
        Path("helper.py").write_text(f"COUNT = {count}")
        run("--config study.toml --k 4")
        assert counts() == {count}


def test_a_run_of_other_settings_still_finds_the_change(run, write_method, monkeypatch):
    write_method("segment = lambda image, k, m=1: stripes(0 * image, int(os.environ['STRIPES']))")
    for count in (2, 3):
        monkeypatch.setenv("STRIPES", str(count))
        run(f"--method mine.py:segment --k {count} --m {count}")
    assert counts() == {3}


def test_a_declared_version_replaces_the_files(run, write_method):
    for line, version, computed in (("a = 1", 1, 3), ("a = 2", 1, 0), ("a = 2", 2, 3)):
        write_method(line)
        assert f"{computed} of 3 rows" in run(f"--method mine.py:stripes:version={version} --k 4").err


def test_resuming_makes_one_label_map_at_each_end_of_k(run, write_method):
    write_method(
        "def segment(image, k):\n    print(k, file=open('calls', 'a'))\n    return stripes(image, k)"
    )
    run("--method mine.py:segment --k 2:9:1")
    Path("calls").unlink()
    assert "0 of 24 rows" in run("--method mine.py:segment --k 2:9:1").err
    assert sorted(Path("calls").read_text().split()) == ["2", "9"]


def test_a_random_method_is_called_so_and_keeps_its_rows(run, write_method):
    write_method("segment = lambda image, k: np.random.default_rng().integers(k, size=image.shape[:2])")
    run(MINE)
    assert load_results("out")["random"].any()
    outcome = run(MINE)
    assert "is random" in outcome.err and "0 of 6 rows" in outcome.err


def test_other_library_versions_hide_no_row(run, monkeypatch):
    run("--method grid --k 4,6")
    monkeypatch.setattr("superbench.store.provenance.version", lambda _: "99")
    assert "0 of 3 rows" in run("--method grid --k 4").err
    assert len(load_results("out")) == 6


@pytest.mark.parametrize(
    ("source", "options", "status"),
    [
        ("count = lambda: os.stat('weights').st_size", "--recompute", 1),
        ("count = lambda: os.stat('weights').st_size", "", 1),
        ("size = os.stat('weights').st_size\ncount = lambda: size", "", 2),
    ],
)
def test_a_method_that_lost_its_weights_passes_nothing(run, cli, write_method, source, options, status):
    write_method(source + SEGMENT)
    Path("weights").write_text("12")
    run(MINE)
    cli("baseline out baseline.parquet")
    Path("weights").rename("elsewhere")
    assert (run(f"{MINE} {options}").status, check(cli)) == (status, 2)
    Path("elsewhere").rename("weights")
    assert (run(MINE).status, check(cli)) == (0, 0)


def test_a_removed_image_leaves_the_means_and_fails_the_gate(run, cli):
    run("--method grid --k 4,6")
    cli("baseline out baseline.parquet")
    for kind in ("images", "gt"):
        Path("scenes", kind, "test", "b.png").unlink()
    run("--method grid --k 4")
    assert set(load_results("out")["image"]) == {"007", "c"}
    assert check(cli) == 2 and "Incomplete" not in cli("table out").out


def test_two_folders_and_two_files_of_one_name_stay_apart_in_any_order(cli, write_method):
    for parent, count in (("A", 2), ("B", 3)):
        shutil.copytree("scenes", f"{parent}/set")
        write_method(f"count = lambda: {count}" + SEGMENT, f"{parent}/mine.py")
    for parent in "ABA":
        cli(f"run --dataset {parent}/set --method {parent}/mine.py:segment --k 4 --limit 1 --out out")
    assert load_results("out")[["dataset", "method", "n"]].to_numpy().tolist() == [
        ["B/set", "B/mine.py:segment", 3],
        ["set", "mine.py:segment", 2],
    ]


@pytest.mark.parametrize("part", ["rows", "runs"])
@pytest.mark.parametrize(
    "damage", [lambda content: b"", lambda content: content.replace(b"scenes", b"scenez")]
)
def test_a_damaged_file_fails_the_gate_until_a_run_sets_it_aside(run, cli, part, damage):
    run("--method grid --k 4")
    cli("baseline out baseline.parquet")
    (file,) = Path("out", part).iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert check(cli) == 2
    outcome = run("--method grid --k 4")
    assert outcome.status == 0 and "damaged" in outcome.err and Path("out/damaged", file.name).exists()
    assert check(cli) == 0
