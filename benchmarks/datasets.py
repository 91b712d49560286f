"""The public data sets beside the checkout, and generated matrices that benchmarks share."""

import sys

import numpy as np
import pandas as pd
from scipy import sparse

import gingham
from benchmarks import REPOSITORY_ROOT

DATA_DIRECTORY = REPOSITORY_ROOT.parent / "shared/data"
BAND_DIRECTORY = DATA_DIRECTORY / "band"
BICLUSTER_DIRECTORY = DATA_DIRECTORY / "bicluster"
SELECTION_DIRECTORY = DATA_DIRECTORY / "select"
GASCH_PATH = BICLUSTER_DIRECTORY / "gasch_2993x173.tsv.gz"
GO_PATH = BICLUSTER_DIRECTORY / "yeast_go_full.gmt.gz"
GO_SLIM_PATH = BICLUSTER_DIRECTORY / "yeast_go_slim.gmt"
STUDY_FILE_STEMS = {
    "colon": "colon_alon",
    "leukemia": "golub",
    "SRBCT": "srbct_khan",
    "Arcene": "arcene",
    "prostate": "prostate_seldi_adam",
}


def require_file(path):
    """Return `path`, or exit with an error if the data file does not exist."""
    if not path.exists():
        sys.exit(f"error: this benchmark needs the data file {path}, which does not exist")
    return path


def get_study_path(name):
    """Return the file of a labeled data set, from a key of `STUDY_FILE_STEMS` or a file stem."""
    return require_file(SELECTION_DIRECTORY / f"{STUDY_FILE_STEMS.get(name, name)}.csv.gz")


def read_study(name):
    """Read a labeled data set.

    Returns
    -------
    features : DataFrame of shape (sample_count, feature_count)
    labels : Series of shape (sample_count,)
    groups : Series of shape (sample_count,), or None
        The replicate pair of each sample, where the data set has pairs.
    """
    table = pd.read_csv(get_study_path(name), index_col=0).drop(columns="split", errors="ignore")
    labels = table.pop("class")
    groups = table.pop("pair_inferred") if "pair_inferred" in table else None
    return table, labels, groups


def read_study_arrays(name):
    """Read a labeled data set as arrays.

    Returns
    -------
    values : C-contiguous float array of shape (sample_count, feature_count)
    labels : int array of shape (sample_count,)
        Indices into the sorted class names.
    """
    features, labels, _ = read_study(name)
    return np.ascontiguousarray(features, float), np.unique(labels, return_inverse=True)[1]


def parse_mz(column_names):
    """Return the m/z values in column names such as "mz1000.02", as a float array."""
    return np.array([float(name.removeprefix("mz")) for name in column_names])


def write_tsv(matrix, path):
    """Write a `gingham.Matrix` to `path` with four decimals, and return `path`."""
    frame = pd.DataFrame(matrix.values, matrix.row_names, matrix.column_names)
    frame.to_csv(path, sep="\t", index_label="id", float_format="%.4f")
    return path


def generate_large_matrix():
    """Return a 20,000 x 500 `gingham.Matrix` with 20 planted biclusters."""
    return gingham.datasets.planted_biclusters(
        rows=20_000,
        columns=500,
        blocks=20,
        block_rows=(100, 400),
        block_columns=(10, 40),
        shifts=[2],
    ).matrix


def generate_single_cell_counts(
    rng,
    gene_count,
    cell_count,
    density=0.03,
    type_count=0,
    fold_change=8,
    type_fraction=0.05,
    marker_count=60,
    depth_sd=0.5,
):
    """Simulate negative binomial single-cell counts with unequal gene means and cell depths.

    Parameters
    ----------
    rng : numpy.random.Generator
    gene_count, cell_count : int
    density : float
        The approximate fraction of nonzero counts.
    type_count : int
        The number of cell types. Each has `type_fraction` of the cells, in which the means of its
        `marker_count` marker genes are multiplied by `fold_change`.
    depth_sd : float
        The standard deviation of the log sequencing depth.

    Returns
    -------
    counts : float32 CSR array of shape (gene_count, cell_count)
    truth : list of Bicluster
        The marker genes and cells of each type.
    """
    gene_means = rng.lognormal(0, 1.8, gene_count)
    depths = rng.lognormal(0, depth_sd, cell_count)
    dispersions = rng.lognormal(-1, 0.7, gene_count)
    scales = np.geomspace(1e-4, 10, 200)[:, None, None]
    detection_rates = 1 - np.exp(-scales * gene_means[:300, None] * depths[:100])
    gene_means *= scales[np.searchsorted(detection_rates.mean(axis=(1, 2)), 1.04 * density)].item()
    gene_means[0] = 30  # One highly expressed gene, such as a mitochondrial gene.

    eligible_genes = np.flatnonzero((gene_means > 0.01) & (gene_means < 0.3))
    type_size = int(type_fraction * cell_count)
    marker_genes = rng.permutation(eligible_genes)[: type_count * marker_count]
    type_cells = rng.permutation(cell_count)[: type_count * type_size]
    rows = np.sort(marker_genes.reshape(type_count, marker_count))
    columns = np.sort(type_cells.reshape(type_count, type_size))
    truth = list(map(gingham.Bicluster, rows, columns))

    chunks = []  # Rows are sampled in chunks to bound the dense memory.
    for genes in np.array_split(np.arange(gene_count), gene_count * cell_count // 2_000_000 + 1):
        means = gene_means[genes, None] * depths
        for cell_type in truth:
            means[np.ix_(np.isin(genes, cell_type.rows), cell_type.columns)] *= fold_change
        gamma_shapes = 1 / dispersions[genes, None]
        counts = rng.poisson(means * rng.standard_gamma(gamma_shapes, means.shape) / gamma_shapes)
        chunks.append(sparse.csr_array(counts.astype(np.float32)))
    return sparse.vstack(chunks, format="csr"), truth
