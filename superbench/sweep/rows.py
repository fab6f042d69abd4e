"""The columns of a row that are known before any work."""

import json
from typing import Any

from superbench.datasets import Dataset
from superbench.experiment.shorthand import format_parameters
from superbench.metrics import PROTOCOLS
from superbench.sweep.digests import scoring_digest
from superbench.sweep.segmenters.base import Variant
from superbench.sweep.tasks import Row


def image_columns(dataset: Dataset, image_id: str) -> Row:
    """Those that describe the image."""
    split, digest = dataset.split_of(image_id), dataset.digest(image_id)
    return {"dataset": dataset.name, "split": split, "image": image_id, "image_digest": digest}


def method_columns(name: str, title: str, variant: Variant) -> Row:
    """Those that describe the method and its parameters."""
    parameters: dict[str, Any] = variant.parameters
    return {
        "method": name,
        "params": format_parameters(variant.changed),
        "settings": json.dumps(parameters, sort_keys=True),
        "title": title,
        "identity": variant.identity,
        "m": variant.m,
        "native": variant.native,
        "native_value": parameters.get(variant.native),
        "oracle": variant.setting.shared.get("edges") == "gt",
    }


def scoring_columns(protocol: str, degradation: str = "", level: float = 0.0) -> Row:
    """Those that describe the conditions."""
    return {
        "degradation": degradation,
        "level": level,
        "protocol": protocol,
        "protocol_version": PROTOCOLS[protocol].version,
        "scoring_digest": scoring_digest(bool(degradation)),
    }
