/* Stands in for CUDA's header, so that the back end's own source can be tested on the host.
 * Device memory is host memory, and every stream runs its work at once. It comes from the stand-in driver
 * that EMULATOR_DRIVER names, if any. While EMULATOR_FAULT is set, it is as if a kernel had faulted. */
#ifndef EMULATOR_RUNTIME_API_H
#define EMULATOR_RUNTIME_API_H

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    cudaSuccess,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorIllegalAddress = 700
} cudaError_t;
typedef void *cudaStream_t, *cudaEvent_t;
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum { cudaStreamNonBlocking = 1, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2 };

static inline cudaError_t emulator_succeed(const void *ignored, ...)
{
    (void)ignored;
    return cudaSuccess;
}

static inline void *emulator_driver(const char *function)
{
    const char *path = getenv("EMULATOR_DRIVER");
    return path ? dlsym(dlopen(path, RTLD_NOW), function) : NULL;
}

static inline cudaError_t cudaFree(void *data)
{
    cudaError_t (*release)(void *) = (cudaError_t(*)(void *))emulator_driver("cuMemFree_v2");
    return release ? release(data) : (free(data), cudaSuccess);
}

static inline cudaError_t cudaMalloc(void **data, size_t bytes)
{
    cudaError_t (*allocate)(void **, size_t) =
        (cudaError_t(*)(void **, size_t))emulator_driver("cuMemAlloc_v2");
    if (getenv("EMULATOR_FAULT"))
        return cudaErrorIllegalAddress;
    if (allocate)
        return allocate(data, bytes);
    if (posix_memalign(data, 256, bytes) != 0)
        return cudaErrorMemoryAllocation;
    memset(*data, 0xff, bytes); /* NaN, so that an element left unwritten shows */
    return cudaSuccess;
}

#define cudaMemcpyAsync(to, from, bytes, kind, stream) emulator_succeed(memcpy(to, from, bytes), kind, stream)
#define cudaDriverGetVersion(version) (*(version) = 1, cudaSuccess)
#define cudaGetDeviceCount(count) (*(count) = 1, cudaSuccess)
#define cudaGetDevice(device) (*(device) = 0, cudaSuccess)
#define cudaSetDevice(device) emulator_succeed(NULL, device)
#define cudaDeviceSynchronize() cudaSuccess
#define cudaGetLastError() cudaSuccess
#define cudaGetErrorString(code) "an error of the emulator"
#define cudaStreamCreateWithFlags(stream, flags) (*(stream) = (void *)"stream", cudaSuccess)
#define cudaEventCreateWithFlags(event, flags) (*(event) = (void *)"event", cudaSuccess)
#define cudaStreamDestroy emulator_succeed
#define cudaStreamSynchronize emulator_succeed
#define cudaStreamWaitEvent emulator_succeed
#define cudaEventDestroy emulator_succeed
#define cudaEventRecord emulator_succeed
#define cudaEventSynchronize emulator_succeed

#endif
