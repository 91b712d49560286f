"""Tree construction, AdaBoost updates and prediction.

A tree is built by greedy recursive partitioning (CART) in breadth-first order: each node takes the
threshold split with the largest decrease in weighted entropy or Gini impurity.
"""

import math
from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import helper, kernel
from gingham.plugins.classifiers.trees.impurity_kernels import compute_x_log2_x
from gingham.plugins.classifiers.trees.split_kernels import (
    GAIN_TOLERANCE,
    NodeSamples,
    SortedFeatures,
    SplitBuffers,
    fill_ranks,
    find_best_split,
)
from gingham.plugins.classifiers.trees.structures import TreeArrays, TreeParameters, TreeTrainingSet

# Sample weights are integers with about this sum, so their cumulative sums are exact and fast.
_FIXED_POINT_SCALE = 1 << 30
_MIN_BOOSTING_ERROR = 1e-10
# A split retains at least this fraction of its gain after the split penalty, so that features whose
# gains are all below the penalty can still be ranked.
_MIN_GAIN_FRACTION = 1e-3


class _Workspace(NamedTuple):
    """The preallocated arrays of the tree builder, which all trees reuse.

    Attributes
    ----------
    rows_by_class : IntArray of shape (row_count,)
        All row indices, sorted by class.
    root : NodeSamples
        Every node's rows are a slice of `root.rows`, and it shares the other arrays of `root`.
    partition_buffer : IntArray of shape (row_count,)
    spans : IntArray of shape (max_node_count, 3)
        For each node of the current tree: its start and end in `root.rows`, and its depth.
    """

    rows_by_class: IntArray
    root: NodeSamples
    partition_buffer: IntArray
    spans: IntArray


def build_trees(
    training_set: TreeTrainingSet,
    sample_weights: FloatArray,
    parameters: TreeParameters,
    seed: int = 0,
) -> TreeArrays:
    """Build one tree for each row of `sample_weights`.

    Parameters
    ----------
    training_set : TreeTrainingSet
        Its `sample_weights` and `groups` are not used.
    sample_weights : FloatArray of shape (tree_count, row_count)
        Boosting overwrites all rows but the first, and may stop before `tree_count` trees.
    parameters : TreeParameters
    seed : int, optional
        The seed for sampling features and thresholds.

    Returns
    -------
    TreeArrays
        The trees, with `votes` and `gains` divided by the sum of the estimator weights.
    """
    (feature_count, row_count), class_count = training_set.values.shape, training_set.class_count
    max_nodes_per_tree = parameters.compute_max_node_count(row_count)
    capacity = len(sample_weights) * max_nodes_per_tree
    trees = TreeArrays(
        roots=np.empty(len(sample_weights), np.int32),
        features=np.empty(capacity, np.int32),
        thresholds=np.empty(capacity, np.float32),
        children=np.empty(capacity, np.int32),
        votes=np.empty((capacity, class_count), np.float32),
        gains=np.empty(capacity, np.float32),
    )
    root = NodeSamples(
        rows=np.empty(row_count, np.uint32),
        class_offsets=np.empty(class_count, np.uint64),
        class_weights=np.empty(class_count, np.int32),
        sample_weights=np.zeros((class_count, row_count), np.int32),
    )
    labels = training_set.labels.astype(np.uint32)
    buffers = SplitBuffers.from_shape(feature_count, row_count, class_count, seed)
    workspace = _Workspace(
        rows_by_class=np.argsort(labels, kind="stable"),
        root=root,
        partition_buffer=np.empty(row_count, np.uint32),
        spans=np.empty((max_nodes_per_tree, 3), np.intp),
    )
    data = SortedFeatures.from_values(training_set.values, parameters)
    tree_count, node_count, estimator_weight_sum = _build_ensemble(
        data, labels, sample_weights, parameters, buffers, workspace, trees
    )
    trees.votes[:node_count] /= estimator_weight_sum
    trees.gains[:node_count] /= estimator_weight_sum
    return TreeArrays(trees.roots[:tree_count], *(array[:node_count] for array in trees[1:]))


