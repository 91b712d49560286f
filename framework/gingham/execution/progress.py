"""Terminal output: escaped text, and progress bars for slow work."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_PROGRESS_DELAY_SECONDS = 0.5


def print_text(text: str, file: TextIO | None = None) -> None:
    """Print `text`, escaping control characters and characters that `file` cannot encode."""
    stream = file or sys.stdout
    escaped = _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    print(escaped.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def log_message(text: str) -> None:
    """Print `text` to stderr, if the process has one."""
    if sys.stderr is not None:
        print_text(text, sys.stderr)


@contextmanager
def show_terminal_progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar if stderr is a terminal and the work takes more than half a second.

    Parameters
    ----------
    description : str
        The label of the bar.
    total : int
        The total number of steps.

    Yields
    ------
    callable
        A function that accepts the number of newly completed steps.
    """
    start_time, completed_count = time.monotonic(), 0
    update_bar: Callable[[int], None] | None = None

    def advance_progress(step_count: int) -> None:
        nonlocal completed_count, update_bar
        completed_count += step_count
        is_slow = (
            time.monotonic() - start_time > _PROGRESS_DELAY_SECONDS and completed_count < total
        )
        if update_bar is None and is_slow and sys.stderr is not None and sys.stderr.isatty():
            update_bar = stack.enter_context(_open_progress_bar(description, total))
        if update_bar is not None:
            update_bar(completed_count)

    with ExitStack() as stack:
        yield advance_progress


@contextmanager
def _open_progress_bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task_id = bar.add_task(description, total=total)
        yield lambda completed_count: bar.update(task_id, completed=completed_count)
