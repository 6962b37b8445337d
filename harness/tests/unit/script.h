/* script.h: a rerunner that starts no process. A test's function says what each trial shows. */
#ifndef GILROY_TESTS_UNIT_SCRIPT_H
#define GILROY_TESTS_UNIT_SCRIPT_H

#include "detect/draft.h"
#include "plan/rerunner.h"
#include "tests/unit/unit.h"

static const struct subject_traits workload_traits = {.default_trials = 20, .takes_steps = true};
static const struct subject_traits program_traits = {
    .default_trials = 1, .has_own_threads = true, .has_side_effects = true};

struct script {
    void (*answer)(const struct trial *trial, struct observation *seen);
    struct knowledge knowledge;
    struct rerunner rerunner;
    int runs;
    struct trial last;
};

static inline struct observation script_run(void *self, const struct trial *trial)
{
    struct script *script = self;
    struct observation seen = {.forked = trial->traits->takes_steps && !trial->fresh &&
                                         !script->knowledge.never_fork,
                               .steps = (uint64_t)trial->mix.steps};
    script->runs++;
    script->last = *trial;
    script->answer(trial, &seen);
    return seen;
}

static inline void script_start(struct script *script,
                                void (*answer)(const struct trial *, struct observation *))
{
    *script = (struct script){answer, .rerunner = {script_run, script, .knowledge = &script->knowledge}};
}

/* Adds a finding of that kind in a function of libx.so, or for NULL in the interpreter. */
static inline struct sighting *script_show(struct observation *seen, enum kind kind, const char *function)
{
    AUTO(trace) trace = {0};
    list_add(&trace.frames,
             NEW(frame, "libx.so", function, .origin = function ? MODULE_LIBRARY : MODULE_INTERPRETER));
    trace.python = list_add(&trace.python_frames, NEW(python_frame, "work.py", 3, "step"));
    struct finding *finding = draft_new(kind, &trace, trace_culprit(&trace));
    draft_title(finding, "%s in %s", finding->kind->name, function ? function : "Python");
    return sightings_add(&seen->sightings, (struct sighting){.finding = finding});
}

#endif
