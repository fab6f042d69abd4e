"""Turns a method's name, or a user's function, into one call that segments an image."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.edges import SUPPLIED, get_detector
from superbench.errors import InputError
from superbench.files.pixels import Image
from superbench.kernels.renumber import renumber
from superbench.methods import METHODS, get_method
from superbench.methods.parameters import check_k, check_m
from superbench.methods.shared.masking import segment_within

type MethodLike = str | Callable[..., ArrayLike]


@dataclass(frozen=True)
class ChosenMethod:
    """A method with checked parameters."""

    run: Callable[[Image, int], NDArray[np.int32]]
    identity: Callable[[], object]  # Its text changes whenever its labels are known to.
    is_users: bool = False

    def labels(self, image: Image, k: int) -> NDArray[np.int32]:
        """0..n-1, and −1 outside the image's mask."""
        return self.run(image, check_k(k, image.pixels))


def choose(method: MethodLike, m: float | None, parameters: Mapping[str, Any]) -> ChosenMethod:
    """Check everything that needs no image, and get any weights. A user's module is imported here."""
    if isinstance(method, str) and method.lower() in METHODS:
        return _built_in(method.lower(), m, parameters)
    return _users(method, m, parameters)


def _built_in(name: str, m: float | None, parameters: Mapping[str, Any]) -> ChosenMethod:
    method = get_method(name)
    setting = method.configure(1.0 if m is None else m, **parameters)
    if setting.edges in SUPPLIED:
        get_detector(setting.edges)  # Explains why these cannot be had here.
    method.fetch(setting)

    def run(image: Image, k: int) -> NDArray[np.int32]:
        prepared = method.start(image, setting, k)
        return method.labels(prepared, method.size_for(prepared, k, setting), setting)

    detector = method.detector(setting)
    return ChosenMethod(run, lambda: (name, method.version, detector and detector.version, setting))


def _users(method: MethodLike, m: float | None, parameters: Mapping[str, Any]) -> ChosenMethod:
    from superbench.methods.external.loading import find_address, load_function, returned_labels
    from superbench.methods.external.signature import Signature
    from superbench.methods.external.watching import content_digest, watcher

    if isinstance(method, str):
        address = find_address(method, Path.cwd())
        try:
            with watcher().watching(own_package=address.module.partition(".")[0]):
                function = load_function(address)
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot load {address}: {type(error).__name__}: {error}") from error
    elif callable(method):
        function = method
    else:
        raise TypeError(f"a method is a name or a function, not {type(method).__name__}")
    # A signature compares values with their defaults, which an array or a model would not allow.
    objects = {name: value for name, value in parameters.items() if not isinstance(value, int | float | str)}
    given = {**parameters, **dict.fromkeys(objects, "")}
    values = Signature.of(function).arguments(m if m is None else check_m(m), given).values | objects

    def call(image: Image, k: int) -> NDArray[np.int32]:
        result = function(image.array.copy(), k, **values)  # It is free to draw on its copy.
        return renumber(returned_labels(result, image.shape))[0]

    def identity() -> object:
        from superbench.execution.segmenters.own import named_files

        files = [*watcher().modules, *named_files(values.values(), Path.cwd())]
        return getattr(function, "__name__", ""), values, sorted(map(content_digest, files))

    return ChosenMethod(partial(segment_within, segment=call), identity, is_users=True)
