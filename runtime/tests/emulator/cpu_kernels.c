/* Takes the place of kernels.cu where the device's memory is the host's. */
#include "core/backend.h"
#include "cuda/kernels.h"

cudaError_t cuda_enqueue(const struct launch *l, cudaStream_t stream)
{
    (void)stream;
    struct error error;
    return cpu_backend.launch(l, &error) ? cudaSuccess : cudaErrorInvalidConfiguration;
}
