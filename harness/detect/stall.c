/* stall.c: findings for deadlocks and hangs. */
#include "detect/freed_state.h"
#include "detect/locks.h"
#include "detect/threads.h"
#include "detect/words.h"
#include "protocol/limits.h"
#include "protocol/roles.h"
#include "util/files.h"

/* One stalled thread. */
struct waiter {
    const struct thread_slot *slot;
    enum activity activity;
    struct trace trace;
    int culprit;
    char *label, *place;
    char *key; /* its place by its symbol, which decides the id between equals */
    bool involved;
};

struct scene {
    const struct stall *stall;
    const struct process_log *log;
    LIST_TYPE(waiters, struct waiter *) waiters;
    bool is_server;
};

static char *place_of(const struct waiter *waiter, char *(*spell)(const struct frame *))
{
    return waiter->culprit < 0 && waiter->trace.python ? g_strdup(waiter->trace.python->function)
                                                       : spell(trace_frame(&waiter->trace, waiter->culprit));
}

/* A pool's worker with nothing to do. */
static bool is_idle(const struct waiter *waiter)
{
    const struct thread_slot *slot = waiter->slot;
    if (slot->role != ROLE_LIBRARY || wait_graph_is_polling(slot) || slot->wait == WAIT_JOIN)
        return false;
    if (waiter->trace.python)
        return strstr(waiter->trace.python->file, "/lib/python3") != NULL;
    return slot->wait != WAIT_SEMAPHORE && waiter->activity != ACTIVITY_RUNNING;
}

/* Gilroy's own main thread, or an inference thread that has finished, merely waits for the rest. */
static bool is_bystander(const struct waiter *waiter)
{
    const struct python_frame *python = waiter->trace.python;
    return roles[waiter->slot->role].helper || is_idle(waiter) ||
           (waiter->slot->role != ROLE_LIBRARY && waiter->culprit < 0 &&
            (!python || g_str_has_suffix(python->file, "/threading.py")));
}

/* A thread inherits its name, and a pool's all have the same. */
static bool has_telling_name(const struct snapshot *snapshot, const struct thread_snapshot *thread)
{
    size_t alike = 0;
    for (size_t i = 0; i < snapshot->count; i++)
        alike += text_equals(snapshot->threads[i].name, thread->name);
    return alike == 1 && thread_has_own_name(thread->name);
}

static struct waiter *waiter_new(const struct stall *stall, const struct process_log *log, size_t number)
{
    const struct thread_snapshot *thread = &stall->snapshot.threads[number];
    const struct event *dump = log_last_dump(log, thread->slot.tid);
    struct waiter *waiter = g_new0(struct waiter, 1);
    *waiter = (struct waiter){&thread->slot, thread->activity, .trace = trace_of_event(dump)};
    if (!dump && stall->traced)
        list_foreach (frame, stall->traced[number])
            list_add(&waiter->trace.frames, object_copy(frame));
    waiter->culprit = trace_direct_culprit(&waiter->trace);
    waiter->place = place_of(waiter, frame_label);
    waiter->key = place_of(waiter, frame_symbol);
    waiter->label = thread->slot.role == ROLE_LIBRARY && !has_telling_name(&stall->snapshot, thread)
                        ? g_strdup_printf("worker thread %zu", number)
                        : thread_label(thread->slot.role, thread->slot.index, thread->name);
    waiter->involved = !stall->cycle.length && !is_bystander(waiter);
    for (size_t i = 0; i < stall->cycle.length; i++)
        waiter->involved |= stall->cycle.tids[i] == thread->slot.tid;
    return waiter;
}

static void scene_free(struct scene *scene)
{
    list_foreach (waiter, scene->waiters) {
        trace_free(&waiter->trace);
        g_free(waiter->label);
        g_free(waiter->place);
        g_free(waiter->key);
        g_free(waiter);
    }
    g_free(scene->waiters.items);
}

static struct waiter *waiter_of(const struct scene *scene, int tid)
{
    const struct thread_snapshot *thread = snapshot_thread(&scene->stall->snapshot, tid);
    return thread ? scene->waiters.items[thread - scene->stall->snapshot.threads] : NULL;
}

