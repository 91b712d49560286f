"""The `input` section of a spec, and resolution of the paths in it."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Mapping, Sized
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    StrictBool,
    StrictFloat,
    StrictInt,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from gingham.data.matrix import Matrix
from gingham.inputs.covariates import COVARIATE_PREFIX
from gingham.interfaces import (
    Generator,
    Reader,
)
from gingham.interfaces.method import Model
from gingham.registry import ByName

METADATA_FIELDS = ("labels", "groups", "batches")
"""The fields of `Input` that contain one value per sample."""


NO_GROUPS = "none"
"""The value of `groups` that disables the detection of replicates."""


def wrap_in_list(value: Any) -> Any:
    """Wrap a single value in a list. A list, a tuple or None is returned unchanged."""
    return value if value is None or isinstance(value, list | tuple) else [value]


def _normalize_metadata(raw_value: Any) -> Any:
    """Convert paths and dates to strings, NumPy scalars to built-ins, and NaN to None."""

    def normalize_value(value: Any) -> Any:
        if isinstance(value, list | dict):
            raise ValueError("should have one value for each sample; pass a vector, not a table")
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        value = value.item() if hasattr(value, "item") else value
        return value if value is None or isinstance(value, str | int | float) else str(value)

    if isinstance(raw_value, Mapping):
        return {str(name): normalize_value(value) for name, value in raw_value.items()}
    if not isinstance(raw_value, list):
        return str(raw_value)
    return (
        raw_value
        if set(map(type, raw_value)) <= {str, int, bool}
        else list(map(normalize_value, raw_value))
    )


def _make_schema_hook(**alternative: Any) -> Callable[[dict[str, Any]], None]:
    """Return a hook that adds a shorthand, which a validator expands, to a field's JSON Schema."""
    return lambda schema: schema["anyOf"].append(alternative)


PATH_SHORTHAND_SCHEMA = _make_schema_hook(type="string")
"""The `json_schema_extra` of a field that also accepts a path in place of a mapping."""


FILE_REFERENCE_PATTERN = re.compile(
    r".*\.(?:csv|tsv|txt|tab|xlsx|cls)(?:\.gz)?(?::(?P<column>.*))?", re.IGNORECASE
)
"""Matches FILE and FILE:COLUMN, for the usual extensions of a sample sheet."""

_MetadataValue = StrictBool | StrictInt | StrictFloat | str | None
_SampleMetadata = Annotated[
    list[_MetadataValue] | dict[str, _MetadataValue] | str, BeforeValidator(_normalize_metadata)
]


def normalize_covariates(raw_value: Any) -> Any:
    """Convert each accepted form of `covariates` to a mapping from a name to sample metadata."""
    if isinstance(raw_value, Mapping):
        is_by_sample = not any(
            isinstance(value, Sized) and not isinstance(value, str) for value in raw_value.values()
        )
        is_by_sample &= not all(map(_is_reference_to, raw_value, raw_value.values()))
        return {"covariate": raw_value} if is_by_sample else raw_value
    entries = wrap_in_list(raw_value)
    are_references = all(isinstance(entry, str | os.PathLike) for entry in entries)
    if not are_references or len(set(entries)) < len(entries):
        return {"covariate": entries}
    return {_name_covariate(str(entry)): str(entry) for entry in entries}


def _name_covariate(reference: str) -> str:
    """Return the COLUMN of FILE:COLUMN, the stem of a FILE, or else `reference` itself."""
    match = FILE_REFERENCE_PATTERN.fullmatch(reference)
    return reference if match is None else match["column"] or Path(reference).name.split(".")[0]


def _is_reference_to(name: object, value: object) -> bool:
    return isinstance(value, str) and _name_covariate(value) == name


