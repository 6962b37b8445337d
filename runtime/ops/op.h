/* Operators. Each is a constant `struct op` and a function that pairs it with its attributes. */
#ifndef REFERENCE_OP_H
#define REFERENCE_OP_H

#include "core/tensor.h"
#include "ops/attrs.h"

#define MAX_INPUTS 3

/* What an operator makes of its attributes and of its inputs' shapes. */
struct plan {
    struct shape shape; /* starts as that of the first input */
    struct params params;
    size_t workspace_bytes;
};

struct op {
    /* Checks the call. An optional input that was left out has a NULL shape. */
    bool (*plan)(const struct attrs *attrs, const struct shape *const in[MAX_INPUTS], struct plan *plan,
                 struct error *error);
    enum kernel forward;
    enum kernel gradients[MAX_INPUTS];
};

/* The attributes `device` and `memory_format` place the result; without them it follows the first input. */
struct call {
    const struct op *op;
    struct attrs attrs;
};

struct pair {
    int y, x;
};

struct call call_uniform(const struct shape *shape, uint64_t seed, float low, float high, enum device device);
struct call call_copy(enum device device, enum memory_format format);
struct call call_add(double alpha);
struct call call_silu(void);
struct call call_clamp(float low, float high);
struct call call_concat(int axis);
struct call call_conv(const struct tensor *weight, struct pair stride, struct pair padding,
                      enum memory_format format);
struct call call_group_norm(int groups, double epsilon);
struct call call_upsample(const struct shape *input, struct pair size, bool bilinear, bool align_corners);

extern const struct op conv_op;

bool op_plan(const struct call *call, const struct shape *const in[MAX_INPUTS], struct plan *plan,
             struct error *error);

/* The rest return a new reference to a future value, and leave the caller its references to the inputs. */
struct tensor *op_apply(struct call call, struct tensor *input, struct tensor *other, struct tensor *bias,
                        struct error *error);

/* A dense copy, on any device. */
struct tensor *op_copy(struct tensor *input, enum device device, enum memory_format format,
                       struct error *error);

#endif
