// The kernels of `BinaryPrimitives`. A `CsrBatch` is passed as offsets, indices, major_size and
// minor_size. A work item is one vector of the major axis, unless stated otherwise.

// A work item is one dimension of one vector's sum, so a warp reads adjacent values.
KERNEL sum_values(
    i64 item_count, const i64* offsets, const int* indices, i64 major_size, i64 minor_size,
    const double* values, i64 dimension_count, i64 as_mean, double* sums
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 vector = item / dimension_count,
              nonzero_count = offsets[vector + 1] - offsets[vector];
    const double* matrix_values =
        values + vector / major_size * minor_size * dimension_count + item % dimension_count;
    double sum = 0;
    for (i64 i = offsets[vector]; i < offsets[vector + 1]; ++i)
        sum += matrix_values[indices[i] * dimension_count];
    sums[item] = as_mean && nonzero_count ? sum * (1.0 / nonzero_count) : sum;
}

// A block processes one stripe of consecutive vectors of one matrix, in order. `cursors` has the
// shape (matrix_count, minor_size, stripe_count): the first pass accumulates counts in it, and the
// second pass uses it as the output positions.
KERNEL transpose_batch(
    const i64* offsets, const int* indices, i64 major_size, i64 minor_size, i64 stripe_count,
    i64 is_write_pass, i64* cursors, int* transposed_indices
) {
    BLOCK_ITEM(item);
    const i64 matrix = item / stripe_count, stripe = item % stripe_count;
    offsets += matrix * major_size, cursors += matrix * minor_size * stripe_count + stripe;
    for (i64 vector = major_size * stripe / stripe_count;
         vector < major_size * (stripe + 1) / stripe_count; ++vector) {
        BLOCK_FOR(i, offsets[vector + 1] - offsets[vector]) {
            const i64 position = cursors[indices[offsets[vector] + i] * stripe_count]++;
            if (is_write_pass) transposed_indices[position] = (int)vector;
        }
        __syncthreads();
    }
}

// A parent's index never exceeds its child's, so racing writes cannot create a cycle.
__device__ inline int find_root(const int* parents, int node) {
    while (parents[node] != node) node = parents[node];
    return node;
}

// One pass of union-find. A union that loses a race is repeated by the next launch.
KERNEL merge_components(
    i64 item_count, const i64* offsets, const int* indices, i64 major_size, i64 minor_size,
    int* labels, int* has_changed
) {
    ITEM_OR_RETURN(row, item_count);
    int* parents = labels + row / major_size * (major_size + minor_size);
    int root = find_root(parents, (int)(row % major_size));
    for (i64 i = offsets[row]; i < offsets[row + 1]; ++i) {
        const int other_root = find_root(parents, (int)major_size + indices[i]);
        if (other_root == root) continue;
        const int lower_root = root < other_root ? root : other_root;
        atomicMin(parents + (root < other_root ? other_root : root), lower_root);
        root = lower_root;
        *has_changed = 1;
    }
}

KERNEL flatten_components(i64 item_count, int* labels, i64 node_count) {
    ITEM_OR_RETURN(item, item_count);
    labels[item] = find_root(labels + item / node_count * node_count, (int)(item % node_count));
}

// A block processes the groups of BLOCK_SIZE vectors of one matrix with a stride of
// `blocks_per_matrix`.
KERNEL count_offsets(
    const i64* offsets, const int* indices, i64 major_size, i64 minor_size, i64 blocks_per_matrix,
    const double* coordinates, const double* all_minor_coordinates, u64* counts
) {
    BLOCK_ITEM(item);
    __shared__ unsigned histogram[OFFSET_BIN_COUNT];
    BLOCK_FOR(bin, OFFSET_BIN_COUNT) histogram[bin] = 0;
    __syncthreads();
    const i64 matrix = item / blocks_per_matrix, end = (matrix + 1) * major_size;
    const double* minor_coordinates = all_minor_coordinates + matrix * minor_size;
    for (i64 vector = matrix * major_size + item % blocks_per_matrix * BLOCK_SIZE + THREAD_INDEX;
         vector < end; vector += blocks_per_matrix * BLOCK_SIZE)
        for (i64 i = offsets[vector]; i < offsets[vector + 1]; ++i) {
            const float offset = (float)fabs(coordinates[vector] - minor_coordinates[indices[i]]);
            const int code = (__float_as_int(offset) >> OFFSET_SHIFT) - FIRST_OFFSET_CODE;
            atomicAdd(
                histogram + (code < 0                  ? 0
                             : code < OFFSET_BIN_COUNT ? code
                                                       : OFFSET_BIN_COUNT - 1),
                1U
            );
        }
    __syncthreads();
    BLOCK_FOR(bin, OFFSET_BIN_COUNT)
        atomicAdd(counts + matrix * OFFSET_BIN_COUNT + bin, (u64)histogram[bin]);
}

