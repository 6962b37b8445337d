#include "inspect/running.h"

#include <errno.h>
#include <sys/uio.h>

#include "inspect/pause.h"
#include "process/proc.h"

enum { KEPT_PAGES = 509 };

struct running {
    struct target target;
    int tid; /* of a thread that lives, since a main thread that has ended shows no memory */
    /* Most reads are of one word, and the process waits while they are made. */
    uint64_t starts[KEPT_PAGES];
    char pages[KEPT_PAGES][CPU_PAGE];
};

/* Unlike /proc/PID/mem, this call keeps out of a device's memory. */
static bool fetch(const struct running *running, uint64_t address, void *bytes, size_t size)
{
    struct iovec ours = {bytes, size}, theirs = {(void *)(uintptr_t)address, size};
    return process_vm_readv(running->tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

static bool read_running(struct target *target, uint64_t address, void *bytes, size_t size)
{
    struct running *running = (struct running *)target;
    size_t inside = address % CPU_PAGE, slot = address / CPU_PAGE % KEPT_PAGES;
    uint64_t start = address - inside;
    if (inside + size > CPU_PAGE)
        return fetch(running, address, bytes, size);
    if (running->starts[slot] != start) {
        if (!fetch(running, start, running->pages[slot], CPU_PAGE))
            return false;
        running->starts[slot] = start;
    }
    memcpy(bytes, running->pages[slot] + inside, size);
    return true;
}

struct reading {
    struct running *running;
    void (*reader)(void *);
    void *context;
};

/* Only now, since a thread may set a handler and begin to wait for its signal at any time before. */
static void read_still(void *argument)
{
    const struct reading *reading = argument;
    reading->running->target.caught_signals = proc_caught_signals(reading->running->tid);
    reading->reader(reading->context);
}

static bool hold_running(struct target *target, void (*reader)(void *), void *context,
                         struct refusal *refusal)
{
    struct running *running = (struct running *)target;
    memset(running->starts, 0, sizeof running->starts);
    return pause_and_read(target, read_still, &(struct reading){running, reader, context}, refusal);
}

/* The first is for a process in a container, and the others for a file that has been replaced. */
static void add_paths(const struct target *target, const struct mapping *mapping, struct strings *paths)
{
    int tid = ((const struct running *)target)->tid;
    strings_add_once(paths, "/proc/%d/root%s", tid, mapping->path);
    strings_add_once(paths, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start, mapping->end);
    strings_add_once(paths, "/proc/%d/exe", tid);
}

/* The caller frees it. NULL where it can't be read. */
static char *read_entry(int tid, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", tid, name);
    char *contents = NULL;
    g_file_get_contents(path, &contents, size, NULL);
    return contents;
}

static void take_mappings(struct target *target, char *maps)
{
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        uint64_t start, end, offset;
        int path_at = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %*s %n", &start, &end, &offset,
                   &path_at) == 3 &&
            path_at)
            target_add_mapping(target, start, end, offset, line + path_at);
    }
}

static char *read_command(int tid)
{
    size_t size = 0;
    char *words = read_entry(tid, "cmdline", &size);
    for (size_t i = 0; words && i + 1 < size; i++)
        words[i] = (char)(words[i] ? words[i] : ' ');
    return words;
}

static int find_living_thread(int pid)
{
    if (proc_is_alive(pid))
        return pid;
    AUTO(numbers) tids = proc_threads(pid);
    list_foreach (tid, tids)
        if (proc_is_alive((int)tid))
            return (int)tid;
    return 0;
}

static bool take_memory(struct running *running, struct refusal *refusal)
{
    struct target *target = &running->target;
    size_t size = 0;
    g_autofree char *maps = read_entry(running->tid, "maps", NULL),
                    *auxv = read_entry(running->tid, "auxv", &size);
    if (maps && !*maps)
        return refuse_input(refusal, "process %d has no memory of its own, so no Python runs in it",
                            target->pid);
    if (!maps || !auxv)
        return pause_explain_denial(target->pid, refusal);
    take_mappings(target, maps);
    target_take_auxv(target, auxv, size);
    char byte;
    return fetch(running, target->entry, &byte, 1) || errno == EFAULT ||
           pause_explain_denial(target->pid, refusal);
}

struct target *running_open(int pid, struct refusal *refusal)
{
    static const struct target_kind kind = {true, read_running, hold_running, .add_paths = add_paths};
    struct proc_identity is = proc_identify(pid, pid);
    int tid = is.pid ? find_living_thread(is.pid) : 0;
    if (!tid) {
        refuse_input(refusal, is.pid ? "process %d has ended" : "there is no process %d", pid);
        return NULL;
    }
    struct running *running = g_new0(struct running, 1);
    running->target = (struct target){&kind, is.pid, .command = read_command(tid)};
    running->tid = tid;
    target_take_flags(&running->target, proc_flags(is.pid, is.pid));
    if (take_memory(running, refusal))
        return &running->target;
    target_close(&running->target);
    return NULL;
}
