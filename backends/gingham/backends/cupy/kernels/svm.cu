// Sequential minimal optimization, as in numpy/kernels/svm_smo.py. A block solves one SVM. The dual
// and the residual of a row are read and written by only one thread.

constexpr float RESIDUAL_SENTINEL = 1e38f;

// Return the lowest `row` among the threads that have the maximum, or -1 if no thread has a row.
template <typename Real> __device__ int find_argmax(Real local_max, Real block_max, int row) {
    return (int)reduce_block<Min>(local_max == block_max ? (unsigned)row : ~0U);
}

// Return the mean residual of the free rows or, without any, the midpoint of the optimal range.
template <typename Real> __device__ Real
compute_intercept(const Real* bound, const Real* dual, const Real* residual, int row_count) {
    Real bound_tolerance = 0, residual_sum = 0, max_residual = -RESIDUAL_SENTINEL,
         min_residual = RESIDUAL_SENTINEL;
    int free_count = 0;
    BLOCK_FOR(row, row_count)
        bound_tolerance = Max()(bound_tolerance, (Real)fabs(dual[row]) / SVM_BOUND_PRECISION);
    bound_tolerance = reduce_block<Max>(bound_tolerance);
    BLOCK_FOR(row, row_count) {
        const bool can_increase = dual[row] < Max()(bound[row], (Real)0) - bound_tolerance;
        const bool can_decrease = dual[row] > Min()(bound[row], (Real)0) + bound_tolerance;
        if (can_increase) max_residual = Max()(max_residual, residual[row]);
        if (can_decrease) min_residual = Min()(min_residual, residual[row]);
        if (can_increase && can_decrease) ++free_count, residual_sum += residual[row];
    }
    free_count = reduce_block<Sum>(free_count), residual_sum = reduce_block<Sum>(residual_sum);
    max_residual = reduce_block<Max>(max_residual), min_residual = reduce_block<Min>(min_residual);
    if (free_count) return residual_sum / free_count;
    const bool has_one_class =
        max_residual == -RESIDUAL_SENTINEL || min_residual == RESIDUAL_SENTINEL;
    return has_one_class ? Max()((Real)-1, Min()((Real)1, max_residual))
                         : (max_residual + min_residual) / 2;
}

template <typename Real> __device__ void solve_svm(
    const Real* grams, const Real* diagonals, int row_count, i64 problem_count, const Real* bounds,
    Real tolerance, Real* duals, Real* residuals, Real* intercepts
) {
    BLOCK_ITEM(item);
    const Real *gram = grams + item / problem_count * row_count * row_count, zero = 0;
    const Real *diagonal = diagonals + item / problem_count * row_count,
               *bound = bounds + item * row_count;
    Real *dual = duals + item * row_count, *residual = residuals + item * row_count, step = 0;
    const Real *up_gram_row = gram, *down_gram_row = gram;
    for (int iteration = 0; iteration < MAX_SVM_ITERATIONS; ++iteration) {
        Real local_max = -RESIDUAL_SENTINEL;
        int local_index = -1;
        BLOCK_FOR(row, row_count) {
            const Real updated = residual[row] -= step * (up_gram_row[row] - down_gram_row[row]);
            if (dual[row] < Max()(bound[row], zero) && updated > local_max)
                local_max = updated, local_index = row;
        }
        const Real max_residual = reduce_block<Max>(local_max);
        const int up_index = find_argmax(local_max, max_residual, local_index);
        if (up_index < 0) break;

        up_gram_row = gram + (i64)up_index * row_count;
        Real max_gain = 0, max_violation = 0, best_step = 0;
        local_index = -1;
        BLOCK_FOR(row, row_count) {
            const Real violation =
                dual[row] > Min()(bound[row], zero) ? Max()(max_residual - residual[row], zero) : 0;
            const Real curvature = diagonal[up_index] + diagonal[row] - 2 * up_gram_row[row];
            const Real unclipped_step = violation / Max()(curvature, (Real)1e-12);
            max_violation = Max()(max_violation, violation);
            if (violation * unclipped_step > max_gain)
                max_gain = violation * unclipped_step, best_step = unclipped_step,
                local_index = row;
        }
        const int down_index = find_argmax(max_gain, reduce_block<Max>(max_gain), local_index);
        if (down_index < 0 || reduce_block<Max>(max_violation) < tolerance) break;

        down_gram_row = gram + (i64)down_index * row_count;
        const bool owns_up_row = up_index % BLOCK_SIZE == THREAD_INDEX,
                   owns_down_row = local_index == down_index;
        const Real upper_bound = Max()(bound[up_index], zero),
                   lower_bound = Min()(bound[down_index], zero);
        const Real max_increase = owns_up_row ? upper_bound - dual[up_index] : RESIDUAL_SENTINEL;
        const Real max_decrease =
            owns_down_row ? dual[down_index] - lower_bound : RESIDUAL_SENTINEL;
        step = reduce_block<Min>(
            Min()(max_increase, owns_down_row ? Min()(max_decrease, best_step) : max_increase)
        );
        if (owns_up_row)
            dual[up_index] = step == max_increase ? upper_bound : dual[up_index] + step;
        if (owns_down_row)
            dual[down_index] = step == max_decrease ? lower_bound : dual[down_index] - step;
    }
    const Real intercept = compute_intercept(bound, dual, residual, row_count);
    if (THREAD_INDEX == 0) intercepts[item] = intercept;
}

KERNEL solve_svms_32(
    const float* grams, const float* diagonals, i64 row_count, i64 problem_count,
    const float* bounds, const float* tolerance, float* duals, float* residuals, float* intercepts
) {
    solve_svm(
        grams, diagonals, row_count, problem_count, bounds, *tolerance, duals, residuals, intercepts
    );
}

KERNEL solve_svms_64(
    const double* grams, const double* diagonals, i64 row_count, i64 problem_count,
    const double* bounds, const double* tolerance, double* duals, double* residuals,
    double* intercepts
) {
    solve_svm(
        grams, diagonals, row_count, problem_count, bounds, *tolerance, duals, residuals, intercepts
    );
}
