"""Discovery of the benchmarks, and the command line that lists and runs them."""

import argparse
import ast
import sys
from importlib import import_module
from pathlib import Path

SUBJECTS = ("biclusters", "bands", "selection", "io", "scale", "sweep", "gpu")
USAGE = "usage: python -m benchmarks SUBJECT NAME [options]"


def find_benchmarks(subject):
    """Return the one-line summary of each benchmark of `subject`, by command name.

    The modules are parsed and not imported, so listing needs none of their dependencies.
    """
    summaries = {}
    for path in sorted(Path(__file__).with_name(subject).glob("*.py")):
        module = ast.parse(path.read_text("utf-8"))
        if any(getattr(node, "name", None) == "run_benchmark" for node in module.body):
            summaries[path.stem.replace("_", "-")] = ast.get_docstring(module).splitlines()[0]
    return summaries


def format_listing(subjects):
    """Return the usage line and the benchmarks of `subjects`."""
    lines = [USAGE, "Add --help after NAME for its description and options."]
    for subject in subjects:
        lines += ["", subject]
        lines += [f"  {name:<24}{summary}" for name, summary in find_benchmarks(subject).items()]
    return "\n".join(lines)


def import_benchmark(subject, name):
    """Return the module of the benchmark with the command name `name`."""
    return import_module(f"benchmarks.{subject}.{name.replace('-', '_')}")


def create_parser(subject, name):
    """Return the parser of one benchmark's options."""
    module = import_benchmark(subject, name)
    parser = argparse.ArgumentParser(
        prog=f"python -m benchmarks {subject} {name}",
        description=module.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if hasattr(module, "add_arguments"):
        module.add_arguments(parser)
    return parser


def main(arguments):
    """List benchmarks, or run the one that `arguments` names, and return the exit code."""
    subject, name, *_ = *arguments, None, None
    if subject in (None, "-h", "--help"):
        print(format_listing(SUBJECTS))
    elif subject not in SUBJECTS:
        sys.exit(f"error: unknown subject {subject!r}; choose from {', '.join(SUBJECTS)}")
    elif name in (None, "-h", "--help"):
        print(format_listing([subject]))
    elif name not in (names := find_benchmarks(subject)):
        sys.exit(f"error: {subject} has no benchmark {name!r}; choose from {', '.join(names)}")
    else:
        options = create_parser(subject, name).parse_args(arguments[2:])
        return import_benchmark(subject, name).run_benchmark(options) or 0
    return 0
