"""The run spec. Its keys for searches and their options come from the analysis types."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StrictInt,
    ValidationInfo,
    create_model,
    field_validator,
    model_serializer,
    model_validator,
)

from gingham.analysis.analysis_type import AnalysisType, SpecField
from gingham.execution.scheduler import Scheduler, is_scheduler_file, validate_scheduler
from gingham.inputs.settings import (
    PATH_SHORTHAND_SCHEMA,
    Input,
    resolve_path,
    wrap_in_list,
)
from gingham.interfaces import BackendChoice, Preparation, SignificanceTest
from gingham.interfaces.method import Model, SearchMethod
from gingham.registry import ByName, resolve_method

Seed = Annotated[StrictInt, Field(ge=0, lt=2**63)]

_NONE_SPELLINGS = ("none", "None", ["none"], False)
"""Values that disable a key, because TOML and the command line have no null."""


class Preprocessing(Model):
    """The `prepare` key of an analysis, which `gingham.prepare` also validates separately."""

    prepare: Annotated[
        list[Annotated[Preparation, ByName(Preparation)]] | None, BeforeValidator(wrap_in_list)
    ] = Field(None, description="Preprocessing steps. The default depends on the data.")

    @field_validator("*", mode="before")
    @classmethod
    def _parse_none(cls, value: Any, info: ValidationInfo) -> Any:
        """Accept "none" for `prepare`, and for each key that is enabled by default."""
        is_none = isinstance(value, str | list | bool) and value in _NONE_SPELLINGS
        if is_none and info.field_name == "prepare":
            return []
        is_disabled_by_default = cls.model_fields[str(info.field_name)].default is None
        return None if is_none and not is_disabled_by_default else value


class Analysis(Preprocessing):
    """The keys that all analyses share. `create_spec_model` adds those of the analysis types."""

    analysis_types: ClassVar[Sequence[AnalysisType]] = ()

    input: Input | None = Field(
        None, description="Replaces the run's input.", json_schema_extra=PATH_SHORTHAND_SCHEMA
    )
    test: Annotated[SignificanceTest, ByName(SignificanceTest)] | None = Field(
        SignificanceTest.default_name,
        validate_default=True,
        description="null or none skips the test, which is the default for comparing selectors.",
    )

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        """Require exactly one search, and only the options of its analysis type."""
        keys = list(dict.fromkeys(candidate.key for candidate in self.analysis_types))
        if sum(getattr(self, key) is not None for key in keys) != 1:
            first_type = self.analysis_types[0]
            raise ValueError(
                f"set exactly one of {', '.join(keys[:-1])} and {keys[-1]}, as in "
                f"{first_type.key}: {first_type.interface.default_name}"
            )
        for key in sorted(self.model_fields_set - set(self._list_applicable_keys())):
            if getattr(self, key) is not None:
                titles = [
                    candidate.title for candidate in self.analysis_types if key in candidate.options
                ]
                raise ValueError(
                    f"{key} applies to {' and '.join(titles)}, not to "
                    f"{self.analysis_type.title}; remove it"
                )
        return self

    @model_serializer(mode="wrap")
    def _dump_applicable_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        content = dump(self)
        return {key: content[key] for key in self._list_applicable_keys() if key in content}

    def __iter__(self) -> Generator[tuple[str, Any]]:
        """Yield the applicable keys in the order of execution, which citations follow."""
        yield from ((key, getattr(self, key)) for key in self._list_applicable_keys())

    def _list_applicable_keys(self) -> list[str]:
        return ["input", "prepare", self.analysis_type.key, *self.analysis_type.options, "test"]

    @property
    def analysis_type(self) -> AnalysisType:
        """The type that the search key and the kind of its method select."""
        return next(
            candidate
            for candidate in self.analysis_types
            if (method := getattr(self, candidate.key)) and method.kind == candidate.interface.kind
        )

    @property
    def method(self) -> SearchMethod:
        """The value of the search key."""
        method: SearchMethod = getattr(self, self.analysis_type.key)
        return method

    @property
    def options(self) -> dict[str, Any]:
        """The value of each option of the analysis type."""
        return {key: getattr(self, key) for key in self.analysis_type.options}

    def resolve_paths(self, base_directory: Path) -> Self:
        """Return a copy with absolute paths, where relative ones start at `base_directory`."""
        changes: dict[str, Any] = {"input": self.input and self.input.resolve_paths(base_directory)}
        for key, value in self.options.items():
            if path := _get_option_path(value):
                path = resolve_path(path, base_directory)
                is_path = isinstance(value, Path)
                changes[key] = path if is_path else value.model_copy(update={"path": path})
        return self.model_copy(update=changes)


def _get_option_path(value: object) -> Path | None:
    """Return the file that an option names: the value itself, or its `path` field."""
    path = getattr(value, "path", value)
    return path if isinstance(path, Path) else None


class RunSpec(Model):
    """A gingham run: an input, and the analyses of it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    analysis_types: ClassVar[Sequence[AnalysisType]] = ()

    version: Literal[1] = Field(1, description="The version of the spec format.")
    input: Input | None = Field(None, json_schema_extra=PATH_SHORTHAND_SCHEMA)
    seed: Seed = Field(0, description="Determines every random choice.")
    backend: Annotated[BackendChoice, ByName(BackendChoice)] = Field(
        BackendChoice.default_name, validate_default=True
    )
    scheduler: Scheduler = Field(
        None,
        description="A Dask scheduler whose workers run the tasks: its address, or its "
        "scheduler file, which ends in .json.",
    )
    output: Path = Field(Path("results"), description="The output directory, relative to the spec.")
    report: bool = Field(True, description="Whether to write report.html and its figures.")
    analyses: dict[str, Analysis]

    @model_validator(mode="before")
    @classmethod
    def _check_repeatable(cls, content: Any) -> Any:
        if isinstance(content, Mapping) and "not_repeatable" in content:
            raise ValueError(
                f"this run cannot be repeated from its spec, because {content['not_repeatable']}; "
                "repeat the Python call, or complete the spec and remove not_repeatable"
            )
        return content

    @field_validator("analyses", mode="before")
    @classmethod
    def _expand_analyses(cls, analyses: Any, info: ValidationInfo) -> Any:
        if not isinstance(analyses, Mapping):
            return analyses
        run_input = info.data.get("input")
        return {name: cls._expand_analysis(entry, run_input) for name, entry in analyses.items()}

    @classmethod
    def _expand_analysis(cls, settings: Any, run_input: Input | None) -> Any:
        """Apply the `expand_settings` of the first type whose key is in the raw `settings`."""
        if not isinstance(settings, Mapping):
            return settings
        source = settings.get("input") or run_input
        is_raw = isinstance(source, Mapping)
        labels = source.get("labels") if is_raw else getattr(source, "labels", None)  # type: ignore[union-attr]
        for candidate in cls.analysis_types:
            if candidate.expand_settings and settings.get(candidate.key) is not None:
                return candidate.expand_settings(settings, labels is not None)
        return settings

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        for name, analysis in self.analyses.items():
            if analysis.input is None and self.input is None:
                raise ValueError(f"the analysis {name!r} has no input; add input: {{path: FILE}}")
        return self

    def resolve_paths(self, base_directory: Path) -> Self:
        """Return a copy with absolute paths, where relative ones start at `base_directory`."""
        changes = {
            "input": self.input and self.input.resolve_paths(base_directory),
            "output": resolve_path(self.output, base_directory),
            "scheduler": _resolve_scheduler(self.scheduler, base_directory),
            "analyses": {
                name: analysis.resolve_paths(base_directory)
                for name, analysis in self.analyses.items()
            },
        }
        return self.model_copy(update=changes)

    def apply_overrides(
        self,
        output: str | PathLike[str] | None = None,
        scheduler: object = None,
        threads: int | None = None,
        memory: str | None = None,
    ) -> Self:
        """Return a copy in which each argument that is not None replaces the spec's value.

        Parameters
        ----------
        output : path-like, optional
            The output directory, relative to the working directory.
        scheduler : str or distributed.Client, optional
        threads : int, optional
            The backend's thread count.
        memory : str, optional
            The backend's memory limit, such as "8GB".

        Returns
        -------
        RunSpec
        """
        limits = {"threads": threads, "memory": memory}
        parameters = {key: value for key, value in limits.items() if value is not None}
        scheduler = self.scheduler if scheduler is None else scheduler
        changes = {
            "backend": resolve_method(BackendChoice, self.backend, **parameters),
            "output": self.output if output is None else resolve_path(Path(output), Path()),
            "scheduler": _resolve_scheduler(scheduler, Path()),
        }
        return self.model_copy(update=changes)

    def list_input_files(self) -> list[Path]:
        """Return every file that the run reads. The spec's paths must have been resolved."""
        analyses = self.analyses.values()
        sources = list(filter(None, [self.input, *(analysis.input for analysis in analyses)]))
        options = [value for analysis in analyses for value in analysis.options.values()]
        return [
            *(path for source in sources for path in source.list_files()),
            *filter(None, map(_get_option_path, options)),
        ]


