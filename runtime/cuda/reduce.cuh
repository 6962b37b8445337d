/* Kernels with a block for each sum. They use no atomics, so results repeat bit for bit. */
#ifndef REFERENCE_REDUCE_CUH
#define REFERENCE_REDUCE_CUH

#include "cuda/grid.cuh"
#include "kernels/norm.h"

/* There are few groups, and they are large, so each gets as many threads as a block can have. */
constexpr int GROUP_BLOCK = 1024;

static __device__ float warp_sum(float value)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffffU, value, distance);
    return value;
}

/* Every thread of the block calls this, and every one gets the sum. */
static __device__ float block_sum(float value)
{
    __shared__ float partial[WARP];
    unsigned lane = threadIdx.x % WARP;
    value = warp_sum(value);
    __syncthreads(); /* the call before may still be reading */
    if (lane == 0)
        partial[threadIdx.x / WARP] = value;
    __syncthreads();
    return warp_sum(lane < blockDim.x / WARP ? partial[lane] : 0.0F);
}

typedef float term_function(const launch *l, point at, int n, int y, int x);

template <term_function Term> __global__ void __launch_bounds__(BLOCK) sum_kernel(LAUNCH_PARAMETER l)
{
    point at = nth_point(blockIdx.x, l.out.size, has_channels_innermost(l.out));
    const int *size = l.in[GRADIENT].size;
    int pixels[AXES] = {size[AXIS_N], 1, size[AXIS_H], size[AXIS_W]};
    float sum = 0.0F;
    for (int i = (int)threadIdx.x, count = element_count(pixels); i < count; i += BLOCK) {
        point pixel = nth_point((unsigned)i, pixels, false);
        sum += Term(&l, at, pixel.n, pixel.y, pixel.x);
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        l.out.data[blockIdx.x] = sum;
}

template <term_function Term> static cudaError_t start_sum(const launch &l, cudaStream_t stream)
{
    return start(sum_kernel<Term>, element_count(l.out.size), BLOCK, stream, l);
}

static __global__ void __launch_bounds__(GROUP_BLOCK) group_stats_kernel(LAUNCH_PARAMETER l)
{
    const view &in = l.in[INPUT];
    int group[AXES] = {1, norm_group_channels(&l), in.size[AXIS_H], in.size[AXIS_W]};
    int count = element_count(group);
    unsigned n = blockIdx.x;
    int first_channel = take_digit(&n, l.params.groups) * group[AXIS_C];
    group_stats stats = {};
    for (int moment = 0; moment < norm_moments(&l); moment++) {
        float sum = 0.0F;
        for (int i = (int)threadIdx.x; i < count; i += GROUP_BLOCK) {
            point at = nth_point((unsigned)i, group, has_channels_innermost(in));
            sum += norm_moment_term(&l, moment, &stats, point_of((int)n, first_channel + at.c, at.y, at.x));
        }
        norm_moment_store(&l, moment, &stats, block_sum(sum) / (float)count);
    }
    if (threadIdx.x == 0)
        static_cast<group_stats *>(l.workspace)[blockIdx.x] = stats;
}

static cudaError_t start_group_stats(const launch &l, cudaStream_t stream)
{
    return start(group_stats_kernel, (int64_t)l.in[INPUT].size[AXIS_N] * l.params.groups, GROUP_BLOCK, stream,
                 l);
}

#endif
