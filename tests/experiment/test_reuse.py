"""Across several runs, rows that still hold stay, and the others go."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from superbench.files.labels import write_labels
from superbench.store import load_results

# Only K = 5 depends on the file, so that no spot check sees it change.
LOADING = """
count = int(open('count.txt').read())
segment = lambda image, k: stripes(0 * image, count if k == 5 else 2)
other = lambda image, k: segment(image, k)
"""
METRIC = "def size(labels, truths, image):\n    return {}\nsize.higher_is_better = True\n"


def counts(query="k > 0"):
    return set(load_results("out").query(query)["n"])


def write_maps(folder, count):
    for name in ("007", "b", "c"):
        write_labels(Path(folder, f"{name}.png"), np.indices((30, 44))[1] * count // 44)


@pytest.mark.parametrize("between", ["--recompute", "--metric sizes.py:size"])
def test_no_run_forgets_the_files_that_a_method_loads(run, write_method, between):
    write_method(LOADING)
    Path("sizes.py").write_text(METRIC.format(1))
    for count, options in ((2, ""), (2, between), (3, "")):
        Path("count.txt").write_text(str(count))
        run(f"--method mine.py:segment --method mine.py:other --k 4,5,6 --limit 1 --save-labels {options}")
    assert counts("k == 5") == {3}


def test_a_metric_has_its_own_files(run, write_method):
    write_method("")
    for value in (1, 2):
        Path("sizes.py").write_text("value = int(open('value.txt').read())\n" + METRIC.format("value"))
        Path("value.txt").write_text(str(value))
        outcome = run(f"--method mine.py:stripes --k 4:{7 - value}:1 --limit 1 --metric sizes.py:size")
    frame = load_results("out")
    assert "outdated" not in outcome.err and len(frame) == 3 and set(frame["size"].dropna()) == {2}


def test_a_deleted_checkpoint_keeps_its_rows_and_fails_no_other(run, write_method):
    write_method("segment = lambda image, k, weights: stripes(0 * image, int(open(weights).read()))")
    for count in (2, 3):
        (file := Path(f"epoch{count}.pt")).write_text(str(count))
        assert run(f"--method mine.py:segment:weights={file} --k 4 --limit 1").status == 0
        file.unlink()
    assert counts() == {2, 3}


def test_a_row_that_was_not_asked_for_fails_no_run(run, write_method):
    write_method("segment = lambda image, k: stripes(image, k + 0 * os.stat(str(k)).st_size)")
    for k in "45":
        Path(k).touch()
        assert run(f"--method mine.py:segment --k {k} --limit 1").status == 0
        Path(k).unlink()
    assert list(load_results("out")["status"]) == ["ok", "ok"]


def test_a_random_variant_excuses_no_other(run, write_method, monkeypatch):
    write_method("""
        def segment(image, k, noisy=False):
            noise = np.random.default_rng().integers(k, size=image.shape[:2])
            return noise if noisy else stripes(0 * image, int(os.environ['STRIPES']))
    """)
    for count in "23":
        monkeypatch.setenv("STRIPES", count)
        run("--method mine.py:segment:noisy=false,true --k 4 --limit 1")
    assert counts("params == ''") == {3}


def test_one_name_with_two_sets_of_files_is_refused(run, write_method):
    write_method("")
    outcome = run("--method mine.py:stripes --method mine.py:stripes:depends=scenes:k=5 --k 4 --limit 1")
    assert outcome.status == 2 and "two different methods" in outcome.err


@pytest.mark.parametrize("options", ["--name Theirs", "--k 7 --limit 1", "--k 7 --protocol pfs"])
def test_replaced_label_maps_leave_no_row_of_the_old_ones(cli, options):
    evaluate = "evaluate theirs --dataset scenes --out out --jobs 1"
    write_maps("theirs", 7)
    cli(f"{evaluate} --name Theirs")
    write_maps("theirs", 6)
    cli(f"{evaluate} --name Theirs {options}")
    assert counts() == {6}


def test_flat_folders_under_one_name_stay(cli):
    for folder, count, m in (("a", 7, 1), ("b", 6, 1), ("b", 5, 2)):
        write_maps(folder, count)
        cli(f"evaluate {folder} --dataset scenes --out out --jobs 1 --name Theirs --m {m}")
    assert counts() == {5, 6, 7}


def test_saved_labels_of_removed_and_changed_images_are_not_scored(run, cli):
    run("--method grid --k 4 --save-labels")
    for kind in ("images", "gt"):
        Path("scenes", kind, "test", "b.png").unlink()
    shutil.copy("scenes/images/val/v.png", "scenes/images/test/c.png")
    assert cli("evaluate out --protocol pfs --jobs 1").status == 0
    assert list(load_results("out")["image"]) == ["007", "007"]


def test_files_of_another_program_are_not_set_aside(run):
    (file := Path("out/runs/config.json")).parent.mkdir(parents=True)
    file.write_text('{"epochs": 3}')
    assert run("--method grid --k 4").status == 2 and file.read_text() == '{"epochs": 3}'


def test_an_error_that_is_no_valid_text_blocks_no_folder(run, write_method):
    write_method("def segment(image, k):\n    raise ValueError('caf\\udce9')")
    assert run("--method mine.py:segment --k 4 --limit 1").status == 1


def test_a_scripts_function_is_the_same_in_the_next_process():
    source = """
