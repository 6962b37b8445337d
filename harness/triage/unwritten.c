#include "triage/unwritten.h"

#include "detect/draft.h"
#include "evidence/stacks.h"
#include "finding/allocation.h"

/* The narrowest fill that has shown it so far. */
struct search {
    struct inquiry *inquiry;
    struct trial trial;
    struct observation seen;
};

static bool try_fill(struct search *search, struct fill_settings fill)
{
    struct trial trial = search->trial;
    trial.fill = fill;
    struct observation seen = inquiry_rerun(search->inquiry, &trial);
    bool shows = observation_find(&seen, search->inquiry->sighting->finding) &&
                 log_first(evidence_root(&seen.evidence), RECORD_FILLED);
    observation_free(shows ? &search->seen : &seen);
    if (shows) {
        search->trial = trial;
        search->seen = seen;
    }
    return shows;
}

/* The least and the most that were filled. */
static struct fill_range span_of(const struct search *search, enum fill_axis axis)
{
    struct fill_range span = {axis == FILL_BY_ORIGIN ? UINT64_MAX : search->trial.fill.ranges[axis].first, 0};
    log_foreach (evidence_root(&search->seen.evidence), event, RECORD_FILLED) {
        const struct filled_payload *filled = &event->record.as.filled;
        span.first = MIN(span.first, axis == FILL_BY_ORIGIN ? filled->origin : UINT64_MAX);
        span.last = MAX(span.last, axis == FILL_BY_ORIGIN   ? filled->origin
                                   : axis == FILL_BY_NUMBER ? filled->last_number
                                                            : filled->extent - 1);
    }
    span.last = MIN(span.last, search->trial.fill.ranges[axis].last);
    return span;
}

/* Origins are hashes, so half of their range has about half of them. It stops where neither half will do. */
static void narrow(struct search *search, enum fill_axis axis)
{
    for (struct fill_range span;
         span = span_of(search, axis), span.first < span.last && !search->inquiry->broke;) {
        struct fill_settings lower = search->trial.fill, upper = lower;
        uint64_t middle = span.first + (span.last - span.first) / 2;
        lower.ranges[axis] = (struct fill_range){span.first, middle};
        upper.ranges[axis] = (struct fill_range){middle + 1, span.last};
        if (!try_fill(search, lower) && !try_fill(search, upper))
            return;
    }
}

/* By the function that Python called, since what lies beneath that is mostly destructors. */
static void name_freer(struct finding *finding, const struct event *event)
{
    if (!event)
        return;
    AUTO(trace) trace = trace_of_event(event);
    const struct frame *freer = trace_frame(&trace, trace_called_in_entry(&trace));
    g_autofree char *name = frame_label(freer);
    draft_add_stack(finding, &trace, "Freed");
    draft_detail_at(finding, "freed by", name, trace.python);
}