static int blame_score(const struct scene *scene, const struct waiter *waiter)
{
    const struct thread_slot *slot = waiter->slot;
    const char *function = python_frame_function(innermost(waiter->trace.python_frames));
    bool holds_gil = slot->tid == scene->stall->snapshot.gil_holder;
    bool joins =
        slot->wait == WAIT_JOIN || g_str_has_prefix(function, "join") || strstr(function, "tstate_lock");
    /* A server's main thread is always waiting for more. */
    bool has_request = scene->is_server && slot->role != ROLE_MAIN && waiter->trace.python;
    /* Any thread may have to stop the world. The fault is with one that waits and does not detach. */
    bool keeps_world = false;
    list_foreach (other, scene->waiters)
        keeps_world |= other->slot->wait == WAIT_WORLD && slot->wait != WAIT_NONE && slot->keeps_world;
    return 32 * waiter->involved + 4 * has_request + 8 * keeps_world +
           16 * (waiter->activity == ACTIVITY_RUNNING && slot->wait == WAIT_NONE) + 8 * holds_gil +
           4 * (slot->wait != WAIT_GIL && !joins) + 2 * (slot->wait != WAIT_CONDITION) +
           (waiter->culprit >= 0);
}

/* The choice must not depend on which thread happened to be where, since it gives the id. */
static struct waiter *choose_culprit(const struct scene *scene)
{
    struct waiter *best = scene->waiters.items[0];
    list_foreach (waiter, scene->waiters) {
        int lead = blame_score(scene, waiter) - blame_score(scene, best);
        if (lead > 0 || (lead == 0 && strcmp(waiter->key, best->key) < 0))
            best = waiter;
    }
    return best;
}

/* The interpreter parks its daemon threads on purpose, so the one that can't finish is the main thread. */
static struct waiter *choose_at_shutdown(const struct scene *scene, struct waiter *usual)
{
    bool is_parked = scene->log->header.stage == STAGE_SHUTDOWN && !scene->stall->cycle.length &&
                     usual->activity != ACTIVITY_RUNNING && usual->slot->role == ROLE_INFERENCE;
    list_foreach (waiter, scene->waiters)
        if (is_parked && waiter->slot->role == ROLE_MAIN && waiter->culprit >= 0)
            return waiter;
    return usual;
}

static const char *name_wait(const struct waiter *waiter, const struct waiter *holder)
{
    return holder && waiter->slot->wait == WAIT_SEMAPHORE ? "a lock" : words_wait(waiter->slot->wait);
}

static void add_wait(struct finding *finding, const struct waiter *waiter, const struct waiter *holder)
{
    list_add(&finding->cycle, NEW(wait, waiter->label, name_wait(waiter, holder),
                                  holder ? holder->label : NULL, waiter->place));
    const struct python_frame *python = waiter->trace.python;
    uint32_t wait = waiter->slot->wait;
    /* The address is the one in the lock's repr. */
    if (holder && python && (wait == WAIT_PYTHON_LOCK || wait == WAIT_PYTHON_RLOCK))
        draft_detail(finding, "lock", "0x%" PRIx64 ", held by %s, is wanted at %s:%" PRId64,
                     waiter->slot->object, holder->label, path_name(python->file), python->line);
}

/* Any call into a library may be the one that waits for its lock while holding the GIL. What stays the same
 * is the code that asks for the GIL while holding that lock. */
static void identify_inversion(struct finding *finding, const struct waiter *holder,
                               const struct waiter *waiter)
{
    const char *callback = trace_function(&waiter->trace, trace_culprit(&waiter->trace));
    if (*callback && holder->culprit >= 0)
        regroup_by_function(finding, trace_frame(&holder->trace, holder->culprit)->module, callback);
}

static void title_inversion(struct finding *finding, const struct waiter *holder, const struct waiter *waiter)
{
    /* Python code that a library has called holds no lock of its own accord. */
    const char *callback = trace_function(&waiter->trace, trace_culprit(&waiter->trace));
    draft_title(finding, "%s holds the GIL and waits for %s, while %s waits for the GIL", holder->place,
                name_wait(holder, waiter), *callback ? callback : waiter->place);
}

