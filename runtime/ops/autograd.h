/* The backward pass. It runs on the engine's own threads, while the caller waits. */
#ifndef REFERENCE_AUTOGRAD_H
#define REFERENCE_AUTOGRAD_H

#include "core/tensor.h"

extern struct pool autograd_pool;

struct backward {
    struct tensor *output;
    struct tensor *gradient; /* of the output; NULL means ones */
    struct tensor *const *inputs;
    size_t count;

    /* Called on a worker for each input that the output depends on. It borrows the gradient, whose
     * value may be still to come. */
    void (*ready)(void *context, size_t index, struct tensor *gradient);
    void *context;
};

/* Returns once the last call of `ready` has. After a failure, some of those may have been made. */
bool autograd_run(const struct backward *backward, struct error *error);

#endif
