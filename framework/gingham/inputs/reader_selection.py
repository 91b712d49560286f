"""Selection of the reader for a file, by its content and extension."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gingham.interfaces import Reader
from gingham.registry import get_catalog, resolve_method


def select_reader(path: Path, settings: Mapping[str, Any]) -> Reader:
    """Return the first reader that recognizes the file's content, or else its extension's reader.

    Parameters
    ----------
    path : Path
    settings : mapping
        The parameters of the reader.
    """
    fallback_class = find_reader_by_extension(path)
    fallback_settings = {
        key: value for key, value in settings.items() if key in fallback_class.model_fields
    }
    file_prefix = (
        resolve_method(Reader, fallback_class.name, **fallback_settings).read_prefix(path)
        if path.is_file()
        else ""
    )
    reader_class = next(
        (cls for cls in _list_reader_classes() if cls.recognizes(path, file_prefix)), fallback_class
    )
    return resolve_method(Reader, reader_class.name, **settings)


def find_reader_by_extension(path: Path) -> type[Reader]:
    """Return the reader with the longest suffix that matches `path`, or else the default reader."""
    name = path.name.lower()
    suffix_lengths = {
        cls: max((len(suffix) for suffix in cls.suffixes if name.endswith(suffix)), default=0)
        for cls in _list_reader_classes()
    }
    return max(
        suffix_lengths, key=lambda cls: (suffix_lengths[cls], cls.name == Reader.default_name)
    )


def _list_reader_classes() -> list[type[Reader]]:
    return [
        entry.cls
        for entry in get_catalog().list_entries(Reader.kind)
        if issubclass(entry.cls, Reader)
    ]
