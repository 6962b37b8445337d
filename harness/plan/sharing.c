#include "plan/sharing.h"

#include <math.h>

#define SLOW_SETUP 0.1
/* With the import, which is paid once already wherever it can be forked. */
#define SLOW_LOAD 0.3
/* A guess, and enough to count as a slow load. */
#define CONTEXT_SECONDS 0.5
/* Warm trials take this many times as long as those that are given first calls spend on loading. */
#define WARM_PER_LOAD 8.0
/* One for memory checks, one without, and one to spare. */
enum { FREE_LOADS = 3 };

double sharing_context_seconds(const struct sharing *sharing)
{
    return sharing->setup.uses_driver ? CONTEXT_SECONDS : 0;
}

static double load_seconds(const struct sharing *sharing)
{
    return sharing->setup.import_seconds + sharing->setup.seconds + sharing_context_seconds(sharing);
}

static double own_setup_seconds(const struct sharing *sharing)
{
    return sharing->import_unforkable ? load_seconds(sharing)
                                      : sharing->setup.seconds + sharing_context_seconds(sharing);
}

static void learn_setup(struct sharing *sharing, const struct trial *trial, struct setup_facts facts)
{
    struct setup_facts *known = &sharing->setup;
    known->reads |= facts.reads;
    known->writes |= facts.writes;
    /* A trial may have damaged them, and memory checks slow everything. */
    bool first = !sharing->own_setups++;
    if (isfinite(facts.import_seconds + facts.seconds) && (first || !trial->mix.memory_checks)) {
        known->import_seconds = fmin(facts.import_seconds, first ? INFINITY : known->import_seconds);
        known->seconds = fmin(facts.seconds, first ? INFINITY : known->seconds);
    }
    if (facts.threads_judged && !known->threads_judged) {
        known->threads_judged = true;
        known->busy_threads = facts.busy_threads;
    }
}

void sharing_learn(struct sharing *sharing, const struct trial *trial, const struct trial_evidence *evidence)
{
    const struct process_header *header = &evidence_root(evidence)->header;
    list_foreach (log, evidence->processes)
        sharing->setup.uses_driver |= log->header.setup.uses_driver != 0;
    if (evidence->lineage.shared_setup)
        sharing->served++;
    else if (header->stage >= STAGE_STEPS && trial->traits->takes_steps)
        learn_setup(sharing, trial, header->setup);
    if (evidence->lineage.earlier_trials)
        sharing->warm_seconds += evidence->seconds;
    else if (trial->mix.inference_threads > 1)
        sharing->warm_seconds = 0;
}

void sharing_rule_out(struct sharing *sharing, enum sharing_way way)
{
    sharing->best = MAX(sharing->best, way + 1);
}

bool sharing_allows(const struct sharing *sharing, const struct trial *trial)
{
    bool slow = sharing->setup.seconds >= SLOW_SETUP || own_setup_seconds(sharing) >= SLOW_LOAD;
    /* A budget counts what setup allocates. */
    return slow && sharing->best != SHARE_NOTHING && !(sharing->setup.reads & SETUP_GIVES_OUTPUTS) &&
           !trial_needs_new_process(trial) && trial->mix.oom.mode != FAULT_BUDGET;
}

bool sharing_allows_warm(const struct sharing *sharing, const struct trial *trial)
{
    bool first_calls_are_due = trial->mix.inference_threads > 1 &&
                               sharing->warm_seconds > WARM_PER_LOAD * own_setup_seconds(sharing);
    return trial->may_follow && !trial->own_caches && !first_calls_are_due;
}

bool sharing_is_worth_loading(const struct sharing *sharing, const struct trial *trial)
{
    /* One more trial may show that its threads are idle, and so that it can be forked. */
    if (!sharing->setup.threads_judged && sharing->own_setups < 2)
        return false;
    /* Only a sweep's trials have one seed. */
    if (sharing->setup.reads & SETUP_READS_SEED && !trial->census && !trial->mix.oom.site)
        return false;
    if (sharing->setup.reads & SETUP_READS_CASE && sharing_given(trial, 0).case_number != 0)
        return false;
    /* A warm process that each trial spoils saves nothing. */
    double saved = (double)sharing->served * own_setup_seconds(sharing);
    return saved >= (sharing->loads + 1 - FREE_LOADS) * load_seconds(sharing) &&
           (!sharing->stays_warm || sharing_allows_warm(sharing, trial));
}

struct setup_given sharing_given(const struct trial *trial, uint32_t reads)
{
    return (struct setup_given){reads, trial->seed, trial->order_length ? trial->order[0] : 0,
                                trial->mix.memory_checks};
}

bool sharing_suits(struct setup_given given, const struct trial *trial)
{
    struct setup_given own = sharing_given(trial, 0);
    return given.memory_checks == own.memory_checks && !(given.reads & SETUP_GIVES_OUTPUTS) &&
           (!(given.reads & SETUP_READS_SEED) || given.seed == own.seed) &&
           (!(given.reads & SETUP_READS_CASE) || given.case_number == own.case_number);
}
