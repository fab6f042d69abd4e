"""Works out the patterns that a user would write for a folder, from its files' names and looks.

The folder is then read by those patterns alone. Where it can be read in several ways, each is offered.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from posixpath import basename, dirname

from superbench.datasets.layout import Layout, Owners, folder_fit, unmatched
from superbench.datasets.regions import region_sign
from superbench.datasets.wildcards import shortened
from superbench.errors import InputError
from superbench.files.appearance import Look, looks
from superbench.files.images import IMAGE_SUFFIXES
from superbench.files.label_content import distinct_values
from superbench.files.labels import LABEL_SUFFIXES, read_label_maps
from superbench.files.matching import ids_within
from superbench.files.naming import (
    SPLIT_NAMES,
    SPLIT_WORD,
    TRUTH_FOLDER,
    groups,
    is_marked,
    named_split,
    stem,
    suffix,
)

type Patterns = dict[str, list[str]]

_ARRAY_SUFFIXES = (".npy", ".mat", ".csv", ".tsv")
_REGION = re.compile(r"(?<![a-z])(?:fov|roi)s?(?![a-z])", re.IGNORECASE)
_TRUTH = re.compile(
    r"(?<![a-z])gt|truth|label|annot|seg|manual", re.IGNORECASE
)  # Unlike `mask`, these are clear.
# Words for what an annotation shows. Any other sub-folder of `labels` is taken for a person's name.
_SUBJECT = re.compile(
    r"class|categor|semantic|instance|object|panoptic|part|colou?r|edge|bound|contour|mask|fov|roi|level|"
    r"fine|coarse|region|layer|trimap|pred|vis",
    re.IGNORECASE,
)
# Where an image's id may stand in its stem: all of it, before a last word, after a first one, or its digits.
_ID_RULES = [
    re.compile(rule) for rule in (r"(.+)", r"(.+)[\W_][^\W\d_][^\W_]*", r"[^\W\d_]+[\W_](.+)", r"\D*(\d+)\D*")
]


class Doubtful(InputError):
    """The folder has no one reading. `readings` has the patterns of each that it may have, by description."""

    def __init__(self, message: object, readings: Mapping[str, Patterns]) -> None:
        super().__init__(str(message))
        self.readings = readings


@dataclass
class _Pairing:
    """The pattern that each image and each annotation follows, and the image that each annotation has."""

    ids: dict[str, str]
    patterns: dict[str, str]
    owners: dict[str, list[str]] = field(default_factory=dict)


def discover(files: Mapping[str, Path]) -> Patterns:
    """The `images`, `truths` and `exclude` patterns of a folder, given its files by name."""
    images, candidates, seen = _sorted_by_kind(files)
    pairing = _best_pairing(images, candidates)
    # Flat pictures that are named after no photograph are drawings or scans, and so images themselves.
    if flat := [name for name in candidates if seen.get(name) == Look.FLAT and name not in pairing.owners]:
        paired_folders = {(dirname(name), suffix(name)) for name in pairing.owners}
        images += [name for name in flat if (dirname(name), suffix(name)) not in paired_folders]
    # An empty mask has no look of its own, but it is named like the others.
    named_alike = Layout({"truths": shortened(map(pairing.patterns.__getitem__, pairing.owners), images)})
    blank = {name for name in images if seen[name] == Look.BLANK and named_alike.kind_of(name)}
    if flat or blank:
        images = [name for name in images if name not in blank]
        candidates = sorted({*candidates, *blank} - set(images))
        pairing = _best_pairing(images, candidates)
    truths = list(pairing.owners)
    _refuse_rival_images(files, pairing, images)
    _refuse_rival_annotations(files, pairing, images)
    _refuse_regions(files, pairing, images)
    patterns = _patterns(files, pairing, images, truths)
    annotated = {owner for owners in pairing.owners.values() for owner in owners}
    if len(annotated) < len(images):
        left_over = (name for name in candidates if name not in pairing.owners)
        if strays := [name for name in left_over if name in seen or _is_lost_annotation(name, files[name])]:
            raise Doubtful(unmatched(strays), {"without them": patterns})
    return patterns


def _sorted_by_kind(files: Mapping[str, Path]) -> tuple[list[str], list[str], dict[str, Look]]:
    """The images, the files that may be annotations, and the looks of the pictures not named as such."""
    pictures = {name: path for name, path in files.items() if suffix(name) in IMAGE_SUFFIXES}
    marked = {
        name for name in files if is_marked(name) and suffix(name) in (*LABEL_SUFFIXES, *IMAGE_SUFFIXES)
    }
    seen = looks({name: path for name, path in pictures.items() if name not in marked})
    if not seen:  # All may lie below a folder such as `segmentation`.
        seen = {name: look for name, look in looks(pictures).items() if look == Look.PHOTOGRAPH}
    kinds = {Look.PHOTOGRAPH, Look.BLANK} | (set() if Look.PHOTOGRAPH in seen.values() else {Look.FLAT})
    images = [name for name, look in seen.items() if look in kinds]
    others = [name for name in files if name in marked or name in seen or suffix(name) in _ARRAY_SUFFIXES]
    if not images and seen:
        images = list(seen)
        pairing = _best_pairing(images, [name for name in others if name not in seen])
        if not pairing.owners:
            raise Doubtful(
                f"its pictures, such as {images[0]}, look like label maps, not like images.",
                {"if they are the images to segment": _patterns(files, pairing, images, [])},
            )
    if not images:
        raise InputError(f"holds no images ({', '.join(IMAGE_SUFFIXES)}), annotations apart")
    chosen = set(images)
    return images, [name for name in others if name not in chosen], seen


def _best_pairing(images: Sequence[str], candidates: Sequence[str]) -> _Pairing:
    """The pairing by the first rule for ids under which the most annotations find an image."""
    rules = [*map(_id_in_stem, _ID_RULES)]
    if len({name[slice(*_id_in_folder(name))] for name in images}) == len(images) > 1:
        rules.append(_id_in_folder)
    best = _paired(images, candidates, rules[0])
    # A table of numbers that is named like no image is no reason to look further.
    wanted = {name for name in candidates if suffix(name) in IMAGE_SUFFIXES or is_marked(name)}
    for rule in rules[1:]:
        # Nor are a few files left over: another rule renames the images, so it must pair a good many more.
        if 10 * len(wanted - best.owners.keys()) <= len(best.owners):
            break
        other = _paired(images, candidates, rule)
        gained = wanted & (other.owners.keys() - best.owners.keys())
        if best.owners.keys() <= other.owners.keys() and 10 * len(gained) > len(best.owners):
            best = other
    return best


def _id_in_stem(rule: re.Pattern[str]) -> Callable[[str], tuple[int, int]]:
    def span(name: str) -> tuple[int, int]:
        start = len(name) - len(basename(name))
        stop = start + len(stem(name))
        found = rule.fullmatch(name, start, stop)
        return found.span(1) if found else (start, stop)

    return span


def _id_in_folder(name: str) -> tuple[int, int]:
    """The innermost folder that says more than `images`, as in `case7/image.png`."""
    own = [part for part in groups(dirname(name)) if part.lower() not in SPLIT_NAMES]
    if not own:
        return _id_in_stem(_ID_RULES[0])(name)
    start = f"/{dirname(name)}/".rindex(f"/{own[-1]}/")
    return start, start + len(own[-1])


def _paired(
    images: Sequence[str], candidates: Sequence[str], span: Callable[[str], tuple[int, int]]
) -> _Pairing:
    spans = {name: span(name) for name in images}
    pairing = _Pairing(
        {name: name[slice(*spans[name])] for name in images},
        {name: _pattern(name, *spans[name], is_image=True) for name in images},
    )
    owners = Owners(pairing.ids)
    by_digits = all(image_id.isdigit() and image_id != stem(name) for name, image_id in pairing.ids.items())
    for name in candidates:
        start = len(name) - len(basename(name))
        places = [_id_in_folder(name)] if groups(dirname(name)) else []
        places += [(start + a, start + b) for a, b in ids_within(stem(name), digits=by_digits)]
        for place in places:
            if found := owners.of(name, [name[slice(*place)]]):
                pairing.owners[name] = found
                pairing.patterns[name] = _pattern(name, *place, is_image=False)
                break
    return pairing


def _pattern(name: str, start: int, stop: int, *, is_image: bool) -> str:
    """The name with `{id}` in that place, and `{split}` for its split."""
    *folders, file = f"{name[:start]}{{id}}{name[stop:]}".split("/")
    if "{id}" not in file:
        file = re.sub(re.escape(name[start:stop]) + r"(?=.*\.)", "*", file, count=1, flags=re.IGNORECASE)
    splits = [level for level, folder in enumerate(folders) if folder.lower() in SPLIT_NAMES]
    if splits:
        folders[splits[0]] = "{split}"
    elif not is_image:  # `valannot` goes with `val`, but `val_images` makes no split.
        folders = SPLIT_WORD.sub("{split}", "/".join(folders), count=1).split("/")
    return "/".join([*filter(None, folders), file])


def _patterns(
    files: Mapping[str, Path], pairing: _Pairing, images: Sequence[str], truths: Sequence[str]
) -> Patterns:
    """Patterns that name those images and annotations, and no other file."""
    kinds = dict.fromkeys(images, "images") | dict.fromkeys(truths, "truths")
    patterns = {
        kind: shortened((pairing.patterns[name] for name in own), [n for n in files if kinds.get(n) != kind])
        for kind, own in (("images", images), ("truths", truths))
    }
    layout = Layout(patterns)
    caught = [name for name in files if name not in kinds and layout.kind_of(name)]
    unwanted = (re.sub(r"\{\w+\}", "*", pairing.patterns.get(name, name)) for name in caught)
    exclude = shortened(unwanted, list(kinds))
    if any(map(Layout({"exclude": exclude}).kind_of, kinds)):
        exclude = caught
    return {kind: texts for kind, texts in (patterns | {"exclude": exclude}).items() if texts}


def _is_lost_annotation(name: str, path: Path) -> bool:
    """Whether a file without an image is named as an annotation, and is no note or list of classes."""
    return is_marked(name) and (suffix(name) in IMAGE_SUFFIXES or _segments(path) > 0)


def _segments(path: Path) -> int:
    """How many segments a file's first map has, or 0 if it holds none."""
    try:
        labels = read_label_maps(path)[0]
    except InputError:
        return 0
    return distinct_values(labels).size if min(labels.shape) > 1 else 0


