#include "process/proc.h"

#include <errno.h>
#include <linux/futex.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/files.h"

/* Returned by value, so that it lasts to the end of the expression that reads it. */
struct proc_text {
    bool readable;
    char text[8192];
};

/* One of a thread's files, or with `tid` 0 one of the whole process's. */
static struct proc_text peek(int pid, int64_t tid, const char *name)
{
    char path[96];
    if (tid)
        snprintf(path, sizeof path, "/proc/%d/task/%" PRId64 "/%s", pid, tid, name);
    else
        snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    struct proc_text file;
    file.readable = file_peek(path, file.text, sizeof file.text) >= 0;
    return file;
}

static const char *after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? at + strlen(label) : "";
}

static uint64_t number_after(const char *text, const char *label)
{
    return strtoull(after(text, label), NULL, 10);
}

/* The fields of `stat` count from 1, and the second is a name that may hold anything. */
static uint64_t stat_field(int pid, int tid, int number)
{
    struct proc_text stat = peek(pid, tid, "stat");
    const char *at = strrchr(stat.text, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static struct numbers list_numbers(const char *folder, int parent)
{
    AUTO(strings) names = folder_list(folder);
    struct numbers numbers = {0};
    list_foreach (name, names) {
        int number = (int)strtol(name, NULL, 10);
        if (number > 0 && (!parent || stat_field(number, 0, 4) == (uint64_t)parent))
            list_add(&numbers, number);
    }
    return numbers;
}

struct numbers proc_threads(int pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    return list_numbers(folder, 0);
}

struct numbers proc_children(int pid)
{
    /* Not every kernel lists them. */
    if (!peek(getpid(), getpid(), "children").readable)
        return list_numbers("/proc", pid);
    AUTO(numbers) tids = proc_threads(pid);
    struct numbers children = {0};
    list_foreach (tid, tids) {
        struct proc_text list = peek(pid, tid, "children");
        char *at = list.text;
        /* The last number of a long list may be cut short, so each must end in its space. */
        for (long child; (child = strtol(at, &at, 10)) > 0 && *at == ' ';)
            list_add(&children, child);
    }
    return children;
}

/* Only shared memory lets another process end a wait, whatever the call says. */
static bool is_in_private_memory(int pid, uint64_t address)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid), *maps = NULL;
    if (!g_file_get_contents(path, &maps, NULL, NULL))
        return false;
    for (char *line = maps, *at; *line; line = at + strspn(at, "\n")) {
        uint64_t start = strtoull(line, &at, 16), end = *at == '-' ? strtoull(at + 1, &at, 16) : 0;
        if (address >= start && address < end)
            return strnlen(at, sizeof " rwxp") == sizeof " rwxp" && at[4] == 'p';
        at = strchrnul(at, '\n');
    }
    return false;
}

/* With a `pid`, it also looks at where a futex lies, which is dear. */
static enum activity classify_call(const char *line, int pid)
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
        return arguments[1] & FUTEX_PRIVATE_FLAG || (pid && is_in_private_memory(pid, arguments[0]))
                   ? ACTIVITY_BLOCKED
                   : ACTIVITY_OUTSIDE;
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
    /* The call is read first: a thread that moved on since then shows in its count of switches. */
    struct proc_text call = peek(pid, tid, "syscall");
    bool denied = !call.readable && errno != ESRCH;
    struct proc_text status = peek(pid, tid, "status");
    const char *name = after(status.text, "Name:\t");
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)strcspn(name, "\n"), name);
    thread->switches = number_after(status.text, "\nvoluntary_ctxt_switches:") +
                       number_after(status.text, "\nnonvoluntary_ctxt_switches:");
    char state = *after(status.text, "\nState:\t");
    if (state == 'T' || state == 't')
        thread->activity = ACTIVITY_STOPPED;
    else if (state != 'S')
        thread->activity = ACTIVITY_RUNNING;
    else
        thread->activity =
            denied ? ACTIVITY_HIDDEN : classify_call(call.text, thread->is_unexplained ? pid : 0);
    return thread->activity != ACTIVITY_HIDDEN;
}

