/* redirect.h: points libraries' calls of chosen functions at hooks, by rewriting their GOT entries.
 * Preloading can't do that for Python's own functions, since an executable's symbols come first. */
#ifndef GILROY_PROBE_HOOKS_REDIRECT_H
#define GILROY_PROBE_HOOKS_REDIRECT_H

#include "probe/base/probe.h"

/* Patches the libraries loaded so far. Later ones are patched when something looks a symbol up, as Python
 * does with an extension's init function. */
void redirect_start(void);

/* Each returns the hook for the function of that name, or NULL. */
void *api_hook_for(const char *name);
void *thread_states_hook_for(const char *name);
/* `real` is the driver's function, or NULL to have it looked up. */
void *device_hook_for(const char *name, void *real);
bool device_is_hooked(const char *name);

/* A row of the tables behind those. */
struct hook {
    const char *name;
    void *function;
    void **real;
};
/* Also finds the real function. The table ends with a zeroed row. */
void *redirect_find_hook(const struct hook *hooks, const char *name);

#endif