static void describe(struct finding *finding, const struct search *search)
{
    static const char *const wordings[FILL_AREA_COUNT] = {
        [FILL_NEW] = "an unwritten part of a block of %s from %s",
        [FILL_FREED] = "a block of %s from %s, after it was freed",
        [FILL_BEYOND] = "the bytes past the end of a block of %s from %s",
    };
    const struct process_log *log = evidence_root(&search->seen.evidence);
    const struct event *filled = log_first(log, RECORD_FILLED);
    AUTO(trace) allocation = trace_of_event(filled), read = trace_of_event(log_first(log, RECORD_ACCESS));
    int asker = allocation_asker(&allocation);
    AUTO_OBJECT struct finding *place = draft_new(KIND_MISMATCH, &allocation, asker);
    enum fill_area area = search->trial.fill.area;
    bool is_own = allocation_is_users_empty(&allocation) && asker <= trace_entry(&allocation);
    g_autofree char *line = place->python ? python_frame_label(place->python) : g_strdup("before the steps");
    g_autofree char *owner = is_own           ? g_strconcat("the workload's own empty() at ", line, NULL)
                             : place->culprit ? frame_label(place->culprit)
                                              : g_strdup(line);
    g_autofree char *size = g_strdup_printf("%" PRIu64 " byte%s", filled->record.as.filled.size,
                                            filled->record.as.filled.size == 1 ? "" : "s");
    g_autofree char *what = g_strdup_printf(wordings[area], size, owner);
    *finding->unwritten = (struct unwritten){(int64_t)(filled->record.as.filled.size & INT64_MAX), area};
    text_set(&finding->former_title, finding->title);
    draft_title(finding, "output \"%s\" depends on %s", finding->mismatch->output, what);
    object_set(&finding->culprit, place->culprit);
    object_set(&finding->caller, place->caller);
    if (place->python)
        object_set(&finding->python, place->python);
    draft_name_library_line(finding, area == FILL_NEW ? &allocation : &read);
    if (allocation.frames.count)
        draft_add_stack(finding, &allocation, "Allocated");
    draft_detail(finding, "offset", "%" PRIu64,
                 (area == FILL_BEYOND ? filled->record.as.filled.size : 0) +
                     search->trial.fill.ranges[FILL_BY_OFFSET].first);
    name_freer(finding, log_first(log, RECORD_BLOCK));
    if (filled != log_last_before(log, NULL, RECORD_FILLED))
        draft_note(finding, "It takes blocks from other places too: none alone changed the output.");
    const struct frame *reader =
        trace_called_library(&read) < 0 ? NULL : trace_frame(&read, trace_direct_culprit(&read));
    g_autofree char *name = frame_label(reader);
    if (!reader)
        return;
    draft_add_stack(finding, &read, "Read");
    draft_detail(finding, "read by", "%s in %s", name, reader->module);
    /* Whoever allocated it is not at fault for a read outside its life or its bounds. */
    if (area != FILL_NEW) {
        draft_title(finding, "output \"%s\" depends on what %s reads from %s", finding->mismatch->output,
                    name, what);
        object_set(&finding->culprit, reader);
        object_set(&finding->caller, trace_frame(&read, trace_caller(&read, trace_direct_culprit(&read))));
    }
}

static void name_block(struct inquiry *inquiry)
{
    struct search search = {inquiry, .trial = inquiry->trial};
    struct fill_settings fill = inquiry->trial.fill;
    search.trial.fresh = false;
    fill.narrowed = true;
    for (size_t axis = 0; axis < FILL_AXIS_COUNT; axis++)
        fill.ranges[axis] = (struct fill_range){0, UINT64_MAX};
    for (fill.area = 0; fill.area < FILL_AREA_COUNT && !try_fill(&search, fill);)
        fill.area++;
    if (fill.area == FILL_AREA_COUNT)
        return;
    for (enum fill_axis axis = 0; axis < FILL_AXIS_COUNT; axis++)
        narrow(&search, axis);
    fill = search.trial.fill;
    fill.watched = true;
    try_fill(&search, fill);
    describe(inquiry->sighting->finding, &search);
    observation_free(&search.seen);
}

bool unwritten_explain(struct inquiry *inquiry)
{
    const struct knowledge *knowledge = inquiry->rerunner->knowledge;
    bool may_try = inquiry->rerunner->hunt && pace_allows_extras(&knowledge->pace) &&
                   inquiry->sighting->wrong->reference != REFERENCE_AGAINST;
    for (int64_t turn = 0; turn < 2 && may_try && !inquiry->trial.fill.on; turn++) {
        struct trial filled = trial_with_fills(&inquiry->trial, trial_fill_bytes[turn]);
        inquiry_recurs(inquiry, &filled, 1, true);
    }
    if (!inquiry->sighting->finding->unwritten)
        return false;
    draft_note(inquiry->sighting->finding,
               "It changes when memory that no step should read is filled with 0x%02x in place of zeros.",
               inquiry->trial.fill.byte);
    name_block(inquiry);
    return true;
}
