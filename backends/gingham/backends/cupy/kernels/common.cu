// Definitions that all kernels use. Every scalar kernel argument is 64 bits wide, and `load_source`
// in launcher.py defines the constants.
//
// A work item is processed either by one thread (ITEM_OR_RETURN) or cooperatively by one thread
// block (BLOCK_ITEM). In a host build BLOCK_SIZE is 1, so every kernel also compiles and runs on
// the CPU.

typedef signed char i8;
typedef long long i64;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void

#define ITEM_OR_RETURN(item, count)                              \
    const i64 item = (i64)blockIdx.x * blockDim.x + threadIdx.x; \
    if (item >= (count)) return

#define BLOCK_ITEM(item)         \
    const i64 item = blockIdx.x; \
    if (THREAD_INDEX >= BLOCK_SIZE) return

#define BLOCK_FOR(i, count) for (int i = THREAD_INDEX; i < (count); i += BLOCK_SIZE)
#define THREAD_INDEX ((int)threadIdx.x)

__device__ inline float get_nan() { return __int_as_float(0x7fc00000); }

struct Sum {
    template <typename T> __device__ T operator()(T a, T b) const { return a + b; }
};
struct Max {
    template <typename T> __device__ T operator()(T a, T b) const { return a > b ? a : b; }
};
struct Min {
    template <typename T> __device__ T operator()(T a, T b) const { return a < b ? a : b; }
};

// All threads of a block must call `reduce_block` and `scan_block` together. Neither function
// guarantees a barrier.
#ifdef __CUDA_ARCH__
#define BLOCK_SIZE ((int)blockDim.x)
#define FULL_WARP_MASK 0xffffffffU

// Return the `value` of the last lane of each warp, in shared memory.
template <typename T> __device__ const T* gather_warp_values(T value) {
    __shared__ T values[32];
    __syncthreads();
    if (THREAD_INDEX % 32 == 31) values[THREAD_INDEX / 32] = value;
    __syncthreads();
    return values;
}

// Combine the `value` of all threads in the block, and return the result to every thread.
template <typename Operation, typename T> __device__ T reduce_block(T value) {
    for (int step = 16; step; step /= 2)
        value = Operation()(value, __shfl_xor_sync(FULL_WARP_MASK, value, step));
    if (BLOCK_SIZE == 32) return value;
    const T* values = gather_warp_values(value);
    value = values[0];
    for (int warp = 1; warp < BLOCK_SIZE / 32; ++warp) value = Operation()(value, values[warp]);
    return value;
}

// Inclusive scan: combine the `value` of this thread and of all threads with a lower index.
template <typename Operation, typename T> __device__ T scan_block(T value) {
    for (int step = 1; step < 32; step *= 2) {
        const T previous = __shfl_up_sync(FULL_WARP_MASK, value, step);
        if (THREAD_INDEX % 32 >= step) value = Operation()(previous, value);
    }
    if (BLOCK_SIZE == 32) return value;
    const T* values = gather_warp_values(value);
    for (int warp = 0; warp < THREAD_INDEX / 32; ++warp) value = Operation()(values[warp], value);
    return value;
}
#else
#define BLOCK_SIZE 1
template <typename Operation, typename T> T reduce_block(T value) { return value; }
template <typename Operation, typename T> T scan_block(T value) { return value; }
#endif
