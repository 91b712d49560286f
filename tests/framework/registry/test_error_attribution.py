"""An error names the plugin that raised an exception or returned an invalid value."""

import numpy as np
import pytest
from pydantic import field_validator

import gingham
from gingham import Bicluster, GinghamError
from gingham.errors import PluginError
from gingham.interfaces import Assessment, Bander, Biclusterer, Classifier, Selector
from gingham.interfaces import SignificanceTest as Significance
from gingham.selection import Ranking
from gingham.tasks.context import ignore_progress
from support.selection import make_marker_data

BICLUSTERS = [Bicluster([0, 1], [0, 1])]


def create_plugin(interface, **methods):
    """Instantiate a subclass whose methods apply the given functions to their first argument."""
    bodies = {name: lambda self, first, *_, f=f: f(first) for name, f in methods.items()}
    namespace = {"name": "faulty", "summary": "Faulty.", "__module__": __name__, **bodies}
    return type("Faulty", (interface,), namespace)()


def run_analysis(method):
    values, labels, _ = make_marker_data(feature_count=12)
    match method.kind:
        case "biclusterer":
            return gingham.bicluster(values, method)
        case "bander":
            return gingham.band(values > values.mean(axis=0), method)
        case "selector":
            return gingham.select(values, labels, method)
        case "classifier":
            return gingham.select(values, labels, evaluate={"classifier": method})
    return gingham.select(values, labels, test=method)


def get_identity_orders(matrix):
    return list(map(np.arange, matrix.shape))


INVALID_PLUGINS = {
    "find must return a list": create_plugin(Biclusterer, find=lambda _: None),
    "list of indices or a mask": create_plugin(Biclusterer, find=lambda _: [Bicluster([0.5], [1])]),
    "one weight for each of its 2": create_plugin(
        Biclusterer, find=lambda _: [Bicluster([0, 1], [1], row_weights=[1])]
    ),
    "infinite score": create_plugin(Biclusterer, find=lambda _: [Bicluster([0], [1], np.inf)]),
    "never NaN": create_plugin(
        Biclusterer, find=lambda _: BICLUSTERS, best_scores=lambda s: s[:, 0, 0] * np.nan
    ),
    "one score for each": create_plugin(
        Biclusterer, find=lambda _: BICLUSTERS, best_scores=lambda _: 3
    ),
    "a row order and a column order": create_plugin(Bander, order=lambda _: None),
    "invalid order of the rows": create_plugin(
        Bander,
        order=get_identity_orders,
        order_stack=lambda _: (np.full((1, 40), 10**9), np.zeros((1, 12))),
    ),
    "faulty.scores returned": create_plugin(
        Bander, order=get_identity_orders, scores=lambda _: [np.nan]
    ),
    "distinct indices": create_plugin(Selector, rank=lambda _: [1, 1]),
    "should return a Ranking": create_plugin(
        Selector, rank=lambda _: [1], rank_folds=lambda _: [[1]]
    ),
    "rank_folds should return distinct": create_plugin(
        Selector, rank=lambda _: [1], rank_folds=lambda f: Ranking.from_lists(f, [[99]] * len(f))
    ),
    "return an Assessment": create_plugin(Significance, assess=lambda _: [0.01]),
    "return one value from 0 to 1": create_plugin(
        Significance, assess=lambda _: Assessment([-1], "", True)
    ),
    "each of the 1 finding": create_plugin(
        Significance, assess=lambda _: Assessment([0, 0], "", True)
    ),
    "possibly on a value that the classifier": create_plugin(
        Classifier, fit=lambda _: {}, scores=lambda _: "a"
    ),
}


@pytest.mark.parametrize(
    ("expected_message", "method"), INVALID_PLUGINS.items(), ids=list(INVALID_PLUGINS)
)
def test_invalid_return_value_raises_with_plugin_name(expected_message, method):
    with pytest.raises(GinghamError, match=expected_message) as error_info:
        run_analysis(method)
    assert "faulty" in str(error_info.value)


class FailsOnReplicates(Biclusterer):
    name = summary = "failing"
    thread_safe = True

    def find(self, matrix, context):
        if not context.notes and context.progress is ignore_progress:
            yield np.linalg.inv(np.zeros((2, 2)))
        yield from BICLUSTERS


def test_exception_in_thread_reports_location_and_keeps_cause(cli, table):
    with pytest.raises(PluginError) as error_info:
        run_analysis(FailsOnReplicates())
    assert isinstance(error_info.value.__cause__, np.linalg.LinAlgError)
    gingham.register(FailsOnReplicates)
    exit_code, _, stderr = cli("bicluster", table, "--method", "failing")
    line_number = FailsOnReplicates.find.__code__.co_firstlineno + 2
    assert (exit_code, stderr) == (
        1,
        f"error: the biclusterer failing (registered in Python) failed in find, at {__file__}:"
        f"{line_number} (LinAlgError: Singular matrix); fix it, or report it to its author\n",
    )


def test_error_names_the_failing_selector_in_a_chain():
    with pytest.raises(PluginError, match=r"the selector faulty failed .*ZeroDivisionError"):
        gingham.select(
            *make_marker_data()[:2],
            "chain",
            steps=["anova", create_plugin(Selector, rank=lambda _: 1 / 0)],
        )


def test_error_names_the_failing_validator():
    class FailingValidator(FailsOnReplicates):
        size: int = 1

        @field_validator("size")
        @classmethod
        def _validate_size(cls, size):
            return {}[size]

    with pytest.raises(PluginError, match="the biclusterer failing failed in _validate_size"):
        gingham.bicluster(np.eye(5), FailingValidator(), size=2)


def test_unnamed_instance_and_uninstantiated_class_are_rejected():
    class Nameless(Biclusterer):
        find = FailsOnReplicates.find

    with pytest.raises(GinghamError, match="Nameless has no name"):
        gingham.bicluster(np.eye(5), Nameless())
    with pytest.raises(GinghamError, match=r"pass an instance, FailsOnReplicates\(\)"):
        gingham.bicluster(np.eye(5), FailsOnReplicates)


def test_chance_score_overrides_the_p_value_of_a_plugin_test():
    liberal_test = create_plugin(Significance, assess=lambda _: Assessment([0.001], "", True))
    method = create_plugin(Biclusterer, find=lambda _: [Bicluster([0, 1], [0, 1], 2.0)])
    assert gingham.bicluster(np.eye(5), method, test=liberal_test).candidates[0].p_value == 0.001
    type(method).chance_score = 3
    assert gingham.bicluster(np.eye(5), method, test=liberal_test).candidates[0].p_value == 1
