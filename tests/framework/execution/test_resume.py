import errno
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gingham
from gingham import GinghamError
from gingham.execution.checkpoint import store
from gingham.execution.checkpoint.serialization import read_checkpoint, write_checkpoint
from gingham.interfaces import Biclusterer
from gingham.pipeline import checkpoint_key, executors
from gingham.results.output_directory import CHECKPOINT_DIRECTORY, lock_directory
from gingham.tasks.context import execute_in_process
from support import runs

UNFINISHED_PATH = Path("results", CHECKPOINT_DIRECTORY)


def list_names(directory="."):
    return sorted(path.name for path in Path(directory).iterdir())


class CountingExecutor:
    """An executor that counts executed tasks, and raises KeyboardInterrupt after `limit` tasks."""

    def __init__(self):
        self.task_count, self.limit = 0, np.inf

    def __call__(self, tasks, first, context):
        for batch, result in execute_in_process(tasks, first, context):
            if self.task_count >= self.limit:
                raise KeyboardInterrupt
            self.task_count += len(batch)
            yield batch, result

    def run_spec(self, spec, limit=np.inf, **options):
        self.task_count, self.limit = 0, limit
        if limit == np.inf:
            gingham.run(spec, **options)
        else:
            with pytest.raises(KeyboardInterrupt):
                gingham.run(spec, **options)
        return self.task_count


@pytest.fixture
def counter(monkeypatch):
    monkeypatch.setattr(store, "_MIN_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(executors, "execute_in_process", executor := CountingExecutor())
    return executor


@pytest.mark.parametrize("fraction", [0.3, 0.6, 0.8, 0.96])
def test_resumed_run_equals_an_uninterrupted_run_and_repeats_no_task(counter, fraction, capsys):
    total_count = counter.run_spec(runs.create_spec(), out="uninterrupted")
    interrupted_count = counter.run_spec(runs.create_spec(), fraction * total_count)
    assert list_names("results") == [CHECKPOINT_DIRECTORY]
    with pytest.raises(GinghamError, match="has not finished; repeat it"):
        gingham.load("results")
    assert interrupted_count + counter.run_spec(runs.create_spec()) == total_count
    assert runs.read_output("results") == runs.read_output("uninterrupted")
    assert list_names() == ["results", "uninterrupted"]
    assert "Resuming from" in capsys.readouterr().err.partition("The same command resumes")[2]


def create_selection_spec(**changes):
    source = {"path": "data.csv", "labels": "labels.csv"}
    analysis = {"select": "anova", "test": {"replicates": 19, "stop_early": False}}
    return {"input": source, "analyses": {"panel": analysis | changes}, "report": False}


def write_input_files(shift=0.0, labels="ab" * 10):
    values = np.random.default_rng(0).normal(size=(20, 6)).round(2)
    values[0, 0] += shift
    rows = [f"s{i}," + ",".join(map(str, row)) for i, row in enumerate(values)]
    Path("data.csv").write_text("\n".join(["id,a,b,c,d,e,f", *rows]))
    label_lines = [f"s{i},{label}" for i, label in enumerate(labels)]
    Path("labels.csv").write_text("\n".join(["id,class", *label_lines]))


CHANGES = {
    "seed": lambda patch: create_selection_spec() | {"seed": 1},
    "parameter": lambda patch: create_selection_spec(evaluate={"classifier": "lda"}),
    "value": lambda patch: write_input_files(shift=0.01),
    "labels": lambda patch: write_input_files(labels="ba" + "ab" * 9),
    "version": lambda patch: patch.setattr("gingham.registry.fingerprints.VERSION", "99"),
    "source": lambda patch: patch.setattr("gingham.registry.fingerprints.compute_source_hash", str),
    "library": lambda patch: patch.setattr(checkpoint_key, "version", str),
}


@pytest.mark.parametrize("change", CHANGES)
def test_stale_checkpoint_is_not_reused(counter, monkeypatch, change):
    write_input_files()
    counter.run_spec(create_selection_spec(), 20)
    spec = CHANGES[change](monkeypatch) or create_selection_spec()
    assert counter.run_spec(spec) == counter.run_spec(spec, out="fresh")
    assert runs.read_output("results") == runs.read_output("fresh")


def test_changing_a_referenced_file_invalidates_checkpoints(counter):
    write_input_files()
    Path("sets.gmt").write_text("one\t\ta\tb\tc\td\te")
    spec = create_selection_spec(gene_sets="sets.gmt")
    counter.run_spec(spec, 20)
    Path("sets.gmt").write_text("one\t\ta\tb\tc\td\tf")
    assert counter.run_spec(spec) == counter.run_spec(spec, out="fresh")


def test_thread_count_may_change_and_a_corrupt_checkpoint_is_recomputed(counter):
    spec = runs.create_spec("band")
    total_count = counter.run_spec(spec, out="uninterrupted")
    interrupted_count = counter.run_spec(spec, 60)
    last_path = max(
        UNFINISHED_PATH.glob("batches/*"), key=lambda path: int(path.stem.split("-")[-1])
    )
    last_path.write_bytes(last_path.read_bytes().replace(b"dtype", b"dtypo"))
    assert (
        total_count - interrupted_count
        < counter.run_spec(spec | {"backend": {"threads": 1}})
        < total_count
    )
    assert runs.read_output("results")["analyses"] == runs.read_output("uninterrupted")["analyses"]


def test_full_disk_preserves_existing_checkpoints(counter, monkeypatch, capsys):
    spec = runs.create_spec("band")
    total_count, fsync = counter.run_spec(spec, out="uninterrupted"), os.fsync

    def fsync_until_full(file):
        if counter.task_count > 50:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync_until_full)
        with pytest.raises(GinghamError, match=r"No space left on device\); free some disk space"):
            counter.run_spec(spec)
    assert capsys.readouterr().err.count("cannot be written to") == 1
    assert list_names("results") == [CHECKPOINT_DIRECTORY]
    assert 0 < counter.run_spec(spec) < total_count
    assert runs.read_output("results") == runs.read_output("uninterrupted")


