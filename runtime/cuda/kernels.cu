/* Every device kernel, in one translation unit, since nvcc is slow to start. */
#include "cuda/kernels.h"

#include "cuda/conv.cuh"
#include "cuda/map.cuh"
#include "cuda/reduce.cuh"
#include "kernels/pointwise.h"
#include "kernels/upsample.h"

#define MAP_ROW(name) start_map<KERNEL_##name, name##_at>,
#define SUM_ROW(name) start_sum<name##_term>,

/* In the order of `enum kernel`, which is made from the same lists. */
static cudaError_t (*const starters[KERNEL_COUNT])(const launch &, cudaStream_t) = {
    start_conv, MAP_KERNELS(MAP_ROW) SUM_KERNELS(SUM_ROW)};

cudaError_t cuda_enqueue(const launch *l, cudaStream_t stream)
{
    cudaError_t code = l->params.groups ? start_group_stats(*l, stream) : cudaSuccess;
    return code == cudaSuccess ? starters[l->kernel](*l, stream) : code;
}
