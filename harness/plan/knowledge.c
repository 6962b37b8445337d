#include "plan/knowledge.h"

#include "compare/case.h"
#include "protocol/pythons.h"

#define LIMIT_ROW(limit, name, value, what, words) [limit] = {what, words, name},
static const struct {
    const char *what, *words;
    int value;
} limits[LIMIT_COUNT] = {LIMITS(LIMIT_ROW)};

void knowledge_free(struct knowledge *knowledge)
{
    strings_free(&knowledge->cases);
    strings_free(&knowledge->sources);
    strings_free(&knowledge->notes);
    g_clear_pointer(&knowledge->own_fixtures, g_strfreev);
    strings_free(&knowledge->outdated_goldens);
    g_clear_pointer(&knowledge->held_against_old, g_hash_table_unref);
    g_clear_pointer(&knowledge->held, g_hash_table_unref);
    objects_free(&knowledge->unchecked);
    objects_free(&knowledge->margins);
    for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
        g_clear_pointer(&knowledge->swept[i].sites, g_hash_table_unref);
}

void knowledge_begin_test(struct knowledge *knowledge)
{
    struct knowledge next = {.pace.cold_start = knowledge->pace.cold_start,
                             .notes = knowledge->notes,
                             .held = knowledge->held ? g_steal_pointer(&knowledge->held)
                                                     : g_hash_table_new(NULL, NULL)};
    memcpy(next.swept, knowledge->swept, sizeof next.swept);
    memset(knowledge->swept, 0, sizeof knowledge->swept);
    knowledge->notes = (struct strings){0};
    knowledge_free(knowledge);
    *knowledge = next;
}

void knowledge_reach(struct knowledge *knowledge, enum limit limit)
{
    if (limits[limit].words)
        unchecked_add(&knowledge->unchecked, limits[limit].what, limits[limit].words, limits[limit].value);
}

void knowledge_note(struct knowledge *knowledge, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    strings_add_once(&knowledge->notes, "%s", note);
}

void knowledge_pass_over(struct knowledge *knowledge, const char *what, const char *why)
{
    knowledge_note(knowledge, "%s", why);
    unchecked_add(&knowledge->unchecked, what, "%s", why);
}

static void learn_workload(struct knowledge *knowledge, const char *workload, const struct process_log *log)
{
    if (!knowledge->sources.count) {
        strings_add(&knowledge->sources, workload);
        log_foreach (log, event, RECORD_CASE)
            list_add(&knowledge->cases, case_normalise(event_text(event, 0), knowledge->cases.count));
    }
    log_foreach (log, event, RECORD_SOURCE) {
        if (knowledge->sources.count < MAX_SOURCES ||
            strings_contain(&knowledge->sources, event_text(event, 0)))
            strings_add_once(&knowledge->sources, "%s", event_text(event, 0));
        else
            knowledge_reach(knowledge, LIMIT_SOURCES);
    }
}

static void learn_stops(struct knowledge *knowledge, struct stops_payload stops)
{
    if (!knowledge->has_searched_locks ||
        stops.count - stops.tried < knowledge->stops.count - knowledge->stops.tried)
        knowledge->stops = stops;
    knowledge->has_searched_locks = true;
}

static void list_doubts(struct knowledge *knowledge, uint64_t doubts)
{
#define LIST_DOUBT(doubt, what, why)                                                                         \
    if (doubts >> (doubt)&1)                                                                                 \
        unchecked_add(&knowledge->unchecked, what, why);
    DOUBTS(LIST_DOUBT)
}

void knowledge_learn(struct knowledge *knowledge, const struct trial *trial,
                     const struct trial_evidence *evidence)
{
    if (trial->mix.workload && evidence_root(evidence)->header.case_count)
        learn_workload(knowledge, trial->mix.workload, evidence_root(evidence));
    pace_learn(&knowledge->pace, trial, evidence);
    sharing_learn(&knowledge->sharing, trial, evidence);
    list_foreach (log, evidence->processes)
        list_doubts(knowledge, log->header.doubts);
    if (way_belongs_to(trial->way, "fork") && evidence_root(evidence)->header.setup.uses_driver)
        unchecked_add(&knowledge->unchecked, "forks",
                      "CUDA does not work in a forked child, so no process that had started it was forked.");
    const struct event *audited = log_first(evidence_root(evidence), RECORD_AUDITED);
    if (audited)
        knowledge->suspected[trial->audit.new_threads] = audited->record.as.audited;
    else if (trial->mix.audit && trial->traits->serves)
        knowledge_reach(knowledge, LIMIT_SERVER_AUDIT);
    else if (trial->mix.audit)
        unchecked_add(&knowledge->unchecked, "leaks",
                      "A trial that was looking for them did not come to its end.");
    /* Tracing alone makes some calls raise, as NumPy's resize does. */
    if (trial->audit.task == AUDIT_LEAKS && log_first(evidence_root(evidence), RECORD_EXCEPTION))
        unchecked_add(&knowledge->unchecked, "leaks",
                      "A step raised an exception in the audit, so a leak after that point may be missed.");
    const struct event *test = log_last_before(evidence_root(evidence), NULL, RECORD_TEST);
    /* Only once, since triage may lower the number. */
    if (test && !knowledge->own_fixtures) {
        knowledge->most_threads = (int)CLAMP(test->record.as.test.most_threads, 1, MAX_ROLE_THREADS);
        knowledge->own_fixtures = g_strsplit(event_text(test, 0), " ", 0);
    }
    log_foreach (evidence_root(evidence), event, RECORD_REMAINS)
        knowledge->remains = event->record.as.remains;
    log_foreach (evidence_root(evidence), event, RECORD_STOPS)
        learn_stops(knowledge, event->record.as.stops);
    if (evidence->lineage.shared_setup)
        pace_make_up_for_loading(&knowledge->pace);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (evidence->limits & LIMIT_BIT(limit))
            knowledge_reach(knowledge, limit);
}

size_t knowledge_case_count(const struct knowledge *knowledge)
{
    return MAX(knowledge->cases.count, 1);
}

const char *knowledge_case(const struct knowledge *knowledge, size_t number)
{
    return number < knowledge->cases.count ? knowledge->cases.items[number] : "{}";
}