def _refuse_rival_images(files: Mapping[str, Path], pairing: _Pairing, images: Sequence[str]) -> None:
    """Stop if annotations fit two kinds of picture, such as colour and depth, and no folder says which."""
    namesakes = Owners(pairing.ids).by_id
    annotated = {pairing.patterns[owners[0]] for owners in pairing.owners.values() if len(owners) == 1}
    for name, (owner, *_) in pairing.owners.items():
        rivals = [
            image
            for image in namesakes[pairing.ids[owner].casefold()]
            if named_split(dirname(image)) == named_split(dirname(owner))
            and folder_fit(image, name)[0] >= folder_fit(owner, name)[0]
            and (image == owner or pairing.patterns[image] not in annotated)
        ]
        if len(rivals) > 1:
            readings = {}
            for rival in rivals:
                dropped = {pairing.patterns[other] for other in rivals} - {pairing.patterns[rival]}
                own = [image for image in images if pairing.patterns[image] not in dropped]
                readings[f"if the image is {rival}"] = _patterns(files, pairing, own, list(pairing.owners))
            raise Doubtful(f"{name} may be the annotation of {' or of '.join(rivals)}.", readings)


def _refuse_rival_annotations(files: Mapping[str, Path], pairing: _Pairing, images: Sequence[str]) -> None:
    """Stop if an image has annotations of two kinds, such as classes and instances, or a field of view."""
    kinds = {pattern: _kind(pattern) for pattern in set(map(pairing.patterns.__getitem__, pairing.owners))}
    by_kind: dict[str, list[str]] = defaultdict(list)
    by_image: dict[str, dict[str, str]] = defaultdict(dict)
    for name, owners in pairing.owners.items():
        by_kind[kinds[pairing.patterns[name]]].append(name)
        by_image[owners[0]].setdefault(kinds[pairing.patterns[name]], name)
    for image, own in by_image.items():
        # Maps that mark nothing agree, whatever their kinds.
        if any(
            _segments(files[a]) != 1 or _segments(files[b]) != 1 for a, b in combinations(own.values(), 2)
        ):
            readings = {}
            for kind, name in own.items():
                kept = [
                    one
                    for other, names in by_kind.items()
                    if other == kind or other not in own
                    for one in names
                ]
                readings[f"if the annotation is {name}"] = _patterns(files, pairing, images, kept)
            readings["if each is one person's annotation"] = _patterns(
                files, pairing, images, list(pairing.owners)
            )
            raise Doubtful(
                f"{image} has {len(own)} kinds of annotation: {', '.join(own.values())}. "
                "One that only outlines the pixels to segment belongs under `masks`.",
                readings,
            )


