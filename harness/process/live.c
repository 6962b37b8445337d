#include "process/live.h"

#include <fcntl.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/leftovers.h"
#include "process/proc.h"
#include "process/unwind.h"
#include "protocol/roles.h"
#include "util/clock.h"
#include "util/files.h"

#define SAMPLE_INTERVAL 0.04
#define QUICK_INTERVAL 0.0005
enum { QUICK_LOOKS = 16 };
#define ANSWER_PATIENCE 0.25
#define BUSY_ANSWER_PATIENCE 3.0

bool live_open(struct live_process *process, const char *folder, const char *name)
{
    *process = (struct live_process){.pid = log_pid_of_file(name), .path = path_join(folder, name)};
    process->is_root = g_str_has_prefix(name, ROOT_PREFIX);
    process->fd = process->pid > 1 ? open(process->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW) : -1;
    if (process->fd < 0)
        live_close(process);
    return process->path != NULL;
}

void live_leave(struct live_process *process)
{
    if (!process->path)
        return;
    descriptor_close(&process->fd);
    g_free(process->path);
    live_forget(process);
    *process = (struct live_process){0};
}

void live_close(struct live_process *process)
{
    if (process->path) {
        leftovers_remove(process->pid);
        unlink(process->path);
    }
    live_leave(process);
}

void live_read_header(struct live_process *process)
{
    if (pread(process->fd, &process->header, sizeof process->header, 0) != sizeof process->header)
        process->header = (struct process_header){0};
}

struct process_log *live_read_log(struct live_process *process)
{
    live_read_header(process);
    size_t size = process->header.log_used <= LOG_CAPACITY ? process->header.log_used : 0;
    unsigned char *bytes = g_malloc0(size);
    ssize_t got = pread(process->fd, bytes, size, offsetof(struct process_state, log));
    struct process_log *log = log_decode(process->pid, process->header, bytes, got > 0 ? (size_t)got : 0);
    log->is_root = process->is_root;
    return log;
}

void live_forget(struct live_process *process)
{
    for (size_t i = 0; i < SNAPSHOTS_KEPT; i++) {
        g_free(process->snapshots[i].threads);
        process->snapshots[i] = (struct snapshot){0};
    }
}

static struct thread_slot *read_slots(const struct live_process *process, size_t *count)
{
    *count = process->header.slot_count <= MAX_SLOTS ? process->header.slot_count : 0;
    struct thread_slot *slots = g_new0(struct thread_slot, *count);
    if (pread(process->fd, slots, *count * sizeof *slots, offsetof(struct process_state, slots)) < 0)
        *count = 0;
    return slots;
}

static struct thread_slot slot_of(const struct thread_slot *slots, size_t count, int tid)
{
    struct thread_slot slot = {.tid = tid};
    for (size_t i = 0; i < count; i++)
        if (slots[i].tid == tid && slots[i].role < ROLE_COUNT && slots[i].wait < WAIT_KIND_COUNT)
            slot = slots[i];
    /* The joiner can't say: the thread that it waits for may not have started yet. */
    for (size_t i = 0; slot.wait == WAIT_JOIN && i < count; i++)
        if (slots[i].tid && slots[i].handle == slot.object)
            slot.owner = slots[i].tid;
    return slot;
}

static int holder_of(const struct live_process *process, uint64_t lock)
{
    struct owned_lock bucket[OWNERS_PER_BUCKET];
    off_t at = (off_t)(offsetof(struct process_state, owners) + owners_bucket(lock) * sizeof *bucket);
    if (pread(process->fd, bucket, sizeof bucket, at) != sizeof bucket)
        return 0;
    for (size_t i = 0; i < OWNERS_PER_BUCKET; i++)
        if (bucket[i].lock == lock)
            return bucket[i].tid;
    return 0;
}

/* Such a thread sleeps on, so it can't say whom it waits for by now. */
static void find_listed_owner(const struct live_process *process, const struct thread_slot *slots,
                              size_t count, struct thread_slot *waiter)
{
    waiter->owner = waiter->wait == WAIT_PYTHON_JOIN ? 0 : holder_of(process, waiter->object);
    for (size_t i = 0; waiter->wait == WAIT_PYTHON_JOIN && waiter->object && i < count; i++)
        if (slots[i].tid && (slots[i].sentinel == waiter->object || slots[i].handle == waiter->object))
            waiter->owner = slots[i].tid;
    if (!waiter->owner && waiter->wait != WAIT_ONCE && waiter->wait != WAIT_GUARD &&
        waiter->wait != WAIT_PYMUTEX)
        waiter->wait = WAIT_SEMAPHORE;
}

/* A timer that repeats is a tick, and not a time-out. */
static bool alarm_is_due(const struct process_header *header)
{
    return header->alarm_until > clock_seconds() && header->alarm_until != UINT32_MAX;
}

