"""The report's pictures: zoomed overlays side by side, and each method's worst images."""

import base64
import io
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import uniform_filter
from skimage.segmentation import find_boundaries

from superbench.analysis.estimates import mean_over_images
from superbench.analysis.marks import marked
from superbench.analysis.scores import Point, Scores, at_one_m, by_contender, by_k
from superbench.errors import InputError
from superbench.overlays import boundary_overlay

_EXAMPLES = 3
_WORST = 3
_TILE = 360  # Pixels along the longer side of a picture.
_SUPERPIXELS_ACROSS = 6  # In a zoomed window.
_PREFERRED_K = 400
_LINE_COLOUR = (255, 20, 60)


class Originals(Protocol):
    """What stored rows were computed from. What is not at hand raises InputError with the reason."""

    def image(self, row: pd.Series) -> np.ndarray:
        """The pixels that the method saw."""

    def truths(self, row: pd.Series) -> list[np.ndarray]: ...

    def labels(self, row: pd.Series) -> np.ndarray: ...


class Tile(NamedTuple):
    """A caption, and a picture as a data address, which is empty if there is none."""

    caption: str
    detail: str = ""
    picture: str = ""


@dataclass
class Gallery:
    """Strips of tiles by their headings, at one K, and the reasons for any picture that is left out."""

    k: int
    metric: str
    comparisons: dict[str, list[Tile]] = field(default_factory=dict)
    worst: dict[str, list[Tile]] = field(default_factory=dict)
    omissions: list[str] = field(default_factory=list)


def build_gallery(rows: pd.DataFrame, originals: Originals | None) -> Gallery | None:
    """One condition's gallery, at the K that has the most methods. Without `originals` it is text only."""
    scores = Scores(rows)
    at_k = by_k(entry for entry in scores.points if entry.images)
    if not at_k:
        return None
    k = max(at_k, key=lambda k: (len(by_contender(at_k[k])), -abs(k - _PREFERRED_K)))
    entries = [at_one_m(own)[0] for own in by_contender(at_k[k]).values()]
    metric = next(name for name in ("ASA", "EV", "CO") if name in scores.metrics)
    gallery = Gallery(k, metric)
    painter = _Painter(rows[(rows["k"] == k) & (rows["status"] == "ok")], originals, gallery.omissions)
    values = scores.values[:, [entry.index for entry in entries], scores.columns.index(metric)]
    typical = mean_over_images(values.T)
    for entry, own in zip(entries, values.T, strict=True):
        gallery.worst[_name(entry)] = [
            Tile(
                scores.images[index],
                f"{metric} {own[index]:.3f} (mean of all methods {typical[index]:.3f})",
                painter.whole(entry, scores.images[index]),
            )
            for index in _ascending(own)[:_WORST]
        ]
    # The examples are spread from hard to easy, so nobody picks them for a method.
    order = _ascending(typical)
    for index in dict.fromkeys(
        order[(2 * step + 1) * len(order) // (2 * _EXAMPLES)] for step in range(_EXAMPLES)
    ):
        if tiles := painter.comparison(entries, scores.images[index]):
            gallery.comparisons[scores.images[index]] = tiles
    return gallery


def _ascending(values: np.ndarray) -> list[int]:
    return list(np.argsort(values, kind="stable")[: np.isfinite(values).sum()])


def _name(entry: Point) -> str:
    return marked(
        entry.contender.label + f", M = {entry.m:g}" * (entry.distance_from_default > 0), entry.marks
    )


@dataclass
class _Painter:
    rows: pd.DataFrame
    originals: Originals | None
    omissions: list[str]

    def whole(self, entry: Point, image_id: str) -> str:
        row = self._row(entry, image_id)
        image = self._fetch("image", row)
        labels = None if image is None else self._fetch("labels", row)
        return "" if labels is None else _picture(image, labels, heavy=False)

    def comparison(self, entries: list[Point], image_id: str) -> list[Tile]:
        """The image with a window marked, then that window under the ground truth and under each method."""
        first = self.rows[self.rows["image"] == image_id].iloc[0]
        image = self._fetch("image", first)
        if image is None:
            return []
        truths = self._fetch("truths", first) or []
        window = _busiest_window(image, truths, entries[0].k)
        frame = np.zeros(image.shape[:2], np.int32)
        frame[window] = 1
        tiles = [Tile("Image", "with the window", _picture(image, frame))]
        if truths:
            tiles.append(
                Tile("Ground truth", f"1 of {len(truths)}", _picture(image[window], truths[0][window]))
            )
        for entry in entries:
            row = self._row(entry, image_id)
            if (labels := self._fetch("labels", row)) is not None and row is not None:
                shown = [f"{name} {row[name]:.3f}" for name in ("BR", "CO") if np.isfinite(row[name])]
                detail = ", ".join([f"n {row['n']:.0f}", *shown])
                tiles.append(Tile(_name(entry), detail, _picture(image[window], labels[window])))
        return tiles

    def _row(self, entry: Point, image_id: str) -> pd.Series | None:
        rows = self.rows[self.rows["image"] == image_id]
        own = (rows["method"] == entry.contender.method) & (rows["params"] == entry.contender.params)
        rows = rows[own & ((rows["m"] == entry.m) | rows["m"].isna())]
        return rows.iloc[0] if len(rows) else None

    def _fetch(self, what: str, row: pd.Series | None) -> Any:
        if row is None or self.originals is None:
            return None
        try:
            return getattr(self.originals, what)(row)
        except InputError as error:
            if str(error) not in self.omissions:
                self.omissions.append(str(error))
            return None


def _busiest_window(image: np.ndarray, truths: list[np.ndarray], k: int) -> tuple[slice, slice]:
    """The square with the most annotated boundary, or without annotations the central one."""
    height, width = image.shape[:2]
    side = int(np.clip(_SUPERPIXELS_ACROSS * np.sqrt(height * width / k), 1, min(height, width)))
    top, left = (height - side) // 2, (width - side) // 2
    if truths:
        density = uniform_filter(find_boundaries(truths[0]).astype(np.float32), side)
        inside = density[side // 2 :, side // 2 :][: height - side + 1, : width - side + 1]
        top, left = divmod(int(inside.argmax()), inside.shape[1])
    return np.s_[top : top + side, left : left + side]


def _picture(image: np.ndarray, labels: np.ndarray, heavy: bool = True) -> str:
    """Boundaries are drawn after resizing, which keeps them thin."""
    scale = _TILE / max(labels.shape)
    height, width = (max(1, round(side * scale)) for side in labels.shape)
    ys, xs = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for new, old in zip((height, width), labels.shape, strict=True)
    )
    resized = np.array(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC))
    sampled = labels[np.ix_(ys, xs)]
    overlay = boundary_overlay(resized, sampled, _LINE_COLOUR)
    if heavy:
        # Turned half a circle, the line falls on the other side of each boundary.
        overlay = np.flip(boundary_overlay(np.flip(overlay, (0, 1)), np.flip(sampled), _LINE_COLOUR), (0, 1))
    buffer = io.BytesIO()
    Image.fromarray(overlay).save(buffer, "JPEG", quality=70, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