def _resolve_scheduler(value: object, base_directory: Path) -> Any:
    scheduler = validate_scheduler(value)
    is_file = is_scheduler_file(scheduler)
    return str(resolve_path(Path(scheduler), base_directory)) if is_file else scheduler


def create_spec_model(analysis_types: Sequence[AnalysisType]) -> type[RunSpec]:
    """Return the subclass of `RunSpec` whose analyses have the keys of `analysis_types`."""
    fields: dict[str, Any] = {}
    for analysis_type in analysis_types:
        fields[analysis_type.key] = tuple(_get_method_field(analysis_type))
    for analysis_type in analysis_types:
        fields |= {key: tuple(field) for key, field in analysis_type.options.items()}
    analysis_model = create_model(
        "Analysis", __base__=Analysis, __doc__="One search of one matrix, and its test.", **fields
    )
    analyses = Field(min_length=1, max_length=1000, description="The analyses, by name.")
    spec_model = create_model(
        "RunSpec",
        __base__=RunSpec,
        __doc__=RunSpec.__doc__,
        analyses=(dict[str, analysis_model], analyses),
    )
    analysis_model.analysis_types = spec_model.analysis_types = analysis_types
    return spec_model


def _get_method_field(analysis_type: AnalysisType) -> SpecField:
    interface = analysis_type.interface
    annotation: Any = Annotated[interface, ByName(interface)]
    return analysis_type.method_field or SpecField(annotation | None, Field(None))