/* A signal can end any wait, if there is a handler for it and something to send it. */
static bool signal_may_come(const struct live_process *process)
{
    /* The last two are the C library's own. */
    static const int ordinary[] = {SIGINT,  SIGSEGV, SIGBUS,   SIGABRT, SIGILL, SIGFPE,
                                   SIGTRAP, SIGSYS,  SIGWINCH, 32,      33};
    uint64_t caught = proc_caught_signals(process->pid) & ~(1ULL << (DUMP_SIGNAL - 1));
    for (size_t i = 0; i < COUNT_OF(ordinary); i++)
        caught &= ~(1ULL << (ordinary[i] - 1));
    AUTO(numbers) children = caught ? proc_children(process->pid) : (struct numbers){0};
    return process->header.alarm_until > clock_seconds() || proc_has_timers(process->pid) || children.count;
}

static bool may_be_blocked(const struct thread_snapshot *thread)
{
    return thread->activity == ACTIVITY_BLOCKED || thread->activity == ACTIVITY_HIDDEN ||
           thread->slot.wait == WAIT_JOIN || thread->slot.wait == WAIT_WORLD ||
           wait_graph_is_polling(&thread->slot) || roles[thread->slot.role].helper;
}

void live_look(struct live_process *process, bool whole)
{
    size_t slot_count;
    live_read_header(process);
    AUTO(numbers) tids = proc_threads(process->pid);
    struct snapshot now = {.count = MIN(tids.count, MAX_SLOTS),
                           .gil_holder = process->header.gil_holder,
                           .gil_handoffs = process->header.gil_handoffs,
                           .alarmed_thread = alarm_is_due(&process->header) ? process->pid : 0};
    now.threads = g_new0(struct thread_snapshot, now.count);
    g_autofree struct thread_slot *slots = read_slots(process, &slot_count);
    for (size_t i = 0; i < now.count; i++) {
        now.threads[i].slot = slot_of(slots, slot_count, (int)tids.items[i]);
        if (wait_graph_has_listed_owner(&now.threads[i].slot) && now.threads[i].slot.wait != WAIT_WORLD)
            find_listed_owner(process, slots, slot_count, &now.threads[i].slot);
    }
    bool all_blocked = true;
    for (size_t i = 0; i < now.count && (whole || all_blocked); i++) {
        struct thread_snapshot *thread = &now.threads[i];
        thread->is_unexplained = thread->slot.wait == WAIT_NONE &&
                                 (thread->slot.tid == now.gil_holder || process->header.is_provoked);
        process->tracing_denied |= !proc_read_thread(process->pid, thread->slot.tid, thread);
        thread->owner_elsewhere = thread->slot.wait != WAIT_NONE && thread->slot.owner > 0 &&
                                  !(wait_graph_is_polling(&thread->slot) && thread->slot.lock_is_private) &&
                                  !snapshot_thread(&now, thread->slot.owner) &&
                                  proc_is_alive(thread->slot.owner);
        all_blocked &= may_be_blocked(thread);
    }
    now.signal_may_come = all_blocked && signal_may_come(process);
    g_free(process->snapshots[SNAPSHOTS_KEPT - 1].threads);
    memmove(process->snapshots + 1, process->snapshots, (SNAPSHOTS_KEPT - 1) * sizeof now);
    process->snapshots[0] = now;
}

void live_look_into_cycle(struct live_process *process)
{
    struct live_process again = *process;
    memset(again.snapshots, 0, sizeof again.snapshots);
    bool is_proved = false, seems = wait_graph_has_polled_cycle(NULL, &process->snapshots[0]);
    for (int looks = 0; seems && !is_proved && looks < QUICK_LOOKS; looks++) {
        clock_sleep(QUICK_INTERVAL);
        live_look(&again, false);
        is_proved = wait_graph_has_polled_cycle(&process->snapshots[0], &again.snapshots[0]);
        seems = wait_graph_has_polled_cycle(NULL, &again.snapshots[0]);
    }
    if (is_proved) {
        g_free(process->snapshots[SNAPSHOTS_KEPT - 1].threads);
        process->snapshots[SNAPSHOTS_KEPT - 1] = process->snapshots[0];
        process->snapshots[0] = again.snapshots[0];
        again.snapshots[0] = (struct snapshot){0};
    }
    live_forget(&again);
}

struct cycle live_cycle(const struct live_process *process)
{
    return wait_graph_find_cycle(&process->snapshots[SNAPSHOTS_KEPT - 1], &process->snapshots[0]);
}

bool live_all_blocked(const struct live_process *process, bool trust_hidden)
{
    return wait_graph_all_blocked(&process->snapshots[SNAPSHOTS_KEPT - 1], &process->snapshots[0],
                                  trust_hidden);
}

