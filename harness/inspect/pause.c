#include "inspect/pause.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "process/proc.h"
#include "util/clock.h"
#include "util/files.h"

#define STOP_PATIENCE 2.0

enum { LISTINGS = 8, IS_EXITING = 0x4 };

struct held {
    struct target_thread *thread;
    bool is_traced;
    int signal; /* that was on its way to it, and is handed on */
};

struct pause {
    struct target *target;
    void (*reader)(void *);
    void *context;
    GHashTable *threads; /* from each tid to its struct held */
    bool is_denied;
};

bool pause_explain_denial(int pid, struct refusal *refusal)
{
    int tracer = proc_identify(pid, pid).tracer;
    char scope[8] = "";
    file_peek("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
    if (!proc_is_alive(pid))
        return error_set(refusal->err, "process %d ended while it was being inspected", pid);
    if (tracer)
        return error_set(refusal->err,
                         "process %d is being traced by process %d. Detach that, or have it write a core",
                         pid, tracer);
    if (scope[0] == '3')
        return error_set(
            refusal->err,
            "ptrace is denied to everyone until the next boot, since kernel.yama.ptrace_scope is 3. "
            "Inspect a core of process %d instead",
            pid);
    return error_set(
        refusal->err,
        "ptrace of process %d is denied. To allow it, run gilroy with sudo; or run it as that "
        "process's user after `sysctl kernel.yama.ptrace_scope=0`. In a container, start that with "
        "--cap-add=SYS_PTRACE",
        pid);
}

/* A stop makes other calls fail with EINTR or return early: epoll_wait, a long write, a read of a socket that
 * has a time limit. */
static bool goes_on_after_stop(long call)
{
    static const long calls[] = {
        SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll,           SYS_pselect6,
        SYS_wait4, SYS_waitid,    SYS_rt_sigsuspend,   SYS_restart_syscall,
#ifdef SYS_poll
        SYS_poll,  SYS_select,    SYS_pause,
#endif
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i] == call)
            return true;
    return false;
}

/* What the kernel tells of a thread that is off the processor, without stopping it. */
static struct cpu_state peek_at(int pid, int tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/syscall", pid, tid);
    char line[256] = "", *at;
    struct cpu_state state = {.call = -1};
    if (file_peek(path, line, sizeof line) <= 0 || line[0] == 'r')
        return state;
    state.call = strtol(line, &at, 10);
    state.is_asleep = state.call >= 0;
    for (size_t i = 0; state.is_asleep && i < CPU_ARGUMENTS; i++)
        state.arguments[i] = strtoull(at, &at, 16);
    state.registers[CPU_STACK_POINTER] = strtoull(at, &at, 16);
    state.registers[CPU_INSTRUCTION_POINTER] = strtoull(at, &at, 16);
    return state;
}

static void take_hold(struct pause *pause, int tid)
{
    struct target *target = pause->target;
    struct proc_identity is = proc_identify(target->pid, tid);
    struct held *held = g_new0(struct held, 1);
    g_hash_table_insert(pause->threads, GINT_TO_POINTER(tid), held);
    if (!is.pid || is.state == 'Z' || is.state == 'X')
        return;
    struct target_thread thread = {tid, is.own_tid, .cpu = peek_at(target->pid, tid)};
    g_strlcpy(thread.name, is.name, sizeof thread.name);
    target->is_stopped |= is.state == 'T';
    bool is_left_alone = is.state != 'T' && thread.cpu.is_asleep && !goes_on_after_stop(thread.cpu.call);
    held->is_traced = !is_left_alone && ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0;
    if (held->is_traced) {
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    } else if (!is_left_alone) {
        /* One that is on its way out is refused as well. */
        pause->is_denied |=
            errno != ESRCH && !(proc_flags(target->pid, tid) & IS_EXITING) && proc_is_alive(tid);
        return;
    }
    held->thread = list_add(&target->threads, g_new(struct target_thread, 1));
    *held->thread = thread;
}

/* It is not waited for, since that would lose a signal on its way to it if gilroy were then killed. */
static void read_registers(struct held *held, double deadline)
{
    int tid = held->thread->tid;
    siginfo_t stop;
    held->thread->cpu = (struct cpu_state){.call = -1};
    while (ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop) != 0) {
        if (clock_seconds() > deadline || !proc_is_alive(tid))
            return;
        clock_sleep(0.00005);
    }
    bool is_event = stop.si_code >> 8 == PTRACE_EVENT_STOP;
    held->signal = is_event ? 0 : stop.si_signo;
    uint64_t words[CPU_KERNEL_WORDS] = {0};
    struct iovec all = {words, sizeof words};
    if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &all) != 0)
        return;
    /* It may have gone into such a call just before it was stopped. */
    if (is_event && stop.si_signo == SIGTRAP && cpu_undo_interruption(words))
        ptrace(PTRACE_SETREGSET, tid, (void *)NT_PRSTATUS, &all);
    held->thread->cpu = cpu_from_kernel(words);
}

static struct held *held_of(const struct pause *pause, int64_t tid)
{
    return g_hash_table_lookup(pause->threads, GINT_TO_POINTER((int)tid));
}

static int compare_tids(const void *left, const void *right, void *target)
{
    return target_compare_tids(target, *(const int64_t *)left, *(const int64_t *)right);
}

/* Returns whether there were any that it had not met. Until all stand still, one may start another. */
static bool hold_new_threads(struct pause *pause, double deadline)
{
    const struct target_threads *threads = &pause->target->threads;
    size_t known = threads->count;
    AUTO(numbers) tids = proc_threads(pause->target->pid);
    if (tids.count)
        qsort_r(tids.items, tids.count, sizeof *tids.items, compare_tids, pause->target);
    list_foreach (tid, tids)
        if (!held_of(pause, tid) && !pause->is_denied)
            take_hold(pause, (int)tid);
    for (size_t i = known; i < threads->count; i++)
        if (held_of(pause, threads->items[i]->tid)->is_traced)
            read_registers(held_of(pause, threads->items[i]->tid), deadline);
    return threads->count > known;
}

static void let_go(const struct held *held, int pid)
{
    struct cpu_state *then = &held->thread->cpu;
    int tid = held->thread->tid;
    if (!held->is_traced) {
        struct cpu_state now = peek_at(pid, tid);
        then->is_asleep =
            now.call == then->call && memcmp(now.registers, then->registers, sizeof now.registers) == 0;
    } else if (ptrace(PTRACE_DETACH, tid, NULL, (void *)(uintptr_t)held->signal) != 0) {
        waitpid(tid, NULL, __WALL | WNOHANG);
    }
}

static void *trace(void *argument)
{
    struct pause *pause = argument;
    double deadline = clock_seconds() + STOP_PATIENCE;
    for (int listing = 0; listing < LISTINGS && hold_new_threads(pause, deadline);)
        listing++;
    if (!pause->is_denied)
        pause->reader(pause->context);
    list_foreach (thread, pause->target->threads)
        let_go(held_of(pause, thread->tid), pause->target->pid);
    return NULL;
}

bool pause_and_read(struct target *target, void (*reader)(void *), void *context, struct refusal *refusal)
{
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct pause pause = {target, reader, context, .threads = threads};
    target_forget_threads(target);
    /* Ctrl-Z must not leave the process held for as long as gilroy is. */
    sigset_t stops, before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    /* A thread that never came to its stop can't be detached, but is let go when its tracer ends. */
    g_thread_join(g_thread_new("tracer", trace, &pause));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return (!pause.is_denied && target->threads.count) || pause_explain_denial(target->pid, refusal);
}
