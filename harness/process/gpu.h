/* gpu.h: whether the CUDA driver has a device to offer. It is asked in a child, since a process that has
 * started it can't be forked, and a broken one may crash or hang. */
#ifndef GILROY_PROCESS_GPU_H
#define GILROY_PROCESS_GPU_H

#include "util/error.h"

/* "NVIDIA H100, 79.2 GiB, with a driver for CUDA 12.8", which the caller frees; or NULL, with the driver's
 * reason. `variables` are added to the child's. */
char *gpu_describe(char **variables, struct error *err);

/* The child's side: prints either, and returns its exit status. */
int gpu_answer(void);

#endif