class Input(Model):
    """The source of the matrix, which is a file or a generator, and its sample metadata."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    path: Path | None = Field(None, description="A file or a 10x directory, relative to the spec.")
    reader: Annotated[Reader, ByName(Reader)] | None = Field(
        None,
        description="Detected from the file's extension and content, unless it names a method.",
        json_schema_extra=_make_schema_hook(type="object", **{"not": {"required": ["method"]}}),
    )
    reader_settings: SkipJsonSchema[dict[str, Any]] = Field({}, exclude=True)
    generator: Annotated[Generator, ByName(Generator)] | None = None
    data: SkipJsonSchema[InstanceOf[Matrix] | None] = Field(None, exclude=True)
    ignore: Annotated[list[str], BeforeValidator(wrap_in_list)] = Field(
        [], description="Columns of the file to exclude, as names or glob patterns."
    )
    keep: Annotated[list[str], BeforeValidator(wrap_in_list)] = Field(
        [],
        description="Columns to use as data although they look like identifiers, dates, a copy of "
        "the labels or prefixed annotations, as names or glob patterns.",
    )
    non_measurements: list[str] | None = Field(
        None,
        description="With labels, the columns that are identifiers, dates or copies of the labels. "
        "By default they are detected, and a saved spec lists them.",
    )
    transpose: bool = Field(False, description="Swap rows and columns after reading.")
    sample_sheet: (
        Path
        | dict[str, Annotated[list[_MetadataValue], BeforeValidator(_normalize_metadata)]]
        | None
    ) = Field(
        None,
        description="A table with a row for each sample, which is matched by name: a file, or a "
        "mapping from each header to its values. labels, groups, batches and covariates can name "
        "its columns.",
    )
    labels: _SampleMetadata | None = Field(
        None,
        description="The class of each sample, for select: a column name; a two-column file of "
        "sample names and classes, or FILE:COLUMN; a mapping from sample names; or a list.",
    )
    groups: _SampleMetadata | None = Field(
        None,
        description="The group of each sample, such as its subject, in the same forms as labels. "
        "Samples are the rows if labels is set, and otherwise the columns. By default, replicates "
        "are detected from the values; none disables the detection.",
    )
    batches: _SampleMetadata | None = Field(
        None,
        description="The batch of each sample, such as its site or run, in the same forms as "
        "labels. Its effect is removed before the search.",
    )
    covariates: (
        Annotated[dict[str, _SampleMetadata], BeforeValidator(normalize_covariates)] | None
    ) = Field(
        None,
        description="Variables such as age and sex, whose effects are removed before the search: "
        "a list of columns, a mapping from each name to its values, or one in the forms of labels.",
        json_schema_extra=_make_schema_hook(type=["string", "array", "object"]),
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthands(cls, raw_value: Any) -> Any:
        reader = raw_value.get("reader") if isinstance(raw_value, Mapping) else None
        if isinstance(reader, Mapping) and "method" not in reader:
            return {**raw_value, "reader": None, "reader_settings": reader}
        return {"path": raw_value} if isinstance(raw_value, str | Path) else raw_value

    @model_validator(mode="after")
    def _validate_source(self) -> Self:
        if sum(source is not None for source in (self.path, self.generator, self.data)) != 1:
            raise ValueError("set exactly one of path and generator")
        if self.path is None and (self.ignore or self.reader or self.reader_settings):
            raise ValueError("ignore and reader are for files; remove them, or set path")
        return self

    @property
    def detects_replicates(self) -> bool:
        """Whether undeclared replicates are detected, which `groups: none` disables."""
        return self.groups != NO_GROUPS

    @property
    def metadata(self) -> dict[str, Any]:
        """The labels, groups, batches and covariates that are set, by their annotation's name."""
        values = {field: getattr(self, field) for field in METADATA_FIELDS}
        values |= {
            COVARIATE_PREFIX + name: value for name, value in (self.covariates or {}).items()
        }
        if not self.detects_replicates:
            del values["groups"]
        return {key: value for key, value in values.items() if value is not None}

    def list_files(self) -> list[Path]:
        """Return the data file and the sample sheets. The paths must have been resolved."""
        references = [value for value in self.metadata.values() if isinstance(value, str)]
        sheets = [Path(sheet[0]) for sheet in map(find_sample_sheet, references) if sheet]
        return [path for path in (self.path, self.sample_sheet, *sheets) if isinstance(path, Path)]

    def resolve_paths(self, base_directory: Path) -> Input:
        """Return a copy with absolute paths. Relative paths start at `base_directory`."""

        def resolve_value(value: Any) -> Any:
            if isinstance(value, Path):
                return resolve_path(value, base_directory)
            if isinstance(value, str) and (sheet := find_sample_sheet(value, base_directory)):
                return ":".join(filter(None, sheet))
            return value

        fields = "path", "sample_sheet", *METADATA_FIELDS
        changes = {field: resolve_value(getattr(self, field)) for field in fields}
        if self.covariates:
            changes["covariates"] = {
                name: resolve_value(value) for name, value in self.covariates.items()
            }
        return self.model_copy(update=changes)


def resolve_path(path: Path, base_directory: Path) -> Path:
    """Return `path` as an absolute path, with `~` and symbolic links resolved."""
    # Unlike their pathlib equivalents, these functions do not raise for a malformed path.
    return Path(os.path.realpath(base_directory / os.path.expanduser(path)))  # noqa: PTH111


def find_sample_sheet(
    reference: str, base_directory: Path = Path()
) -> tuple[str, str | None] | None:
    """Parse FILE or FILE:COLUMN as `(absolute_path, column)`, or None if no such file exists."""
    file, _, column = reference.rpartition(":")
    for name, column_name in ((reference, None), (file, column)):
        if is_file(path := resolve_path(Path(name), base_directory)):
            return str(path), column_name
    return None


def is_file(path: str | Path) -> bool:
    """Return whether `path` is a file, without raising for a malformed path."""
    return os.path.isfile(path)  # noqa: PTH113
