"""Synthetic data sets with a known ground truth.

Each function returns a `Dataset`, which unpacks as `(matrix, truth)`, and raises `GinghamError` if
a parameter is invalid. Its keyword parameters are those of the generator of the same name, which a
spec can use as its input and which `gingham methods NAME` describes.
"""

from typing import Any

from gingham.datasets.band import PlantedBand
from gingham.datasets.effects import CoherentBiclusters, PlaidBiclusters
from gingham.datasets.markers import PlantedMarkers
from gingham.datasets.planted import PlantedBiclusters
from gingham.datasets.prelic import AdditiveBiclusters, ConstantBiclusters
from gingham.datasets.spectra import PlantedSpectra
from gingham.datasets.tiles import Checkerboard
from gingham.interfaces import Dataset, Generator
from gingham.registry import hookimpl, resolve_method

__all__ = [
    "Dataset",
    "additive_biclusters",
    "checkerboard",
    "coherent_biclusters",
    "constant_biclusters",
    "plaid_biclusters",
    "planted_band",
    "planted_biclusters",
    "planted_markers",
    "planted_spectra",
]


@hookimpl
def gingham_generators() -> list[type[Generator]]:
    """Register the built-in generators."""
    return [
        *(PlantedBiclusters, ConstantBiclusters, AdditiveBiclusters),
        *(CoherentBiclusters, PlaidBiclusters, Checkerboard),
        *(PlantedBand, PlantedMarkers, PlantedSpectra),
    ]


def planted_biclusters(**parameters: Any) -> Dataset:
    """Generate standard normal noise with shifted biclusters at random rows and columns.

    Parameters
    ----------
    rows : int, default 2000
        The number of rows.
    columns : int, default 200
        The number of columns.
    blocks : int, default 8
        The number of biclusters. They may overlap by chance.
    block_rows : tuple of int, default (30, 100)
        The minimum and maximum number of rows of a bicluster.
    block_columns : tuple of int, default (8, 20)
        The minimum and maximum number of columns of a bicluster.
    shifts : sequence of float, default (2.0, -2.0)
        The constant added to each bicluster. The values are reused cyclically.
    baseline_sd : float, default 0
        The standard deviation of a random offset added to each row.
    outliers : float, default 0
        The fraction of values that are set to 50 or -50.
    missing : float, default 0
        The fraction of values that are set to NaN.
    seed : int, default 0
        The random seed.

    Returns
    -------
    matrix : Matrix of shape (rows, columns)
        The dense data.
    truth : list of Bicluster
        The planted biclusters.

    Examples
    --------
    >>> import gingham
    >>> matrix, truth = gingham.datasets.planted_biclusters(rows=300, columns=40, blocks=2)
    >>> matrix.shape, len(truth)
    ((300, 40), 2)
    """
    return resolve_method(Generator, PlantedBiclusters.name, **parameters).generate()


def planted_band(**parameters: Any) -> Dataset:
    """Generate a shuffled binary matrix with a noisy diagonal band, as a test case for seriation.

    Parameters
    ----------
    rows : int, default 1000
        The number of rows.
    columns : int, default 1000
        The number of columns.
    width : float, default 0.05
        The width of the band, as a fraction of the columns.
    inside : float, default 0.5
        The probability of a 1 inside the band.
    outside : float, default 0.02
        The probability of a 1 outside the band.
    shuffle : bool, default True
        Whether to permute the rows and columns at random.
    seed : int, default 0
        The random seed.

    Returns
    -------
    matrix : Matrix of shape (rows, columns)
        The sparse binary data.
    truth : BandTruth
        `row_ranks` and `column_ranks` are the zero-based rank of each row and column in the planted
        order.

    Examples
    --------
    >>> import gingham
    >>> matrix, truth = gingham.datasets.planted_band(rows=60, columns=40, width=0.3)
    >>> matrix.is_sparse, truth.row_ranks.shape
    (True, (60,))
    """
    return resolve_method(Generator, PlantedBand.name, **parameters).generate()


def planted_markers(**parameters: Any) -> Dataset:
    """Generate labeled samples of standard normal noise, with a few features that differ by class.

    Parameters
    ----------
    samples : list of int, default [40, 40]
        The number of samples in each of 2 to 26 classes, which are named "a", "b" and so on.
    features : int, default 1000
        The number of features.
    markers : int, default 10
        The number of marker features. Each is shifted in one class, cycling through the classes.
    effect : float, default 1.5
        The shift of a marker in its class, in standard deviations.
    correlation : float, default 0
        The correlation of the noise within each block of ten consecutive features.
    seed : int, default 0
        The random seed.

    Returns
    -------
    matrix : Matrix of shape (sum(samples), features)
        The data, with samples in rows and the labels as the row annotation "class".
    truth : MarkerTruth
        `labels` is the class of each sample, and `markers` the sorted indices of the markers.

    Examples
    --------
    >>> import gingham
    >>> matrix, truth = gingham.datasets.planted_markers(features=100, markers=5)
    >>> matrix.shape, len(truth.markers)
    ((80, 100), 5)
    """
    return resolve_method(Generator, PlantedMarkers.name, **parameters).generate()


