#include "process/monitor.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/live.h"
#include "process/proc.h"
#include "process/standstill.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"

#define POLL_INTERVAL 0.01
#define ORPHAN_PATIENCE 2.0
enum {
    TAIL_BYTES = 8192,
    HANG_SAMPLES = 4,
    JOB_SIGNAL_POLLS = 25,
    SLOW_CHECK_POLLS = 5,
    BACKGROUND_POLLS = 50,
    FILES_FOR_A_POLL = 50, /* each output is a file, so a full folder is listed less often */
};
_Static_assert((int)TAIL_BYTES > MAX_KEPT_OUTPUT, "the tail holds what a finding keeps, and its colours");

struct monitor {
    const struct monitor_request *request;
    struct trial_evidence evidence;
    struct live_process root, children[MAX_WATCHED_CHILDREN];
    size_t child_count;
    struct standstill standstill;
    GString *tail; /* of its output */
    uint64_t progress, polls, next_listing;
    uint32_t stage; /* at the last progress */
    double progress_at, queued_then, child_stuck_since;
    bool ended, killed, unseen_end;
    bool has_kept_root; /* one of a command's that has nothing to tell but which Python it is */
    bool is_orphaned;   /* the command has ended, and left its server running */
    bool lives_on;      /* to serve more trials */
};

static void read_output(struct monitor *monitor, int rounds)
{
    char chunk[65536];
    int output = monitor->request->launch->output;
    for (ssize_t got; rounds-- > 0 && (got = read(output, chunk, sizeof chunk)) > 0;) {
        if (monitor->request->echo) {
            fwrite(chunk, 1, (size_t)got, stdout);
            fflush(stdout);
            standstill_end(&monitor->standstill);
        }
        g_string_append_len(monitor->tail, chunk, got);
        if (monitor->request->drive)
            drive_hear(monitor->request->drive, monitor->tail->str, monitor->tail->len);
        g_string_erase(monitor->tail, 0, MAX((gssize)monitor->tail->len - TAIL_BYTES, 0));
    }
}

static void let_go(const struct monitor *monitor, struct live_process *process)
{
    (monitor->lives_on && proc_is_alive(process->pid) ? live_leave : live_close)(process);
}

static bool has_something_to_tell(const struct monitor *monitor, const struct process_log *log)
{
    bool did_work = log_first(log, RECORD_FAULT) || log_first(log, RECORD_SITE) ||
                    log_first(log, RECORD_EXIT) || log_first(log, RECORD_REMAINS) ||
                    log_first(log, RECORD_AUDITED);
    return log_first(log, RECORD_CRASH) || log_first(log, RECORD_VIOLATION) ||
           log_first(log, RECORD_FREED_STATE) || log->pid == monitor->evidence.stall.pid ||
           (did_work && (log->is_root || monitor->request->drive)) ||
           (log->header.is_provoked && (log_first(log, RECORD_OUTPUT) || log_first(log, RECORD_ATTRIBUTES)));
}

static void retire_child(struct monitor *monitor, size_t at)
{
    struct trial_evidence *evidence = &monitor->evidence;
    struct process_log *log = live_read_log(&monitor->children[at]);
    evidence->limits |= log->incomplete ? LIMIT_BIT(LIMIT_RECORDS_LOST) : 0;
    evidence->limits |= log->is_root || monitor->request->drive
                            ? log->header.limits
                            : log->header.limits & LIMIT_BIT(LIMIT_UNKNOWN_PYTHON);
    bool is_first_root = log->is_root && log->header.stage != STAGE_STARTING && !monitor->has_kept_root;
    monitor->has_kept_root |= is_first_root;
    if (is_first_root || has_something_to_tell(monitor, log))
        list_add(&evidence->processes, log);
    else
        log_free(log);
    let_go(monitor, &monitor->children[at]);
    monitor->children[at] = monitor->children[--monitor->child_count];
}

static bool is_known(const struct monitor *monitor, const char *name)
{
    if (monitor->root.path && strcmp(path_name(monitor->root.path), name) == 0)
        return true;
    for (size_t i = 0; i < monitor->child_count; i++)
        if (strcmp(path_name(monitor->children[i].path), name) == 0)
            return true;
    return false;
}