static void describe_cycle(struct finding *finding, const struct scene *scene, const struct waiter *blamed,
                           bool freed_state)
{
    const int *tids = scene->stall->cycle.tids;
    size_t length = scene->stall->cycle.length, start = 0;
    while (start + 1 < length && tids[start] != blamed->slot->tid)
        start++;
    for (size_t i = start; i < start + length; i++)
        add_wait(finding, waiter_of(scene, tids[i % length]), waiter_of(scene, tids[(i + 1) % length]));
    const struct waiter *next = waiter_of(scene, tids[(start + 1) % length]);
    const struct waiter *previous = waiter_of(scene, tids[(start + length - 1) % length]);
    const char *wanted = words_wait(blamed->slot->wait), *place = blamed->place;
    if (freed_state && length == 1) {
        draft_title(finding, "%s uses a freed thread state, and waits for %s that it already holds", place,
                    wanted);
    } else if (length == 1) {
        draft_title(finding, "%s waits for %s that its thread already holds", place, wanted);
    } else if (!freed_state && previous->slot->wait == WAIT_GIL) {
        identify_inversion(finding, blamed, previous);
        title_inversion(finding, blamed, previous);
    } else if (!freed_state && previous->slot->wait == WAIT_WORLD && blamed->slot->keeps_world) {
        draft_title(finding, "%s waits for %s without detaching, while %s waits to stop the world", place,
                    wanted, previous->place);
    } else if (!freed_state) {
        draft_title(finding, "%zu threads wait for each other, in %s and %s", length, place, next->place);
    }
}

/* A lock of a library's own making has no owner to read. But if all stood still once a thread was stopped on
 * its way to the GIL, that is the one which the GIL's holder waits for. */
static const struct waiter *holder_of(const struct scene *scene, const struct waiter *waiter)
{
    const struct thread_slot *slot = waiter->slot;
    const struct event *acquired = locks_find_acquired(scene->log, slot);
    int gil_holder = scene->stall->snapshot.gil_holder;
    if (slot->wait == WAIT_GIL || slot->owner)
        return waiter_of(scene, slot->wait == WAIT_GIL ? gil_holder : slot->owner);
    if (acquired)
        return waiter_of(scene, (int)acquired->record.as.acquired.holder.tid);
    list_foreach (other, scene->waiters)
        if (slot->tid == gil_holder && other->slot->was_stopped && other->slot->wait == WAIT_GIL)
            return other;
    return NULL;
}

static void describe_standstill(struct finding *finding, const struct scene *scene,
                                const struct waiter *blamed, bool freed_state)
{
    const struct waiter *holder = holder_of(scene, blamed);
    list_foreach (waiter, scene->waiters)
        if (waiter->involved && finding->cycle.count < MAX_LISTED_WAITS)
            add_wait(finding, waiter, holder_of(scene, waiter));
    if (!freed_state)
        draft_title(finding, "%s waits for %s, and no thread can ever run again", blamed->place,
                    words_wait(blamed->slot->wait));
    if (!freed_state && holder && holder->slot->wait == WAIT_GIL && holder_of(scene, holder) == blamed) {
        text_set(&finding->former_title, finding->title);
        title_inversion(finding, blamed, holder);
    }
    if (blamed->slot->wait == WAIT_MUTEX && !holder && !scene->log->header.is_provoked)
        draft_note(finding, "The thread that locked the mutex has ended.");
}

static bool passes_through(const struct trace *trace, const char *function)
{
    list_foreach (frame, trace->frames)
        if (frame->origin == MODULE_LIBRARY && text_equals(frame_function(frame), function))
            return true;
    return false;
}

/* A spinning thread is somewhere else in each sample. The innermost frame that they share holds the loop. */
static void find_loop(const struct scene *scene, struct waiter *blamed)
{
    log_foreach (scene->log, event, RECORD_THREAD) {
        if (event->record.tid != blamed->slot->tid)
            continue;
        AUTO(trace) sample = trace_of_event(event);
        while (blamed->culprit >= 0 &&
               !passes_through(&sample, trace_function(&blamed->trace, blamed->culprit)))
            blamed->culprit = trace_next_library_frame(&blamed->trace, blamed->culprit);
    }
    g_free(blamed->place);
    blamed->place = place_of(blamed, frame_label);
}

