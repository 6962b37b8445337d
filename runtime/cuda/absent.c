/* Takes the CUDA back end's place in a build without nvcc. */
#include "core/backend.h"

static const char *absent_unavailable(void)
{
    return "the runtime was built without CUDA";
}

const struct backend cuda_backend = {.name = "cuda", .unavailable = absent_unavailable};