from superbench.methods.external.handover import hand_over
class Model:
    modes = {'a', 'b', 'c', 'd'}
def segment(image, k):
    return Model() if k in {'e', 'f', 'g', 'h'} else None
print(hand_over(segment)[1])
"""
    sources = source, f"# A comment.\n{source}", source.replace("'a'", "'z'")
    first, again, edited = (subprocess.check_output([sys.executable, "-c", one]) for one in sources)
    assert first == again != edited


def test_a_slip_in_a_new_metric_costs_no_saved_label_map(run, cli):
    run("--method grid --k 4 --save-labels")
    for value, status in (("1 / 0", 2), ("1", 0)):
        Path("sizes.py").write_text(METRIC.format(value))
        assert cli("evaluate out --metric sizes.py:size --jobs 1").status == status
    assert list(load_results("out")["size"]) == [1, 1, 1]


def test_an_edit_that_refuses_a_parameter_fails_its_rows_and_a_typing_error_does_not(run, write_method):
    write_method("segment = lambda image, k, sigma=1: stripes(image, k)")
    run("--method mine.py:segment:sigma=2 --k 4 --limit 1")
    assert run("--method mine.py:segment:sgima=2").status == 2
    assert list(load_results("out")["status"]) == ["ok"]
    write_method("segment = stripes")
    assert run("--method mine.py:segment:sigma=2").status == 2
    assert list(load_results("out")["status"]) == ["error"]


@pytest.mark.parametrize("command", ["run --method grid --k 4 --dataset scenes --out out", "evaluate out"])
def test_a_metric_that_no_longer_loads_fails_the_gate_until_it_is_mended(run, cli, command):
    def statuses(source):
        Path("sizes.py").write_text(source)
        status = cli(f"{command} --metric sizes.py:size --jobs 1").status
        return status, cli("check out --baseline before").status

    Path("sizes.py").write_text(METRIC.format(1))
    run("--method grid --k 4 --limit 1 --save-labels --metric sizes.py:size")
    shutil.copytree("out", "before")
    assert statuses("import absent") == (2, 2)
    assert statuses(METRIC.format(1)) == (0, 0)


@pytest.mark.parametrize("metric", ["import absent", METRIC.format("1 / 0")])
def test_a_broken_new_metric_hides_no_edit_from_the_gate(run, cli, write_method, metric):
    options = "--method grid --method mine.py:segment --k 4 --limit 1 --save-labels"
    write_method("segment = stripes")
    run(options)
    shutil.copytree("out", "before")
    write_method("segment = lambda image, k: stripes(image, 1)")
    Path("sizes.py").write_text(metric)
    assert run(f"{options} --metric sizes.py:size").status == 2
    assert cli("check out --baseline before").status == 2
    assert cli("check out --baseline before --method grid").status == 0


def test_a_method_that_is_no_longer_installed_fails_its_rows(run, write_method):
    write_method("")
    run("--method mine.py:stripes:name=plugged --k 4 --limit 1")
    assert run("--method plugged --k 4 --limit 1").status == 2
    assert list(load_results("out")["status"]) == ["error"]
