#include "detect/growth.h"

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

struct samples {
    double steps[SAMPLES], malloc_bytes[SAMPLES], python_blocks[SAMPLES], mapped_bytes[SAMPLES];
};

/* Zeroed where there are too few. */
static struct samples read_samples(const struct process_log *log)
{
    struct samples samples;
    const struct event *sample = NULL;
    for (size_t i = SAMPLES; i-- > 0;) {
        if (!(sample = log_last_before(log, sample, RECORD_MEMORY)))
            return (struct samples){0};
        samples.steps[i] = (double)sample->record.as.memory.steps;
        samples.malloc_bytes[i] = (double)sample->record.as.memory.malloc_bytes;
        samples.python_blocks[i] = (double)sample->record.as.memory.python_blocks;
        samples.mapped_bytes[i] = (double)sample->record.as.memory.mapped_bytes;
    }
    return samples;
}

struct leak *growth_measure(const struct process_log *log)
{
    struct samples samples = read_samples(log);
    double heap = growth_per_step(samples.steps, samples.malloc_bytes, LEAST_MALLOC_BYTES);
    double bytes = heap > 0 ? heap : growth_per_step(samples.steps, samples.mapped_bytes, LEAST_MAPPED_BYTES);
    const double *amounts = heap > 0 ? samples.malloc_bytes : samples.mapped_bytes;
    struct leak *leak = bytes > 0 ? NEW(leak, RESOURCE_MEMORY, .per_step = bytes) : NULL;
    for (size_t i = 0; leak && i < SAMPLES; i++) {
        list_add(&leak->steps, (int64_t)MIN(samples.steps[i], 1e18));
        list_add(&leak->amounts, (int64_t)MIN(amounts[i] - amounts[0], 1e18));
    }
    return leak;
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found)
{
    struct samples samples = read_samples(log);
    AUTO_OBJECT struct leak *bytes = growth_measure(log);
    double blocks = growth_per_step(samples.steps, samples.python_blocks, LEAST_PYTHON_BLOCKS);
    /* After another finding growth means nothing: the guard leaks on purpose, and so do tracebacks. */
    if (found->count || (!bytes && blocks <= 0))
        return;
    struct finding *finding = draft_placeless(KIND_LEAK, evidence->facts.subject, "");
    if (bytes)
        draft_title(finding, "memory grows by about %s with every step",
                    text_bytes((uint64_t)bytes->per_step).text);
    else
        draft_title(finding, "Python's heap grows by about %.0f block%s with every step", blocks,
                    blocks < 1.5 ? "" : "s");
    draft_detail(finding, "measured", "from step %.0f to step %.0f", samples.steps[0],
                 samples.steps[SAMPLES - 1]);
    sightings_add(found,
                  (struct sighting){finding, .when = log_last_before(log, NULL, RECORD_MEMORY)->record});
}

const struct detector growth_detector = {.detect = detect};
