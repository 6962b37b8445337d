/* Starting kernels, and mapping their threads to elements. */
#ifndef REFERENCE_GRID_CUH
#define REFERENCE_GRID_CUH

#include <cuda_runtime.h>

#include "kernels/launch.h"

constexpr int WARP = 32, BLOCK = 256;

/* Kernels take the launch like this, so that pointers into it need no copy in local memory. */
#define LAUNCH_PARAMETER const __grid_constant__ launch

static __host__ __device__ int64_t divide_up(int64_t count, int size)
{
    return (count + size - 1) / size;
}

static __host__ __device__ int element_count(const int size[AXES])
{
    return size[AXIS_N] * size[AXIS_C] * size[AXIS_H] * size[AXIS_W];
}

static __device__ int64_t thread_index()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* Returns the lowest digit of `*index` in this base, and removes it. */
static __device__ int take_digit(unsigned *index, int base)
{
    int digit = (int)(*index % (unsigned)base);
    *index /= (unsigned)base;
    return digit;
}

static __device__ bool has_channels_innermost(const view &v)
{
    return v.stride[AXIS_C] == 1;
}

/* Counts in the order of memory, so that a warp's accesses coalesce in either format. */
static __device__ point nth_point(unsigned index, const int size[AXES], bool channels_innermost)
{
    point at;
    at.c = channels_innermost ? take_digit(&index, size[AXIS_C]) : 0;
    at.x = take_digit(&index, size[AXIS_W]);
    at.y = take_digit(&index, size[AXIS_H]);
    if (!channels_innermost)
        at.c = take_digit(&index, size[AXIS_C]);
    at.n = (int)index;
    return at;
}

template <typename... Parameters, typename... Arguments>
static cudaError_t start(void (*kernel)(Parameters...), int64_t blocks, int threads, cudaStream_t stream,
                         const Arguments &...arguments)
{
    cudaLaunchConfig_t config = {};
    config.gridDim.x = (unsigned)blocks;
    config.blockDim.x = (unsigned)threads;
    config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

#endif