static void find_processes(struct monitor *monitor)
{
    const char *folder = monitor->request->launch->folder;
    AUTO(strings) names = folder_list(folder);
    monitor->next_listing = monitor->polls + names.count / FILES_FOR_A_POLL;
    list_foreach (name, names) {
        bool is_root = g_str_has_prefix(name, ROOT_PREFIX), is_command = monitor->request->is_command;
        if (is_root && !monitor->root.path && (!is_command || log_pid_of_file(name) == monitor->request->pid))
            live_open(&monitor->root, folder, name);
        if (!(g_str_has_prefix(name, CHILD_PREFIX) || (is_root && is_command)) || is_known(monitor, name))
            continue;
        if (monitor->child_count == MAX_WATCHED_CHILDREN)
            monitor->evidence.limits |= LIMIT_BIT(LIMIT_WATCHED_CHILDREN);
        else if (live_open(&monitor->children[monitor->child_count], folder, name) &&
                 !proc_is_alive(monitor->children[monitor->child_count++].pid))
            retire_child(monitor, monitor->child_count - 1);
    }
}

/* A template that its trial has stopped could not report the trial's end. */
static void wake_template(const struct monitor *monitor)
{
    if (monitor->request->forked)
        kill(monitor->request->launch->pid, SIGCONT);
}

static void end_trial(struct monitor *monitor, enum ending ending)
{
    if (!monitor->killed)
        monitor->evidence.ending = ending;
    monitor->killed = true;
    kill(-monitor->request->pid, SIGKILL);
    kill(monitor->request->pid, SIGKILL);
    wake_template(monitor);
    monitor->ended |= monitor->is_orphaned;
}

static int first_stepping_thread(const struct live_process *process)
{
    const struct snapshot *now = &process->snapshots[0];
    for (size_t i = 0; i < now->count; i++)
        if (now->threads[i].slot.role == ROLE_INFERENCE)
            return now->threads[i].slot.tid;
    return process->pid;
}

static void end_in_stall(struct monitor *monitor, struct live_process *process, enum ending ending)
{
    if (monitor->request->debugged) {
        struct cycle cycle = live_cycle(process);
        if (!monitor->killed)
            syscall(SYS_tgkill, process->pid, cycle.length ? cycle.tids[0] : first_stepping_thread(process),
                    SIGTRAP);
        monitor->killed = true;
        return;
    }
    double stalled = clock_seconds() - monitor->progress_at;
    monitor->evidence.stall = live_dump(process, ending == ENDED_IN_HANG ? HANG_SAMPLES : 1);
    monitor->evidence.stall.seconds = stalled;
    end_trial(monitor, ending);
}

/* A child that waits for ever is often about to be killed, so it counts only while all the rest wait too. */
static bool family_only_waits(int pid)
{
    bool waits = process_only_waits(pid);
    AUTO(numbers) children = proc_children(pid);
    list_foreach (child, children)
        waits = waits && family_only_waits((int)child);
    return waits;
}

static bool may_wait_for_signal(const struct monitor *monitor)
{
    return monitor->request->drive && drive_is_idle(monitor->request->drive);
}

static void check_children(struct monitor *monitor)
{
    struct live_process *stuck = NULL;
    for (size_t i = monitor->child_count; i-- > 0;)
        if (!proc_is_alive(monitor->children[i].pid))
            retire_child(monitor, i);
    for (size_t i = 0; i < monitor->child_count && !monitor->killed; i++) {
        live_look(&monitor->children[i], false);
        if (live_cycle(&monitor->children[i]).length)
            end_in_stall(monitor, &monitor->children[i], ENDED_IN_DEADLOCK);
        else if (live_all_blocked(&monitor->children[i], false) && !may_wait_for_signal(monitor))
            stuck = &monitor->children[i];
    }
    if (!stuck || monitor->killed ||
        (!stuck->header.is_provoked && !family_only_waits(monitor->request->pid)))
        monitor->child_stuck_since = clock_seconds();
    else if (stuck->header.is_provoked || clock_seconds() - monitor->child_stuck_since > ORPHAN_PATIENCE)
        end_in_stall(monitor, stuck, ENDED_IN_DEADLOCK);
}

