"""Atomic writing of a result directory, with a backup of the previous result."""

import glob
import os
import re
import shutil
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from gingham.errors import GinghamError

RESULT_FILE, SPEC_FILE = "result.json", "spec.yaml"
REPORT_FILE, FIGURES_DIRECTORY = "report.html", "figures"
CHECKPOINT_DIRECTORY = "unfinished-gingham-run"

# The directory and thread ID of each lock that this process has acquired.
_acquired_locks: set[tuple[Path, int]] = set()


def is_result_directory(directory: Path) -> bool:
    """Return whether `directory` contains a saved result."""
    return all((directory / name).is_file() for name in (RESULT_FILE, SPEC_FILE))


def check_output_directory(directory: Path, input_paths: Iterable[Path] = ()) -> None:
    """Check that a result can be written to `directory` without displacing other files.

    Parameters
    ----------
    directory : Path
        The absolute path of the output directory, which need not exist.
    input_paths : iterable of Path
        The absolute paths of the files that the run reads.

    Raises
    ------
    GinghamError
        If `directory` is not writable, or contains the working directory, an input, or files that
        are neither a result nor a checkpoint.
    """
    fix = "choose another output directory"
    if Path.cwd().is_relative_to(directory):
        raise GinghamError(f"{directory} contains the working directory; {fix}")
    for path in input_paths:
        if path.is_relative_to(directory):
            raise GinghamError(f"{directory} contains the input {path.name}; {fix}")
    is_replaceable = is_result_directory(directory) or (directory / CHECKPOINT_DIRECTORY).is_dir()
    if (
        directory.exists()
        and not is_replaceable
        and (not directory.is_dir() or any(directory.iterdir()))
    ):
        raise GinghamError(f"{directory} exists and is not a gingham result; {fix}")
    ancestor = next(parent for parent in directory.parents if parent.exists())
    if not (ancestor.is_dir() and os.access(ancestor, os.W_OK | os.X_OK)):
        raise GinghamError(f"{ancestor} is not a writable directory; {fix}")


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Acquire an exclusive, reentrant lock on `directory`, without blocking.

    The operating system releases the lock if the process is killed.

    Raises
    ------
    GinghamError
        If another process or thread has the lock, or if the lock file cannot be created.
    """
    if (directory, thread_id := threading.get_ident()) in _acquired_locks:
        yield
        return
    from filelock import FileLock, Timeout

    lock = FileLock(directory.with_name(f".{directory.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise GinghamError(
            f"another run is writing {directory}; wait for it, or choose another output directory"
        ) from None
    except OSError as error:
        raise _make_write_error(directory, error) from None
    _acquired_locks.add((directory, thread_id))
    try:
        _remove_staging_directories(directory)
        yield
    finally:
        _acquired_locks.remove((directory, thread_id))
        with suppress(OSError):  # filelock detects an unlinked lock file, and retries.
            Path(lock.lock_file).unlink()
        lock.release()


def write_directory_atomically(directory: Path, write_files: Callable[[Path], None]) -> Path | None:
    """Write files to a staging directory, and then rename it to `directory`.

    Parameters
    ----------
    directory : Path
        The absolute path of the output directory.
    write_files : callable
        Receives the empty staging directory, which is a sibling of `directory`.

    Returns
    -------
    Path or None
        The backup of the result that was in `directory`, if there was one.
    """
    check_output_directory(directory)
    with lock_directory(directory):
        staging_directory = _create_staging_path(directory)
        try:
            staging_directory.mkdir()
            write_files(staging_directory)
            for path in filter(Path.is_file, staging_directory.rglob("*")):
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            return _replace_directory(directory, staging_directory)
        except OSError as error:
            raise _make_write_error(directory, error) from None
        finally:
            _remove_staging_directories(directory)


def rename_to_backup(previous_result: Path, directory: Path) -> Path:
    """Rename `previous_result` to the first unused path of `directory`.1, `directory`.2, ..."""
    paths = (directory.with_name(f"{directory.name}.{suffix}") for suffix in count(1))
    return previous_result.rename(next(path for path in paths if not path.exists()))


def _replace_directory(directory: Path, staging_directory: Path) -> Path | None:
    """Return the backup path, if any. Checkpoints are deleted only after a successful rename."""
    has_files = directory.exists() and any(
        path.name != CHECKPOINT_DIRECTORY for path in directory.iterdir()
    )
    backup = rename_to_backup(directory, directory) if has_files else None
    rollback_source = backup or (
        directory.rename(_create_staging_path(directory)) if directory.exists() else None
    )
    try:
        staging_directory.rename(directory)
    except BaseException:
        if rollback_source is not None and not directory.exists():
            rollback_source.rename(directory)
        raise
    if backup is not None:
        shutil.rmtree(backup / CHECKPOINT_DIRECTORY, ignore_errors=True)
    return backup


def _create_staging_path(directory: Path) -> Path:
    return directory.with_name(f".{directory.name}.{uuid.uuid4().hex[:8]}.partial")


def _remove_staging_directories(directory: Path) -> None:
    """Remove all staging directories of `directory`, including those of killed runs."""
    for path in directory.parent.glob(f".{glob.escape(directory.name)}.{'[0-9a-f]' * 8}.partial"):
        shutil.rmtree(path, ignore_errors=True)


def _make_write_error(directory: Path, error: OSError) -> GinghamError:
    return GinghamError(
        f"{directory} could not be written ({error.strerror}); "
        "free some disk space and rerun, or choose another output directory"
    )


def create_file_stems(names: Iterable[str]) -> dict[str, str]:
    """Map each name to a file name prefix that is valid and unique on any file system."""
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:80].strip("_-") or "analysis"
        while stem.lower() in map(str.lower, stems.values()):
            stem += "_"
        stems[name] = stem
    return stems