static void describe_hang(struct finding *finding, const struct stall *stall, const struct waiter *blamed)
{
    bool spins = blamed->activity == ACTIVITY_RUNNING && stall->busy_share > 0.05;
    if (blamed->activity == ACTIVITY_STOPPED)
        draft_title(finding, "the process was stopped by a signal in %s, and never continued", blamed->place);
    else
        draft_title(finding, "%s %s and makes no progress", blamed->place, spins ? "spins" : "waits");
    draft_detail(finding, "stalled", "%s, on %s, using %.0f%% of a processor",
                 text_seconds(stall->seconds).text, blamed->label, 100 * stall->busy_share);
    draft_note(finding, "If a step may take this long, set `timeout` in the scenario.");
}

static void add_stacks(struct finding *finding, const struct scene *scene, const struct waiter *blamed)
{
    int shown[MAX_LISTED_THREADS + 1] = {0};
    size_t shown_count = 0, idle = 0;
    list_foreach (waiter, scene->waiters) {
        if (!finding->python)
            object_set(&finding->python, waiter->trace.python);
        idle += !waiter->involved && is_idle(waiter);
        if (waiter != blamed && (!waiter->involved || shown_count >= MAX_LISTED_THREADS))
            continue;
        if (waiter != blamed)
            draft_add_stack(finding, &waiter->trace, waiter->label);
        shown[shown_count++] = waiter->slot->tid;
    }
    threads_add_stacks(finding, scene->log, shown, shown_count);
    if (idle)
        draft_detail(finding, "idle", "%zu other thread%s waiting for work", idle,
                     idle == 1 ? " is" : "s are");
    if (scene->stall->tracing_denied)
        draft_note(finding,
                   "ptrace is denied here, so waits that bypass pthreads and the stacks of threads that "
                   "block signals are missing. To allow it, start the container with --cap-add=SYS_PTRACE, "
                   "or set kernel.yama.ptrace_scope to 0 or 1.");
}

static struct finding *draft_stall(const struct scene *scene, struct waiter *blamed, enum kind kind)
{
    blamed->involved = true;
    if (kind == KIND_HANG)
        find_loop(scene, blamed);
    struct finding *freed_state = freed_state_finding(scene->log, kind);
    struct finding *finding = freed_state ? freed_state : draft_new(kind, &blamed->trace, blamed->culprit);
    if (scene->stall->cycle.length)
        describe_cycle(finding, scene, blamed, freed_state);
    else if (kind == KIND_DEADLOCK)
        describe_standstill(finding, scene, blamed, freed_state);
    else if (!freed_state)
        describe_hang(finding, scene->stall, blamed);
    if (scene->log->header.stage == STAGE_SHUTDOWN && !scene->stall->before_shutdown)
        draft_detail(finding, "when", "while the interpreter was shutting down");
    add_stacks(finding, scene, blamed);
    return finding;
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    if (!evidence_stalled_in(evidence, log) || log_first(log, RECORD_CRASH) ||
        !evidence->stall.snapshot.count)
        return;
    AUTO(scene) scene = {.stall = &evidence->stall, .log = log, .is_server = evidence->facts.is_server};
    for (size_t i = 0; i < evidence->stall.snapshot.count; i++) {
        /* Taking the GIL for a violation's call can itself deadlock. The violation is the finding then. */
        if (evidence->stall.snapshot.threads[i].slot.borrowing && log_first(log, RECORD_VIOLATION))
            return;
        list_add(&scene.waiters, waiter_new(&evidence->stall, log, i));
    }
    struct waiter *usual = choose_culprit(&scene), *blamed = choose_at_shutdown(&scene, usual);
    struct record when = evidence_end(evidence, log);
    when.tid = blamed->slot->tid;
    enum kind kind = evidence->ending == ENDED_IN_HANG ? KIND_HANG : KIND_DEADLOCK;
    struct finding *finding = draft_stall(&scene, blamed, kind);
    AUTO_OBJECT struct finding *old = blamed != usual ? draft_new(kind, &usual->trace, usual->culprit) : NULL;
    if (old)
        identity_absorb(finding, old, MAX_ALIASES);
    g_autofree char *output = evidence_last_output(evidence, log);
    text_set(&finding->output, *output ? output : NULL);
    sightings_add(found, (struct sighting){finding, .when = when});
}

const struct detector stall_detector = {detect, .children = true};
