/* Runs CUDA kernels as plain C++. Blocks run one after another. A block's threads are coroutines that
 * take turns from barrier to barrier, so a missing barrier gives a wrong answer. */
#ifndef EMULATOR_RUNTIME_H
#define EMULATOR_RUNTIME_H

#include <ucontext.h>

#include "cuda_runtime_api.h"

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static

struct dim3 {
    unsigned x, y, z;
};

struct alignas(16) float4 {
    float x, y, z, w;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

static dim3 blockDim, blockIdx, threadIdx;

namespace emulator
{
constexpr unsigned MAX_THREADS = 1024;

static struct {
    ucontext_t context;
    bool finished;
    float offered;
    char stack[32 << 10];
} threads[MAX_THREADS];

static ucontext_t block_context;
static void (*body)(const void *closure);
static const void *closure;

static void run_thread()
{
    body(closure);
    threads[threadIdx.x].finished = true;
}

static void prepare_thread(unsigned index)
{
    auto &thread = threads[index];
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack, 0, sizeof thread.stack};
    thread.context.uc_link = &block_context;
    makecontext(&thread.context, run_thread, 0);
    thread.finished = false;
}

static void run_block()
{
    for (unsigned i = 0; i < blockDim.x; i++)
        prepare_thread(i);
    for (bool running = true; running;) {
        running = false;
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
            if (!threads[threadIdx.x].finished) {
                swapcontext(&block_context, &threads[threadIdx.x].context);
                running = true;
            }
    }
}
} // namespace emulator

static void __syncthreads()
{
    swapcontext(&emulator::threads[threadIdx.x].context, &emulator::block_context);
}

static float __shfl_xor_sync(unsigned, float value, int distance)
{
    emulator::threads[threadIdx.x].offered = value;
    __syncthreads();
    value = emulator::threads[threadIdx.x ^ (unsigned)distance].offered;
    __syncthreads();
    return value;
}

template <typename Kernel, typename... Arguments>
static cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, Kernel kernel,
                                      const Arguments &...arguments)
{
    if (config->gridDim.x == 0 || config->blockDim.x > emulator::MAX_THREADS)
        return cudaErrorInvalidConfiguration;
    auto call = [&] { kernel(arguments...); };
    emulator::closure = &call;
    emulator::body = [](const void *closure) { (*static_cast<const decltype(call) *>(closure))(); };
    blockDim = config->blockDim;
    for (blockIdx.x = 0; blockIdx.x < config->gridDim.x; blockIdx.x++)
        emulator::run_block();
    emulator::closure = nullptr;
    return cudaSuccess;
}

#endif
