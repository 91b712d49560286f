"""The printed report of the sweep, with the worst results first."""

import math
from collections import defaultdict
from typing import NamedTuple

from benchmarks.sweep.cases import BASELINE, WRAPPED, Case
from benchmarks.sweep.workers import Timing
from benchmarks.tables import print_header, print_row

MAX_COMMAND_OVERHEAD_SECONDS = 2
GROWTH_TOLERANCE = 2  # Allows for a log factor, and for an input that exceeds the CPU cache.
ALLOCATOR_NOISE_BYTES = 2e6
MAX_BATCH_BYTES = 1e8  # Batches grow to a fixed size, so growth below this size is ignored.
# Methods that compare all pairs of rows or solve an SVM may grow 100-fold with 10x the rows.
QUADRATIC_METHODS = {
    *("relieff", "iterative-relief", "svm-rfe", "liknon", "kernel-pca", "nca", "knn", "linear-svm"),
    *("chain", "vote", "weighted-score", "rank-aggregation", "consensus-pca", "best-of", "qubic"),
}


class Measurement(NamedTuple):
    """The timings of gingham and one peer on one case."""

    kind: str
    name: str
    peer_name: str
    role: str
    case: Case
    timing: Timing
    peer_timing: Timing

    @property
    def ratio(self):
        return self.peer_timing.seconds / self.timing.seconds

    @property
    def is_slower(self):
        """Whether gingham is slower, allowing 10% overhead on a wrapped library."""
        return self.ratio < (1 / 1.1 if self.role == WRAPPED else 1)

    @property
    def ratio_text(self):
        prefix = "<" * self.timing.timed_out + ">" * self.peer_timing.timed_out
        return prefix + _format_number(self.ratio)

    def __str__(self):
        milliseconds, peer_milliseconds = (
            f"{'>' * timing.timed_out}{1000 * timing.seconds:.1f}"
            for timing in (self.timing, self.peer_timing)
        )
        return (
            f"{self.ratio_text:>6}  {self.kind + ' ' + self.name:<33} {self.case!s:<14} "
            f"{milliseconds:>8} ms {peer_milliseconds:>8} ms  {self.peer_name} ({self.role})"
        )


class CommandTiming(NamedTuple):
    """The seconds of a command, and of the equivalent Python call."""

    kind: str
    name: str
    seconds: float
    call_seconds: float

    @property
    def overhead(self):
        return self.seconds - self.call_seconds


class Growth(NamedTuple):
    """The growth from a typical input to the 10x input of `measurement`."""

    measurement: Measurement
    time_factor: float
    memory_factor: float

    @property
    def is_excessive(self):
        is_quadratic = self.measurement.name in QUADRATIC_METHODS and self.measurement.case.is_tall
        is_large = self.measurement.timing.peak_bytes > MAX_BATCH_BYTES
        factor = max(self.time_factor, self.memory_factor if is_large else 0)
        return factor > GROWTH_TOLERANCE * (100 if is_quadratic else 10)


def _format_number(number):
    """Round to two significant digits, avoiding exponent notation."""
    return f"{float(f'{number:.2g}'):g}"


def _compute_growths(rows):
    """Yield the `Growth` of each 10x measurement among one method's `rows`."""
    timings = {(row.peer_name, row.case): row.timing for row in rows}
    for row in rows:
        typical_timing = timings.get((row.peer_name, row.case._replace(size="typical")))
        if row.case.size == "10x" and typical_timing:
            memory_factor = row.timing.peak_bytes / max(
                typical_timing.peak_bytes, ALLOCATOR_NOISE_BYTES
            )
            yield Growth(row, row.timing.seconds / typical_timing.seconds, memory_factor)


def _print_section(title, lines):
    print(f"\n{title}", *(list(lines) or ["none"]), sep="\n")


def _format_slower_cases(groups, is_baseline):
    for rows in groups:
        slower_rows = [row for row in rows if row.is_slower]
        if slower_rows and (slower_rows[0].role == BASELINE) == is_baseline:
            max_difference_row = max(
                slower_rows, key=lambda row: row.timing.seconds - row.peer_timing.seconds
            )
            for row in dict.fromkeys([slower_rows[0], max_difference_row]):
                yield f"{row}; {len(slower_rows)} case(s)"


def _format_excessive_growth(groups):
    for rows in groups:
        for growth in _compute_growths(rows):
            if growth.is_excessive:
                yield (
                    f"{growth.measurement.name}, {growth.measurement.case}: "
                    f"time {growth.time_factor:.0f}x, memory {growth.memory_factor:.0f}x"
                )


