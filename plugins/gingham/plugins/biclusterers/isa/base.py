"""The search that all ISA variants share: run the iteration from many starts, score, and merge."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gingham import Bicluster, Matrix
from gingham.backends import (
    Backend,
    ColumnReducer,
    FloatArray,
    IndexSetBatch,
    IntArray,
    SparseArray,
    Weighting,
)
from gingham.biclusters import CHANCE_SCORE, BlockScorer, Scorer, merge_overlapping, scorer_for
from gingham.data import compact_csr, is_large_sparse
from gingham.interfaces import BatchFunction, Context, PerBackend, Tasks
from gingham.plugins.biclusterers.isa.final_states import (
    BlockAccumulator,
    FinalStates,
    extract_distinct_blocks,
)
from gingham.plugins.biclusterers.isa.iteration import Stage, iterate_runs
from gingham.plugins.biclusterers.isa.parameters import IsaParameters
from gingham.plugins.biclusterers.isa.runs import RunPlan, plan_runs, resolve_directions

_MAX_COLUMNS_FOR_THRESHOLD_NOTE = 24
_MAX_SPARSE_CHANCE_BLOCKS = 10


class IsaBase(IsaParameters):
    """The base class of the ISA variants, which define `create_reducers` and `weighting`."""

    accepts_missing = True
    runs_on_gpu = True
    thread_safe = True
    chance_score = CHANCE_SCORE

    weighting: ClassVar[Weighting]
    """How the summary statistic of a selected row or column becomes its weight."""
    sigma: ClassVar[float] = 1.0
    """The paper's SD of the summary statistic for a set of size 1, in SDs of the values."""

    @abstractmethod
    def create_reducers(
        self, values: FloatArray | SparseArray, backend: Backend
    ) -> tuple[ColumnReducer, ColumnReducer]:
        """Create the reducers that compute the variant's summary statistic.

        Parameters
        ----------
        values : FloatArray of shape (matrix_count, row_count, column_count), or SparseArray
            A CSR array of shape (row_count, column_count) only if `accepts_sparse` is true.
        backend : Backend

        Returns
        -------
        column_reducer : ColumnReducer
            Summarizes every column over a set of rows.
        row_reducer : ColumnReducer
            Summarizes every row over a set of columns.
        """

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Distribute the planned runs as tasks, and merge the distinct blocks that they reach."""
        matrix = matrix if is_large_sparse(matrix) else matrix.to_dense_checked(self.name)
        plan, device_matrices = self._plan_runs(matrix, context), PerBackend(matrix.to_device)
        scorers = PerBackend(
            lambda backend: scorer_for(device_matrices.get_value(backend), backend)
        )
        # On a long axis, nearly every run on noise ends in a different large block.
        max_chance_blocks = _MAX_SPARSE_CHANCE_BLOCKS if matrix.is_sparse else None

        def prepare_worker(context: Context) -> BatchFunction:
            backend = context.backend
            values = (
                compact_csr(matrix.values)
                if matrix.is_sparse
                else device_matrices.get_value(backend).device_values[None]
            )
            run_batch = self._create_batch_runner(values, plan, backend, scorers.get_value(backend))
            return lambda batch: extract_distinct_blocks(
                run_batch(batch), backend, max_chance_blocks
            )

        tasks = Tasks(
            "Searching",
            prepare_worker,
            len(plan.start_indices),
            self._estimate_bytes_per_run(matrix),
            repr(self),
        )
        blocks = BlockAccumulator(plan, max_chance_blocks)
        with context.spread(tasks) as batches:
            for _, batch in batches:
                blocks.add_batch(*batch)
        context.details["outcomes"] = blocks.count_outcomes()
        if (
            matrix.shape[1] <= _MAX_COLUMNS_FOR_THRESHOLD_NOTE
            and np.min(self.column_threshold) >= 1
        ):
            context.notes.append(
                "With a column_threshold of 1 or more, a bicluster spans fewer than half of the "
                "columns. For two groups of equal size, set column_threshold to 0.5."
            )
        if self.max_overlap is None:
            return blocks.to_biclusters()
        return merge_overlapping(
            blocks.to_biclusters(), self.max_overlap, scorers.get_value(context.backend)
        )

    def best_scores(self, stack: FloatArray, like: Matrix, context: Context) -> NDArray[np.float64]:
        """Execute the same runs on all matrices of `stack`, and return each maximum score."""
        backend = context.backend
        plan = self._plan_runs(like, context)
        max_scores = np.full(len(stack), -np.inf)
        run_batch = self._create_batch_runner(stack, plan, backend, BlockScorer(stack, backend))

        def score_batch(batch: range) -> tuple[IntArray, FloatArray]:
            states = run_batch(batch)
            return states.matrix_indices, states.scores

        task_count = len(stack) * len(plan.start_indices)
        for matrix_indices, scores in backend.map_batches(
            score_batch, task_count, self._estimate_bytes_per_run(like)
        ):
            np.maximum.at(max_scores, matrix_indices, scores)
        return max_scores

    def _estimate_bytes_per_run(self, matrix: Matrix) -> int:
        return 8 * (sum(matrix.shape) + 2 * self.max_iterations)

    def _plan_runs(self, matrix: Matrix, context: Context) -> RunPlan:
        starts: int | list[list[int]]
        if isinstance(self.starts, int):
            starts = self.starts
        else:
            index_by_name: dict[int | str, int] = {
                name: row for row, name in enumerate(matrix.row_names)
            }
            starts = [
                list({index_by_name[row] for row in start if row in index_by_name})
                for start in self.starts
            ]
            if dropped := {row for start in self.starts for row in start} - index_by_name.keys():
                context.notes.append(
                    f"{len(dropped)} row(s) in starts, such as {min(dropped)!r}, were not searched."
                )
        return plan_runs(
            starts,
            np.ravel(self.row_threshold).tolist(),
            np.ravel(self.column_threshold).tolist(),
            resolve_directions(self.row_direction, self.column_direction),
            matrix.shape[0],
            context.rng("starts"),
        )

    def _create_batch_runner(
        self, values: FloatArray | SparseArray, plan: RunPlan, backend: Backend, scorer: Scorer
    ) -> Callable[[range], FinalStates]:
        """Return a function that executes a range of tasks.

        Task `matrix_index * run_count + run_index` is one run of `plan` on one matrix of `values`.
        """
        xp, (row_count, column_count) = backend.xp, values.shape[-2:]
        column_reducer, row_reducer = self.create_reducers(values, backend)
        sigma = self.sigma if self.spread == "gaussian" else None
        device_plan = RunPlan(*map(backend.to_device, plan))

        def create_stage(reducer: ColumnReducer, thresholds: FloatArray, tails: IntArray) -> Stage:
            return Stage(reducer, self.weighting, sigma, thresholds.astype(xp.float32), tails)

        def run_batch(batch: range) -> FinalStates:
            matrix_indices, run_indices = np.divmod(
                np.arange(batch.start, batch.stop), len(plan.start_indices)
            )
            device_matrix_indices = backend.to_device(matrix_indices.astype(np.int32))
            runs = backend.to_device(run_indices)
            rows = IndexSetBatch.create_empty(xp, device_matrix_indices, row_count)
            columns = IndexSetBatch.create_empty(xp, device_matrix_indices, column_count)
            starts = device_plan.start_indices[runs]
            rows.assign_indices(device_plan.start_rows[starts], device_plan.start_sizes[starts])
            stages = (
                create_stage(
                    column_reducer,
                    device_plan.column_thresholds[runs],
                    device_plan.column_tails[runs],
                ),
                create_stage(
                    row_reducer, device_plan.row_thresholds[runs], device_plan.row_tails[runs]
                ),
            )
            outcomes = iterate_runs(xp, rows, columns, stages, self.tolerance, self.max_iterations)
            return FinalStates(
                run_indices,
                matrix_indices,
                scorer.score_index_sets(rows, columns),
                outcomes,
                rows,
                columns,
            )

        return run_batch
