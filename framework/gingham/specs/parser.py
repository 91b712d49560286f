"""Reading specs from YAML, TOML and JSON."""

import json
import math
import re
import tomllib
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from gingham.data.text import read_text
from gingham.errors import GinghamError, format_value
from gingham.registry.validation import validate_model
from gingham.specs.models import RunSpec

_MAX_VALUE_COUNT, _MAX_FILE_BYTES = 2_000_000, 16 << 20


def parse_spec_file(path: Path, spec_model: type[RunSpec]) -> RunSpec:
    """Read and validate a spec, and resolve its paths from the directory of `path`."""
    try:
        if path.suffix.lower() not in _PARSERS:
            raise GinghamError(
                "a spec has the extension .yaml, .toml or .json; for data, use gingham bicluster"
            )
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise GinghamError(
                f"the spec is over {_MAX_FILE_BYTES >> 20} MiB; move its labels into a file"
            )
        content = _PARSERS[path.suffix.lower()](read_text(path))
        return validate_model(spec_model, content).resolve_paths(path.parent)
    except OSError as error:
        raise GinghamError(f"{path}: {error.strerror}; pass the path of a run spec") from None
    except GinghamError as error:
        raise GinghamError(f"{path}: {error}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise GinghamError(
            f"{path}: {_describe_syntax_error(error)}; correct the file there"
        ) from None


def parse_yaml(text: str) -> Any:
    """Parse YAML safely, rejecting duplicate keys and keeping number-like names as text."""
    try:
        return yaml.load(text, _Loader)
    except (TypeError, LookupError, AttributeError):
        raise GinghamError("a value is invalid for its !! tag; remove the tag") from None


def _parse_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_build_unique_mapping)


_PARSERS: dict[str, Callable[[str], Any]] = {
    ".yaml": parse_yaml,
    ".yml": parse_yaml,
    ".toml": tomllib.loads,
    ".json": _parse_json,
}


class _Loader(yaml.SafeLoader):
    """A loader that rejects duplicate keys, with which PyYAML would silently drop an analysis."""

    def construct_document(self, node: yaml.Node) -> Any:
        _check_expanded_size(node)
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        _build_unique_mapping(
            (key.value, None) for key, _ in node.value if isinstance(key.value, str)
        )
        return super().construct_mapping(node, deep)


def _construct_float_or_text(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> Any:
    """Keep 1.10 as text, since the name differs from 1.1. pydantic converts it for a number."""
    has_trailing_zero = re.fullmatch(r"\d+\.\d+0", node.value)
    return node.value if has_trailing_zero else loader.construct_yaml_float(node)


def _construct_int_or_text(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> Any:
    """Keep the names 007, 1_2 and 1:30 as text. YAML reads them as 7, 12 and 90."""
    return int(node.value) if re.fullmatch(r"0|[-+]?[1-9]\d*", node.value) else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _construct_int_or_text)
_Loader.add_constructor("tag:yaml.org,2002:float", _construct_float_or_text)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def _build_unique_mapping(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise GinghamError(f"the key {format_value(key)} appears twice; rename or remove one")
        mapping[key] = value
    return mapping


def _check_expanded_size(document: yaml.Node) -> None:
    """Reject a document whose aliases expand to more than `_MAX_VALUE_COUNT` values."""
    sizes: dict[int, float] = {}

    def compute_size(node: yaml.Node) -> float:
        if isinstance(node.value, str):
            return 1 + len(node.value) / 100
        if id(node) not in sizes:
            sizes[id(node)] = math.inf  # The size of a node that contains itself.
            children = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            sizes[id(node)] = 1 + sum(map(compute_size, children))
        return sizes[id(node)]

    if compute_size(document) > _MAX_VALUE_COUNT:
        raise GinghamError(f"the spec expands to over {_MAX_VALUE_COUNT:,} values; shorten it")


def _describe_syntax_error(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    return (
        "it is nested too deeply"
        if isinstance(error, RecursionError)
        else " ".join(str(error).split())
    )
