#include "process/monitor.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "campaign/campaign.h"
#include "process/live.h"
#include "process/proc.h"
#include "protocol/instructions.h"
#include "util/clock.h"
#include "util/files.h"

#define POLL_INTERVAL 0.01
#define ORPHAN_PATIENCE 2.0
enum { TAIL_BYTES = 8192, HANG_SAMPLES = 4, JOB_SIGNAL_POLLS = 25, SLOW_CHECK_POLLS = 5 };

struct watch {
    const struct watch_request *request;
    struct outcome outcome;
    struct watched root, children[MAX_WATCHED_CHILDREN];
    size_t child_count;
    char tail[TAIL_BYTES];
    size_t tail_size;
    uint64_t progress, polls;
    uint32_t stage; /* at the last progress */
    double progress_at, queued_then, child_stuck_since;
    bool ended, killed, unseen_end;
};

static void read_output(struct watch *watch, int rounds)
{
    char chunk[65536];
    for (ssize_t got;
         rounds-- > 0 && (got = read(watch->request->launch->output, chunk, sizeof chunk)) > 0;) {
        if (watch->request->echo) {
            fwrite(chunk, 1, (size_t)got, stdout);
            fflush(stdout);
        }
        size_t fresh = got < TAIL_BYTES ? (size_t)got : TAIL_BYTES;
        size_t kept = watch->tail_size < TAIL_BYTES - fresh ? watch->tail_size : TAIL_BYTES - fresh;
        memmove(watch->tail, watch->tail + watch->tail_size - kept, kept);
        memcpy(watch->tail + kept, chunk + got - fresh, fresh);
        watch->tail_size = kept + fresh;
    }
}

static void retire_child(struct watch *watch, size_t at)
{
    struct outcome *outcome = &watch->outcome;
    struct process_log log = watched_read_log(&watch->children[at]);
    bool matters = log_first(&log, RECORD_CRASH) || log_first(&log, RECORD_VIOLATION) ||
                   log_first(&log, RECORD_FREED_STATE) || log.pid == outcome->stall.pid;
    if (matters && outcome->child_count < MAX_KEPT_CHILDREN) {
        outcome->children = g_realloc_n(outcome->children, outcome->child_count + 1, sizeof log);
        outcome->children[outcome->child_count++] = log;
    } else {
        log_free(&log);
    }
    watched_close(&watch->children[at]);
    watch->children[at] = watch->children[--watch->child_count];
}

static bool is_watched(const struct watch *watch, const char *name)
{
    for (size_t i = 0; i < watch->child_count; i++)
        if (strcmp(path_name(watch->children[i].path), name) == 0)
            return true;
    return watch->root.path && strcmp(path_name(watch->root.path), name) == 0;
}

static void find_processes(struct watch *watch)
{
    const char *folder = watch->request->launch->folder;
    struct strings names = folder_list(folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (g_str_has_prefix(name, ROOT_PREFIX) && !watch->root.path) {
            watched_open(&watch->root, folder, name);
        } else if (g_str_has_prefix(name, CHILD_PREFIX) && watch->child_count < MAX_WATCHED_CHILDREN &&
                   !is_watched(watch, name) &&
                   watched_open(&watch->children[watch->child_count], folder, name)) {
            if (!proc_is_alive(watch->children[watch->child_count++].pid))
                retire_child(watch, watch->child_count - 1);
        }
    }
    strings_free(&names);
}

/* A template that its trial has stopped could not report the trial's end. */
static void wake_template(const struct watch *watch)
{
    if (watch->request->forked)
        kill(watch->request->launch->pid, SIGCONT);
}

static void end_trial(struct watch *watch, enum ending ending)
{
    if (!watch->killed)
        watch->outcome.ending = ending;
    watch->killed = true;
    kill(-watch->request->pid, SIGKILL);
    kill(watch->request->pid, SIGKILL);
    wake_template(watch);
}

static int first_stepping_thread(const struct watched *process)
{
    const struct snapshot *now = &process->snapshots[0];
    for (size_t i = 0; i < now->count; i++)
        if (now->threads[i].slot.role == ROLE_INFERENCE)
            return now->threads[i].slot.tid;
    return process->pid;
}

static void end_in_stall(struct watch *watch, struct watched *process, enum ending ending)
{
    if (watch->request->debugged) {
        struct cycle cycle = watched_cycle(process);
        if (!watch->killed)
            syscall(SYS_tgkill, process->pid, cycle.length ? cycle.tids[0] : first_stepping_thread(process),
                    SIGTRAP);
        watch->killed = true;
        return;
    }
    double stalled = clock_seconds() - watch->progress_at;
    watch->outcome.stall = watched_dump(process, ending == ENDED_IN_HANG ? HANG_SAMPLES : 1);
    watch->outcome.stall.seconds = stalled;
    end_trial(watch, ending);
}

