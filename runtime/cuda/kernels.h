/* The one function of the CUDA back end that needs nvcc. */
#ifndef REFERENCE_CUDA_KERNELS_H
#define REFERENCE_CUDA_KERNELS_H

#include <cuda_runtime_api.h>

#include "kernels/launch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Queues the launch's kernels on the stream. */
cudaError_t cuda_enqueue(const struct launch *l, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
