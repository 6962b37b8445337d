/* api.h: guards the C API calls that the allocator's hooks can't see, because free lists serve them, and
 * those that would crash before reaching it. Only extensions' calls come here. */
#ifndef GILROY_PROBE_HOOKS_API_H
#define GILROY_PROBE_HOOKS_API_H

/* What stands in for a function of the C API. A table of these ends with a zeroed row. */
struct hook {
    const char *name;
    void *function;
    void **real;           /* is set before the hook is first called */
    const char *real_name; /* where it is not `name` */
};

extern const struct hook api_hooks[];

#endif
