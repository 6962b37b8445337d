/* signals.c: a SIGINT that no longer reaches Python, and the harm that a KeyboardInterrupt leaves behind. */
#include "detect/locks.h"
#include "detect/provoked.h"
#include "util/files.h"

static const struct event *find_lost(const struct trial_evidence *evidence)
{
    log_foreach (evidence_root(evidence), event, RECORD_SIGINT)
        if (!event->record.as.sigint.arrived && event->record.as.sigint.obstacle < OBSTACLE_CLEARED)
            return event;
    return NULL;
}

static bool is_handlers_doing(const struct event *lost, const struct sighting *sighting)
{
    return lost && lost->record.time < sighting->when.time && finding_is(sighting->finding, KIND_CRASH);
}

static void add_cleared(const struct event *cleared, struct sightings *found)
{
    AUTO(trace) trace = trace_of_event(cleared);
    struct finding *finding = draft_new(KIND_LOST_SIGNAL, &trace, trace_direct_culprit(&trace));
    g_autofree char *name = frame_label(finding->culprit);
    draft_title(finding, "%s clears a KeyboardInterrupt, so Ctrl-C never reaches Python", name);
    draft_note(finding, "It may mean to report the interrupt in another way.");
    finding->minor = true;
    sightings_add(found, (struct sighting){finding, .when = cleared->record});
}

static void detect(const struct trial_evidence *evidence, struct sightings *found)
{
    log_foreach (evidence_root(evidence), event, RECORD_SIGINT)
        if (event->record.as.sigint.obstacle == OBSTACLE_CLEARED)
            add_cleared(event, found);
    static const char *const deeds[OBSTACLE_CLEARED] = {
        [OBSTACLE_HANDLER] = "leaves its own SIGINT handler installed, so Ctrl-C never reaches Python",
        [OBSTACLE_IGNORED] = "leaves SIGINT ignored, so Ctrl-C never reaches Python",
        [OBSTACLE_DEFAULT] =
            "takes Python's SIGINT handler away, so Ctrl-C ends the process with no exception",
        [OBSTACLE_BLOCKED] = "leaves SIGINT blocked, so Ctrl-C never reaches Python",
    };
    const struct event *lost = find_lost(evidence);
    if (!lost)
        return;
    AUTO(trace) trace = trace_of_event(lost);
    int culprit = trace_direct_culprit(&trace);
    /* Python code that does so means it. */
    if (trace.frames.count && (culprit < 0 || trace_frame(&trace, culprit)->maker != MAKER_LIBRARY))
        return;
    struct finding *finding = draft_new(KIND_LOST_SIGNAL, &trace, culprit);
    g_autofree char *name = culprit < 0 ? g_strdup("native code") : frame_label(finding->culprit);
    draft_title(finding, "%s %s", name, deeds[lost->record.as.sigint.obstacle]);
    /* Any of a library's functions may have been the last to change it. */
    g_autofree char *module = module_stem(frame_module(finding->culprit));
    identify_by_cause(finding, culprit < 0 ? evidence->facts.subject : module, "SIGINT");
    list_foreach (other, *found)
        if (is_handlers_doing(lost, other))
            draft_detail(finding, "then", "%s", other->finding->title);
    finding->minor = !lost->record.as.sigint.after_steps;
    if (finding->minor)
        draft_note(finding, "It was so before the first step, which the library may intend.");
    sightings_add(found, (struct sighting){finding, .when = lost->record});
}

/* Python code takes the other sorts of lock by itself. */
static bool waits_for_native_lock(const struct provoked *provoked)
{
    const struct thread_snapshot *waiter =
        snapshot_thread(&provoked->evidence->stall.snapshot, provoked->sighting->when.tid);
    return finding_is(provoked->finding, KIND_DEADLOCK) && waiter && wait_graph_is_polling(&waiter->slot) &&
           waiter->slot.wait != WAIT_GIL && provoked->finding->culprit && provoked_blames_library(provoked);
}

static bool has_maker(const struct frames *frames, enum maker maker)
{
    list_foreach (frame, *frames)
        if (frame->origin == MODULE_LIBRARY && frame->maker == maker)
            return true;
    return false;
}

/* Python code that frees memory through ctypes can crash a process by itself. */
static bool is_librarys_crash(const struct finding *finding, const struct trace *interrupt)
{
    return finding->kind->only_native &&
           (has_maker(&interrupt->frames, MAKER_LIBRARY) ||
            (has_maker(&finding->stack, MAKER_LIBRARY) && !has_maker(&finding->stack, MAKER_BRIDGE)));
}

static enum ruling judge(const struct provoked *provoked)
{
    const struct trial_facts *facts = &provoked->evidence->facts;
    const struct finding *finding = provoked->finding;
    const struct event *interrupt = provoked_last(provoked, RECORD_INTERRUPT),
                       *lost = find_lost(provoked->evidence);
    if (finding_is(finding, KIND_LOST_SIGNAL)) {
        const struct sigint_payload *sent = &provoked->sighting->when.as.sigint;
        provoked_describe(provoked, "a SIGINT was sent %s, and no KeyboardInterrupt followed",
                          sent->obstacle == OBSTACLE_CLEARED ? "during a step"
                          : sent->after_steps                ? "after the threads had taken their steps"
                                                             : "after setup");
        return RULING_PROVOKED;
    }
    if (text_equals(finding->signal, "SIGINT") || is_handlers_doing(lost, provoked->sighting))
        return RULING_NOTHING;
    if (!interrupt || facts->is_control)
        return RULING_UNRELATED;
    AUTO(trace) trace = trace_of_event(interrupt);
    g_autofree char *place = locks_place(interrupt, frame_label);
    if (!trace.frames.count) {
        provoked_describe(provoked, "a SIGINT came during a step");
        return is_librarys_crash(finding, &trace) ? RULING_PROVOKED : RULING_NOTHING;
    }
    g_autofree char *line =
        trace.python ? g_strdup_printf(", at %s:%" PRId64, path_name(trace.python->file), trace.python->line)
                     : NULL;
    provoked_describe(provoked, "KeyboardInterrupt was last raised in %s%s", place, line ? line : "");
    draft_add_stack(provoked->finding, &trace, "where KeyboardInterrupt was raised");
    /* Between a library's calls, it is Python code that has left the lock held. */
    bool is_natives = is_librarys_crash(finding, &trace) ||
                      (waits_for_native_lock(provoked) && has_maker(&trace.frames, MAKER_LIBRARY)) ||
                      facts->way == WAY_SIGNALS_CHECKS;
    return is_natives ? RULING_PROVOKED : RULING_NOTHING;
}

const struct provocation_reader signals_reader = {judge, detect};
