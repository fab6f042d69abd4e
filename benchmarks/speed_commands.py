"""The speed of `run` and `segment`, each time in a new process."""

import compileall
import shutil
from collections.abc import Callable
from functools import partial
from itertools import count, product

import numpy as np
from PIL import Image

from benchmarks.speed_scaling import disc, with_bands
from benchmarks.timing import Bench, Sample, command, python, table, timed, times_table
from superbench.files.pixels import as_image
from superbench.methods import get_method
from superbench.metrics.scoring import GroundTruth, evaluate

_METHODS, _KS, _MS = ["avfs", "slic"], [400, 1200], [0.1, 1, 10]
_FIRST_RUN_SECONDS = 10.0


def first_run(bench: Bench) -> str:
    """`superbench run` without options: with an empty kernel cache, a full one, and no work left."""
    folder, limit = bench.folder, _FIRST_RUN_SECONDS
    run = partial(command, folder, "run --out", NUMBA_CACHE_DIR=str(folder / "kernels"))
    if earlier := bench.options.earlier:
        copy = shutil.copytree(earlier, folder / "earlier", ignore=shutil.ignore_patterns(".*", "results"))
        compileall.compile_dir(copy / "superbench", quiet=1)
        limit = timed(run("theirs", PYTHONPATH=str(copy), NUMBA_CACHE_DIR=str(copy / "kernels")))
    cold, warm = timed(run("cold")), timed(run("warm"))
    finished, usage = bench.best(run("warm"), command(folder, "--help"))
    bench.judge("the first run ever", cold, limit, " s")
    bench.judge("`--help`", usage, 0.3, " s")
    times = {
        "`superbench --help`": usage,
        "The first `superbench run` ever, compilation included": cold,
        "`superbench run`, compiled": warm,
        "`superbench run`, with every row finished": finished,
    }
    return times_table(bench, times)


def segmenting(bench: Bench) -> str:
    """`superbench segment` from file to file, and Python's first call."""
    folder, small, large = bench.folder, bench.samples[0].image, bench.mosaic(bench.options.megapixels)
    for name, pixels in {"small.jpg": small, "large.jpg": large, "mask.png": disc(large.shape)}.items():
        Image.fromarray(pixels).save(folder / name, quality=92)
    np.save(folder / "small.npy", small)
    np.save(folder / "bands.npy", with_bands(small, 200))
    segment = partial(command, folder, "segment --overwrite")
    first_call = "import numpy, superbench; superbench.segment(numpy.load('small.npy'))"
    size = f"{bench.options.megapixels:g} megapixels"
    calls: dict[str, Callable[[], None]] = {
        "Python: `import superbench` and one `segment`": partial(python, folder, "-c", first_call),
        "`superbench segment`, one BSDS500 image": segment("small.jpg"),
        "`superbench segment`, that size with 200 bands": segment("bands.npy", "--channel-axis=0"),
        f"`superbench segment`, {size}": segment("large.jpg"),
        f"`superbench segment --mask`, {size}": segment("large.jpg", "--mask=mask.png"),
        f"`superbench segment --no-overlays`, {size}": segment("large.jpg", "--no-overlays"),
    }
    return times_table(bench, dict(zip(calls, bench.best(*calls.values()), strict=True)))


def _bare_work(samples: list[Sample]) -> None:
    """What a sweep must compute: the methods and the metrics, and nothing else."""
    for pixels, truths in samples:
        image, truth = as_image(pixels), GroundTruth(truths)
        for method in map(get_method, _METHODS):
            prepared = method.start(image, method.configure())
            for k, setting in product(_KS, map(method.configure, _MS)):
                labels = method.labels(prepared, method.size_for(prepared, k, setting), setting)
                evaluate(labels, truth, image=image)


def _images_for_sweep(bench: Bench) -> list[Sample]:
    """The first test images, as many as fill the sweep's time."""
    _bare_work(bench.samples[:1])
    few = bench.samples[:4]
    each = timed(partial(_bare_work, few)) / len(few)
    ids = bench.dataset.ids("test")[: max(round(bench.options.sweep_seconds / each), 2)]
    return [bench.sample(image_id) for image_id in ids]


def sweep(bench: Bench) -> str:
    """A short sweep against the same work in a plain loop, and the same sweep when nothing is left to do."""
    samples, turn = _images_for_sweep(bench), count()
    keys = {"dataset": bench.dataset.source, "methods": _METHODS, "k": _KS, "m": _MS, "limit": len(samples)}
    words = [f"--dataset={bench.dataset.source}", f"--limit={len(samples)}"]
    words += [f"--method={name}" for name in _METHODS] + [f"--k={k}" for k in _KS] + [f"--m={m}" for m in _MS]

    def by_command(jobs: int, out: str = "") -> None:
        command(bench.folder, f"run --jobs={jobs} --out={out or next(turn)}", *words)()

    def by_python(jobs: int, out: str = "") -> None:
        options = keys | {"jobs": jobs, "out": out or str(next(turn))}
        python(bench.folder, "-c", f"import superbench; superbench.run(**{options!r})")

    loop, one, two = bench.best(partial(_bare_work, samples), partial(by_command, 1), partial(by_command, 2))
    in_python = timed(partial(by_python, 1))
    resumed, resumed_in_python = bench.best(partial(by_command, 2, "0"), partial(by_python, 2, "0"))
    bench.judge("the sweep's time outside methods and metrics", 100 * (1 - loop / one), 10, " %")
    bench.judge("two workers against one", one / two, 1.8, " ×", at_least=True)
    times = {
        "A plain loop over the methods and metrics": loop,
        "`superbench run`, one worker": one,
        "`superbench run`, two workers": two,
        "`superbench run` again: the spot check alone": resumed,
        "`superbench.run`, one worker": in_python,
        "`superbench.run` again": resumed_in_python,
    }
    outside = {one: f"{1 - loop / one:.0%}", in_python: f"{1 - loop / in_python:.0%}"}
    rows = [[title, f"{seconds:.2f}", outside.get(seconds, "")] for title, seconds in times.items()]
    return table([f"{len(samples)} images", "Seconds", "Outside methods and metrics"], rows)
