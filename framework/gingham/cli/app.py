"""The commands and their options."""

import atexit
import gc
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from gingham.errors import GinghamError, PluginWarning
from gingham.version import VERSION

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

SpecArgument = Annotated[Path, Argument(metavar="SPEC", help="A run spec in YAML, TOML or JSON.")]
SchedulerOption = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="The address or scheduler file of a Dask cluster to run on."),
]
ThreadsOption = Annotated[
    int | None, Option(metavar="N", help="The number of threads.  [default: all available CPUs]")
]
MemoryOption = Annotated[str | None, Option(metavar="SIZE", help="The memory budget, such as 8GB.")]


class SchemaName(StrEnum):
    """The argument of `gingham schema`."""

    SPEC = "spec"
    RESULT = "result"


class PluginKind(StrEnum):
    """The values of `gingham new-plugin --kind`."""

    BICLUSTERER = "biclusterer"
    BANDER = "bander"
    SELECTOR = "selector"
    TEST = "test"


def main() -> None:
    """Run the command in `sys.argv`, and print a user error as one line with exit code 1."""
    # Imports create many long-lived objects, and garbage collection would spend a fifth of a short
    # run traversing them.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    warnings.formatwarning = _format_warning
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="gingham", standalone_mode=False) or 0)
    except typer.TyperException as error:
        _exit_with_error(f"{error.format_message()} See gingham --help.")
    except (GinghamError, OSError) as error:
        _exit_with_error(str(error))
    except MemoryError as error:
        cause = "out of memory; lower backend.memory, or use fewer rows or columns"
        _exit_with_error(". ".join([cause, *getattr(error, "__notes__", [])]))


def _freeze_startup_objects() -> None:
    """Exclude the objects created at startup from garbage collection, and collect more often."""
    gc.freeze()
    gc.set_threshold(100_000)


def _format_warning(
    message: Warning | str, category: type[Warning], *location: Any, **_: Any
) -> str:
    source = (
        "" if category is PluginWarning else f" ({category.__name__}, {location[0]}:{location[1]})"
    )
    return f"warning: {message}{source}\n"


def _exit_with_error(message: str) -> None:
    from gingham.execution.progress import print_text

    print_text(f"error: {' '.join(message.splitlines())}", file=sys.stderr)
    sys.exit(1)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"gingham {VERSION}")
        raise typer.Exit


@app.callback()
def _handle_global_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Biclustering, seriation and biomarker selection, with permutation tests."""


@app.command("run")
def run_spec(
    spec: SpecArgument,
    out: Annotated[
        Path | None, Option(help="The output directory.  [default: the spec's output]")
    ] = None,
    threads: ThreadsOption = None,
    memory: MemoryOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Run a spec, or resume an interrupted run.

    The results are written to the output directory.
    """
    from gingham.cli.summaries import print_run
    from gingham.pipeline.loading import read_spec
    from gingham.pipeline.runner import run_and_save_results

    parsed_spec = read_spec(spec).apply_overrides(out, scheduler, threads, memory)
    print_run(run_and_save_results(parsed_spec, on_planned=_freeze_startup_objects))


