/* The seam between the runtime and a device: memory, kernels and ordering. */
#ifndef REFERENCE_BACKEND_H
#define REFERENCE_BACKEND_H

#include <stdint.h>

#include "core/error.h"
#include "kernels/launch.h"

enum device { DEVICE_CPU, DEVICE_CUDA, DEVICE_COUNT };

struct backend {
    const char *name;
    const char *(*unavailable)(void); /* NULL, or why this device can't be used here */
    /* NULL when memory has run out; or with `error` set, when the device can give none at all. */
    void *(*allocate)(size_t bytes, struct error *error);
    void (*release)(void *data);

    /* Called on the scheduler thread. Kernels run in order, and may still be running on return. */
    bool (*launch)(const struct launch *launch, struct error *error);

    /* The rest is NULL for the host, whose kernels have finished when `launch` returns. */
    bool (*upload)(void *device, const void *host, size_t bytes, struct error *error);
    bool (*download)(void *host, const void *device, size_t bytes, struct error *error);
    bool (*synchronize)(struct error *error); /* waits for the kernels launched so far */
    bool (*hand_over)(intptr_t stream,
                      struct error *error); /* makes another library's stream wait for them */
    bool (*own_stream)(intptr_t *stream, struct error *error);
    void (*quiesce)(void); /* waits for every library's work on the device */
};

extern const struct backend cpu_backend, cuda_backend;

const struct backend *backend_of(enum device device);
bool backend_check(enum device device, struct error *error);

#endif