@kernel
def _build_ensemble(
    data: SortedFeatures,
    labels: IntArray,
    sample_weights: FloatArray,
    parameters: TreeParameters,
    buffers: SplitBuffers,
    workspace: _Workspace,
    trees: TreeArrays,
) -> tuple[int, int, float]:
    """Fill in `trees`, and return the tree count, the node count and the estimator weight sum."""
    # A boosted or single stump splits only a node that contains every row, which needs no ranks.
    if parameters.max_depth > 1 or parameters.max_features:
        fill_ranks(data)
    node_count, estimator_weight_sum = 0, 0.0
    for tree in range(len(sample_weights)):
        root = trees.roots[tree] = node_count
        node_count = _build_tree(
            data, labels, sample_weights[tree], parameters, buffers, workspace, trees, root
        )
        estimator_weight, should_continue = 1.0, True
        if parameters.uses_boosting:
            estimator_weight, should_continue = _apply_adaboost_update(
                data.values, labels, sample_weights[tree:], trees, root, node_count
            )
        estimator_weight_sum += estimator_weight
        if not should_continue:
            return tree + 1, node_count, estimator_weight_sum or 1.0
    return len(sample_weights), node_count, estimator_weight_sum


@helper
def _build_tree(
    data: SortedFeatures,
    labels: IntArray,
    sample_weights: FloatArray,
    parameters: TreeParameters,
    buffers: SplitBuffers,
    workspace: _Workspace,
    trees: TreeArrays,
    root: int,
) -> int:
    """Build one tree breadth-first from the node index `root`, and return the next free index."""
    _set_span(workspace.spans[0], 0, _initialize_root(labels, sample_weights, workspace), 0)
    index, free_index = root, root + 1
    feature: int | np.intp
    while index < free_index:
        start, end, depth = workspace.spans[index - root]
        node = NodeSamples(
            workspace.root.rows[start:end],
            workspace.root.class_offsets,
            workspace.root.class_weights,
            workspace.root.sample_weights,
        )
        weight = _sum_class_weights(node, labels, trees.votes[index]) / _FIXED_POINT_SCALE
        is_splittable = (
            depth < parameters.max_depth and end - start >= 2 * parameters.min_samples_leaf
        )
        gain, feature, threshold = np.float32(0), -1, np.float32(0)
        if (
            is_splittable
            and weight * _compute_entropy(trees.votes[index]) > parameters.split_penalty
        ):
            gain, feature, threshold = find_best_split(data, node, parameters, buffers)
        trees.features[index], trees.thresholds[index], trees.children[index] = (
            feature,
            threshold,
            free_index,
        )
        weighted_gain = weight * gain if gain > GAIN_TOLERANCE else 0.0
        trees.gains[index] = max(
            weighted_gain - parameters.split_penalty, _MIN_GAIN_FRACTION * weighted_gain
        )
        if feature >= 0:
            middle = start + _partition_rows(
                node.rows, data.values[feature], threshold, workspace.partition_buffer
            )
            _set_span(workspace.spans[free_index - root], start, middle, depth + 1)
            _set_span(workspace.spans[free_index - root + 1], middle, end, depth + 1)
            free_index += 2
        index += 1
    return free_index


@helper
def _set_span(span: IntArray, start: int, end: int, depth: int) -> None:
    span[0], span[1], span[2] = start, end, depth


@helper
def _initialize_root(labels: IntArray, sample_weights: FloatArray, workspace: _Workspace) -> int:
    """Store the fixed-point weights and the rows of positive weight, and return their count."""
    total, row_count = 0.0, 0
    for row in range(len(sample_weights)):
        total += sample_weights[row]
    for row in workspace.rows_by_class:
        workspace.root.sample_weights[labels[row], row] = (
            sample_weights[row] * (_FIXED_POINT_SCALE / total) + 1
        )
        workspace.root.rows[row_count] = row
        row_count += sample_weights[row] > 0
    return row_count


@helper
def _sum_class_weights(node: NodeSamples, labels: IntArray, class_fractions: FloatArray) -> int:
    """Fill in the node's class offsets and weights and `class_fractions`, and return its weight."""
    i = node_weight = 0
    for label in range(len(class_fractions)):
        class_weight = 0
        while i < len(node.rows) and labels[node.rows[i]] == label:
            class_weight += node.sample_weights[label, node.rows[i]]
            i += 1
        node.class_offsets[label], node.class_weights[label] = i, class_weight
        node_weight += class_weight
    for label in range(len(class_fractions)):
        class_fractions[label] = node.class_weights[label] / node_weight
    return node_weight


