// Curveball trades. A work item is one pair of vectors. The algorithm and the random draws equal
// those of numpy/kernels/curveball.py, which explains them.

__device__ inline i64 to_bounded_integer(u64 bits, i64 limit) {
    return (i64)(((bits >> 32) * limit) >> 32);
}

__device__ inline void move_ranked_bit(u64* source, u64* target, i64 rank) {
    for (; rank >= __popcll(*source & ~*target); ++source, ++target)
        rank -= __popcll(*source & ~*target);
    u64 exclusive_bits = *source & ~*target;
    for (; rank > 0; --rank) exclusive_bits &= exclusive_bits - 1;
    const u64 bit = exclusive_bits & (~exclusive_bits + 1);
    *source ^= bit;
    *target ^= bit;
}

__device__ inline bool try_move_bit(u64* source, u64* target, i64 bit_index) {
    const u64 bit = source[bit_index / 64] & ~target[bit_index / 64] & (1ULL << bit_index % 64);
    source[bit_index / 64] ^= bit;
    target[bit_index / 64] ^= bit;
    return bit != 0;
}

KERNEL trade_bits(
    i64 item_count, u64* bits, i64 major_size, i64 word_count, const int* pairs, const u64* keys
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 matrix = item / (major_size / 2), pair = item % (major_size / 2);
    u64* first = bits + (matrix * major_size + pairs[matrix * major_size + 2 * pair]) * word_count;
    u64* second =
        bits + (matrix * major_size + pairs[matrix * major_size + 2 * pair + 1]) * word_count;
    i64 first_only_count = 0, pool_size = 0;
    for (i64 word = 0; word < word_count; ++word) {
        first_only_count += __popcll(first[word] & ~second[word]);
        pool_size += __popcll(first[word] ^ second[word]);
    }
    if (first_only_count == 0 || first_only_count == pool_size) return;
    u64* smaller = 2 * first_only_count <= pool_size ? first : second;
    u64* larger = 2 * first_only_count <= pool_size ? second : first;
    const i64 quota =
        2 * first_only_count <= pool_size ? first_only_count : pool_size - first_only_count;

    u64 state = mix_bits(keys[matrix] + (u64)pair * GOLDEN_GAMMA);
    i64 precision = 1, numerator = 1, assigned_count = 0;
    for (i64 error = quota - pool_size / 2; error * error > quota + 4;
         error = quota - (pool_size * numerator >> precision))
        numerator = ((quota << (++precision + 1)) + pool_size) / (2 * pool_size);
    for (i64 word = 0; word < word_count; ++word) {
        const u64 common_bits = smaller[word] & larger[word],
                  pool_bits = smaller[word] ^ larger[word];
        u64 assigned_bits = 0;
        for (i64 digit = 0; digit < precision; ++digit) {
            const u64 random_bits = mix_bits(state += GOLDEN_GAMMA);
            assigned_bits =
                numerator >> digit & 1 ? assigned_bits | random_bits : assigned_bits & random_bits;
        }
        assigned_bits &= pool_bits;
        smaller[word] = common_bits | assigned_bits;
        larger[word] = common_bits | (pool_bits ^ assigned_bits);
        assigned_count += __popcll(assigned_bits);
    }
    u64* source = assigned_count > quota ? smaller : larger;
    u64* target = assigned_count > quota ? larger : smaller;
    const i64 source_quota = assigned_count > quota ? quota : pool_size - quota;
    for (i64 source_count = assigned_count > quota ? assigned_count : pool_size - assigned_count;
         source_count > source_quota;) {
        const u64 draw = mix_bits(state += GOLDEN_GAMMA);
        if (source_count > REJECTION_SAMPLING_THRESHOLD)
            source_count -= try_move_bit(source, target, to_bounded_integer(draw, 64 * word_count));
        else
            move_ranked_bit(source, target, to_bounded_integer(draw, source_count--));
    }
}

KERNEL trade_lists(
    i64 item_count, const i64* offsets, const int* indices, i64 major_size, i64 nonzero_count,
    const int* pairs, const u64* keys, int* traded
) {
    ITEM_OR_RETURN(item, item_count);
    const i64 matrix = item / ((major_size + 1) / 2), pair = item % ((major_size + 1) / 2);
    const int* pair_indices = pairs + matrix * major_size + 2 * pair;
    const int first = pair_indices[0], second = pair_indices[2 * pair + 1 < major_size];
    const int* old_indices = indices + matrix * nonzero_count;
    const i64 a_stop = offsets[first + 1], b_stop = offsets[second + 1];
    i64 common_count = 0;
    for (i64 a = offsets[first], b = offsets[second]; a < a_stop && b < b_stop;) {
        const int x = old_indices[a], y = old_indices[b];
        common_count += x == y;
        a += x <= y;
        b += y <= x;
    }
    i64 quota = a_stop - offsets[first] - common_count,
        pool_size = quota + b_stop - offsets[second] - common_count;
    int* a_out = traded + matrix * nonzero_count + offsets[first];
    int* b_out = traded + matrix * nonzero_count + offsets[second];
    u64 state = mix_bits(keys[matrix] + (u64)pair * GOLDEN_GAMMA);
    for (i64 a = offsets[first], b = offsets[second]; a < a_stop || b < b_stop;) {
        const int x = a < a_stop ? old_indices[a] : 0x7fffffff,
                  y = b < b_stop ? old_indices[b] : 0x7fffffff;
        a += x <= y;
        b += y <= x;
        if (x == y) {
            *a_out++ = x;
            *b_out++ = x;
        } else if (to_bounded_integer(mix_bits(state += GOLDEN_GAMMA), pool_size--) < quota) {
            *a_out++ = x < y ? x : y;
            --quota;
        } else {
            *b_out++ = x < y ? x : y;
        }
    }
}

// A work item is one vector.
KERNEL unpack_bits(
    i64 item_count, const u64* bits, i64 major_size, i64 word_count, const i64* offsets,
    i64 nonzero_count, int* indices
) {
    ITEM_OR_RETURN(vector, item_count);
    int* out = indices + vector / major_size * nonzero_count + offsets[vector % major_size];
    for (i64 word = 0; word < word_count; ++word)
        for (u64 remaining_bits = bits[vector * word_count + word]; remaining_bits;
             remaining_bits &= remaining_bits - 1)
            *out++ = (int)(64 * word) + __popcll(~remaining_bits & (remaining_bits - 1));
}