/* A child that waits for ever is often about to be killed, so it counts only while all the rest wait too. */
static bool family_only_waits(const struct watch *watch)
{
    int children[64];
    bool waits = process_only_waits(watch->root.pid);
    for (size_t i = 0, count = proc_children(watch->root.pid, children, COUNT_OF(children));
         waits && i < count; i++)
        waits = process_only_waits(children[i]);
    return waits;
}

static void check_children(struct watch *watch)
{
    struct watched *stuck = NULL;
    for (size_t i = watch->child_count; i-- > 0;)
        if (!proc_is_alive(watch->children[i].pid))
            retire_child(watch, i);
    for (size_t i = 0; i < watch->child_count && !watch->killed; i++) {
        watched_look(&watch->children[i], false);
        if (watched_cycle(&watch->children[i]).length)
            end_in_stall(watch, &watch->children[i], ENDED_IN_DEADLOCK);
        else if (watched_all_blocked(&watch->children[i], false))
            stuck = &watch->children[i];
    }
    if (!stuck || watch->killed || !family_only_waits(watch))
        watch->child_stuck_since = clock_seconds();
    else if (clock_seconds() - watch->child_stuck_since > ORPHAN_PATIENCE)
        end_in_stall(watch, stuck, ENDED_IN_DEADLOCK);
}

static void check_memory(struct watch *watch)
{
    /* Forked children share most of their pages, so each is held to the limit by itself. */
    const struct watch_request *request = watch->request;
    if (watch->killed || request->debugged ||
        proc_largest_in_tree(request->launch->keeper) <= request->memory_limit)
        return;
    if (watch->root.path && proc_resident_bytes(watch->root.pid) > request->memory_limit)
        watch->outcome.stall = watched_dump(&watch->root, 1);
    end_trial(watch, ENDED_OVER_MEMORY_LIMIT);
}

static bool is_out_of_time(struct watch *watch)
{
    const struct patience *patience = &watch->request->patience;
    const struct process_header *header = &watch->root.header;
    double stalled = clock_seconds() - watch->progress_at, limit = patience->cold;
    if (header->stage != STAGE_STEPS && limit > 0) {
        limit = limit > patience->outside_steps ? limit : patience->outside_steps;
    } else if (header->warmed == 1) {
        limit = patience->slowness * watch->outcome.longest_gap;
        limit = limit > patience->least ? limit : patience->least;
    }
    /* A time-out for steps is no limit on how long the imports take. */
    if (patience->fixed > 0 && (header->stage >= STAGE_SETUP || patience->fixed > limit))
        return stalled > patience->fixed;
    if (limit <= 0 || stalled < limit / 4)
        return false;
    /* Time spent waiting for a processor is the machine's doing, up to a point. */
    if (watch->queued_then < 0)
        watch->queued_then = proc_queued_seconds(watch->request->pid);
    return stalled > limit &&
           (stalled > 4 * limit ||
            stalled - (proc_queued_seconds(watch->request->pid) - watch->queued_then) > limit);
}

/* Returns whether there was any. */
static bool note_progress(struct watch *watch)
{
    watched_read_header(&watch->root);
    uint64_t progress = watch->root.header.steps * 8 + watch->root.header.stage;
    if (progress == watch->progress)
        return false;
    double now = clock_seconds();
    if (watch->stage == STAGE_STEPS && now - watch->progress_at > watch->outcome.longest_gap)
        watch->outcome.longest_gap = now - watch->progress_at;
    watch->progress = progress;
    watch->stage = watch->root.header.stage;
    watch->progress_at = now;
    watch->queued_then = -1;
    watched_forget(&watch->root);
    return true;
}

static void inspect(struct watch *watch)
{
    bool slow_checks = ++watch->polls % SLOW_CHECK_POLLS == 0;
    if (!watch->root.path || slow_checks)
        find_processes(watch);
    if (slow_checks) {
        wake_template(watch);
        check_memory(watch);
        check_children(watch);
    }
    if (watch->killed || (watch->root.path && note_progress(watch)))
        return;
    if (!watch->root.path) {
        if (is_out_of_time(watch))
            end_trial(watch, ENDED_IN_HANG);
        return;
    }
    watched_look(&watch->root, false);
    if (watched_cycle(&watch->root).length || watched_all_blocked(&watch->root, false))
        end_in_stall(watch, &watch->root, ENDED_IN_DEADLOCK);
    else if (is_out_of_time(watch))
        end_in_stall(watch, &watch->root,
                     watched_all_blocked(&watch->root, true) ? ENDED_IN_DEADLOCK : ENDED_IN_HANG);
}