def _format_memory_use(groups):
    def get_utilization(row):
        return row.timing.peak_bytes / row.timing.estimated_bytes

    worst_rows = []
    for rows in groups:
        large_rows = [
            row for row in rows if row.case.size == "10x" and row.timing.estimated_bytes > 0
        ]
        if large_rows:
            worst_rows.append(max(large_rows, key=get_utilization))
    for row in sorted(worst_rows, key=get_utilization, reverse=True):
        peak, estimate = row.timing.peak_bytes / 1e6, row.timing.estimated_bytes / 1e6
        yield f"{peak:6.0f} MB {estimate:6.0f} MB  {row.name}, {row.case}"


def _format_command_overheads(commands):
    commands_with_overhead = [command for command in commands if command.overhead > 0]
    for rank, command in enumerate(
        sorted(commands_with_overhead, key=lambda command: -command.overhead)
    ):
        if rank < 3 or command.kind == "default" or command.overhead > MAX_COMMAND_OVERHEAD_SECONDS:
            times = f"{command.overhead:.2f} s of {command.seconds:.2f} s"
            yield f"{times}  {command.kind} {command.name}"


def _format_errors(measurements, commands):
    yield from dict.fromkeys(
        f"{row.kind} {row.name}, {side}: {timing.error}"
        for row in measurements
        for side, timing in (("gingham", row.timing), (row.peer_name, row.peer_timing))
        if timing.error
    )
    for command in commands:
        if math.isnan(command.seconds):
            yield f"{command.kind} {command.name}: the command failed"


def _print_method_row(rows, command):
    """Print the summary of one method's `rows`, which are sorted with the worst first."""
    worst_row, growths = rows[0], list(_compute_growths(rows))
    ratios = [row.peer_timing.seconds_without_postprocess / row.timing.seconds for row in rows]
    ranking_ratio = min((ratio for ratio in ratios if ratio < 0.95 * worst_row.ratio), default=None)
    time_factor = max((growth.time_factor for growth in growths), default=None)
    memory_factor = max((growth.memory_factor for growth in growths), default=None)
    print_row(
        f"`{worst_row.name}`",
        worst_row.kind,
        worst_row.peer_name
        + (f" ({worst_row.role})" if worst_row.role in (BASELINE, WRAPPED) else ""),
        worst_row.ratio_text + (f" ({_format_number(ranking_ratio)})" if ranking_ratio else ""),
        rows[(len(rows) - 1) // 2].ratio_text,
        f"{worst_row.case}, {_format_number(1000 * worst_row.timing.seconds)} ms",
        *(_format_number(factor) if factor else "" for factor in (time_factor, memory_factor)),
        f"{command.seconds:.1f} s" if command else "",
    )


def print_report(measurements, commands):
    """Print the findings and the table of all methods.

    Parameters
    ----------
    measurements : list of Measurement
    commands : list of CommandTiming
    """
    rows_by_method = defaultdict(list)
    valid_rows = (row for row in measurements if not math.isnan(row.ratio))
    for row in sorted(valid_rows, key=lambda row: (row.role == BASELINE, row.ratio)):
        rows_by_method[row.kind, row.name].append(row)
    groups = rows_by_method.values()

    for title, is_baseline in ("a peer, or a wrapped library by 10%", False), ("a baseline", True):
        _print_section(
            f"Slower than {title}: the worst ratio, and the largest time difference",
            _format_slower_cases(groups, is_baseline),
        )
    _print_section(
        "Growth from the typical size to 10x that exceeds the algorithm's complexity",
        _format_excessive_growth(groups),
    )
    _print_section(
        "Peak resident memory at 10x and gingham's estimate, both without the interpreter",
        _format_memory_use(groups),
    )
    _print_section(
        "Overhead of a command over its call: the default commands, the three largest, and any "
        f"over {MAX_COMMAND_OVERHEAD_SECONDS} s",
        _format_command_overheads(commands),
    )
    _print_section("Errors", _format_errors(measurements, commands))

    print("\nIn parentheses: the worst ratio if the peer fits no classifier to its panel")
    print_header(
        *("method", "kind", "peer", "worst", "median", "worst case"),
        *("time at 10x", "memory at 10x", "command"),
    )
    commands_by_method = {(command.kind, command.name): command for command in commands}
    for key, rows in rows_by_method.items():
        _print_method_row(rows, commands_by_method.get(key))