struct system_call proc_call_numbered(long number)
{
    static const struct system_call calls[] = {
        {SYS_read, "waits in read", true},          {SYS_wait4, "waits for a child", true},
        {SYS_waitid, "waits for a child", true},    {SYS_recvfrom, "waits in recv", false},
        {SYS_accept4, "waits in accept", false},    {SYS_write, "waits in write", false},
        {SYS_futex, "waits on a futex", false},     {SYS_clock_nanosleep, "sleeps", false},
        {SYS_pselect6, "waits in select", false},   {SYS_ppoll, "waits in poll", false},
        {SYS_epoll_pwait, "waits in epoll", false},
#ifdef SYS_poll
        {SYS_select, "waits in select", false},     {SYS_poll, "waits in poll", false},
        {SYS_epoll_wait, "waits in epoll", false},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return calls[i];
    return (struct system_call){-1, "waits in the kernel", false};
}

struct system_call proc_call(int pid, int tid)
{
    struct proc_text line = peek(pid, tid, "syscall");
    if (line.text[0] == 'r')
        return (struct system_call){-1, "runs", false};
    return proc_call_numbered(g_ascii_isdigit(line.text[0]) ? strtol(line.text, NULL, 10) : -1);
}

struct proc_identity proc_identify(int pid, int tid)
{
    struct proc_text status = peek(pid, tid, "status");
    struct proc_identity is = {(int)number_after(status.text, "\nTgid:"), tid,
                               (int)number_after(status.text, "\nTracerPid:"),
                               .state = *after(status.text, "\nState:\t")};
    const char *name = after(status.text, "Name:\t");
    snprintf(is.name, sizeof is.name, "%.*s", (int)strcspn(name, "\n"), name);
    /* There is a number for each namespace, and the innermost is last. */
    for (char *at = (char *)after(status.text, "\nNSpid:"); *at == '\t';)
        is.own_tid = (int)strtol(at + 1, &at, 10);
    return is;
}

uint64_t proc_flags(int pid, int tid)
{
    return stat_field(pid, tid, 9);
}

bool proc_is_alive(int pid)
{
    char state = *after(peek(pid, 0, "status").text, "\nState:\t");
    return state && state != 'Z' && state != 'X';
}

uint64_t proc_caught_signals(int pid)
{
    return strtoull(after(peek(pid, 0, "status").text, "\nSigCgt:"), NULL, 16);
}

bool proc_has_timers(int pid)
{
    return peek(pid, 0, "timers").text[0];
}

uint64_t proc_resident_bytes(int pid)
{
    struct proc_text status = peek(pid, 0, "status");
    return 1024 * (number_after(status.text, "\nRssAnon:") + number_after(status.text, "\nRssShmem:"));
}

uint64_t proc_largest_in_tree(int pid)
{
    int tree[MAX_SLOTS] = {pid}; /* bounded, since a trial can fork faster than this walks */
    uint64_t largest = 0;
    for (size_t at = 0, count = 1; at < count; at++) {
        uint64_t bytes = proc_resident_bytes(tree[at]);
        largest = MAX(largest, bytes);
        AUTO(numbers) children = proc_children(tree[at]);
        for (size_t i = 0; i < children.count && count < MAX_SLOTS; i++)
            tree[count++] = (int)children.items[i];
    }
    return largest;
}

double proc_thread_cpu_seconds(int pid, int tid)
{
    return (double)(stat_field(pid, tid, 14) + stat_field(pid, tid, 15)) / (double)sysconf(_SC_CLK_TCK);
}

double proc_cpu_seconds(int pid)
{
    return proc_thread_cpu_seconds(pid, 0);
}

double proc_queued_seconds(int pid)
{
    AUTO(numbers) tids = proc_threads(pid);
    double longest = 0;
    list_foreach (tid, tids)
        longest = fmax(longest, (double)number_after(peek(pid, tid, "schedstat").text, " ") * 1e-9);
    return longest;
}

uint64_t proc_oom_kills(void)
{
    struct proc_text counters;
    file_peek("/proc/vmstat", counters.text, sizeof counters.text);
    return number_after(counters.text, "\noom_kill ");
}
