// The kernels of `DensePrimitives`: z-scores, column reductions over sets of rows, and thresholds.

// A block processes one row or column, whose `length` values are `stride` elements apart.
template <typename Real>
__device__ void standardize_vector(const Real* stack, i64 length, i64 stride, float* z_scores) {
    BLOCK_ITEM(vector);
    const i64 start = vector / stride * length * stride + vector % stride;
    double count = 0, mean = 0, squares = 0;
    BLOCK_FOR(i, length) {
        const double value = stack[start + i * stride];
        if (value == value) ++count, mean += value;
    }
    count = reduce_block<Sum>(count), mean = reduce_block<Sum>(mean) / count;
    BLOCK_FOR(i, length) {
        const double deviation = stack[start + i * stride] - mean;
        if (deviation == deviation) squares += deviation * deviation;
    }
    const double sd = sqrt(reduce_block<Sum>(squares) / (count - 1));
    const double scale = sd > CONSTANT_SD_TOLERANCE * fabs(mean) ? 1 / sd : 0;
    BLOCK_FOR(i, length) z_scores[start + i * stride] = (stack[start + i * stride] - mean) * scale;
}

KERNEL standardize_vectors_32(const float* stack, i64 length, i64 stride, float* z_scores) {
    standardize_vector(stack, length, stride, z_scores);
}

KERNEL standardize_vectors_64(const double* stack, i64 length, i64 stride, float* z_scores) {
    standardize_vector(stack, length, stride, z_scores);
}

// Four adjacent columns, which one instruction loads.
struct alignas(16) Quad {
    float values[4];
};

// A work item is four columns of one run. Within each group of runs the items are ordered by tile,
// so that the runs of a block read the same `quads_per_tile` quads of every row from the cache.
KERNEL compute_weighted_sums(
    const float* stack, i64 row_count, i64 quad_count, i64 has_missing, i64 quads_per_tile,
    const i64* run_indices, i64 run_count, const int* matrix_indices, const int* indices,
    const float* weights, const int* sizes, i64 capacity, float* scores
) {
    const unsigned tile_count =
                       (unsigned)(quad_count + quads_per_tile - 1) / (unsigned)quads_per_tile,
                   tile_width = (unsigned)quads_per_tile;
    const i64 score_row =
        (i64)(blockIdx.x / tile_count) * (blockDim.x / tile_width) + threadIdx.x / tile_width;
    const i64 quad = blockIdx.x % tile_count * tile_width + threadIdx.x % tile_width;
    if (score_row >= run_count || quad >= quad_count) return;
    const i64 run = run_indices[score_row];
    const Quad* column = (const Quad*)stack + matrix_indices[run] * row_count * quad_count + quad;
    indices += run * capacity, weights += run * capacity;
    const int set_size = sizes[run];
    Quad sums = {}, observed_squares = {};
    float total_squares = 0;
    if (has_missing) {
        for (int position = 0; position < set_size; ++position) {
            const Quad loaded = column[indices[position] * quad_count];
            const float weight = weights[position];
            total_squares += weight * weight;
            for (int i = 0; i < 4; ++i)
                if (loaded.values[i] == loaded.values[i])
                    sums.values[i] += loaded.values[i] * weight,
                        observed_squares.values[i] += weight * weight;
        }
        for (int i = 0; i < 4; ++i)
            sums.values[i] =
                observed_squares.values[i] > 0
                    ? sums.values[i] * sqrtf(total_squares / observed_squares.values[i])
                    : get_nan();
    } else {
#pragma unroll 8
        for (int position = 0; position < set_size; ++position) {
            const Quad loaded = column[indices[position] * quad_count];
            for (int i = 0; i < 4; ++i) sums.values[i] += loaded.values[i] * weights[position];
        }
    }
    ((Quad*)scores)[score_row * quad_count + quad] = sums;
}

// A work item is one column of one run. The median is found by bisection on the ranks; a missing
// value has the rank `row_count`.
KERNEL compute_medians(
    i64 item_count, const float* sorted_values, const int* ranks, i64 row_count, i64 column_count,
    const i64* run_indices, const int* matrix_indices, const int* indices, const float* weights,
    const int* sizes, i64 capacity, float* scores
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 run = run_indices[item / column_count];
    const i64 origin = matrix_indices[run] * row_count * column_count + item % column_count;
    const int* column = ranks + origin;
    const int* row_indices = indices + run * capacity;
    const int set_size = sizes[run];

    int observed_count = 0;
    for (int position = 0; position < set_size; ++position)
        observed_count += column[row_indices[position] * column_count] < row_count;
    if (observed_count == 0) {
        scores[item] = get_nan();
        return;
    }
    int step = 1;
    while (2 * (i64)step < row_count) step *= 2;
    int lower = 0;
    for (; step > 0; step /= 2) {
        const int candidate = lower + step;
        int below_count = 0;
        for (int position = 0; position < set_size; ++position)
            below_count += column[row_indices[position] * column_count] < candidate;
        if (2 * below_count < observed_count) lower = candidate;
    }
    int upper = observed_count % 2 ? lower : (int)row_count;
    for (int position = 0; position < set_size && upper != lower; ++position) {
        const int rank = column[row_indices[position] * column_count];
        if (rank > lower && rank < upper) upper = rank;
    }
    scores[item] = 0.5f * (sorted_values[origin + lower * column_count] +
                           sorted_values[origin + upper * column_count]);
}

