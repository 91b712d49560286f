// Emulates a CUDA thread block with coroutines: each thread runs until its next barrier or warp
// shuffle. This is appended to `PRELUDE` of `_cupy_mock/kernels.py`, so that the code under
// `__CUDA_ARCH__` is also compiled and tested.

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <ucontext.h>

#define __CUDA_ARCH__ 900
#undef __shared__
#undef __syncthreads
#define __shared__ static
#define __syncthreads() wait_at_barrier(__LINE__)
#define __shfl_xor_sync(mask, value, step) read_from_thread(value, threadIdx.x ^ (step), __LINE__)
#define __shfl_up_sync(mask, value, step) \
    read_from_thread(value, threadIdx.x - (threadIdx.x % 32 >= (unsigned)(step)) * (step), __LINE__)

constexpr int MAX_THREADS = 1024, FINISHED = 0;
static ucontext_t scheduler, contexts[MAX_THREADS];
static char stacks[MAX_THREADS][32768];
static int barrier_lines[MAX_THREADS];
static std::function<void()> kernel;

static void wait_at_barrier(int line) {
    barrier_lines[threadIdx.x] = line;
    swapcontext(contexts + threadIdx.x, &scheduler);
}

template <typename T> T read_from_thread(T value, unsigned thread, int line) {
    static T values[MAX_THREADS];
    values[threadIdx.x] = value;
    wait_at_barrier(line);
    value = values[thread];
    wait_at_barrier(line);
    return value;
}

// Odd blocks schedule their threads in reverse, because no result may depend on the order.
static void run_block(std::function<void()> function) {
    kernel = function;
    for (unsigned thread = 0; thread < blockDim.x; ++thread) {
        getcontext(contexts + thread);
        contexts[thread].uc_stack.ss_sp = stacks[thread];
        contexts[thread].uc_stack.ss_size = sizeof stacks[thread];
        makecontext(contexts + thread, [] { kernel(), wait_at_barrier(FINISHED); }, 0);
    }
    do {
        for (unsigned i = 0; i < blockDim.x; ++i) {
            threadIdx.x = blockIdx.x % 2 ? blockDim.x - 1 - i : i;
            swapcontext(&scheduler, contexts + threadIdx.x);
        }
        for (unsigned thread = 0; thread < blockDim.x; ++thread)
            if (barrier_lines[thread] != barrier_lines[0]) {
                std::fprintf(
                    stderr, "threads wait at lines %d and %d\n", barrier_lines[0],
                    barrier_lines[thread]
                );
                std::abort();
            }
    } while (barrier_lines[0] != FINISHED);
}
