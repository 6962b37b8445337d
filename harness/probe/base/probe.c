#include "probe/base/probe.h"

#include <stdarg.h>

struct probe probe;
_Thread_local struct probe_thread self;

int probe_open(int flags, const char *name_format, ...)
{
    char path[sizeof probe.folder + 64], *name = stpcpy(stpcpy(path, probe.folder), "/");
    va_list args;
    va_start(args, name_format);
    vsnprintf(name, (size_t)(path + sizeof path - name), name_format, args);
    va_end(args);
    return open(path, flags | O_CLOEXEC, 0600);
}

bool probe_read_instructions(void)
{
    int fd = probe_open(O_RDONLY, INSTRUCTIONS_FILE);
    if (fd < 0)
        return false;
    bool whole = read(fd, &probe.instructions, sizeof probe.instructions) == sizeof probe.instructions;
    close(fd);
    return whole && probe.instructions.magic == PROTOCOL_MAGIC;
}

void probe_note_limit(enum limit limit)
{
    /* Hooks may reach a limit at every call, and writing each time would make their threads contend. */
    if (probe.state && !(LOAD(probe.state->header.limits) & LIMIT_BIT(limit)))
        __atomic_or_fetch(&probe.state->header.limits, LIMIT_BIT(limit), __ATOMIC_RELAXED);
}

bool probe_within(size_t wanted, size_t most, enum limit limit)
{
    if (wanted > most)
        probe_note_limit(limit);
    return wanted <= most;
}

size_t probe_cap(size_t wanted, size_t most, enum limit limit)
{
    return probe_within(wanted, most, limit) ? wanted : most;
}

void probe_save_coverage(void)
{
#ifdef GILROY_COVERAGE
    void __gcov_dump(void);
    self.busy++;
    __gcov_dump();
    self.busy--;
#endif
}

void probe_exit(int status)
{
    probe_save_coverage();
    libc()->_exit(status);
    __builtin_unreachable();
}