def planted_spectra(**parameters: Any) -> Dataset:
    """Generate labeled raw time-of-flight mass spectra, with a few peaks that differ by class.

    Each spectrum has a different baseline, gain and m/z drift, and Poisson noise.

    Parameters
    ----------
    samples : list of int, default [20, 20]
        The number of spectra in each of 2 to 26 classes, which are named "a", "b" and so on.
    points : int, default 10000
        The number of m/z points, starting at m/z 2000. It must be at least `100 * (peaks + 1)`.
    peaks : int, default 50
        The number of peaks, which all spectra have in common.
    markers : int, default 4
        The number of marker peaks. Each is scaled in one class, cycling through the classes.
    fold_change : float, default 2
        The height of a marker in its class, relative to the other classes.
    drift : float, default 0.001
        The maximum relative m/z error of a spectrum.
    seed : int, default 0
        The random seed.

    Returns
    -------
    matrix : Matrix of shape (sum(samples), points)
        Ion counts, with the m/z values as column names and the labels as the row annotation
        "class".
    truth : SpectraTruth
        `labels` is the class of each spectrum. `peaks` and `markers` are m/z values without drift.
    """
    return resolve_method(Generator, PlantedSpectra.name, **parameters).generate()


def constant_biclusters(**parameters: Any) -> Dataset:
    """Generate ten diagonal biclusters of ones on a background of zeros.

    This is the constant benchmark of Freitas et al. (2011), which follows Prelic et al. (2006).

    Parameters
    ----------
    noise : float, default 0
        The standard deviation of the Gaussian noise added to every value.
    overlap : int or None, default None
        With None, the matrix is 100 x 50 and the biclusters are 10 x 5. With an integer d from 0 to
        10, the matrix is (100 + d) x (100 + d) and the biclusters are (10 + d) x (10 + d), so that
        adjacent biclusters have d rows and d columns in common.
    seed : int, default 0
        The random seed.

    Returns
    -------
    matrix : Matrix
        The dense data.
    truth : list of Bicluster
        The ten biclusters.
    """
    return resolve_method(Generator, ConstantBiclusters.name, **parameters).generate()


def additive_biclusters(**parameters: Any) -> Dataset:
    """Generate the ten biclusters of `constant_biclusters`, with values that vary by column.

    Each column's value within the biclusters is uniformly distributed from 1 to 2. Freitas et al.
    (2011) do not specify how they generated their additive benchmark, so this is an approximation.

    Parameters
    ----------
    noise : float, default 0
        The standard deviation of the Gaussian noise added to every value.
    overlap : int or None, default None
        The number of rows and of columns that adjacent biclusters have in common, as in
        `constant_biclusters`.
    seed : int, default 0
        The random seed.

    Returns
    -------
    matrix : Matrix
        The dense data.
    truth : list of Bicluster
        The ten biclusters.
    """
    return resolve_method(Generator, AdditiveBiclusters.name, **parameters).generate()


def coherent_biclusters(**parameters: Any) -> Dataset:
    """Generate standard normal noise with additive biclusters of the same mean and variance.

    Each bicluster is a row effect plus a column effect plus noise, which is the model of Cheng and
    Church. It differs from the background only in its coherence.

    Parameters
    ----------
    rows : int, default 500
        The number of rows.
    columns : int, default 80
        The number of columns.
    blocks : int, default 4
        The number of biclusters. Their rows are disjoint, and their columns may overlap.
    block_rows : tuple of int, default (30, 60)
        The minimum and maximum number of rows of a bicluster.
    block_columns : tuple of int, default (8, 20)
        The minimum and maximum number of columns of a bicluster.
    noise : float, default 0.2
        The standard deviation of the residuals within a bicluster, from 0 to 1.
    seed : int, default 0
        The random seed.

    Returns
    -------
    matrix : Matrix of shape (rows, columns)
        The dense data.
    truth : list of Bicluster
        The planted biclusters.
    """
    return resolve_method(Generator, CoherentBiclusters.name, **parameters).generate()


def plaid_biclusters(**parameters: Any) -> Dataset:
    """Generate standard normal noise plus the layers of a plaid model.

    Each layer is a mean plus a row effect plus a column effect. Overlapping layers are summed.

    Parameters
    ----------
    shifts : sequence of float, default (2.5, -2.5)
        The mean of each layer. The values are reused cyclically.
    effect_sd : float, default 0.5
        The standard deviation of a layer's row effects and of its column effects.
    baseline_sd : float, default 1
        The standard deviation of a random offset added to each row.
    rows, columns, blocks, block_rows, block_columns, outliers, missing, seed
        As in `planted_biclusters`, with the same defaults. `blocks` is the number of layers.

    Returns
    -------
    matrix : Matrix of shape (rows, columns)
        The dense data.
    truth : list of Bicluster
        The rows and columns of each layer.
    """
    return resolve_method(Generator, PlaidBiclusters.name, **parameters).generate()


def checkerboard(**parameters: Any) -> Dataset:
    """Generate a shuffled checkerboard, in which each tile has a positive, negative or zero mean.

    A tile is the intersection of a row cluster and a column cluster. The tile means of every
    cluster sum to 0.

    Parameters
    ----------
    rows : int, default 600
        The number of rows.
    columns : int, default 120
        The number of columns.
    clusters : tuple of int, default (4, 3)
        The numbers of row clusters and of column clusters, each from 2 to 20.
    shift : float, default 1.0
        The magnitude of a nonzero tile mean.
    noise : float, default 1.0
        The standard deviation of the Gaussian noise added to every value.
    baseline_sd : float, default 0
        The standard deviation of a random offset added to each row and to each column.
    seed : int, default 0
        The random seed.

    Returns
    -------
    matrix : Matrix of shape (rows, columns)
        The dense data.
    truth : list of Bicluster
        The tiles whose mean is not zero.
    """
    return resolve_method(Generator, Checkerboard.name, **parameters).generate()
