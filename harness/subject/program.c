#include "subject/program.h"

#include "subject/observe.h"
#include "util/files.h"

const struct subject_traits program_traits = {
    .default_trials = 1, .has_own_threads = true, .has_side_effects = true};

static bool claims(const struct scenario *scenario)
{
    return scenario->program.count > 0;
}

char *program_name(const struct scenario *scenario)
{
    bool is_module = scenario->program.count > 1 && text_equals(scenario->program.items[0], "-m");
    return path_stem(scenario->program.items[is_module]);
}

struct observation program_observe(struct job *job, const struct trial *trial)
{
    struct observation seen = observe_process(job, trial, WORDS_OF(trial->mix.program));
    observe_findings(&seen);
    return seen;
}

const struct subject_kind program_kind = {&program_traits, claims, program_name, .observe = program_observe};
