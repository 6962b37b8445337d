/* device.h: fails device allocations at the CUDA driver.
 * Frameworks link the CUDA runtime statically, and it fetches the driver's functions with dlsym and
 * cuGetProcAddress. So the hooks are handed out there, and no CUDA header or library is needed. */
#ifndef GILROY_PROBE_HOOKS_DEVICE_H
#define GILROY_PROBE_HOOKS_DEVICE_H

#include <stdbool.h>

bool device_is_hooked(const char *name);
/* The hook for the function of that name, or NULL. `real` is the driver's, or NULL to have it looked up. */
void *device_hook_for(const char *name, void *real);

#endif
