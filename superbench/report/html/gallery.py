"""The report's pictures: methods side by side, and each method's worst images."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

import PIL.Image

from superbench.analysis.scores import Point
from superbench.errors import InputError
from superbench.report.figures.exhibit import Exhibit, Originals, Specimen
from superbench.report.figures.painting import KEY, Layers, Pixels, Window

_EXAMPLES = 3
_WORST = 3
_WHOLE_PIXELS = 600 * 400  # The area of a whole picture.
_ZOOMED_WIDTH = 400


@dataclass(frozen=True)
class Picture:
    address: str
    width: int
    height: int


@dataclass(frozen=True)
class Card:
    """A caption over nothing, or under a whole image and its zoom."""

    caption: str
    detail: str = ""
    views: dict[str, Picture] = field(default_factory=dict)


class Gallery:
    """Strips of cards under their headings. Without `originals` the cards are text only.

    `left_out` holds each reason for a missing picture.
    """

    def __init__(self, exhibit: Exhibit, originals: Originals | None) -> None:
        self.k, self.metric = exhibit.k, exhibit.metric
        self.left_out: dict[str, None] = {}
        self._exhibit, self._originals = exhibit, originals
        self._painted: set[str] = set()
        self._subject = cache(self._open)
        self.comparisons = {
            image: cards for image in exhibit.examples(_EXAMPLES) if (cards := self._side_by_side(image))
        }
        self.worst = [(exhibit.name(point), list(self._worst(point))) for point in exhibit.points]
        self.key = {name: look for name, look in KEY.items() if name in self._painted}

    def _side_by_side(self, image: str) -> list[Card]:
        if not (subject := self._subject(image)):
            return []
        window = subject.plain.busiest(self.k)
        first = (
            ("Ground truth", f"annotation 1 of {subject.annotations}")
            if subject.annotations
            else ("Image", "")
        )
        cards = [Card(*first, self._views(subject.plain, window))]
        for point in self._exhibit.points:
            with self._noting():
                views = self._views(subject.segmented(point), window)
                detail = ", ".join(subject.scores_of(point, list(dict.fromkeys([self.metric, "BR", "CO"]))))
                cards.append(Card(self._exhibit.name(point), detail, views))
        return cards

    def _worst(self, point: Point) -> Iterator[Card]:
        for image, score, typical in self._exhibit.worst(point, _WORST):
            views = {}
            if subject := self._subject(image):
                with self._noting():
                    layers = subject.segmented(point)
                    views = self._views(layers, layers.busiest(point.k))
            yield Card(image, f"{self.metric} {score:.3f}; all methods {typical:.3f}", views)

    def _open(self, image: str) -> Specimen | None:
        with self._noting():
            return Specimen(self._exhibit, image, self._originals) if self._originals else None
        return None

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.left_out[str(error)] = None

    def _views(self, layers: Layers, window: Window) -> dict[str, Picture]:
        self._painted.update(layers.key)
        height, width = layers.image.shape[:2]
        width = min(
            max(1, round((_WHOLE_PIXELS * width / height) ** 0.5)), 4096, max(1, 4096 * width // height)
        )
        return {
            "whole": _picture(layers.whole(width, window)),
            "zoomed": _picture(layers.zoomed(_ZOOMED_WIDTH, window)),
        }


def _picture(pixels: Pixels) -> Picture:
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, "WEBP", quality=65, method=2)
    address = "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()
    return Picture(address, pixels.shape[1], pixels.shape[0])
