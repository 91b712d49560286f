// The kernels of `SupervisedPrimitives`, except for the SVM solver.

// A work item is one feature of one class of one fold. `moments` receives the counts, the means and
// the sums of squared deviations.
KERNEL compute_class_moments(
    i64 item_count, const double* values, i64 feature_count, const i64* row_indices, i64 row_count,
    const i64* class_end_offsets, i64 class_count, double* moments
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 group = item / feature_count,
              start = group % class_count ? class_end_offsets[group - 1] : 0;
    const i64* fold_rows = row_indices + group / class_count * row_count;
    double count = 0, origin = 0, total = 0, squares = 0;
    for (i64 i = start; i < class_end_offsets[group]; ++i) {
        const double value = values[fold_rows[i] * feature_count + item % feature_count];
        if (value != value) continue;
        if (count++ == 0) origin = value;
        total += value - origin;
        squares += (value - origin) * (value - origin);
    }
    const double shift = count > 0 ? total / count : 0;
    moments[item] = count;
    moments[item_count + item] = origin + shift;
    moments[2 * item_count + item] = fmax(squares - total * shift, 0.0);
}

// In this kernel and the next, a work item is one fold of one feature, so a warp reads the same
// rows. `weights` and `class_weights` have the shape (row_count, fold_count), and the outputs have
// the shape (feature_count, fold_count).
KERNEL sum_ranks(
    i64 item_count, const int* row_indices, const bool* is_tie_end, const int* observed_counts,
    i64 row_count, const double* weights, const double* class_weights, i64 fold_count,
    const double* quantile, double* sums, double* tie_corrections
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 fold = item % fold_count, start = item / fold_count * row_count;
    const i64 end = start + observed_counts[item / fold_count];
    double observed_weight = 0, preceding_count = 0, total = 0, cube_sum = 0, tie_size = 0,
           tie_class_size = 0;
    if (*quantile >= 0)
        for (i64 i = start; i < end; ++i)
            observed_weight += weights[row_indices[i] * fold_count + fold];
    for (i64 i = start; i < end; ++i) {
        tie_size += weights[row_indices[i] * fold_count + fold];
        tie_class_size += class_weights[row_indices[i] * fold_count + fold];
        if (!is_tie_end[i]) continue;
        const double midpoint = preceding_count + tie_size / 2;
        total += tie_class_size *
                 (*quantile < 0 ? midpoint + 0.5 : midpoint < observed_weight * *quantile);
        cube_sum += tie_size * tie_size * tie_size;
        preceding_count += tie_size;
        tie_size = tie_class_size = 0;
    }
    sums[item] = total;
    tie_corrections[item] = cube_sum - preceding_count;
}

KERNEL compute_ks_statistics(
    i64 item_count, const int* row_indices, const bool* is_tie_end, const int* observed_counts,
    i64 row_count, const double* weights, const double* class_weights, i64 fold_count,
    double* statistics
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 fold = item % fold_count, start = item / fold_count * row_count;
    const i64 end = start + observed_counts[item / fold_count];
    double observed_weight = 0, class_observed_weight = 0, cdf_difference = 0, max_difference = 0;
    for (i64 i = start; i < end; ++i) {
        observed_weight += weights[row_indices[i] * fold_count + fold];
        class_observed_weight += class_weights[row_indices[i] * fold_count + fold];
    }
    for (i64 i = start; i < end; ++i) {
        cdf_difference += class_weights[row_indices[i] * fold_count + fold] * observed_weight -
                          weights[row_indices[i] * fold_count + fold] * class_observed_weight;
        if (is_tie_end[i]) max_difference = fmax(max_difference, fabs(cdf_difference));
    }
    statistics[item] = max_difference;
}

// A block computes the running maximum of one permutation's statistics.
template <typename Real> __device__ void accumulate_maxima(
    const Real* null_statistics, i64 feature_count, const i64* order, Real* maxima
) {
    BLOCK_ITEM(item);
    null_statistics += item * feature_count, maxima += item * feature_count;
    Real running_max = null_statistics[order[0]];
    for (i64 i = THREAD_INDEX; i - THREAD_INDEX < feature_count; i += BLOCK_SIZE) {
        const Real local_max =
            i < feature_count ? Max()(running_max, null_statistics[order[i]]) : running_max;
        const Real prefix_max = scan_block<Max>(local_max);
        if (i < feature_count) maxima[i] = prefix_max;
        running_max = reduce_block<Max>(local_max);
    }
}

KERNEL accumulate_maxima_32(
    const float* null_statistics, i64 feature_count, const i64* order, float* maxima
) {
    accumulate_maxima(null_statistics, feature_count, order, maxima);
}

