"""`GinghamBiclustering`, which exposes a biclusterer as a scikit-learn estimator."""

import doctest

import numpy as np
from sklearn.metrics import consensus_score

import gingham
from gingham.interfaces import Biclusterer
from gingham.sklearn import GinghamBiclustering, biclustering
from support.estimators import (
    FRAME,
    X,
    collect_check_failures,
)


class Corner(Biclusterer):
    name = "corner"
    summary = "The first rows and columns."

    side: int = 2

    def find(self, matrix, context):
        return [gingham.Bicluster(range(self.side), range(self.side), 1.0)]


def test_biclusterer_fails_only_the_estimator_checks_with_two_columns(monkeypatch):
    estimator = GinghamBiclustering(Corner(), test=None)
    assert all("and 2 columns vary" in failure for failure in collect_check_failures(estimator))
    monkeypatch.setattr("gingham.biclusters.search._MIN_AXIS_SIZE", 2)
    assert not collect_check_failures(estimator)


def test_biclusters_match_gingham_bicluster_and_the_truth(planted):
    matrix, truth = planted
    settings = {"starts": 20, "test": {"replicates": 19}}
    model = GinghamBiclustering(random_state=3, **settings).fit(matrix.values)
    result = gingham.bicluster(matrix.values, seed=3, **settings)
    assert model.p_values_.tolist() == [block.p_value for block in result] == [0.05, 0.05]
    assert model.scores_.tolist() == [block.score for block in result]
    rows = np.array([np.isin(np.arange(300), block.rows) for block in truth])
    columns = np.array([np.isin(np.arange(60), block.columns) for block in truth])
    assert consensus_score(model.biclusters_, (rows, columns)) > 0.9
    assert model.get_indices(1)[0].tolist() == sorted(result[1].rows)


def test_submatrix_accepts_missing_values_and_result_has_dataframe_names():
    model = GinghamBiclustering(Corner(), side=3, test=None).fit(FRAME.rename(index="s{}".format))
    incomplete = np.where(np.eye(*X.shape), np.nan, X)
    assert np.array_equal(model.get_submatrix(0, incomplete), incomplete[:3, :3], equal_nan=True)
    assert (model.result_[0].row_names[0], model.result_[0].column_names[0]) == ("s0", "gene0")
    assert np.isnan(model.p_values_).all()


def test_imputation_step_allows_missing_values():
    incomplete = np.where(np.eye(*X.shape), np.nan, X)
    assert (
        len(GinghamBiclustering(Corner(), prepare="impute", test=None).fit(incomplete).rows_) == 1
    )


def test_nonsignificant_candidate_is_excluded():
    model = GinghamBiclustering(Corner(), test={"replicates": 19}).fit(X)
    assert (model.rows_.shape, model.columns_.shape) == ((0, 40), (0, 30))
    assert len(model.result_.candidates) == 1


def test_docstring_example_runs():
    results = doctest.testmod(biclustering, extraglobs={"gingham": gingham})
    assert (results.failed, results.attempted > 0) == (0, True)