static void check_memory(struct monitor *monitor)
{
    /* Forked children share most of their pages, so each is held to the limit by itself. */
    const struct monitor_request *request = monitor->request;
    if (monitor->killed || request->debugged ||
        proc_largest_in_tree(request->launch->keeper) <= request->memory_limit)
        return;
    if (monitor->root.path && !monitor->is_orphaned &&
        proc_resident_bytes(monitor->root.pid) > request->memory_limit)
        monitor->evidence.stall = live_dump(&monitor->root, 1);
    end_trial(monitor, ENDED_OVER_MEMORY_LIMIT);
}

static bool is_out_of_time(struct monitor *monitor)
{
    const struct patience *patience = &monitor->request->patience;
    const struct process_header *header = &monitor->root.header;
    double stalled = clock_seconds() - monitor->progress_at, limit = patience->cold;
    if (header->stage == STAGE_SHUTDOWN && patience->shutdown > 0)
        limit = patience->shutdown;
    else if (header->stage != STAGE_STEPS && limit > 0)
        limit = MAX(limit, patience->outside_steps);
    else if (header->warmed == 1)
        limit = MAX(patience->slowness * monitor->evidence.longest_gap, patience->least);
    /* A time-out for steps is no limit on how long the imports take. */
    if (patience->fixed > 0 && (header->stage >= STAGE_SETUP || patience->fixed >= limit))
        return stalled > patience->fixed;
    if (limit <= 0 || stalled < limit / 4)
        return false;
    /* Time spent waiting for a processor is the machine's doing, up to a point. */
    if (monitor->queued_then < 0)
        monitor->queued_then = proc_queued_seconds(monitor->request->pid);
    return stalled > limit &&
           (stalled > 4 * limit ||
            stalled - (proc_queued_seconds(monitor->request->pid) - monitor->queued_then) > limit);
}

/* Returns whether there was any. */
static bool note_progress(struct monitor *monitor)
{
    live_read_header(&monitor->root);
    const struct process_header *header = &monitor->root.header;
    uint64_t progress = (header->steps + header->beats) * 8 + header->stage;
    if (progress == monitor->progress)
        return false;
    double now = clock_seconds();
    if (monitor->stage == STAGE_STEPS && now - monitor->progress_at > monitor->evidence.longest_gap)
        monitor->evidence.longest_gap = now - monitor->progress_at;
    monitor->progress = progress;
    monitor->stage = monitor->root.header.stage;
    monitor->progress_at = now;
    monitor->queued_then = -1;
    live_forget(&monitor->root);
    return true;
}

/* The trial only waits for a child that gilroy has forked, a command for its Python, and a server for the
 * worker that has the request. */
static void end_out_of_time(struct monitor *monitor)
{
    struct live_process *process = monitor->root.path && !monitor->is_orphaned ? &monitor->root : NULL;
    int asked = monitor->request->drive ? drive_last_asked(monitor->request->drive) : 0;
    for (struct live_process *child = monitor->children; child < monitor->children + monitor->child_count;
         child++)
        if ((child->header.is_provoked || child->pid == asked || !process ||
             (child->is_root && !process->is_root && process->pid != asked)) &&
            proc_is_alive(child->pid))
            process = child;
    if (process)
        end_in_stall(monitor, process, live_all_blocked(process, true) ? ENDED_IN_DEADLOCK : ENDED_IN_HANG);
    else
        end_trial(monitor, ENDED_IN_HANG);
}

/* As systemd does, to every process. */
static void terminate(const struct monitor *monitor)
{
    kill(-monitor->request->pid, SIGTERM);
    for (size_t i = 0; i < monitor->child_count; i++)
        if (getpgid(monitor->children[i].pid) != monitor->request->pid &&
            proc_is_alive(monitor->children[i].pid))
            kill(monitor->children[i].pid, SIGTERM);
}

static void advance_server(struct monitor *monitor)
{
    enum drive_order order = drive_advance(monitor->request->drive);
    if (order == DRIVE_TERMINATE)
        terminate(monitor);
    else if (order == DRIVE_KILL)
        end_trial(monitor, ENDED_BY_DRIVE);
    else if (order == DRIVE_CALL_HUNG)
        end_out_of_time(monitor);
}