def _refuse_regions(files: Mapping[str, Path], pairing: _Pairing, images: Sequence[str]) -> None:
    """Stop if what is not clearly named as an annotation may be a field of view, by its name or content."""
    unclear = {
        name: image
        for name, (image, *_) in pairing.owners.items()
        if not _is_named_truth(pairing.patterns[name], pairing.patterns[image])
    }
    if unclear and all(_REGION.search(pairing.patterns[name]) for name in unclear):
        sign = "it is named so"
    elif not (sign := region_sign([(files[image], files[name]) for name, image in unclear.items()])):
        return
    as_truths = _patterns(files, pairing, images, list(pairing.owners))
    if others := [name for name in pairing.owners if name not in unclear]:
        otherwise = _patterns(files, pairing, images, others)  # Only some images have one, so it is left out.
    else:
        otherwise = {"masks" if kind == "truths" else kind: texts for kind, texts in as_truths.items()}
    raise Doubtful(
        f"{next(iter(unclear))} may be a region of interest, and no annotation: {sign}.",
        {"if it outlines the pixels to segment": otherwise, "if it is the annotation": as_truths},
    )


@lru_cache(256)
def _is_named_truth(pattern: str, image_pattern: str) -> bool:
    """Whether the innermost telling name, apart from the image's own folders, leaves no doubt."""
    for part in reversed(pattern.split("/")):
        if part not in image_pattern.split("/"):
            if _TRUTH.search(part) and not _REGION.search(part):
                return True
            if _REGION.search(part) or "mask" in part.lower():
                return False
    return False


def _kind(pattern: str) -> str:
    """What is left of a pattern without the format, and without the numbers and names of annotators."""
    *folders, file = pattern.lower().split("/")
    marked = next((level for level, one in enumerate(folders) if TRUTH_FOLDER.fullmatch(one)), len(folders))
    folders[marked + 1 :] = filter(_SUBJECT.search, folders[marked + 1 :])
    # `gt2` is a second annotator, but `labels40` has forty classes.
    place = re.sub(r"(?<!\d)0?\d(?:st|nd|rd|th)?(?!\d)", "", "/".join(folders))
    own = (
        ""
        if "{id}" not in file and not _SUBJECT.search(file)
        else re.sub(r"\d+(?:st|nd|rd|th)?", "", stem(file))
    )
    return "/".join(re.findall(r"[^\W_]+", f"{place}/{own}"))
