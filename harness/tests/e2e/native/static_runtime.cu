/* static_runtime.cu: linked with the static CUDA runtime, as frameworks are. */
#include <cuda_runtime.h>

extern "C" int start_runtime(void)
{
    void *block;
    return cudaMalloc(&block, 1024);
}
