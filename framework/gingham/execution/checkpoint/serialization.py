"""The checkpoint file format: a ZIP archive of nested lists as JSON, and their arrays as bytes.

Unlike unpickling, reading a checkpoint cannot execute code.
"""

import json
import os
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from gingham.backends import Array

_ALIGNMENT_BYTES = 16


def write_checkpoint(path: Path, content: object) -> None:
    """Write `content`, a nested list of arrays and JSON scalars, to `path` atomically."""
    array_bytes = bytearray()

    def encode_array(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"tasks should return arrays and lists, not a {type(value).__name__}")
        array_bytes.extend(bytes(-len(array_bytes) % _ALIGNMENT_BYTES))
        descriptor = {"dtype": value.dtype.str, "shape": value.shape, "offset": len(array_bytes)}
        array_bytes.extend(value.tobytes())
        return descriptor

    structure = json.dumps(content, default=encode_array)
    temporary_path = path.with_suffix(".partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with temporary_path.open("wb") as file:
            with ZipFile(file, "w") as archive:
                archive.writestr("structure.json", structure)
                archive.writestr("arrays", array_bytes)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def read_checkpoint(path: Path) -> Any:
    """Return the content of the checkpoint at `path`, or None if it is missing or corrupt."""
    try:
        with ZipFile(path) as archive:
            structure = archive.read("structure.json")
            array_bytes = bytearray(archive.read("arrays"))

        def decode_array(descriptor: dict[str, Any]) -> Array:
            size = int(np.prod(descriptor["shape"]))
            flat_array = np.frombuffer(array_bytes, descriptor["dtype"], size, descriptor["offset"])
            return flat_array.reshape(descriptor["shape"])

        return json.loads(structure, object_hook=decode_array)
    except (OSError, BadZipFile, EOFError, KeyError, ValueError, NotImplementedError, RuntimeError):
        return None
