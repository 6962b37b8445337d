#include "core/backend.h"

static const struct backend *const backends[DEVICE_COUNT] = {
    [DEVICE_CPU] = &cpu_backend,
    [DEVICE_CUDA] = &cuda_backend,
};

const struct backend *backend_of(enum device device)
{
    return backends[device];
}

bool backend_check(enum device device, struct error *error)
{
    const char *reason = backends[device]->unavailable();
    return !reason ||
           error_set(error, ERROR_RUNTIME, "%s is unavailable: %s", backends[device]->name, reason);
}
