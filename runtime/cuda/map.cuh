/* Kernels with a thread for each output element, or for four where the operands allow. */
#ifndef REFERENCE_MAP_CUH
#define REFERENCE_MAP_CUH

#include "cuda/grid.cuh"

typedef float element_function(const launch *l, point at);

template <element_function Element> __global__ void __launch_bounds__(BLOCK) map_kernel(LAUNCH_PARAMETER l)
{
    int64_t index = thread_index();
    if (index < element_count(l.out.size))
        l.out.data[index] =
            Element(&l, nth_point((unsigned)index, l.out.size, has_channels_innermost(l.out)));
}

/* Runs the shared arithmetic on values in registers: the compiler dissolves the views. */
template <element_function Element>
static __device__ __forceinline__ float on_values(const launch &l, float input, float other, float gradient)
{
    launch scalars = {};
    scalars.params = l.params;
    scalars.in[INPUT].data = &input;
    scalars.in[OTHER].data = &other;
    scalars.in[GRADIENT].data = &gradient;
    return Element(&scalars, point_of(0, 0, 0, 0));
}

static __device__ float4 load_four(const view &v, int64_t index)
{
    return v.data ? reinterpret_cast<const float4 *>(v.data)[index] : float4{};
}

/* Pointwise operators are bound by memory: this form has 16-byte accesses and no divisions. */
template <element_function Element> __global__ void __launch_bounds__(BLOCK) vector_kernel(LAUNCH_PARAMETER l)
{
    int64_t index = thread_index();
    if (index >= element_count(l.out.size) / 4)
        return;
    float4 a = load_four(l.in[INPUT], index), b = load_four(l.in[OTHER], index),
           g = load_four(l.in[GRADIENT], index);
    reinterpret_cast<float4 *>(l.out.data)[index] =
        float4{on_values<Element>(l, a.x, b.x, g.x), on_values<Element>(l, a.y, b.y, g.y),
               on_values<Element>(l, a.z, b.z, g.z), on_values<Element>(l, a.w, b.w, g.w)};
}

static bool is_laid_out_like(const view &v, const view &out)
{
    for (int axis = 0; axis < AXES; axis++)
        if (v.size[axis] != out.size[axis] || (v.size[axis] > 1 && v.stride[axis] != out.stride[axis]))
            return false;
    return reinterpret_cast<uintptr_t>(v.data) % sizeof(float4) == 0;
}

static bool can_vectorise(const launch &l)
{
    for (const view &operand : l.in)
        if (operand.data && !is_laid_out_like(operand, l.out))
            return false;
    return element_count(l.out.size) % 4 == 0;
}

constexpr bool is_pointwise(kernel id)
{
    return id == KERNEL_copy || id == KERNEL_pass_grad || id == KERNEL_add || id == KERNEL_add_grad_other ||
           id == KERNEL_silu || id == KERNEL_silu_grad || id == KERNEL_clamp || id == KERNEL_clamp_grad;
}

template <kernel Id, element_function Element>
static cudaError_t start_map(const launch &l, cudaStream_t stream)
{
    int count = element_count(l.out.size);
    if constexpr (is_pointwise(Id))
        if (can_vectorise(l))
            return start(vector_kernel<Element>, divide_up(count / 4, BLOCK), BLOCK, stream, l);
    return start(map_kernel<Element>, divide_up(count, BLOCK), BLOCK, stream, l);
}

#endif