static void inspect(struct monitor *monitor)
{
    bool slow_checks = ++monitor->polls % SLOW_CHECK_POLLS == 0;
    if (!monitor->root.path || (slow_checks && monitor->polls >= monitor->next_listing))
        find_processes(monitor);
    if (slow_checks) {
        wake_template(monitor);
        check_memory(monitor);
        check_children(monitor);
    }
    if (monitor->request->drive && !monitor->killed)
        advance_server(monitor);
    struct live_process *root = monitor->root.path && !monitor->is_orphaned ? &monitor->root : NULL;
    if (monitor->killed || (root && note_progress(monitor)))
        return;
    /* Steps have a time limit, and a debugger stops the program on purpose. */
    if (slow_checks && monitor->request->patience.cold <= 0 && !monitor->request->debugged &&
        !may_wait_for_signal(monitor))
        standstill_check(&monitor->standstill, root, monitor->children, monitor->child_count);
    if (root) {
        live_look(root, false);
        live_look_into_cycle(root);
    }
    if (root && (live_cycle(root).length || (live_all_blocked(root, false) && !may_wait_for_signal(monitor))))
        end_in_stall(monitor, root, ENDED_IN_DEADLOCK);
    else if (is_out_of_time(monitor))
        end_out_of_time(monitor);
}

/* Whoever was to report the end may itself be gone. */
static void read_report(struct monitor *monitor, int socket)
{
    struct control_message message = {CONTROL_ENDED, SIGKILL};
    if (recv(socket, &message, sizeof message, 0) != sizeof message) {
        if (socket == monitor->request->launch->control_socket && !monitor->request->forked) {
            monitor->unseen_end = true;
            return;
        }
        end_trial(monitor, ENDED_BY_ITSELF);
    }
    monitor->ended = true;
    monitor->lives_on =
        !monitor->killed && (message.type == CONTROL_READY || message.type == CONTROL_RESTING);
    if (message.type == CONTROL_ENDED)
        monitor->evidence.status = message.value;
    else if (monitor->lives_on)
        monitor->evidence.kept_flags = message.value | KEPT_ALIVE;
    if (message.type == CONTROL_READY || message.type == CONTROL_UNSAFE)
        monitor->evidence.ending = ENDED_LOADED;
}

/* A script that starts a server may end before it, as a shell does at SIGTERM. */
static void follow_orphans(struct monitor *monitor)
{
    if (!monitor->request->drive || monitor->root.path || monitor->killed ||
        !(monitor->ended || monitor->is_orphaned))
        return;
    AUTO(numbers) left = proc_children(monitor->request->launch->keeper);
    monitor->is_orphaned = true;
    monitor->ended = true;
    list_foreach (pid, left)
        monitor->ended &= !proc_is_alive((int)pid);
}

static void wait_a_moment(struct monitor *monitor, double seconds)
{
    const struct launch *launch = monitor->request->launch;
    struct pollfd waits[] = {{launch->output, POLLIN, 0},
                             {monitor->unseen_end ? -1 : launch->control_socket, POLLIN, 0},
                             {launch->keeper_socket, POLLIN, 0}};
    struct timespec span = clock_span(seconds > 0 ? seconds : 0);
    if (ppoll(waits, COUNT_OF(waits), &span, NULL) <= 0)
        return;
    if (waits[0].revents)
        read_output(monitor, 4);
    for (size_t i = 1; i < COUNT_OF(waits) && !monitor->ended; i++)
        if (waits[i].revents)
            read_report(monitor, waits[i].fd);
}

static bool died_of(const struct trial_evidence *evidence, int signal)
{
    return evidence->ending == ENDED_BY_ITSELF && WIFSIGNALED(evidence->status) &&
           WTERMSIG(evidence->status) == signal;
}

/* A batch system signals every process of a job, and a trial may die before gilroy gets its own signal. */
static bool interrupt_follows(void)
{
    for (int i = 0; i < JOB_SIGNAL_POLLS && !interrupt_received(); i++)
        clock_sleep(POLL_INTERVAL);
    return interrupt_received();
}

