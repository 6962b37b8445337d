/* Reference-counted float32 tensors. A value is computed once and the runtime never changes it. */
#ifndef REFERENCE_TENSOR_H
#define REFERENCE_TENSOR_H

#include "core/allocator.h"
#include "core/pool.h"
#include "core/shape.h"

struct op;

/* How to compute a tensor. A recorded tensor keeps its operands, and so forms the autograd tape. */
struct recipe {
    enum kernel kernel;
    struct params params;
    size_t workspace_bytes;
    struct tensor *operands[OPERANDS]; /* unused ones are NULL */
    const struct op *recorded;
};

struct tensor {
    struct job job; /* first, so that a job is its tensor; holds the reference count */
    uint64_t id;    /* greater than that of every operand */
    enum device device;
    struct shape shape;
    int64_t stride[AXES];
    enum memory_format format; /* that of results computed from it */
    struct recipe recipe;
    atomic_bool requires_grad;
    atomic_bool shared; /* another library can reach the memory */

    /* Written by the scheduler: read these only after scheduler_wait. */
    float *data;
    struct block *block;
    struct error error;

    void (*release_owner)(void *owner); /* for borrowed memory; called on any thread */
    void *owner;
    struct tensor *next_dead;
};

/* Both return a new reference. A new tensor has no value until the scheduler has run its recipe. */
struct tensor *tensor_new(enum device device, const struct shape *shape, enum memory_format format,
                          struct error *error);
struct tensor *tensor_borrow(enum device device, const struct shape *shape, const int64_t stride[AXES],
                             float *data, struct error *error);

/* Both accept NULL. */
struct tensor *tensor_retain(struct tensor *tensor);
void tensor_release(struct tensor *tensor);

size_t tensor_bytes(const struct tensor *tensor);
struct view tensor_view(const struct tensor *tensor);

#endif
