"""Detection and invocation of peers: the R and Python libraries that gingham is compared with.

Peers are optional. A missing one is reported once on standard error, and its jobs are skipped.
"""

import os
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec


@cache
def report_skip(message):
    """Print the reason for skipping part of a benchmark, once for each distinct `message`."""
    print(f"Skipped: {message}", file=sys.stderr, flush=True)


def has_python_peer(module_name):
    """Return whether `module_name` can be imported, and report a skip if it cannot."""
    is_installed = find_spec(module_name) is not None
    if not is_installed:
        report_skip(f"the Python module {module_name} is not installed")
    return is_installed


def import_pybirewirex():
    """Return the `pybirewirex` module, or raise if it would use its slow pure-Python fallback."""
    import pybirewirex

    if not pybirewirex._C_AVAILABLE:
        raise ImportError("pybirewirex has no C extension, so its times are invalid; install cffi")
    return pybirewirex


def add_rscript_argument(parser, option="--rscript", packages="the R peers"):
    """Add a repeatable option for the paths of the R installations that have `packages`."""
    parser.add_argument(
        option,
        action="append",
        metavar="PATH",
        help=f"an Rscript that has {packages}; may be repeated (default: Rscript on PATH)",
    )


def resolve_rscripts(paths):
    """Return the executables among `paths`, which default to `Rscript` on PATH."""
    executables = {path: shutil.which(path) for path in paths or ["Rscript"]}
    for path, executable in executables.items():
        if executable is None:
            report_skip(f"no R installation at {path!r}")
    return list(filter(None, executables.values()))


@cache
def _has_r_package(rscript, package):
    expression = f'quit(status = !requireNamespace("{package}", quietly = TRUE))'
    return subprocess.run([rscript, "-e", expression], capture_output=True).returncode == 0


def find_rscript(paths, package):
    """Return the first Rscript of `paths` that has `package`, or report a skip and return None."""
    for rscript in resolve_rscripts(paths):
        if _has_r_package(rscript, package):
            return rscript
    report_skip(f"the R package {package} is not installed")
    return None


def run_r_script(rscript, script, *arguments, thread_count=None):
    """Run an R script, and return its standard output.

    Parameters
    ----------
    rscript : str
        The Rscript executable.
    script : Path
    *arguments
        The script's command-line arguments.
    thread_count : int, optional
        The number of OpenBLAS threads. By default the environment decides.
    """
    variables = {} if thread_count is None else {"OPENBLAS_NUM_THREADS": str(thread_count)}
    command = [rscript, script, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | variables, text=True)
