/* What a kernel is given. Like every header of this folder, it compiles as C and as CUDA C++. */
#ifndef REFERENCE_LAUNCH_H
#define REFERENCE_LAUNCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define SHARED static __host__ __device__ __forceinline__
#else
#define SHARED static inline __attribute__((always_inline))
#endif

enum axis { AXIS_N, AXIS_C, AXIS_H, AXIS_W, AXES };

/* A gradient kernel gets the forward operands in their places, and the output's gradient last. */
enum operand { INPUT, OTHER, WEIGHT = OTHER, BIAS, GRADIENT, OPERANDS };

/* Kernels whose every output element is `float name_at(launch, point)`. */
/* clang-format off */
#define MAP_KERNELS(X) \
    X(uniform) X(copy) X(pass_grad) \
    X(add) X(add_grad_other) \
    X(silu) X(silu_grad) \
    X(clamp) X(clamp_grad) \
    X(concat) X(concat_grad_other) \
    X(upsample) X(upsample_grad) \
    X(norm) X(norm_grad_input) \
    X(conv_grad_input)
/* clang-format on */

/* Kernels whose every output element is the sum of `float name_term(launch, point, n, y, x)` over
 * the batch and the pixels of the gradient. */
#define SUM_KERNELS(X) X(bias_grad) X(conv_grad_weight) X(norm_grad_weight)

#define KERNEL_ID(name) KERNEL_##name,
enum kernel { KERNEL_conv, MAP_KERNELS(KERNEL_ID) SUM_KERNELS(KERNEL_ID) KERNEL_COUNT };

struct point {
    int n, c, y, x;
};

struct view {
    float *data; /* NULL for an absent operand */
    int size[AXES];
    int64_t stride[AXES]; /* in elements */
};

/* An operator's attributes, checked and decoded. Each kernel reads its own. */
struct params {
    uint64_t seed;
    float low, high, alpha;
    int axis;
    int stride_y, stride_x, pad_y, pad_x;
    bool weight_channels_last;
    int groups; /* nonzero when the workspace must hold each group's statistics */
    float epsilon;
    float step_y, step_x; /* source pixels for each output pixel */
    bool bilinear, align_corners;
};

struct launch {
    enum kernel kernel;
    struct params params;
    struct view out, in[OPERANDS];
    void *workspace;
};

SHARED struct point point_of(int n, int c, int y, int x)
{
    struct point point = {n, c, y, x};
    return point;
}

SHARED float *view_address(const struct view *view, struct point at)
{
    return view->data + (at.n * view->stride[AXIS_N] + at.c * view->stride[AXIS_C] +
                         at.y * view->stride[AXIS_H] + at.x * view->stride[AXIS_W]);
}

SHARED float view_at(const struct view *view, struct point at)
{
    return *view_address(view, at);
}

/* An element of an operand with one axis, or `absent` if the operand was left out. */
SHARED float vector_at(const struct view *view, int index, float absent)
{
    return view->data ? view->data[index * view->stride[AXIS_W]] : absent;
}

#endif
