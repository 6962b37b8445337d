#include "probe/audit/open_files.h"

#include <poll.h>
#include <sys/resource.h>

#include "probe/audit/calls.h"
#include "probe/features/lines.h"

/* The kernel gives the lowest that is free, so this many past the highest is far enough to look. */
enum { DESCRIPTORS = 1 << 12, LOOK_AHEAD = 256, PASSES = 3 };

static struct pollfd polled[DESCRIPTORS];
static struct opening {
    bool open;
    int pass; /* from 1; 0 before them */
    uintptr_t entry;
    uint32_t line;
} openings[DESCRIPTORS];
static int pass, highest;

static void look(const struct native_call *call)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int count = (int)MIN(MIN((rlim_t)highest + LOOK_AHEAD, DESCRIPTORS), limit.rlim_cur);
    for (int fd = 0; fd < count; fd++)
        polled[fd] = (struct pollfd){.fd = fd};
    if (poll(polled, (nfds_t)count, 0) < 0)
        return;
    for (int fd = 0; fd < count; fd++) {
        bool open = !(polled[fd].revents & POLLNVAL);
        if (open != openings[fd].open)
            openings[fd] =
                (struct opening){open, pass, call ? call->entry : 0, call ? call->line : lines_current()};
        highest = open ? MAX(highest, fd) : highest;
    }
}

int64_t open_files_count(void)
{
    int64_t count = 0;
    for (int known = -1; known < highest; look(NULL))
        known = highest;
    for (int fd = 0; fd <= highest; fd++)
        count += openings[fd].open;
    return count;
}

static void on_line(void)
{
    look(NULL);
}

static bool on_entry(UNUSED const struct native_call *call)
{
    look(NULL);
    return false;
}

static void on_return(const struct native_call *call, UNUSED uintptr_t result)
{
    look(call);
}

static struct leak *leak_of(struct leaks *leaks, size_t first, int fd)
{
    for (struct leak *leak = leaks->items + first; leak < leaks->items + leaks->count; leak++)
        if (leak->entry == openings[fd].entry && leak->line == openings[fd].line)
            return leak;
    struct leak *leak = leaks_add(leaks);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (leak && readlink(path, leak->what, sizeof leak->what - 1) > 0 && strstr(leak->what, ":[") &&
        leak->what[0] != 'a')
        *strstr(leak->what, ":[") = '\0';
    if (leak) {
        leak->entry = openings[fd].entry;
        leak->line = openings[fd].line;
    }
    return leak;
}

void open_files_find_leaks(struct leaks *leaks, struct leak_payload all, void (*take_pass)(void),
                           void (*collect)(void))
{
    static const struct call_observer observer = {on_entry, on_return, .step = NULL};
    open_files_count();
    lines_observe(on_line);
    calls_observe(&observer);
    for (pass = 1; pass <= PASSES; pass++)
        take_pass();
    calls_observe(NULL);
    lines_observe(NULL);
    collect();
    open_files_count();

    /* One of the last pass's may be about to be closed by the next. */
    size_t first = leaks->count;
    uint64_t found = 0;
    for (int fd = 0; fd <= highest; fd++) {
        struct leak *leak = openings[fd].open && openings[fd].pass && openings[fd].pass < PASSES
                                ? leak_of(leaks, first, fd)
                                : NULL;
        if (leak) {
            leak->is.blocks++;
            found++;
        }
    }
    if (!found)
        leaks_add(leaks);
    for (struct leak *leak = leaks->items + first; leak < leaks->items + leaks->count; leak++) {
        int64_t share = found ? (int64_t)leak->is.blocks : 1;
        leak->is = all;
        for (size_t quarter = 0; quarter < QUARTERS; quarter++)
            leak->is.amounts[quarter] = all.amounts[quarter] * share / (int64_t)MAX(found, 1);
    }
}
