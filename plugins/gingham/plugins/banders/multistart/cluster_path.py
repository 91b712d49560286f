"""Initial orders for a long or noisy band that the first two axes do not resolve.

Many axes together still separate adjacent rows and columns from distant ones. Rows and columns are
therefore clustered on those axes, the clusters are joined into a maximum spanning tree, and the
longest path of the tree defines the band. Counting nonzeros between clusters, instead of
between single rows and columns, averages out the off-band noise.
"""

from gingham.backends import ArrayNamespace, FloatArray, IntArray, Patterns
from gingham.plugins.banders.correspondence import CorrespondenceAxes

_MIN_CLUSTERS, _MAX_CLUSTERS = 48, 768
_KMEANS_ITERATIONS = 2
_SIMILARITIES_PER_CHUNK = 1 << 18


def compute_cluster_path_keys(
    patterns: Patterns, axes: CorrespondenceAxes, resolution: int
) -> list[tuple[FloatArray, FloatArray]]:
    """Compute sort keys that follow the longest path of the clusters' spanning tree.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        Connected matrices.
    axes : CorrespondenceAxes
        The coordinates to cluster.
    resolution : int
        Multiplier of the number of clusters.

    Returns
    -------
    list of two (row_keys, column_keys) pairs
        Arrays of shape (matrix_count, row_count) and (matrix_count, column_count). The first pair
        weights the tree's edges by the nonzeros between clusters. The second pair also weights them
        by the cosine similarity of the centroids.
    """
    xp, matrix_count = patterns.backend.xp, patterns.shape[0]
    row_clusters, column_clusters, centroids = _run_spherical_kmeans(patterns, axes, resolution)
    edge_counts = _count_edges(patterns, row_clusters, column_clusters, centroids.shape[1])
    degrees = edge_counts.sum(axis=2)
    degree_products = degrees[:, :, None] * degrees[:, None]
    expected_counts = degree_products / degrees.sum(axis=1)[:, None, None]
    residuals = (edge_counts - expected_counts) / xp.sqrt(degree_products + 1)
    cosines = centroids @ centroids.swapaxes(1, 2)
    weighted_residuals = xp.maximum(residuals, 0) * xp.maximum(cosines, 0) ** 2 + 1e-6 * cosines
    affinities = xp.concatenate(
        [
            xp.where(degree_products > 0, affinity, -9).astype("f")
            for affinity in (residuals, weighted_residuals)
        ]
    )
    path_keys = _project_on_longest_path(
        xp, affinities, xp.concatenate([degrees, degrees]).astype("f")
    )
    return [
        (xp.take_along_axis(keys, row_clusters, 1), xp.take_along_axis(keys, column_clusters, 1))
        for keys in (path_keys[:matrix_count], path_keys[matrix_count:])
    ]


def _run_spherical_kmeans(
    patterns: Patterns, axes: CorrespondenceAxes, resolution: int
) -> tuple[IntArray, IntArray, FloatArray]:
    """Cluster the columns, and return the row clusters, the column clusters and the centroids.

    The initial centroids are the first columns, which are in random order.
    """
    xp, column_totals, eigenvalues = (
        patterns.backend.xp,
        patterns.columns.nonzero_counts,
        axes.eigenvalues,
    )
    nnz, nonempty_column_count = column_totals.sum(axis=1), (column_totals > 0).sum(axis=1)
    # A cluster must span less than the band's width, yet contain enough nonzeros for stable counts.
    inverse_density = (patterns.rows.nonzero_counts > 0).sum(axis=1) * nonempty_column_count / nnz
    target_counts = xp.clip(
        xp.minimum(4 * inverse_density, 2 * xp.sqrt(nnz)), _MIN_CLUSTERS, _MAX_CLUSTERS
    )
    target_counts *= resolution
    cluster_counts = xp.minimum(target_counts.astype(int), nonempty_column_count)[:, None]
    max_cluster_count = int(cluster_counts.max())

    # Downweight the last axes, which are the least accurate.
    axis_weights = xp.sqrt(eigenvalues - 0.95 * eigenvalues[:, -1:])[:, None]
    rows = _normalize_vectors(xp, axes.rows * axis_weights)
    columns = _normalize_vectors(xp, axes.columns * axis_weights)
    centroids, axis_count = columns[:, :max_cluster_count], columns.shape[2]
    matrix_offsets = xp.arange(len(column_totals)) * max_cluster_count * axis_count
    base_indices = matrix_offsets[:, None, None] + xp.arange(axis_count)
    weighted_columns = (columns * column_totals[..., None]).ravel()
    for _ in range(_KMEANS_ITERATIONS):
        flat_indices = (
            base_indices
            + axis_count * _assign_clusters(xp, columns, centroids, cluster_counts)[..., None]
        )
        sums = xp.bincount(flat_indices.ravel(), weighted_columns, centroids.size).reshape(
            centroids.shape
        )
        centroids = _normalize_vectors(xp, sums + 1e-6 * centroids)
    return (
        _assign_clusters(xp, rows, centroids, cluster_counts),
        _assign_clusters(xp, columns, centroids, cluster_counts),
        centroids,
    )