bool process_only_waits(int pid)
{
    AUTO(numbers) tids = proc_threads(pid);
    list_foreach (tid, tids) {
        struct thread_snapshot thread = {0};
        proc_read_thread(pid, (int)tid, &thread);
        if (thread.activity != ACTIVITY_BLOCKED && thread.activity != ACTIVITY_OUTSIDE &&
            !g_str_has_prefix(thread.name, HELPER_NAME))
            return false;
    }
    return true;
}

/* Fills `silent` anew with the threads that have not answered `round` requests. Returns whether any is. */
static bool list_silent(struct live_process *process, const struct snapshot *asked, uint32_t round,
                        struct numbers *silent)
{
    size_t slot_count;
    g_autofree struct thread_slot *slots = read_slots(process, &slot_count);
    numbers_free(silent);
    for (size_t i = 0; i < asked->count; i++) {
        const struct thread_slot *before = &asked->threads[i].slot;
        if (slot_of(slots, slot_count, before->tid).dumped - before->dumped < round)
            list_add(silent, before->tid);
    }
    return silent->count;
}

static bool any_is_running(int pid, const struct numbers *tids)
{
    struct thread_snapshot thread = {0};
    for (size_t i = 0; i < tids->count && thread.activity != ACTIVITY_RUNNING; i++)
        if (syscall(SYS_tgkill, pid, (int)tids->items[i], 0) == 0)
            proc_read_thread(pid, (int)tids->items[i], &thread);
    return thread.activity == ACTIVITY_RUNNING;
}

/* Where the program has taken the handler away, the signal would kill it. */
static bool can_be_asked(const struct live_process *process)
{
    return proc_caught_signals(process->pid) >> (DUMP_SIGNAL - 1) & 1;
}

void live_ask_where(struct live_process *process)
{
    live_look(process, true);
    const struct snapshot *now = &process->snapshots[0];
    siginfo_t request = {.si_signo = DUMP_SIGNAL, .si_code = SI_QUEUE};
    if (!can_be_asked(process))
        return;
    for (size_t i = 0; i < now->count; i++) {
        const struct thread_snapshot *thread = &now->threads[i];
        bool restarts =
            thread->activity == ACTIVITY_BLOCKED || proc_call(process->pid, thread->slot.tid).restarts;
        if (restarts && !roles[thread->slot.role].helper)
            syscall(SYS_rt_tgsigqueueinfo, process->pid, thread->slot.tid, DUMP_SIGNAL, &request);
    }
}

/* Returns the threads that did not answer. */
static struct numbers ask_for_stacks(struct live_process *process, const struct snapshot *asked,
                                     uint32_t round)
{
    bool handled = can_be_asked(process);
    for (size_t i = 0; handled && i < asked->count; i++)
        syscall(SYS_tgkill, process->pid, asked->threads[i].slot.tid, DUMP_SIGNAL);
    struct numbers silent = {0};
    double began = clock_seconds();
    while (list_silent(process, asked, round, &silent) && handled) {
        /* A process that stopped itself may do so again before it has answered. */
        if (asked->threads[0].activity == ACTIVITY_STOPPED)
            kill(process->pid, SIGCONT);
        double waited = clock_seconds() - began;
        if (waited > BUSY_ANSWER_PATIENCE ||
            (waited > ANSWER_PATIENCE && !any_is_running(process->pid, &silent)))
            break;
        clock_sleep(0.0005);
    }
    return silent;
}

struct stall live_dump(struct live_process *process, int samples)
{
    struct stall stall = {.pid = process->pid,
                          .cycle = live_cycle(process),
                          .before_shutdown = process->header.stage != STAGE_SHUTDOWN};
    live_look(process, true);
    stall.snapshot = process->snapshots[0];
    process->snapshots[0] = (struct snapshot){0};
    for (size_t i = 0; i < stall.cycle.length; i++)
        if (!snapshot_thread(&stall.snapshot, stall.cycle.tids[i]))
            stall.cycle.length = 0;
    AUTO(numbers) silent = {0};
    double began = clock_seconds(), cpu_before = proc_cpu_seconds(process->pid);
    for (int round = 1; round <= samples && !silent.count; round++) {
        if (round > 1)
            clock_sleep(SAMPLE_INTERVAL);
        silent = ask_for_stacks(process, &stall.snapshot, (uint32_t)round);
    }
    /* One that has ended meanwhile has none to read. */
    double cpu_seconds = fmax(proc_cpu_seconds(process->pid) - cpu_before, 0);
    stall.busy_share = cpu_seconds / (clock_seconds() - began + 1e-9);
    bool untraceable = silent.count && !unwind_threads(&stall, &silent);
    stall.tracing_denied = process->tracing_denied || (untraceable && proc_is_alive(process->pid));
    return stall;
}
