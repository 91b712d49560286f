"""Serial combination, in which each selector runs on the panel of the previous one."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from pydantic import field_validator

from gingham.interfaces import Context, Selector
from gingham.plugins.selectors.base import StagedSelector
from gingham.plugins.selectors.combinations.base import (
    BaseSelectorList,
    Combination,
    resolve_panel_size,
)
from gingham.plugins.selectors.combinations.best_of import BestOf
from gingham.plugins.submethod_fields import create_submethods_field
from gingham.selection import Evaluation, Folds, Ranked, reduced

_DEFAULT_INTERMEDIATE_SIZE = 200


class Chain(Combination, StagedSelector):
    """A pipeline of selectors, whose last step determines the panel and its classifier."""

    name = "chain"
    summary = "Selectors in sequence, each selecting from the panel of the previous one."
    base_selector_field = "steps"

    steps: BaseSelectorList = create_submethods_field(
        [{"method": "anova", "size": _DEFAULT_INTERMEDIATE_SIZE}, "svm-rfe"],
        "The selectors, in order. Each passes `size` features to the next: by default 200, or its "
        "largest default size if that is smaller.",
    )

    @field_validator("steps")
    @classmethod
    def _normalize_steps(cls, raw_steps: list[Selector]) -> list[Selector]:
        """Flatten nested chains, and move the steps before a best-of into its candidates.

        Otherwise those steps would be fitted on rows that best-of's inner folds hold out.
        """
        steps: list[Selector] = []
        for step in (substep for raw_step in raw_steps for substep in _flatten_step(raw_step)):
            if steps and isinstance(step, BestOf):
                chains = [Chain(steps=[*steps, candidate]) for candidate in step.selectors]
                steps, step = [], step.model_copy(update={"selectors": chains})
            steps.append(step)
        return steps

    @property
    def decides_size(self) -> bool:
        return self.steps[-1].decides_size or self.steps[-1].size is not None

    @property
    def max_default_size(self) -> int:
        *earlier_steps, last_step = self.steps
        intermediate_sizes = [
            resolve_panel_size(step, _DEFAULT_INTERMEDIATE_SIZE, last_step.max_default_size)
            for step in earlier_steps
        ]
        return min([*intermediate_sizes, last_step.max_default_size])

    @property
    def makes_features(self) -> bool:
        return any(step.makes_features for step in self.base_selectors)

    @property
    def runs_inner_folds(self) -> bool:
        return self.steps[-1].runs_inner_folds

    def bind_evaluation(self, evaluation: Evaluation) -> Self:
        """Return a copy whose last step uses `evaluation`."""
        steps = [*self.steps[:-1], self.steps[-1].bind_evaluation(evaluation)]
        return self.model_copy(update={"steps": steps})

    def classifier(self) -> Any:
        return self.steps[-1].classifier()

    def reduce(self, folds: Folds, depth: int, context: Context) -> Iterator[Ranked]:
        return run_chain(self.steps, folds, depth, context)


def _flatten_step(step: Selector) -> list[Selector]:
    """Return the steps of a nested chain that has no `size`, and otherwise `[step]`."""
    return step.steps if isinstance(step, Chain) and step.size is None else [step]


def run_chain(
    steps: Sequence[Selector], folds: Folds, top_k: int, context: Context
) -> Iterator[Ranked]:
    """Run each selector on the panel of the previous one.

    Parameters
    ----------
    steps : sequence of Selector
        At least one selector.
    folds : Folds
        The training folds.
    top_k : int
        The maximum number of features that the last step ranks.
    context : Context
        Passed to each step.

    Yields
    ------
    Ranked
        The last step's ranking for a group of folds, with the derivation stages of all steps.
    """
    first_step, *remaining_steps = steps
    if not remaining_steps:
        yield from reduced(first_step, folds, min(top_k, first_step.size or top_k), context)
        return
    size = resolve_panel_size(first_step, _DEFAULT_INTERMEDIATE_SIZE, folds.feature_count)
    for first_result in reduced(first_step, folds, size, context):
        panels = first_result.ranking.to_host(folds.backend).list_panels(size)
        restricted_folds = first_result.folds.restrict_to_panels(panels, size)
        for result in run_chain(remaining_steps, restricted_folds, top_k, context):
            if not result.stages:
                # Restore the dropped features, so that they can be reported as correlates.
                has_all_folds = len(result.which) == len(first_result.folds)
                unrestricted_folds = (
                    first_result.folds
                    if has_all_folds
                    else first_result.folds[folds.backend.to_device(result.which)]
                )
                result = result._replace(folds=unrestricted_folds)
            yield result.prepend_stages(first_result.which, first_result.stages)