__device__ inline i64 count_nearby(
    const int* vector_indices, i64 nonzero_count, const double* minor_coordinates, double center,
    double radius
) {
    i64 nearby_count = 0;
    for (i64 i = 0; i < nonzero_count; ++i)
        nearby_count += fabs(minor_coordinates[vector_indices[i]] - center) < radius;
    return nearby_count;
}

__device__ inline double choose_window_center(
    const int* vector_indices, i64 nonzero_count, const double* minor_coordinates, double center,
    double radius, i64 iteration
) {
    i64 max_count = count_nearby(vector_indices, nonzero_count, minor_coordinates, center, radius);
    const int candidate_count = 2 * max_count < nonzero_count ? CANDIDATE_CENTER_COUNT : 0;
    for (int candidate = 0; candidate < candidate_count; ++candidate) {
        const double coordinate = minor_coordinates
            [vector_indices[(CANDIDATE_CENTER_COUNT * iteration + candidate) % nonzero_count]];
        const i64 nearby_count =
            count_nearby(vector_indices, nonzero_count, minor_coordinates, coordinate, radius);
        if (nearby_count > max_count) {
            max_count = nearby_count;
            center = coordinate;
        }
    }
    return center;
}

KERNEL estimate_coordinates(
    i64 item_count, const i64* offsets, const int* indices, i64 major_size, i64 minor_size,
    const double* coordinates, const double* all_minor_coordinates, const float* tables,
    const i64* table_indices, const double* spans, i64 iteration, double* estimates
) {
    ITEM_OR_RETURN(vector, item_count);
    const i64 matrix = vector / major_size, nonzero_count = offsets[vector + 1] - offsets[vector];
    const int* vector_indices = indices + offsets[vector];
    const double* minor_coordinates = all_minor_coordinates + matrix * minor_size;
    const float* table = tables + table_indices[matrix] * GRID_SIZE * GRID_SIZE;
    const double span = spans[matrix], scale = GRID_SIZE / span;
    const double window_start = span < 1 ? choose_window_center(
                                               vector_indices, nonzero_count, minor_coordinates,
                                               coordinates[vector], span / 4, iteration
                                           ) - span / 2
                                         : 0;

    float log_likelihoods[GRID_SIZE] = {}, max_log_likelihood = 0;
    for (i64 i = 0; i < nonzero_count; ++i) {
        const double bin = (minor_coordinates[vector_indices[i]] - window_start) * scale;
        if (bin < 0 || bin >= GRID_SIZE) continue;
        for (int j = 0; j < GRID_SIZE; ++j) log_likelihoods[j] += table[(int)bin * GRID_SIZE + j];
    }
    for (int j = 0; j < GRID_SIZE; ++j)
        max_log_likelihood = fmaxf(max_log_likelihood, log_likelihoods[j]);
    int weight_sum = 0, moment = 0;
    for (int j = 0; j < GRID_SIZE; ++j) {
        float weight = fmaxf(1 + (log_likelihoods[j] - max_log_likelihood) * 0.0625f, 0);
        for (int power = 0; power < 4; ++power) weight *= weight;
        weight_sum += (int)(weight * WEIGHT_SCALE);
        moment += (int)(weight * WEIGHT_SCALE) * j;
    }
    estimates[vector] = window_start + ((double)moment / weight_sum + 0.5) / scale;
}
