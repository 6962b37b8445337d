/* stall.c: findings for deadlocks and hangs. */
#include <stdlib.h>
#include <string.h>

#include "detect/detectors.h"
#include "detect/words.h"

/* One stalled thread. */
struct waiter {
    const struct thread_snapshot *thread;
    struct trace trace;
    int culprit;
    char *label, *place;
    bool involved;
};

struct scene {
    const struct stall *stall;
    const struct process_log *log;
    struct waiter *waiters;
    size_t count;
};

/* Python code that was called from a library is at fault itself, and the library is not. */
static int culprit_of_wait(const struct trace *trace)
{
    int culprit = trace_culprit(trace);
    for (int at = 0; at < culprit; at++)
        if (strstr(trace_function(trace, at), "_PyEval_EvalFrame"))
            return -1;
    return culprit;
}

static struct trace trace_of(const struct scene *scene, int tid)
{
    struct trace trace = trace_make(log_last_dump(scene->log, tid));
    char key[16];
    snprintf(key, sizeof key, "%d", tid);
    const json_t *traced = json_object_get(scene->stall->traced, key);
    for (size_t i = 0; !log_last_dump(scene->log, tid) && i < json_array_size(traced) && i < MAX_FRAMES;
         i++) {
        const json_t *entry = json_array_get(traced, i);
        trace.kinds[trace.count++] = (enum module_kind)json_get_integer(entry, "kind");
        json_array_append(trace.frames, json_object_get(entry, "frame"));
    }
    return trace;
}

static struct scene scene_make(const struct stall *stall, const struct process_log *log)
{
    struct scene scene = {stall, log, xcalloc(stall->snapshot.count, sizeof *scene.waiters),
                          stall->snapshot.count};
    for (size_t i = 0; i < scene.count; i++) {
        struct waiter *waiter = &scene.waiters[i];
        const struct thread_snapshot *thread = waiter->thread = &stall->snapshot.threads[i];
        waiter->trace = trace_of(&scene, thread->slot.tid);
        waiter->culprit = culprit_of_wait(&waiter->trace);
        waiter->label = thread_label(thread->slot.role, thread->slot.index, thread->name);
        if (thread->slot.role == ROLE_LIBRARY && g_str_has_prefix(waiter->label, "a ")) {
            free(waiter->label);
            waiter->label = g_strdup_printf("worker thread %zu", i);
        }
        waiter->place = waiter->culprit < 0 && waiter->trace.python
                            ? g_strdup(json_get_text(waiter->trace.python, "function"))
                            : trace_label(&waiter->trace, waiter->culprit);
    }
    return scene;
}

static void scene_free(struct scene *scene)
{
    for (size_t i = 0; i < scene->count; i++) {
        trace_free(&scene->waiters[i].trace);
        free(scene->waiters[i].label);
        free(scene->waiters[i].place);
    }
    free(scene->waiters);
}

static struct waiter *waiter_of(const struct scene *scene, int tid)
{
    const struct thread_snapshot *thread = snapshot_thread(&scene->stall->snapshot, tid);
    return thread ? &scene->waiters[thread - scene->stall->snapshot.threads] : NULL;
}

/* A pool's worker with nothing to do. */
static bool is_idle(const struct waiter *waiter)
{
    const struct thread_slot *slot = &waiter->thread->slot;
    if (slot->role != ROLE_LIBRARY || wait_graph_is_polling(slot) || slot->wait == WAIT_JOIN)
        return false;
    if (waiter->trace.python)
        return strstr(json_get_text(waiter->trace.python, "file"), "/lib/python3") != NULL;
    return slot->wait != WAIT_SEMAPHORE && waiter->thread->activity != ACTIVITY_RUNNING;
}

/* Gilroy's own main thread, or an inference thread that has finished, merely waits for the rest. */
static bool is_bystander(const struct waiter *waiter)
{
    const struct thread_slot *slot = &waiter->thread->slot;
    bool in_threading = waiter->trace.python &&
                        g_str_has_suffix(json_get_text(waiter->trace.python, "file"), "/threading.py");
    return wait_graph_is_helper(slot) || is_idle(waiter) ||
           (slot->role != ROLE_LIBRARY && waiter->culprit < 0 && (!waiter->trace.python || in_threading));
}

static int blame_score(const struct scene *scene, const struct waiter *waiter)
{
    const struct thread_slot *slot = &waiter->thread->slot;
    bool holds_gil = slot->tid == scene->stall->snapshot.gil_holder;
    bool joins =
        slot->wait == WAIT_JOIN ||
        g_str_has_prefix(json_get_text(json_array_get(waiter->trace.python_frames, 0), "function"), "join") ||
        strstr(json_get_text(json_array_get(waiter->trace.python_frames, 0), "function"), "tstate_lock");
    return 32 * waiter->involved +
           16 * (waiter->thread->activity == ACTIVITY_RUNNING && slot->wait == WAIT_NONE) + 8 * holds_gil +
           4 * (slot->wait != WAIT_GIL && !joins) + 2 * (slot->wait != WAIT_CONDITION) +
           (waiter->culprit >= 0);
}