@helper
def _compute_entropy(class_fractions: FloatArray) -> float:
    """Return the entropy in bits."""
    entropy = 0.0
    for fraction in class_fractions:
        entropy -= float(compute_x_log2_x(fraction))
    return entropy


@helper
def _partition_rows(
    rows: IntArray, values: FloatArray, threshold: np.float32, buffer: IntArray
) -> int:
    """Partition `rows` in place, and return the size of the left child.

    The partition is stable, so the rows of each child stay sorted by class.
    """
    left_count = right_count = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[left_count] = buffer[right_count] = row
        is_left = values[row] <= threshold
        left_count, right_count = left_count + is_left, right_count + (not is_left)
    for i in range(right_count):
        rows[left_count + i] = buffer[i]
    return left_count


@helper
def _apply_adaboost_update(
    values: FloatArray,
    labels: IntArray,
    sample_weights: FloatArray,
    trees: TreeArrays,
    root: int,
    end: int,
) -> tuple[float, bool]:
    """Weight the two-class tree in the nodes ``root:end`` by ``log((1 - error) / error)``.

    `sample_weights[0]` contains the weights that the tree was fitted to. `sample_weights[1]`, if it
    exists, receives those of the next tree, in which misclassified rows weigh more. The return
    values are the estimator weight and whether boosting should continue.
    """
    for node in range(root, end):
        is_positive = trees.votes[node, 1] > trees.votes[node, 0]
        trees.votes[node, 0], trees.votes[node, 1] = not is_positive, is_positive
    error = total = 0.0
    for row in range(len(labels)):
        total += sample_weights[0, row]
        error += sample_weights[0, row] * _is_misclassified(
            trees, root, values[:, row], labels[row]
        )
    error /= total
    odds = (1 - error) / max(error, _MIN_BOOSTING_ERROR)
    estimator_weight = math.log(odds) if odds > 1 + GAIN_TOLERANCE else 0.0
    _scale_tree(trees, root, end, estimator_weight)
    for row in range(len(labels) * (len(sample_weights) > 1)):
        is_error = _is_misclassified(trees, root, values[:, row], labels[row])
        sample_weights[1, row] = sample_weights[0, row] / total * (odds if is_error else 1.0)
    return estimator_weight, estimator_weight > 0 and error > 0


@helper
def _scale_tree(trees: TreeArrays, root: int, end: int, estimator_weight: float) -> None:
    """Multiply the tree's votes by `estimator_weight`, and rescale its gains to sum to it."""
    gain_sum = 1e-30
    for node in range(root, end):
        gain_sum += trees.gains[node]
    for node in range(root, end):
        trees.gains[node] *= estimator_weight / gain_sum
        for label in range(trees.votes.shape[1]):
            trees.votes[node, label] *= estimator_weight


@helper
def _is_misclassified(trees: TreeArrays, root: int, sample: FloatArray, label: int) -> bool:
    leaf = _find_leaf(trees.features, trees.thresholds, trees.children, root, sample)
    return bool(trees.votes[leaf, label] == 0)


@helper
def _find_leaf(
    features: IntArray, thresholds: FloatArray, children: IntArray, node: int, sample: FloatArray
) -> int:
    while features[node] >= 0:
        node = children[node] + (sample[features[node]] > thresholds[node])
    return node


@kernel
def accumulate_votes(
    samples: FloatArray,
    scores: FloatArray,
    roots: IntArray,
    features: IntArray,
    thresholds: FloatArray,
    children: IntArray,
    votes: FloatArray,
) -> None:
    """Add the votes of the leaves that each sample reaches to `scores`, for a batch of fits.

    Parameters
    ----------
    samples : FloatArray of shape (fit_count, row_count, feature_count)
    scores : FloatArray of shape (fit_count, row_count, class_count)
        Updated in place.
    roots, features, thresholds, children, votes : array
        The arrays of `TreeArrays`, with a leading axis of length `fit_count`. A root of -1 is
        padding.
    """
    for fit in range(len(roots)):
        for root in roots[fit]:
            for row in range(samples.shape[1] * (root >= 0)):
                leaf = _find_leaf(
                    features[fit], thresholds[fit], children[fit], root, samples[fit, row]
                )
                for label in range(votes.shape[2]):
                    scores[fit, row, label] += votes[fit, leaf, label]
