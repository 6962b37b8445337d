#include "detect/detectors.h"

#include "results/finding.h"

struct sighting *sightings_add(struct sightings *list, json_t *finding, const struct record *when,
                               const char *harm)
{
    for (size_t i = 0; i < list->count; i++) {
        if (json_finding_is_same(list->items[i].finding, finding)) {
            json_decref(finding);
            return NULL;
        }
    }
    list->items = g_realloc_n(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count] = (struct sighting){.finding = finding, .when = *when, .harm = harm};
    return &list->items[list->count++];
}

static void diagnose_process(struct sightings *list, const struct outcome *outcome,
                             const struct process_log *log, const struct diagnosis_settings *settings)
{
    size_t first = list->count;
    diagnose_violations(list, log);
    diagnose_exceptions(list, log);
    const struct event *freed = log_first(log, RECORD_FREED_STATE);
    bool stalled = outcome->ending == ENDED_IN_DEADLOCK || outcome->ending == ENDED_IN_HANG;
    if (log_first(log, RECORD_CRASH))
        diagnose_crash(list, outcome, log, settings);
    else if (stalled && outcome->stall.pid == log->pid)
        diagnose_stall(list, outcome, log);
    else if (freed)
        sightings_add(list, diagnose_freed_state(log, "crash"), &freed->record, "crash");
    for (size_t i = first; log != &outcome->root && i < list->count; i++)
        draft_detail(list->items[i].finding, "process", "a child of the %s",
                     settings->program ? "program" : "trial");
}

void diagnose_trial(struct sightings *list, const struct outcome *outcome,
                    const struct diagnosis_settings *settings)
{
    diagnose_process(list, outcome, &outcome->root, settings);
    for (size_t i = 0; i < outcome->child_count; i++)
        diagnose_process(list, outcome, &outcome->children[i], settings);
    if (!log_first(&outcome->root, RECORD_CRASH))
        diagnose_ending(list, outcome, settings);
    /* The guard leaks on purpose, and so do tracebacks. */
    if (list->count == 0)
        diagnose_leak(list, &outcome->root, settings->subject);
}
