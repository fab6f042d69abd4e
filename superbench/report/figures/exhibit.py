"""Chooses the settings and images that stand side by side in pictures, and fetches their label maps."""

import math
import os
from dataclasses import replace
from difflib import get_close_matches
from typing import Protocol

import numpy as np
import pandas as pd

from superbench.analysis.estimates import mean_over_images
from superbench.analysis.marks import marked
from superbench.analysis.presentation import Presentation
from superbench.analysis.scores import Point, Scores, by_contender, by_k, line_up
from superbench.analysis.selection import conditions
from superbench.errors import InputError
from superbench.report.figures.curves import along_k, own_points
from superbench.report.figures.painting import Labels, Layers, Pixels, wrongly_assigned

_PREFERRED_K = 400


class Originals(Protocol):
    """What stored rows were computed from. What is not at hand raises InputError with the reason."""

    def image(self, row: pd.Series) -> Pixels:
        """The pixels that the method saw."""

    def truths(self, row: pd.Series) -> list[Labels]: ...

    def labels(self, row: pd.Series) -> Labels: ...


class Exhibit:
    """One setting of each contender under one condition: at a shared K if it has that, and nearest M = 1.

    `metric` says which images are hard, and `k` is the K that most of the user's own methods have.
    """

    def __init__(self, scores: Scores, frame: pd.DataFrame) -> None:
        scored = [point for point in scores.points if point.images]
        own, everyone = by_k(own_points(scored)), by_k(scored)
        self.scores = scores
        self.k = max(
            own,
            key=lambda k: (len(by_contender(own[k])), len(by_contender(everyone[k])), -abs(k - _PREFERRED_K)),
        )
        self.points = [
            min(curve, key=lambda point: abs(math.log(point.k / self.k))) for curve in along_k(scored)
        ]
        self.metric = next((name for name in ("ASA", "EV", "CO") if name in scores.metrics), "n")
        self._values = np.array([scores.per_image(point, self.metric) for point in self.points])
        self._typical = mean_over_images(self._values)
        self._frame = frame

    def name(self, point: Point) -> str:
        setting = f", K = {point.k}" * (point.k != self.k) + f", M = {point.m:g}" * (
            point.distance_from_default > 0
        )
        return marked(point.contender.label + setting, point.marks)

    def examples(self, count: int) -> list[str]:
        """Images spread from hard to easy by the mean of all methods, so that they favour none."""
        methods = np.isfinite(self._values).sum(axis=0)
        order = [
            index for index in np.argsort(self._typical, kind="stable") if methods[index] == methods.max()
        ]
        spread = (order[(2 * step + 1) * len(order) // (2 * count)] for step in range(count))
        return [self.scores.images[index] for index in dict.fromkeys(spread)]

    def worst(self, point: Point, count: int) -> list[tuple[str, float, float]]:
        """The images with the lowest score: each with that score, and the mean of all methods."""
        own = self.scores.per_image(point, self.metric)
        lowest = np.argsort(own, kind="stable")[: min(count, np.isfinite(own).sum())]
        return [(self.scores.images[index], own[index], self._typical[index]) for index in lowest]

    def rows_of(self, image: str) -> dict[Point, pd.Series]:
        """Each setting's row on the image, where it succeeded. Of several seeds, the lowest stands."""
        rows = self._frame[self._frame["image"] == image]
        rows = dict(conditions(rows))[self.scores.condition]
        rows = rows[rows["status"] == "ok"].sort_values(["seed"] * ("seed" in rows), kind="stable")
        found = {}
        for point in self.points:
            own = (rows["method"] == point.contender.method) & (rows["params"] == point.contender.params)
            matches = rows[own & (rows["k"] == point.k) & ((rows["m"] == point.m) | rows["m"].isna())]
            if len(matches):
                found[point] = matches.astype(object).iloc[0]
        return found


class Specimen:
    """One image with one of its annotations, counted from 1, and the exhibit's rows on it."""

    def __init__(self, exhibit: Exhibit, image: str, originals: Originals, annotation: int = 1) -> None:
        self.image = image
        self.rows = exhibit.rows_of(image)
        if not self.rows:
            raise InputError(f"no method has a result on the image {image} at K = {exhibit.k}")
        first = next(iter(self.rows.values()))
        pixels, truths = originals.image(first), originals.truths(first)
        if annotation > max(len(truths), 1):
            raise InputError(f"there is no annotation {annotation}: the image {image} has {len(truths)}")
        self.annotations = len(truths)
        self.plain = Layers(pixels, truth=truths[annotation - 1] if truths else None)
        self._originals = originals

    def segmented(self, point: Point) -> Layers:
        """The image under a setting's label map. If that is not at hand, InputError names it and says why."""
        method, label, truth = point.contender.method, point.contender.label, self.plain.truth
        if point not in self.rows:
            raise InputError(f"{label} has no result on the image {self.image}.")
        try:
            labels = self._originals.labels(self.rows[point])
        except InputError as error:
            reason = str(error)
            raise InputError(
                label + (reason.removeprefix(method) if reason.startswith(method) else f": {reason}")
            ) from None
        return replace(
            self.plain, labels=labels, wrong=None if truth is None else wrongly_assigned(labels, truth)
        )

    def scores_of(self, point: Point, columns: list[str]) -> list[str]:
        """The count and these scores of the whole image, as text."""
        row = self.rows[point]
        digits = {"n": 0} | {name: 3 for name in columns if pd.notna(row.get(name))}
        return [f"{name}\N{NO-BREAK SPACE}{row[name]:.{places}f}" for name, places in digits.items()]


def exhibit_with(
    frame: pd.DataFrame, presentation: Presentation, names: list[str]
) -> tuple[Exhibit, list[str]]:
    """The exhibit of the condition that has the named images, and their ids.

    Undegraded images are preferred, and then the protocol with the most methods.
    """
    if not (frame["status"] == "ok").any():
        raise InputError("there is nothing to draw: every row is an error row")
    known = list(frame["image"].unique())
    images = [image for name in names for image in _image_ids(name, known)]
    groups = {one: rows for one, rows in conditions(frame) if set(images) <= set(rows["image"].unique())}
    groups = {one: rows for one, rows in groups.items() if (rows["status"] == "ok").any()}
    if not groups:
        raise InputError(f"no single data set has results for all of the images {', '.join(images)}")
    if len(datasets := dict.fromkeys(condition.dataset for condition in groups)) > 1:
        raise InputError(f"one figure shows one data set; choose with --dataset from: {', '.join(datasets)}")
    best = min(groups, key=lambda one: (bool(one.degradation), -groups[one]["method"].nunique(), -one.level))
    return Exhibit(Scores(groups[best], presentation, line_up(frame, presentation)), groups[best]), images


def _image_ids(name: str, known: list[str]) -> list[str]:
    """An id, a file's name, or a list of them with commas."""
    for candidate in (name, os.path.splitext(name)[0]):  # noqa: PTH122 (A path would change its slashes.)
        if candidate in known:
            return [candidate]
    if "," in name:
        return [image for part in name.split(",") for image in _image_ids(part.strip(), known)]
    near = get_close_matches(name, known, 5) or sorted(known)[:5]
    raise InputError(f"no row has --image {name}; the results have {len(known)}, such as {', '.join(near)}")