constexpr int SCORES_PER_THREAD = 8;

// A block processes one run. The selected scores are compacted to the front of the run's row of
// `scores`.
KERNEL apply_threshold_rule(
    float* scores, i64 column_count, i64 stride, const float* threshold, const i8* side,
    const float* scale, i64 weighting, const i64* run_indices, int* indices, float* weights,
    i64 capacity, int* sizes, float* l1_norms, u64* hashes, float* changes
) {
    BLOCK_ITEM(item);
    const i64 run = run_indices[item];
    float* run_scores = scores + item * stride;
    indices += run * capacity, weights += run * capacity;

    const double origin = run_scores[0] == run_scores[0] ? run_scores[0] : 0;
    double sum = 0, squares = 0;
    int count = 0;
#pragma unroll 4
    BLOCK_FOR(i, column_count) {
        const double deviation = run_scores[i] - origin;
        if (deviation == deviation) ++count, sum += deviation, squares += deviation * deviation;
    }
    count = reduce_block<Sum>(count), sum = reduce_block<Sum>(sum),
    squares = reduce_block<Sum>(squares);
    const double sd = sqrt(fmax(squares - sum * sum / count, 0.0) / (count - 1));
    const double radius = threshold[item] * (scale[item] == scale[item] ? scale[item] : sd);
    const float low = side[item] > 0 ? get_nan() : origin + sum / count - radius;
    const float high = side[item] < 0 ? get_nan() : origin + sum / count + radius;

    int size = 0;
    float max_magnitude = 1e-30f;
    for (i64 chunk_start = 0; chunk_start < column_count;
         chunk_start += SCORES_PER_THREAD * BLOCK_SIZE) {
        const int first_column = (int)chunk_start + SCORES_PER_THREAD * THREAD_INDEX;
        float values[SCORES_PER_THREAD];
        int selected_count = 0;
        for (int i = 0; i < SCORES_PER_THREAD; ++i) {
            values[i] = first_column + i < column_count ? run_scores[first_column + i] : get_nan();
            selected_count += values[i] < low || values[i] > high;
        }
        int position = size + scan_block<Sum>(selected_count) - selected_count;
        size += reduce_block<Sum>(selected_count);
        __syncthreads();
        for (int i = 0; i < SCORES_PER_THREAD; ++i) {
            if (!(values[i] < low || values[i] > high)) continue;
            max_magnitude = fmaxf(max_magnitude, fabsf(values[i]));
            indices[position] = first_column + i, run_scores[position++] = values[i];
        }
    }
    max_magnitude = reduce_block<Max>(max_magnitude);
    __syncthreads();

    float l1_norm = 0, max_change = 0;
    u64 set_hash = 0;
    BLOCK_FOR(position, size) {
        const float normalized = run_scores[position] / max_magnitude;
        const float weight = weighting == UNIT     ? 1
                             : weighting == SIGNED ? normalized
                                                   : fabsf(normalized);
        max_change = fmaxf(max_change, fabsf(weight - weights[position]));
        weights[position] = weight;
        l1_norm += fabsf(weight);
        const unsigned code = (2U * indices[position] + 1 + (weight < 0)) * HASH_MULTIPLIER;
        set_hash += (u64)code * (code ^ (code >> 15));
    }
    l1_norm = reduce_block<Sum>(l1_norm), max_change = reduce_block<Max>(max_change),
    set_hash = reduce_block<Sum>(set_hash);
    if (THREAD_INDEX == 0)
        sizes[run] = size, l1_norms[run] = l1_norm, hashes[run] = set_hash,
        changes[item] = max_change;
}

// A work item is one column of one run's submatrix, including the padding.
KERNEL sum_columns(
    i64 item_count, const float* stack, i64 row_count, i64 column_count, const int* matrix_indices,
    const int* row_indices, const float* row_weights, const int* row_set_sizes, i64 row_capacity,
    const int* column_indices, const int* column_set_sizes, i64 column_capacity, float* sums,
    int* observed_counts
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 run = item / column_capacity;
    float sum = 0;
    int observed_count = 0;
    if (item % column_capacity < column_set_sizes[run]) {
        const float* column =
            stack + matrix_indices[run] * row_count * column_count + column_indices[item];
        for (i64 position = run * row_capacity; position < run * row_capacity + row_set_sizes[run];
             ++position) {
            const float value = column[row_indices[position] * column_count];
            if (value == value) {
                sum += row_weights[position] < 0 ? -value : value;
                ++observed_count;
            }
        }
    }
    sums[item] = sum;
    observed_counts[item] = observed_count;
}