/* A script's background jobs end with it. One that has only just begun gets a moment to show what it is. */
static bool leaves_python_running(struct monitor *monitor)
{
    for (int polls = 0; polls < BACKGROUND_POLLS; polls++) {
        find_processes(monitor);
        for (size_t i = 0; i < monitor->child_count; i++)
            if (monitor->children[i].is_root && proc_is_alive(monitor->children[i].pid))
                return true;
        AUTO(numbers) left = proc_children(monitor->request->launch->keeper);
        bool has_any = false;
        list_foreach (pid, left)
            has_any |= proc_is_alive((int)pid);
        if (!has_any)
            break;
        clock_sleep(POLL_INTERVAL);
    }
    return false;
}

static void collect(struct monitor *monitor, uint64_t oom_kills_before)
{
    const struct monitor_request *request = monitor->request;
    struct trial_evidence *evidence = &monitor->evidence;
    /* A forked trial is a Python itself, even where it ended before the first poll. */
    if (request->is_command && !request->forked && !monitor->root.path && !monitor->killed &&
        !monitor->lives_on)
        evidence->left_python_running = leaves_python_running(monitor);
    if (!monitor->lives_on)
        kill(-request->pid, SIGKILL);
    read_output(monitor, 32);
    find_processes(monitor);
    if (monitor->root.path && evidence->ending == ENDED_BY_ITSELF)
        note_progress(monitor);
    /* A quick trial can remove the folder before its evidence has been opened, and that counts as damage. */
    struct process_header unseen = {.magic = path_exists(request->launch->folder) ? PROTOCOL_MAGIC : 0};
    evidence->processes.items[0] =
        monitor->root.path ? live_read_log(&monitor->root) : log_decode(request->pid, unseen, NULL, 0);
    evidence->limits |= evidence_root(evidence)->header.limits;
    /* With the trial's own file, those of its children may have gone. */
    if (evidence_root(evidence)->incomplete || (monitor->root.path && !path_exists(monitor->root.path)))
        evidence->limits |= LIMIT_BIT(LIMIT_RECORDS_LOST);
    let_go(monitor, &monitor->root);
    while (monitor->child_count)
        retire_child(monitor, monitor->child_count - 1);
    if (request->is_command || request->drive)
        evidence_choose_root(evidence, evidence_root(evidence)->is_root);
    if (!monitor->killed && died_of(evidence, SIGKILL) && proc_oom_kills() > oom_kills_before)
        evidence->ending = ENDED_BY_OOM_KILLER;
    else if ((died_of(evidence, SIGTERM) || died_of(evidence, SIGKILL)) && interrupt_follows())
        evidence->ending = ENDED_BY_INTERRUPT;
    evidence->output = text_valid_utf8(monitor->tail->str, monitor->tail->len);
    evidence->folder = g_strdup(request->launch->folder);
    evidence->forked = request->forked;
    evidence->memory_limit = request->memory_limit;
    evidence->ended_at = clock_seconds();
}

struct trial_evidence monitor_trial(const struct monitor_request *request)
{
    double began = clock_seconds(), next_poll = began + POLL_INTERVAL;
    uint64_t oom_kills = UINT64_MAX;
    g_autoptr(GString) tail = g_string_new("");
    struct monitor monitor = {request, .tail = tail, .progress_at = began, .queued_then = -1,
                              .child_stuck_since = began};
    /* Steps that all end between two polls are quicker than this. */
    monitor.evidence.longest_gap = POLL_INTERVAL;
    /* The trial's own log is read last, and comes first. */
    list_add(&monitor.evidence.processes, NULL);
    while (!monitor.ended) {
        wait_a_moment(&monitor, next_poll - clock_seconds());
        follow_orphans(&monitor);
        if (monitor.ended || clock_seconds() < next_poll)
            continue;
        if (oom_kills == UINT64_MAX)
            oom_kills = proc_oom_kills();
        if (interrupt_received() && !request->debugged)
            end_trial(&monitor, ENDED_BY_INTERRUPT);
        inspect(&monitor);
        next_poll = clock_seconds() + POLL_INTERVAL;
    }
    collect(&monitor, oom_kills);
    monitor.evidence.seconds = monitor.evidence.ended_at - began;
    return monitor.evidence;
}
