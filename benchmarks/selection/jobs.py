"""Named timing jobs that compare one gingham call with one peer, and their command-line filter."""

from collections.abc import Callable
from typing import NamedTuple

import gingham
from benchmarks.peers import has_python_peer
from benchmarks.tables import print_timing, print_timing_header


class Job(NamedTuple):
    """Two functions that each run a measurement and return its seconds."""

    time_gingham: Callable[[], float]
    peer_name: str
    time_peer: Callable[[], float | None]  # None means that the peer was skipped.
    peer_module: str | None = None  # An optional module that `time_peer` imports.


def rank_features(x, y, method, **parameters):
    """Run `gingham.select` without cross-validation or a significance test."""
    return gingham.select(x, y, method, evaluate=None, test=None, **parameters)


def add_job_arguments(parser):
    """Add the options that `run_jobs` reads."""
    parser.add_argument(
        "patterns", nargs="*", metavar="PATTERN", help="run only jobs whose name contains a PATTERN"
    )
    parser.add_argument("--no-peers", action="store_true", help="time only gingham")


def run_jobs(jobs, options):
    """Print the times of the `jobs`, a dict of `Job` by name, that match `options.patterns`."""
    print_timing_header()
    for name, job in jobs.items():
        if options.patterns and not any(pattern in name for pattern in options.patterns):
            continue
        seconds, peer_seconds = job.time_gingham(), None
        if not options.no_peers and (job.peer_module is None or has_python_peer(job.peer_module)):
            peer_seconds = job.time_peer()
        print_timing(name, seconds, job.peer_name, peer_seconds)
