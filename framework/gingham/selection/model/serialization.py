"""Conventions for storing names and groups of arrays in an `.npz` file without pickle."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from gingham.backends import Array, IntArray


def encode_json(value: Any) -> IntArray:
    """Encode `value` as JSON in a uint8 vector. A string array would pad names to equal length."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def decode_json(array: IntArray) -> Any:
    """Return the value that `encode_json` stored in `array`."""
    return json.loads(array.tobytes())


def extract_prefixed_arrays(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Return the arrays whose key is "PREFIX.NAME", by NAME. `prefix` must not contain a dot."""
    return {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{prefix}.")}
