/* The CUDA back end, on the first GPU. All kernels share one stream, so the caching allocator may
 * hand a block out again while its last reader is still queued. Events order that stream with the
 * host and with other libraries' streams. Nothing touches the driver until a tensor needs it. */
#include "core/backend.h"

#include <stdatomic.h>

#include "cuda/kernels.h"

enum { GPU = 0 };

static _Atomic(cudaStream_t) compute_stream;

static bool check(cudaError_t code, const char *action, struct error *error)
{
    if (code == cudaSuccess)
        return true;
    (void)cudaGetLastError();
    return error_set(error, code == cudaErrorMemoryAllocation ? ERROR_MEMORY : ERROR_RUNTIME,
                     "cuda: cannot %s: %s", action, cudaGetErrorString(code));
}

/* A Python thread may have selected another GPU for another library, and must get it back. */
static int enter_gpu(void)
{
    int previous = GPU;
    if (cudaGetDevice(&previous) == cudaSuccess && previous != GPU)
        (void)cudaSetDevice(GPU);
    return previous;
}

static void leave_gpu(int previous)
{
    if (previous != GPU)
        (void)cudaSetDevice(previous);
}

/* Returns NULL after a failure, which the next call does not remember. */
static cudaStream_t get_stream(struct error *error)
{
    cudaStream_t stream = atomic_load(&compute_stream), ours = NULL;
    if (stream)
        return stream;
    int previous = enter_gpu();
    if (check(cudaStreamCreateWithFlags(&ours, cudaStreamNonBlocking), "create a stream", error)) {
        if (atomic_compare_exchange_strong(&compute_stream, &stream, ours))
            stream = ours;
        else
            (void)cudaStreamDestroy(ours);
    }
    leave_gpu(previous);
    return stream;
}

/* Makes a stream, or with NULL the calling thread, wait for the kernels queued so far. Unlike
 * synchronising the stream, an event lets the thread sleep, and ignores kernels queued later. */
static bool await_kernels(const cudaStream_t *waiter, struct error *error)
{
    cudaStream_t stream = get_stream(error);
    if (!stream)
        return false;
    int previous = enter_gpu();
    cudaEvent_t event;
    cudaError_t code = cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync);
    if (code == cudaSuccess) {
        code = cudaEventRecord(event, stream);
        if (code == cudaSuccess)
            code = waiter ? cudaStreamWaitEvent(*waiter, event, 0) : cudaEventSynchronize(event);
        (void)cudaEventDestroy(event);
    }
    leave_gpu(previous);
    return check(code, "wait for the kernels", error);
}

static bool cuda_synchronize(struct error *error)
{
    return await_kernels(NULL, error);
}

/* DLPack's numbers for the two default streams are CUDA's own handles. */
static bool cuda_hand_over(intptr_t stream, struct error *error)
{
    cudaStream_t waiter = (cudaStream_t)stream;
    return await_kernels(&waiter, error);
}

static bool cuda_own_stream(intptr_t *stream, struct error *error)
{
    *stream = (intptr_t)get_stream(error);
    return *stream != 0;
}

static void cuda_quiesce(void)
{
    int previous = enter_gpu();
    (void)cudaDeviceSynchronize();
    leave_gpu(previous);
}

/* Waits in both directions, since the host's block is not ordered with the stream. */
static bool transfer(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, struct error *error)
{
    cudaStream_t stream = get_stream(error);
    return stream && check(cudaMemcpyAsync(to, from, bytes, kind, stream), "copy", error) &&
           check(cudaStreamSynchronize(stream), "finish a copy", error);
}

static bool cuda_upload(void *device, const void *host, size_t bytes, struct error *error)
{
    return transfer(device, host, bytes, cudaMemcpyHostToDevice, error);
}

static bool cuda_download(void *host, const void *device, size_t bytes, struct error *error)
{
    return transfer(host, device, bytes, cudaMemcpyDeviceToHost, error);
}

static bool cuda_launch(const struct launch *launch, struct error *error)
{
    cudaStream_t stream = get_stream(error);
    return stream && check(cuda_enqueue(launch, stream), "launch a kernel", error);
}

/* After a kernel has faulted, every call gives that error, and freeing memory is no help. */
static void *cuda_allocate(size_t bytes, struct error *error)
{
    void *data = NULL;
    struct error why;
    if (check(cudaMalloc(&data, bytes), "allocate", &why))
        return data;
    if (why.kind != ERROR_MEMORY)
        *error = why;
    return NULL;
}

/* cudaFree waits for the kernels that may still use the block. */
static void cuda_release(void *data)
{
    int previous = enter_gpu();
    (void)cudaFree(data);
    leave_gpu(previous);
}

static const char *cuda_unavailable(void)
{
    if (atomic_load(&compute_stream))
        return NULL;
    int count = 0, driver = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
        return "no NVIDIA driver is installed";
    cudaError_t code = cudaGetDeviceCount(&count);
    return code == cudaSuccess ? NULL : cudaGetErrorString(code);
}

const struct backend cuda_backend = {
    .name = "cuda",
    .unavailable = cuda_unavailable,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .launch = cuda_launch,
    .upload = cuda_upload,
    .download = cuda_download,
    .synchronize = cuda_synchronize,
    .hand_over = cuda_hand_over,
    .own_stream = cuda_own_stream,
    .quiesce = cuda_quiesce,
};
