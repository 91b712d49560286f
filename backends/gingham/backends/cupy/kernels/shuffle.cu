// The random stream of random.py, and the Fisher-Yates shuffles that use it.

__device__ inline u64 mix_bits(u64 bits) {
    bits = (bits ^ (bits >> 30)) * FIRST_MULTIPLIER;
    bits = (bits ^ (bits >> 27)) * SECOND_MULTIPLIER;
    return bits ^ (bits >> 31);
}

// A work item is one segment of one copy. The swaps equal those of the CPU backend.
template <typename Word> __device__ void shuffle_segment(
    i64 item, Word* copies, i64 length, const i64* bounds, i64 segment_count, const u64* keys
) {
    const i64 copy = item / segment_count, segment = item % segment_count, start = bounds[segment];
    Word* values = copies + copy * length;
    for (i64 i = bounds[segment + 1] - 1; i > start; --i) {
        const u64 draw = mix_bits(keys[copy] + (u64)i * GOLDEN_GAMMA) >> 32;
        const i64 swap_index = start + (i64)((draw * (u64)(i - start + 1)) >> 32);
        const Word swapped_value = values[i];
        values[i] = values[swap_index];
        values[swap_index] = swapped_value;
    }
}

KERNEL shuffle_segments_32(
    i64 item_count, unsigned* copies, i64 length, const i64* bounds, i64 segment_count,
    const u64* keys
) {
    ITEM_OR_RETURN(item, item_count);
    shuffle_segment(item, copies, length, bounds, segment_count, keys);
}

KERNEL shuffle_segments_64(
    i64 item_count, u64* copies, i64 length, const i64* bounds, i64 segment_count, const u64* keys
) {
    ITEM_OR_RETURN(item, item_count);
    shuffle_segment(item, copies, length, bounds, segment_count, keys);
}