/* The choice must not depend on which thread happened to be where, since it gives the id. */
static struct waiter *choose_culprit(const struct scene *scene)
{
    struct waiter *best = scene->waiters;
    for (struct waiter *waiter = best + 1; waiter < scene->waiters + scene->count; waiter++) {
        int lead = blame_score(scene, waiter) - blame_score(scene, best);
        if (lead > 0 || (lead == 0 && strcmp(waiter->place, best->place) < 0))
            best = waiter;
    }
    return best;
}

static void add_wait(json_t *finding, const struct waiter *waiter, const struct waiter *holder)
{
    json_array_append_new(json_list(finding, "cycle"),
                          json_pack("{sosssoso}", "thread", json_text(waiter->label), "waits_for",
                                    words_wait(waiter->thread->slot.wait), "held_by",
                                    json_text(holder ? holder->label : NULL), "in",
                                    json_text(waiter->place)));
}

/* Any call into a library may be the one that waits for its lock while holding the GIL. What stays the same
 * is the code that asks for the GIL while holding that lock. */
static void identify_inversion(json_t *finding, const struct waiter *holder, const struct waiter *waiter)
{
    const char *callback = trace_function(&waiter->trace, trace_culprit(&waiter->trace));
    if (!*callback || holder->culprit < 0)
        return;
    char *module = draft_module_stem(json_get_text(trace_frame(&holder->trace, holder->culprit), "module"));
    draft_regroup(finding, module, callback);
    free(module);
}

static void describe_cycle(json_t *finding, const struct scene *scene, const struct waiter *blamed,
                           bool titled)
{
    const struct cycle *cycle = &scene->stall->cycle;
    size_t start = 0;
    while (start + 1 < cycle->length && cycle->tids[start] != blamed->thread->slot.tid)
        start++;
    for (size_t i = 0; i < cycle->length; i++)
        add_wait(finding, waiter_of(scene, cycle->tids[(start + i) % cycle->length]),
                 waiter_of(scene, cycle->tids[(start + i + 1) % cycle->length]));
    const struct waiter *next = waiter_of(scene, cycle->tids[(start + 1) % cycle->length]);
    const struct waiter *previous =
        waiter_of(scene, cycle->tids[(start + cycle->length - 1) % cycle->length]);
    const char *wanted = words_wait(blamed->thread->slot.wait);
    if (!titled && cycle->length > 1 && previous->thread->slot.wait == WAIT_GIL)
        identify_inversion(finding, blamed, previous);
    if (titled && cycle->length == 1)
        draft_title(finding, "%s uses a freed thread state, and waits for %s that it already holds",
                    blamed->place, wanted);
    else if (cycle->length == 1)
        draft_title(finding, "%s waits for %s that its thread already holds", blamed->place, wanted);
    else if (!titled && previous->thread->slot.wait == WAIT_GIL)
        draft_title(finding, "%s holds the GIL and waits for %s, while %s waits for the GIL", blamed->place,
                    wanted, previous->place);
    else if (!titled)
        draft_title(finding, "%zu threads wait for each other, in %s and %s", cycle->length, blamed->place,
                    next->place);
}

static void describe_standstill(json_t *finding, const struct scene *scene, const struct waiter *blamed,
                                bool titled)
{
    size_t listed = 0;
    for (size_t i = 0; i < scene->count && listed < 8; i++) {
        const struct thread_slot *slot = &scene->waiters[i].thread->slot;
        int owner = slot->wait == WAIT_GIL ? scene->stall->snapshot.gil_holder : slot->owner;
        if (scene->waiters[i].involved && ++listed)
            add_wait(finding, &scene->waiters[i], waiter_of(scene, owner));
    }
    if (!titled)
        draft_title(finding, "%s waits for %s, and no thread can ever run again", blamed->place,
                    words_wait(blamed->thread->slot.wait));
    if (blamed->thread->slot.wait == WAIT_MUTEX && !waiter_of(scene, blamed->thread->slot.owner))
        draft_note(finding, "The thread that locked the mutex has ended.");
}

/* A spinning thread is somewhere else in each sample. The innermost frame that they share holds the loop. */
static void find_loop(const struct scene *scene, struct waiter *blamed)
{
    log_foreach (scene->log, event, RECORD_THREAD) {
        if (event->record.tid != blamed->thread->slot.tid)
            continue;
        struct trace sample = trace_make(event);
        for (bool shared = false; !shared && blamed->culprit >= 0;) {
            for (int at = 0; at < sample.count; at++)
                shared |=
                    sample.kinds[at] == MODULE_LIBRARY &&
                    strcmp(trace_function(&sample, at), trace_function(&blamed->trace, blamed->culprit)) == 0;
            if (!shared)
                blamed->culprit = trace_next_library_frame(&blamed->trace, blamed->culprit);
        }
        trace_free(&sample);
    }
    free(blamed->place);
    blamed->place = blamed->culprit < 0 && blamed->trace.python
                        ? g_strdup(json_get_text(blamed->trace.python, "function"))
                        : trace_label(&blamed->trace, blamed->culprit);
}

