#include "detect/provoked.h"

static enum ruling judge_first_calls(const struct provoked *provoked)
{
    provoked_describe(provoked, "threads began each case's first step together");
    return provoked->evidence->facts.is_control ? RULING_UNRELATED : RULING_PROVOKED;
}

extern const struct provocation_reader lock_order_reader, collection_reader, fork_reader, signals_reader,
    shutdown_reader;
static const struct provocation_reader first_calls_reader = {.judge = judge_first_calls};

static const struct provocation_reader *const readers[WAY_COUNT] = {
    [WAY_LOCKS_LATER] = &lock_order_reader,   [WAY_LOCKS_FIRST] = &lock_order_reader,
    [WAY_FIRST_CALLS] = &first_calls_reader,  [WAY_GC_INSIDE] = &collection_reader,
    [WAY_GC_ELSEWHERE] = &collection_reader,  [WAY_FORK_DURING] = &fork_reader,
    [WAY_FORK_AFTER] = &fork_reader,          [WAY_SIGNALS_CHECKS] = &signals_reader,
    [WAY_SIGNALS_ANYWHERE] = &signals_reader, [WAY_SHUTDOWN_DURING] = &shutdown_reader,
    [WAY_SHUTDOWN_AFTER] = &shutdown_reader,
};

void provoked_describe(const struct provoked *provoked, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    draft_detail(provoked->finding, PROVOKED_LABEL, "%s: %s", ways[provoked->evidence->facts.way].provocation,
                 text);
}

const struct event *provoked_last(const struct provoked *provoked, enum record_type type)
{
    const struct event *last = NULL;
    log_foreach (evidence_root(provoked->evidence), event, type)
        if (event->record.time <= provoked->sighting->when.time &&
            (!last || event->record.time > last->record.time))
            last = event;
    return last;
}

static bool is_pythons_own(const struct python_frame *frame)
{
    return frame->file[0] == '<' ||
           (strstr(frame->file, "/lib/python3") && !python_frame_is_installed(frame));
}

/* The outermost file that is not Python's own is the workload. */
static bool runs_library_python(const struct python_frames *frames)
{
    const struct python_frame *inner = NULL, *outer = NULL;
    list_foreach (frame, *frames) {
        inner = inner || is_pythons_own(frame) ? inner : frame;
        outer = is_pythons_own(frame) ? outer : frame;
    }
    return inner && (python_frame_is_installed(inner) || !text_equals(inner->file, outer->file));
}

/* A library that Python's own module calls, such as SQLite, is used by that module's rules. */
static bool is_in_library(struct frames frames, const struct python_frames *python_frames)
{
    const struct trace trace = {.frames = frames};
    bool any = false;
    for (int at = trace_direct_culprit(&trace); at >= 0; at = trace_next_library_frame(&trace, at)) {
        if (trace_frame(&trace, at)->maker == MAKER_PYTHON)
            return runs_library_python(python_frames);
        any |= trace_frame(&trace, at)->maker == MAKER_LIBRARY;
    }
    return any || runs_library_python(python_frames);
}

bool provoked_blames_library(const struct provoked *provoked)
{
    const struct finding *finding = provoked->finding;
    bool blames = is_in_library(finding->stack, &finding->python_stack);
    list_foreach (wait, finding->cycle)
        list_foreach (other, finding->stacks)
            blames |=
                text_equals(other->title, wait->thread) && is_in_library(other->stack, &other->python_stack);
    return blames;
}

/* Returns whether it stays a finding. */
static bool judge(const struct provoked *provoked, struct sightings *found)
{
    const struct trial_facts *facts = &provoked->evidence->facts;
    struct finding *finding = provoked->finding;
    enum ruling ruling = readers[facts->way]->judge(provoked);
    if (ruling == RULING_BLAMELESS && !facts->is_asked_for && !found->blameless)
        found->blameless = g_strdup(finding->title);
    if (ruling == RULING_NOTHING || (ruling == RULING_BLAMELESS && !facts->is_asked_for))
        return false;
    if (ruling == RULING_UNRELATED) {
        draft_forget_provocation(finding);
        return true;
    }
    text_set(&finding->provocation, ways[facts->way].provocation);
    finding->minor |= ways[facts->way].is_unpromised && !facts->is_asked_for;
    return true;
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    if (!evidence->facts.way)
        return;
    if (readers[evidence->facts.way]->detect)
        readers[evidence->facts.way]->detect(evidence, found);
    for (size_t at = 0; at < found->count;) {
        struct sighting *sighting = found->items[at];
        const struct process_log *own = log;
        list_foreach (process, evidence->processes)
            own = process->pid == sighting->child ? process : own;
        if (judge(&(struct provoked){evidence, own, sighting, sighting->finding}, found)) {
            at++;
            continue;
        }
        sighting_free(sighting);
        list_remove(found, at);
    }
}

const struct detector provoked_detector = {.detect = detect};
