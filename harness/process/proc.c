#include "process/proc.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/files.h"

struct proc_text {
    char text[8192];
};

static bool peek(struct proc_text *out, int pid, int tid, const char *name)
{
    char path[96];
    if (tid)
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    else
        snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return file_peek(path, out->text, sizeof out->text) >= 0;
}

static const char *after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? at + strlen(label) : "";
}

/* The fields of `stat` count from 1, and the second is a name that may hold anything. */
static uint64_t stat_field(int pid, int number)
{
    struct proc_text stat;
    const char *at = peek(&stat, pid, 0, "stat") ? strrchr(stat.text, ')') : NULL;
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static size_t list_numbers(const char *folder, int *numbers, size_t capacity, int parent)
{
    AUTO(strings) names = folder_list(folder);
    size_t count = 0;
    for (size_t i = 0; i < names.count && count < capacity; i++) {
        int number = (int)strtol(names.items[i], NULL, 10);
        if (number > 0 && (!parent || stat_field(number, 4) == (uint64_t)parent))
            numbers[count++] = number;
    }
    return count;
}

size_t proc_threads(int pid, int *tids, size_t capacity)
{
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    return list_numbers(folder, tids, capacity, 0);
}

size_t proc_children(int pid, int *children, size_t capacity)
{
    struct proc_text list;
    /* Not every kernel lists them. */
    if (!peek(&list, getpid(), getpid(), "children"))
        return list_numbers("/proc", children, capacity, pid);
    int tids[MAX_SLOTS];
    size_t count = 0;
    for (size_t i = 0, threads = proc_threads(pid, tids, MAX_SLOTS); i < threads; i++) {
        peek(&list, pid, tids[i], "children");
        char *at = list.text;
        /* The last number of a long list may be cut short, so each must end in its space. */
        for (long child; count < capacity && (child = strtol(at, &at, 10)) > 0 && *at == ' ';)
            children[count++] = (int)child;
    }
    return count;
}

static enum activity classify_call(const char *line)
{
    char *at;
    long number = strtol(line, &at, 10);
    if (at == line || number < 0)
        return ACTIVITY_RUNNING;
    unsigned long long arguments[4];
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = strtoull(at, &at, 16);
    unsigned operation = (unsigned)arguments[1] & (unsigned)FUTEX_CMD_MASK;
    switch (number) {
    case SYS_futex:
        if (arguments[3] || (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET))
            return ACTIVITY_TIMED;
        return arguments[1] & FUTEX_PRIVATE_FLAG ? ACTIVITY_BLOCKED : ACTIVITY_OUTSIDE;
    case SYS_read:
    case SYS_recvfrom:
    case SYS_wait4:
    case SYS_waitid:
        return ACTIVITY_OUTSIDE;
    case SYS_ppoll:
        return arguments[2] ? ACTIVITY_TIMED : ACTIVITY_OUTSIDE;
#ifdef SYS_poll
    case SYS_poll:
        return (int)arguments[2] >= 0 ? ACTIVITY_TIMED : ACTIVITY_OUTSIDE;
#endif
    default:
        return ACTIVITY_TIMED;
    }
}

bool proc_read_thread(int pid, int tid, struct thread_snapshot *thread)
{
    struct proc_text status, call;
    /* The call is read first: a thread that moved on since then shows in its count of switches. */
    bool denied = !peek(&call, pid, tid, "syscall") && errno != ESRCH;
    peek(&status, pid, tid, "status");
    const char *name = after(status.text, "Name:\t");
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)strcspn(name, "\n"), name);
    thread->switches = strtoull(after(status.text, "\nvoluntary_ctxt_switches:"), NULL, 10) +
                       strtoull(after(status.text, "\nnonvoluntary_ctxt_switches:"), NULL, 10);
    char state = *after(status.text, "\nState:\t");
    if (state == 'T' || state == 't')
        thread->activity = ACTIVITY_STOPPED;
    else if (state != 'S')
        thread->activity = ACTIVITY_RUNNING;
    else
        thread->activity = denied ? ACTIVITY_HIDDEN : classify_call(call.text);
    return thread->activity != ACTIVITY_HIDDEN;
}

bool proc_is_alive(int pid)
{
    struct proc_text status;
    return peek(&status, pid, 0, "status") && !strchr("ZX", *after(status.text, "\nState:\t"));
}

uint64_t proc_caught_signals(int pid)
{
    struct proc_text status;
    peek(&status, pid, 0, "status");
    return strtoull(after(status.text, "\nSigCgt:"), NULL, 16);
}

bool proc_has_timers(int pid)
{
    struct proc_text timers;
    return peek(&timers, pid, 0, "timers") && timers.text[0];
}

uint64_t proc_resident_bytes(int pid)
{
    struct proc_text status;
    peek(&status, pid, 0, "status");
    return 1024 * (strtoull(after(status.text, "\nRssAnon:"), NULL, 10) +
                   strtoull(after(status.text, "\nRssShmem:"), NULL, 10));
}

uint64_t proc_largest_in_tree(int pid)
{
    int tree[MAX_SLOTS] = {pid};
    uint64_t largest = 0;
    for (size_t at = 0, count = 1; at < count; at++) {
        uint64_t bytes = proc_resident_bytes(tree[at]);
        largest = MAX(largest, bytes);
        count += proc_children(tree[at], tree + count, MAX_SLOTS - count);
    }
    return largest;
}

double proc_cpu_seconds(int pid)
{
    return (double)(stat_field(pid, 14) + stat_field(pid, 15)) / (double)sysconf(_SC_CLK_TCK);
}

double proc_queued_seconds(int pid)
{
    int tids[MAX_SLOTS];
    double longest = 0;
    for (size_t i = 0, count = proc_threads(pid, tids, MAX_SLOTS); i < count; i++) {
        struct proc_text times;
        peek(&times, pid, tids[i], "schedstat");
        double queued = strtod(after(times.text, " "), NULL) * 1e-9;
        longest = queued > longest ? queued : longest;
    }
    return longest;
}

uint64_t proc_oom_kills(void)
{
    struct proc_text counters;
    file_peek("/proc/vmstat", counters.text, sizeof counters.text);
    return strtoull(after(counters.text, "\noom_kill "), NULL, 10);
}