static void describe_hang(json_t *finding, const struct scene *scene, const struct waiter *blamed)
{
    const struct stall *stall = scene->stall;
    bool spins = blamed->thread->activity == ACTIVITY_RUNNING && stall->busy_share > 0.05;
    if (blamed->thread->activity == ACTIVITY_STOPPED)
        draft_title(finding, "the process was stopped by a signal in %s, and never continued", blamed->place);
    else
        draft_title(finding, "%s %s and makes no progress", blamed->place, spins ? "spins" : "waits");
    draft_detail(finding, "stalled", "%s, on %s, using %.0f%% of a processor",
                 text_seconds(stall->seconds).text, blamed->label, 100 * stall->busy_share);
    draft_note(finding, "If a step may take this long, set `timeout` in the scenario.");
}

static void add_stacks(json_t *finding, const struct scene *scene, const struct waiter *blamed)
{
    int shown[MAX_SLOTS] = {0};
    size_t shown_count = 0, idle = 0;
    for (size_t i = 0; i < scene->count && i < MAX_SLOTS; i++) {
        const struct waiter *waiter = &scene->waiters[i];
        idle += !waiter->involved && is_idle(waiter);
        if (waiter != blamed && (!waiter->involved || shown_count >= MAX_LISTED_THREADS))
            continue;
        if (waiter != blamed)
            draft_add_stack(finding, &waiter->trace, waiter->label);
        shown[shown_count++] = waiter->thread->slot.tid;
    }
    diagnose_other_threads(finding, scene->log, shown, shown_count);
    if (idle)
        draft_detail(finding, "idle", "%zu other thread%s waiting for work", idle,
                     idle == 1 ? " is" : "s are");
    if (scene->stall->tracing_denied)
        draft_note(finding,
                   "ptrace is denied here, so waits that bypass pthreads and the stacks of threads that "
                   "block signals are missing. To allow it, start the container with --cap-add=SYS_PTRACE, "
                   "or set kernel.yama.ptrace_scope to 0 or 1.");
}

static bool mark_involved(struct scene *scene)
{
    const struct cycle *cycle = &scene->stall->cycle;
    bool borrowing = false;
    for (size_t i = 0; i < scene->count; i++) {
        struct waiter *waiter = &scene->waiters[i];
        waiter->involved = !cycle->length && !is_bystander(waiter);
        for (size_t k = 0; k < cycle->length; k++)
            waiter->involved |= cycle->tids[k] == waiter->thread->slot.tid;
        borrowing |= waiter->thread->slot.borrowing != 0;
    }
    return !borrowing;
}

void diagnose_stall(struct sightings *list, const struct outcome *outcome, const struct process_log *log)
{
    struct scene scene = scene_make(&outcome->stall, log);
    /* Taking the GIL for a violation's call can itself deadlock. The violation is the finding then. */
    if (scene.count && (mark_involved(&scene) || !log_first(log, RECORD_VIOLATION))) {
        bool hang = outcome->ending == ENDED_IN_HANG;
        struct waiter *blamed = choose_culprit(&scene);
        blamed->involved = true;
        if (hang)
            find_loop(&scene, blamed);
        json_t *finding = diagnose_freed_state(log, hang ? "hang" : "deadlock");
        bool titled = finding != NULL;
        if (!finding)
            finding = draft_new(hang ? "hang" : "deadlock", &blamed->trace, blamed->culprit);
        if (outcome->stall.cycle.length)
            describe_cycle(finding, &scene, blamed, titled);
        else if (!hang)
            describe_standstill(finding, &scene, blamed, titled);
        else if (!titled)
            describe_hang(finding, &scene, blamed);
        for (size_t i = 0; i < scene.count && !json_is_object(json_object_get(finding, "python")); i++)
            if (scene.waiters[i].trace.python)
                json_object_set(finding, "python", scene.waiters[i].trace.python);
        if (log->header.stage == STAGE_SHUTDOWN)
            draft_detail(finding, "when", "while the interpreter was shutting down");
        add_stacks(finding, &scene, blamed);
        char *output = outcome_last_output(outcome, log);
        if (*output)
            json_object_set_new(finding, "output", json_text(output));
        free(output);
        struct record when = {
            .time = outcome->ended_at, .step = -1, .schedule_hash = log->header.schedule_hash};
        sightings_add(list, finding, &when, "hang");
    }
    scene_free(&scene);
}