def _normalize_vectors(xp: ArrayNamespace, vectors: FloatArray) -> FloatArray:
    norms = xp.sqrt(xp.einsum("...k,...k", vectors, vectors))[..., None]
    return (vectors / xp.maximum(norms, 1e-100)).astype(xp.float32)


def _assign_clusters(
    xp: ArrayNamespace, points: FloatArray, centroids: FloatArray, cluster_counts: IntArray
) -> IntArray:
    """Return each point's nearest centroid among the first `cluster_counts` of its matrix.

    The remaining centroids are padding, and are replaced by centroid 0.
    """
    is_used = (xp.arange(centroids.shape[1]) < cluster_counts)[..., None]
    transposed_centroids = xp.where(is_used, centroids, centroids[:, :1]).swapaxes(1, 2)
    chunk_size = max(256, _SIMILARITIES_PER_CHUNK // centroids.shape[1])
    chunks = [
        (points[:, start : start + chunk_size] @ transposed_centroids).argmax(axis=2)
        for start in range(0, points.shape[1], chunk_size)
    ]
    clusters = xp.concatenate(chunks, axis=1)
    return xp.where(clusters < cluster_counts, clusters, 0)


def _count_edges(
    patterns: Patterns, row_clusters: IntArray, column_clusters: IntArray, cluster_count: int
) -> FloatArray:
    """Return the symmetrized number of nonzeros between each pair of clusters."""
    xp, rows, matrix_count = patterns.backend.xp, patterns.rows, patterns.shape[0]
    row_indices = rows.compute_major_indices(xp)
    flat_indices = rows.gather_values(column_clusters, row_indices)
    flat_indices += (
        (row_clusters + xp.arange(matrix_count)[:, None] * cluster_count) * cluster_count
    ).ravel()[row_indices]
    edge_counts = xp.bincount(flat_indices, minlength=matrix_count * cluster_count**2).reshape(
        matrix_count, cluster_count, cluster_count
    )
    return (edge_counts + edge_counts.swapaxes(1, 2)).astype(float)


def _project_on_longest_path(
    xp: ArrayNamespace, affinities: FloatArray, node_weights: FloatArray
) -> FloatArray:
    """Return where each node attaches to the longest path of the maximum spanning tree.

    Prim's algorithm builds the tree from `affinities`. The length of an edge is the sum of its two
    `node_weights`.
    """
    graph_count, node_count = node_weights.shape
    graph_indices, distances = xp.arange(graph_count), xp.zeros(affinities.shape, xp.float32)
    max_affinities = xp.full((graph_count, node_count), -xp.inf, xp.float32)
    parents = xp.zeros((graph_count, node_count), int)
    is_unvisited, node = xp.ones((graph_count, node_count), bool), node_weights.argmax(axis=1)
    for _ in range(node_count - 1):
        is_unvisited[graph_indices, node], max_affinities[graph_indices, node] = False, -xp.inf
        node_affinities = affinities[graph_indices, node]
        is_improved = (node_affinities > max_affinities) & is_unvisited
        max_affinities = xp.where(is_improved, node_affinities, max_affinities)
        parents = xp.where(is_improved, node[:, None], parents)
        node = max_affinities.argmax(axis=1)
        parent = parents[graph_indices, node]
        # A cluster without nonzeros has distances of 0, so it cannot be an endpoint of the path.
        weight = node_weights[graph_indices, node, None]
        node_distances = (
            distances[graph_indices, parent] + weight + node_weights[graph_indices, parent, None]
        ) * (~is_unvisited & (weight > 0))
        distances[graph_indices, node] = distances[graph_indices, :, node] = node_distances
    endpoint_pairs = distances.reshape(graph_count, -1).argmax(axis=1)
    return (
        distances[graph_indices, endpoint_pairs // node_count]
        - distances[graph_indices, endpoint_pairs % node_count]
    ).astype(float)
