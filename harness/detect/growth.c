/* growth.c: a finding for memory that grows with every step, by the totals of the process. */
#include "detect/detector.h"

/* Samples are taken at doubling step counts. A cache fills and levels off; a leak keeps its rate. */
enum { SAMPLES = 4 };
#define RATE_SPREAD 2.5
/* Growth for each step below which a measure is noise. */
#define LEAST_MALLOC_BYTES 16
#define LEAST_PYTHON_BLOCKS 0.9
#define LEAST_MAPPED_BYTES 2048

static double growth_per_step(const double *steps, const double *amounts, double least)
{
    double lowest = G_MAXDOUBLE, highest = 0, rate = 0;
    for (size_t i = 1; i < SAMPLES; i++) {
        if (steps[i] <= steps[i - 1] ||
            (rate = (amounts[i] - amounts[i - 1]) / (steps[i] - steps[i - 1])) < least)
            return 0;
        lowest = MIN(lowest, rate);
        highest = MAX(highest, rate);
    }
    return highest <= RATE_SPREAD * lowest && rate < 1e15 ? rate : 0;
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    double steps[SAMPLES], malloc_bytes[SAMPLES], python_blocks[SAMPLES], mapped_bytes[SAMPLES];
    const struct event *last = log_last_before(log, NULL, RECORD_MEMORY), *sample = last;
    for (size_t i = SAMPLES; i-- > 0; sample = log_last_before(log, sample, RECORD_MEMORY)) {
        /* After another finding growth means nothing: the guard leaks on purpose, and so do tracebacks. */
        if (!sample || found->count)
            return;
        steps[i] = (double)sample->record.as.memory.steps;
        malloc_bytes[i] = (double)sample->record.as.memory.malloc_bytes;
        python_blocks[i] = (double)sample->record.as.memory.python_blocks;
        mapped_bytes[i] = (double)sample->record.as.memory.mapped_bytes;
    }
    double heap = growth_per_step(steps, malloc_bytes, LEAST_MALLOC_BYTES);
    double bytes = heap > 0 ? heap : growth_per_step(steps, mapped_bytes, LEAST_MAPPED_BYTES);
    double blocks = growth_per_step(steps, python_blocks, LEAST_PYTHON_BLOCKS);
    if (bytes <= 0 && blocks <= 0)
        return;
    struct finding *finding = draft_placeless(KIND_LEAK, evidence->facts.subject, "");
    if (bytes > 0)
        draft_title(finding, "memory grows by about %s with every step", text_bytes((uint64_t)bytes).text);
    else
        draft_title(finding, "Python's heap grows by about %.0f block%s with every step", blocks,
                    blocks < 1.5 ? "" : "s");
    const double *amounts = heap > 0 ? malloc_bytes : mapped_bytes;
    if (bytes > 0)
        finding->leak = NEW(leak, RESOURCE_MEMORY, .per_step = bytes);
    for (size_t i = 0; finding->leak && i < SAMPLES; i++) {
        list_add(&finding->leak->steps, (int64_t)MIN(steps[i], 1e18));
        list_add(&finding->leak->amounts, (int64_t)MIN(amounts[i] - amounts[0], 1e18));
    }
    draft_detail(finding, "measured", "from step %.0f to step %.0f", steps[0], steps[SAMPLES - 1]);
    sightings_add(found, (struct sighting){finding, .when = last->record});
}

const struct detector growth_detector = {.detect = detect};