/* Whoever was to report the end may itself be gone. */
static void read_report(struct watch *watch, int socket)
{
    struct control_message message = {CONTROL_ENDED, SIGKILL};
    if (recv(socket, &message, sizeof message, 0) != sizeof message) {
        if (socket == watch->request->launch->control_socket && !watch->request->forked) {
            watch->unseen_end = true;
            return;
        }
        end_trial(watch, ENDED_BY_ITSELF);
    }
    watch->ended = true;
    watch->outcome.status = message.value;
    if (message.type != CONTROL_ENDED)
        watch->outcome.ending = ENDED_LOADED;
}

static void wait_a_moment(struct watch *watch, double seconds)
{
    const struct launch *launch = watch->request->launch;
    struct pollfd waits[] = {{launch->output, POLLIN, 0},
                             {watch->unseen_end ? -1 : launch->control_socket, POLLIN, 0},
                             {launch->keeper_socket, POLLIN, 0}};
    struct timespec span = clock_span(seconds > 0 ? seconds : 0);
    if (ppoll(waits, COUNT_OF(waits), &span, NULL) <= 0)
        return;
    if (waits[0].revents)
        read_output(watch, 4);
    for (size_t i = 1; i < COUNT_OF(waits) && !watch->ended; i++)
        if (waits[i].revents)
            read_report(watch, waits[i].fd);
}

/* A batch system signals every process of a job, and a trial may die before gilroy gets its own signal. */
static bool ended_with_the_job(const struct outcome *outcome)
{
    if (outcome->ending != ENDED_BY_ITSELF || !WIFSIGNALED(outcome->status) ||
        (WTERMSIG(outcome->status) != SIGTERM && WTERMSIG(outcome->status) != SIGKILL))
        return false;
    for (int i = 0; i < JOB_SIGNAL_POLLS && !campaign_interrupted(); i++)
        clock_sleep(POLL_INTERVAL);
    return campaign_interrupted();
}

static void collect(struct watch *watch, uint64_t oom_kills_before)
{
    struct outcome *outcome = &watch->outcome;
    if (outcome->ending != ENDED_LOADED)
        kill(-watch->request->pid, SIGKILL);
    read_output(watch, 32);
    find_processes(watch);
    if (watch->root.path) {
        if (outcome->ending == ENDED_BY_ITSELF)
            note_progress(watch);
        outcome->root = watched_read_log(&watch->root);
    }
    /* A quick trial can remove the folder before its evidence has been opened. */
    if (!watch->root.path && !path_exists(watch->request->launch->folder))
        outcome->root = log_decode(watch->request->pid, (struct process_header){0}, NULL, 0);
    watched_close(&watch->root);
    while (watch->child_count)
        retire_child(watch, watch->child_count - 1);
    if (!watch->killed && outcome->ending == ENDED_BY_ITSELF && WIFSIGNALED(outcome->status) &&
        WTERMSIG(outcome->status) == SIGKILL && proc_oom_kills() > oom_kills_before)
        outcome->ending = ENDED_BY_OOM_KILLER;
    if (ended_with_the_job(outcome))
        outcome->ending = ENDED_BY_INTERRUPT;
    outcome->output = text_valid_utf8(watch->tail, watch->tail_size);
    outcome->folder = g_strdup(watch->request->launch->folder);
    outcome->forked = watch->request->forked;
    outcome->memory_limit = watch->request->memory_limit;
    outcome->ended_at = clock_seconds();
}

struct outcome watch_trial(const struct watch_request *request)
{
    struct watch *watch = xcalloc(1, sizeof *watch);
    double began = clock_seconds(), next_poll = began + POLL_INTERVAL;
    uint64_t oom_kills = UINT64_MAX;
    watch->request = request;
    /* Steps that all end between two polls are quicker than this. */
    watch->outcome.longest_gap = POLL_INTERVAL;
    watch->progress_at = watch->child_stuck_since = began;
    watch->queued_then = -1;
    while (!watch->ended) {
        wait_a_moment(watch, next_poll - clock_seconds());
        if (watch->ended || clock_seconds() < next_poll)
            continue;
        if (oom_kills == UINT64_MAX)
            oom_kills = proc_oom_kills();
        if (campaign_interrupted() && !request->debugged)
            end_trial(watch, ENDED_BY_INTERRUPT);
        inspect(watch);
        next_poll = clock_seconds() + POLL_INTERVAL;
    }
    collect(watch, oom_kills);
    struct outcome outcome = watch->outcome;
    outcome.seconds = outcome.ended_at - began;
    free(watch);
    return outcome;
}
