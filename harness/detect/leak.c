/* leak.c: a finding for memory that grows with every step. */
#include "detect/detectors.h"

/* Samples are taken at doubling step counts. A cache fills and levels off; a leak keeps its rate. */
enum { INTERVALS = 3 };
#define RATE_SPREAD 2.5

static double growth_per_step(const struct record *const *samples, size_t value, double least)
{
    double lowest = 0, highest = 0, rate = 0;
    for (size_t i = 0; i < INTERVALS; i++) {
        double steps = (double)samples[i + 1]->values[0] - (double)samples[i]->values[0];
        rate = ((double)samples[i + 1]->values[value] - (double)samples[i]->values[value]) / steps;
        if (steps <= 0 || rate < least)
            return 0;
        lowest = i == 0 || rate < lowest ? rate : lowest;
        highest = rate > highest ? rate : highest;
    }
    return highest <= RATE_SPREAD * lowest && rate < 1e15 ? rate : 0;
}

void diagnose_leak(struct sightings *list, const struct process_log *log, const char *subject)
{
    const struct record *samples[INTERVALS + 1] = {0};
    log_foreach (log, event, RECORD_MEMORY) {
        for (size_t i = 0; i < INTERVALS; i++)
            samples[i] = samples[i + 1];
        samples[INTERVALS] = &event->record;
    }
    if (!samples[0])
        return;
    double heap = growth_per_step(samples, 1, 16), blocks = growth_per_step(samples, 2, 0.9);
    double mapped = growth_per_step(samples, 3, 2048), bytes = heap > 0 ? heap : mapped;
    if (bytes <= 0 && blocks <= 0)
        return;
    struct trace nowhere = trace_make(NULL);
    json_t *finding = draft_new("leak", &nowhere, -1);
    draft_identify(finding, subject, "");
    json_object_set_new(finding, "minor", json_true());
    if (bytes > 0)
        draft_title(finding, "memory grows by about %s with every step", text_bytes((uint64_t)bytes).text);
    else
        draft_title(finding, "Python's heap grows by about %.0f block%s with every step", blocks,
                    blocks < 1.5 ? "" : "s");
    draft_detail(finding, "measured", "from step %llu to step %llu",
                 (unsigned long long)samples[0]->values[0],
                 (unsigned long long)samples[INTERVALS]->values[0]);
    sightings_add(list, finding, samples[INTERVALS], "exception");
    trace_free(&nowhere);
}