def _add_analysis_command(
    command: str, default_method: str | None, summary: str, file_help: str
) -> None:
    """Register an analysis command. All have the same options, and hide those that do not apply."""
    is_comparison = command == "compare"
    accepts_labels = is_comparison or command == "select"
    method_help = (
        "A method, a list a,b,c, or all: selectors with --labels, and biclusterers without. "
        "Repeatable. The first selector is the baseline."
        if is_comparison
        else f"A method that gingham methods lists.  [default: {default_method}]"
    )

    @app.command(command, help=summary)
    def run_analysis(
        file: Annotated[Path, Argument(metavar="FILE", help=file_help)],
        labels: Annotated[
            str | None,
            Option(
                metavar="COLUMN_OR_FILE",
                help="The class of each sample: a column, row or annotation; a file of sample "
                "names and classes; or FILE:COLUMN. Required"
                + (" for selectors." if is_comparison else "."),
                hidden=not accepts_labels,
            ),
        ] = None,
        methods: Annotated[
            list[str] | None, Option("--method", metavar="NAME", help=method_help)
        ] = None,
        settings: Annotated[
            list[str] | None,
            Option(
                "--set",
                metavar="KEY=VALUE",
                help=(
                    "A parameter of a method, as in svm-rfe.step=0.2"
                    if is_comparison
                    else "A parameter of the method"
                )
                + "; or of the test, reader, backend or a preprocessing step, as in "
                "test.alpha=0.01"
                + accepts_labels * "; also evaluate.sizes=5,10 and classifier.cost=1"
                + (command == "select") * ", or evaluate=none"
                + ". Repeatable.",
            ),
        ] = None,
        test: Annotated[
            str | None,
            Option(
                metavar="NAME",
                help="The significance test, or none.  "
                f"[default: permutation{'; none for selectors' * is_comparison}]",
            ),
        ] = None,
        replicates: Annotated[
            int | None,
            Option(metavar="N", help="The number of null replicates of the permutation test."),
        ] = None,
        prepare: Annotated[
            list[str] | None,
            Option(metavar="STEP", help="A preprocessing step, or none. Repeatable."),
        ] = None,
        groups: Annotated[
            str | None,
            Option(
                help="The group of each sample, such as its subject, in the same forms as --labels."
                + " For biclusterers, replicate columns." * is_comparison
                if accepts_labels
                else "The replicate group of each column: a list a,a,b,b; a file of names and "
                "groups; or a row or annotation."
            ),
        ] = None,
        batches: Annotated[
            str | None,
            Option(
                help="The batch of each sample, such as its site or run, in the same forms as "
                "--groups. Its effect is removed.",
                hidden=command == "band",
            ),
        ] = None,
        covariates: Annotated[
            list[str] | None,
            Option(
                metavar="COLUMNS",
                help="Columns whose effects are removed, as in age,sex. Repeatable.",
                hidden=command == "band",
            ),
        ] = None,
        sample_sheet: Annotated[
            Path | None,
            Option(
                metavar="FILE",
                help="A table with a row for each sample, whose columns other options can name.",
            ),
        ] = None,
        ignore: Annotated[
            list[str] | None,
            Option(
                metavar="COLUMN",
                help="Exclude a column, or those that match a glob pattern. Repeatable.",
            ),
        ] = None,
        keep: Annotated[
            list[str] | None,
            Option(
                metavar="COLUMN",
                help="Use a column that looks like an identifier or annotation. Repeatable.",
            ),
        ] = None,
        gene_sets: Annotated[
            Path | None,
            Option(
                metavar="GMT",
                help=f"Test for gene set enrichment{', for biclusterers' * is_comparison}.",
                hidden=command == "band",
            ),
        ] = None,
        truth: Annotated[
            Path | None,
            Option(
                metavar="FILE",
                help="The true biclusters: an output directory, or a table like members.tsv.",
                hidden=not is_comparison,
            ),
        ] = None,
        seed: Annotated[int, Option(metavar="N", help="The random seed.")] = 0,
        backend: Annotated[str, Option(metavar="NAME", help="auto, numpy or cupy.")] = "auto",
        threads: ThreadsOption = None,
        memory: MemoryOption = None,
        scheduler: SchedulerOption = None,
        transpose: Annotated[bool, Option("--transpose", help="Swap rows and columns.")] = False,
        out: Annotated[Path, Option(help="The output directory.")] = Path("results"),
        no_report: Annotated[bool, Option("--no-report", help="Do not write report.html.")] = False,
    ) -> None:
        from gingham.cli.options import build_spec
        from gingham.cli.summaries import print_run
        from gingham.pipeline.runner import run_and_save_results

        metadata = {
            "labels": labels,
            "groups": groups,
            "batches": batches,
            "covariates": covariates,
            "sample_sheet": sample_sheet,
        }
        spec = build_spec(
            command,
            source={
                "path": file,
                "ignore": ignore or [],
                "keep": keep or [],
                "transpose": transpose,
                **metadata,
            },
            methods=methods or ([default_method] if default_method else []),
            test=test,
            steps=prepare,
            gene_sets=gene_sets,
            truth=truth,
            settings=[*(settings or []), *([] if replicates is None else [f"test.{replicates=}"])],
            run_fields={
                "seed": seed,
                "scheduler": scheduler,
                "output": out,
                "report": not no_report,
            },
            backend={"method": backend, "threads": threads, "memory": memory},
        )
        print_run(run_and_save_results(spec, from_call=True, on_planned=_freeze_startup_objects))


_add_analysis_command(
    "bicluster",
    "isa",
    "Find biclusters and test their significance.",
    "Features in rows: a table, a workbook or any format that gingham methods lists.",
)
_add_analysis_command(
    "band",
    "multistart",
    "Find and test a band in a binary matrix (seriation).",
    "A table, transactions (.dat, .num) or any format that gingham methods lists.",
)
_add_analysis_command(
    "select",
    "anova",
    "Select and cross-validate a biomarker panel.\n\nThe result includes its held-out "
    "performance, stability and p-value.",
    "A table or any format that gingham methods lists. The labels determine the sample axis.",
)
_add_analysis_command(
    "compare",
    None,
    "Compare several feature selectors or biclusterers on one file.",
    "A table or any format that gingham methods lists, as for select or bicluster.",
)


@app.command("methods")
def list_methods(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The method to describe.")] = None,
    plugin: Annotated[
        str | None, Option(metavar="NAME", help="List only this plugin's methods.")
    ] = None,
    pages: Annotated[
        Path | None, Option(metavar="DIR", help="Write one Markdown page per method to DIR.")
    ] = None,
) -> None:
    """List the installed methods, or describe one."""
    from gingham.cli import listing

    entries = listing.filter_methods(name, plugin)
    if pages is not None:
        listing.save_pages(entries, pages)
    elif name is None:
        listing.print_method_list(entries)
    else:
        listing.print_method_details(entries)


@app.command("plugins")
def list_plugins() -> None:
    """List the installed plugins, with their methods or load errors."""
    from gingham.cli.listing import print_plugins

    print_plugins()


@app.command("new-plugin")
def create_plugin(
    name: Annotated[str, Argument(metavar="NAME", help="The method name, such as my-method.")],
    kind: Annotated[PluginKind, Option(help="The interface that it implements.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The directory to create.  [default: NAME]")
    ] = None,
) -> None:
    """Create a plugin package with a working method and tests."""
    from gingham.authoring.scaffold import write_plugin
    from gingham.cli.listing import print_next_steps

    write_plugin(name, kind.value, directory := out or Path(name))
    print_next_steps(directory)


@app.command("check")
def check_spec(
    spec: SpecArgument,
    threads: ThreadsOption = None,
    memory: MemoryOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Validate a spec, its data and any workers, without running it."""
    from gingham.cli.summaries import print_plan
    from gingham.pipeline import runner
    from gingham.pipeline.loading import read_spec

    print_plan(runner.check_spec(read_spec(spec).apply_overrides(None, scheduler, threads, memory)))


@app.command("schema")
def print_schema(
    name: Annotated[SchemaName, Argument(help="The schema to print.")] = SchemaName.SPEC,
) -> None:
    """Print the JSON Schema of a spec, or of result.json."""
    from gingham.pipeline.schemas import render_schema

    print(render_schema(name), end="")
