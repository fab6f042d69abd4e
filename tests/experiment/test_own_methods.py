import json
import sys
from pathlib import Path

import psutil
import pytest

from superbench.methods.external.command import split_command
from superbench.store import load_results

TWO = """
def first(image, k, m=2, bands=1):
    print("chatter")
    image[:] = 0
    assert type(m) is int
    return stripes(image, k * m * bands).astype(float)

def second(image, k):
    return stripes(image, k + 0)
"""

PROGRAM = """\
import os, subprocess, sys, time
source, target, k, mode = sys.argv[1:]
width, height = map(int, open(source, "rb").read().split()[1:3])
if mode == "hang":
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    open("pids", "w").write(f"{os.getpid()} {child.pid}")
    child.wait()
if mode == "fail":
    sys.exit("out of luck")
assert mode == "a b; $(touch hacked) {k}"
while time.process_time() < 0.2:
    pass
row = ",".join(str(x * int(k) // width) for x in range(width))
open(os.path.join(target, "any name.csv"), "w").write((row + "\\n") * height)
"""


def write_program(mode):
    Path("tool").mkdir(exist_ok=True)
    Path("tool/stripes.py").write_text(PROGRAM)
    command = [sys.executable, "-S", "stripes.py", "{input}", "{output_folder}", "{k}", "{mode}"]
    Path("tool/study.toml").write_text(
        f'[[methods]]\nname = "Tool"\ncommand = {json.dumps(command)}\nmode = {json.dumps(mode)}\n'
        'input_format = "ppm"\noutput_format = "csv"\n'
    )


def test_editing_a_function_recomputes_the_rows_of_its_file(run, write_method):
    options = "--method mine.py:first:bands=1,2 --method mine:second --k 4"
    write_method(TWO)
    assert run(options).status == 0
    frame = load_results("out").query("method == 'mine.py:first'")
    assert set(zip(frame["params"], frame["m"], frame["n"], strict=True)) == {("", 2, 8), ("bands=2", 2, 16)}
    write_method(TWO + "# A comment.")
    assert "0 of 9 rows" in run(options).err
    write_method(TWO.replace("k + 0", "k + 1"))
    assert "9 of 9 rows" in run(options).err
    assert "mine:second changed; older rows are hidden." in load_results("out").attrs["notes"]


def test_files_that_a_function_depends_on_count(run, write_method):
    write_method("")
    Path("study.toml").write_text('methods = { method = "mine.py:stripes", depends = "weights" }')
    for weights in ("1", "2"):
        Path("weights").write_text(weights)
        assert "1 of 1 rows" in run("--config study.toml --k 4 --limit 1").err


def test_helpers_of_one_name_in_two_folders_stay_apart(run, write_method):
    for folder, count in (("a", 2), ("b", 3)):
        Path(folder).mkdir()
        Path(folder, "common.py").write_text(f"COUNT = {count}")
        write_method(
            "from common import COUNT\nf = lambda image, k: stripes(0 * image, COUNT)", f"{folder}/m.py"
        )
    assert (
        "two different methods are called A" in run("--method a/m.py:f:name=A --method b/m.py:f:name=A").err
    )
    run("--method a/m.py:f --method b/m.py:f --k 4 --limit 1")
    assert load_results("out").set_index("method")["n"].to_dict() == {"m.py:f": 2, "b/m.py:f": 3}


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("import absent", "stripes", "No module named 'absent' (mine.py, line 8)"),
        ("os.abort()", "stripes", "signal 6"),
        ("", "absent", "no function 'absent'"),
        ("def f(image): pass", "f", "must take an image and K"),
        ("def f(image, k, sigma): pass", "f", "sigma has no default"),
        ("", "stripes:sigma=1", "no parameter 'sigma'"),
    ],
)
def test_an_unusable_function_is_refused_before_any_work(run, write_method, source, spec, message):
    write_method(source)
    outcome = run(f"--method mine.py:{spec}")
    assert outcome.status == 2 and message in outcome.err
    assert not Path("out").exists()


def test_hostile_names_stay_text(run, write_method):
    names = ["=1+1.py", "a_b&c%<i>[red].py"]
    for name in names:
        write_method("", name)
    outcome = run(f"--method {names[0]}:stripes --method {names[1]}:stripes --k 4 --limit 1 --save-labels")
    assert outcome.status == 0 and all(name in outcome.out for name in names)
    assert list(load_results("out")["method"]) == [f"{name}:stripes" for name in names]


def test_a_program_runs_without_a_shell_and_its_cpu_time_and_script_count(run):
    write_program("a b; $(touch hacked) {k}")
    options = "--config tool/study.toml --k 4 --limit 1"
    assert run(options).status == 0
    row = load_results("out").squeeze()
    assert row["n"] == 4 and row["cpu_seconds"] >= 0.18
    assert not list(Path().rglob("hacked"))
    assert "0 of 1 rows" in run(f"{options} --method Tool").err
    Path("tool/stripes.py").write_text(PROGRAM + "\npass")
    assert "1 of 1 rows" in run(options).err


def test_a_program_that_fails_or_hangs_gives_error_rows_and_leaves_nothing_running(run):
    write_program(["fail", "hang"])
    assert run("--config tool/study.toml --k 4 --limit 1 --timeout 3").status == 1
    assert list(load_results("out")["error"]) == [
        "the program exited with status 1: out of luck",
        "no result within the time limit of 3 s",
    ]
    pids = [int(pid) for pid in Path("tool/pids").read_text().split()]
    alive = [process for process in psutil.process_iter(["status"]) if process.pid in pids]
    assert all(process.info["status"] == psutil.STATUS_ZOMBIE for process in alive)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("./absent {input} {output}", "cannot find an executable"),
        ("cp {input}", "needs {output}"),
        ("cp {input} {output} {sigma}", "no parameter gives its value"),
    ],
)
def test_a_bad_template_is_refused(run, command, message):
    Path("study.toml").write_text(f'methods = {{ name = "Tool", command = "{command}" }}')
    outcome = run("--config study.toml")
    assert outcome.status == 2 and message in outcome.err


def test_a_windows_path_survives_splitting():
    assert split_command(r'C:\tools\slic.exe "D:\my maps\a#1" \\host\x') == [
        r"C:\tools\slic.exe",
        r"D:\my maps\a#1",
        r"\\host\x",
    ]