@pytest.fixture
def failing_analysis():
    @gingham.register
    class Failing(Biclusterer):
        name, summary = "failing", "It always fails."

        def find(self, matrix, context):
            raise GinghamError("deliberate failure")

    return runs.ANALYSES["blocks"] | {"bicluster": "failing"}


def test_failed_analysis_preserves_the_other_results_for_reuse(counter, failing_analysis):
    spec = runs.create_spec()
    spec["analyses"]["blocks"] = failing_analysis
    with pytest.raises(
        GinghamError, match=r"analyses.blocks: .*failure. The results of band, panel"
    ):
        gingham.run(spec)
    assert not Path("results/result.json").exists()
    assert gingham.load(next(UNFINISHED_PATH.glob("band.*/")))["band"].p_value == 0.01
    assert counter.run_spec(runs.create_spec()) == counter.run_spec(
        runs.create_spec("blocks"), out="blocks"
    )
    counter.run_spec(runs.create_spec(), out="uninterrupted")
    assert runs.read_output("results") == runs.read_output("uninterrupted")


def test_previous_results_are_preserved_by_a_failed_or_replacing_run(counter, failing_analysis):
    gingham.run(runs.create_spec("panel"))
    spec = runs.create_spec("band")
    spec["analyses"]["blocks"] = failing_analysis
    with pytest.raises(GinghamError, match="deliberate failure"):
        gingham.run(spec)
    assert list(gingham.load("results")) == ["panel"]
    gingham.run(runs.create_spec("blocks"))
    directories = sorted(Path().iterdir())
    assert [list(gingham.load(directory)) for directory in directories] == [
        ["blocks"],
        ["band"],
        ["panel"],
    ]
    assert not any((directory / CHECKPOINT_DIRECTORY).exists() for directory in directories)


def test_unrelated_file_in_an_unfinished_output_directory_is_backed_up(counter):
    counter.run_spec(runs.create_spec("band"), 50)
    Path("results/run.log").write_text("user file")
    counter.run_spec(runs.create_spec("band"))
    assert list(gingham.load("results")) == ["band"]
    assert list_names("results.1") == ["run.log"]


def test_checkpoints_of_a_different_spec_are_deleted(counter):
    counter.run_spec(
        runs.create_spec("panel", "band"),
        counter.run_spec(runs.create_spec("panel"), out="panel") + 5,
    )
    assert any(UNFINISHED_PATH.glob("panel.*/result.json"))
    counter.run_spec(runs.create_spec("band", seed=1))
    assert list_names() == ["panel", "results"]


def test_concurrent_run_into_the_same_directory_is_rejected():
    with lock_directory(Path("results").resolve()), ThreadPoolExecutor() as pool:
        future = pool.submit(gingham.run, runs.create_spec("band"))
        with pytest.raises(GinghamError, match=r"another run is writing .*results; wait"):
            future.result()
    assert list_names() == []


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="it needs SIGKILL")
def test_sigkill_during_a_write_leaves_no_result_lock_or_temporary_directory(python):
    patch_code = "os.fsync = lambda file: os.kill(os.getpid(), 9)"
    process = python(
        "-c", f"import os, gingham; {patch_code}; gingham.run({runs.create_spec('band')})"
    )
    assert process.returncode == -signal.SIGKILL
    assert not Path("results/result.json").exists()
    gingham.run(runs.create_spec("band"))
    assert list_names() == ["results"]


def test_checkpoint_round_trips_all_supported_result_types():
    arrays = [np.arange(3, dtype=np.int8), np.eye(2, dtype="f").T, np.zeros((0, 4)), np.array(True)]
    write_checkpoint(
        Path("checkpoint.zip"), [arrays, None, 2**64 - 1, -np.inf, np.float32(0.1), "é"]
    )
    restored_arrays, *scalars = read_checkpoint(Path("checkpoint.zip"))
    assert scalars == [None, 2**64 - 1, -np.inf, np.float32(0.1), "é"]
    for actual, expected in zip(restored_arrays, arrays, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)