KERNEL accumulate_maxima_64(
    const double* null_statistics, i64 feature_count, const i64* order, double* maxima
) {
    accumulate_maxima(null_statistics, feature_count, order, maxima);
}

// A work item is one feature over a strided subset of the permutations.
template <typename Real> __device__ void count_exceedances(
    i64 item_count, const Real* values, i64 size, i64 feature_count, const Real* thresholds,
    int* counts
) {
    ITEM_OR_RETURN(item, item_count);
    const Real threshold = thresholds[item % feature_count];
    int count = 0;
    for (i64 i = item; i < size; i += item_count) count += values[i] >= threshold;
    atomicAdd(counts + item % feature_count, count);
}

KERNEL count_exceedances_32(
    i64 item_count, const float* values, i64 size, i64 feature_count, const float* thresholds,
    int* counts
) {
    count_exceedances(item_count, values, size, feature_count, thresholds, counts);
}

KERNEL count_exceedances_64(
    i64 item_count, const double* values, i64 size, i64 feature_count, const double* thresholds,
    int* counts
) {
    count_exceedances(item_count, values, size, feature_count, thresholds, counts);
}

// A work item is one pair of rows. `stack` has the shape (fold_count, feature_count, row_count).
KERNEL compute_manhattan_distances(
    i64 item_count, const float* stack, i64 row_count, i64 feature_count, double* distances
) {
    ITEM_OR_RETURN(item, item_count);
    const float* values = stack + item / (row_count * row_count) * row_count * feature_count;
    const i64 row = item / row_count % row_count, other_row = item % row_count;
    double total = 0;
    for (i64 column = 0; column < feature_count; ++column, values += row_count)
        total += fabsf(values[row] - values[other_row]);
    distances[item] = total;
}

// A work item is one feature of one fold.
KERNEL sum_differences(
    i64 item_count, const float* stack, i64 row_count, i64 feature_count,
    const i64* neighbor_indices, const float* weights, i64 neighbor_count, float* sums
) {
    ITEM_OR_RETURN(item, item_count);
    const float* column =
        stack + item / feature_count * row_count * feature_count + item % feature_count;
    float total = 0;
    for (i64 row = 0, i = item / feature_count * row_count * neighbor_count; row < row_count; ++row)
        for (i64 end = i + neighbor_count; i < end; ++i)
            total +=
                weights[i] *
                fabsf(column[row * feature_count] - column[neighbor_indices[i] * feature_count]);
    sums[item] = total;
}

// A work item is one row under one subset, so a warp reads adjacent values of the same features.
KERNEL count_knn_correct(
    i64 item_count, const float* values, i64 feature_count, i64 row_count, const int* labels,
    const int* group_indices, const float* weights, i64 neighbor_count, i64 class_count,
    const i64* fold_indices, const i64* subsets, i64 subset_size, int* correct_counts
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 row = item % row_count, fold = fold_indices[item / row_count],
              *subset = subsets + item / row_count * subset_size;
    values += fold * feature_count * row_count, labels += fold * row_count,
        group_indices += fold * row_count;
    float distances[MAX_NEIGHBORS];
    int neighbor_labels[MAX_NEIGHBORS], stored_count = 0;
    for (i64 other_row = 0; other_row < row_count; ++other_row) {
        if (group_indices[other_row] == group_indices[row]) continue;
        float distance = 0;
        for (i64 i = 0; i < subset_size; ++i) {
            const float difference =
                values[subset[i] * row_count + row] - values[subset[i] * row_count + other_row];
            distance = fmaf(difference, difference, distance);
        }
        if (stored_count == neighbor_count && distance >= distances[stored_count - 1]) continue;
        int rank = stored_count < neighbor_count ? stored_count++ : stored_count - 1;
        for (; rank > 0 && distance < distances[rank - 1]; --rank)
            distances[rank] = distances[rank - 1],
            neighbor_labels[rank] = neighbor_labels[rank - 1];
        distances[rank] = distance, neighbor_labels[rank] = labels[other_row];
    }
    float max_votes = 0;
    int predicted = -1;
    for (int label = 0; label < class_count; ++label) {
        float votes = 0;
        for (int i = 0; i < stored_count; ++i)
            votes += neighbor_labels[i] != label ? 0 : i ? 1 : 1.0001f;
        votes *= weights[(fold * class_count + label) * row_count + row];
        if (votes > max_votes) max_votes = votes, predicted = label;
    }
    if (predicted == labels[row])
        atomicAdd(correct_counts + item / row_count * class_count + predicted, 1);
}
