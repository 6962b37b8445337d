#include "campaign/absence.h"

#include "evidence/stacks.h"
#include "results/rate.h"

#define LUCKY_HOLD 0.02

bool absence_is_culprits(const struct finding *finding, const struct event *allocation)
{
    AUTO(trace) trace = trace_of_event(allocation);
    g_autofree char *module = module_stem(frame_module(finding->culprit));
    g_autofree char *function = function_bare_name(frame_function(finding->culprit));
    list_foreach (frame, trace.frames) {
        g_autofree char *its_module = module_stem(frame_module(frame));
        g_autofree char *its_function = function_bare_name(frame_function(frame));
        if (text_equals(module, its_module) && (!*function || text_equals(function, its_function)))
            return true;
    }
    return !finding->culprit;
}

static bool was_struck(const struct finding *finding, const struct observation *seen)
{
    /* A suite's trial is several processes, and keeps the evidence of none. */
    if (!seen->evidence.processes.count)
        return seen->sightings.after_fault != HARM_NOT_REACHED;
    log_foreach (evidence_root(&seen->evidence), fault, RECORD_FAULT)
        if (fault->record.as.fault.injected && absence_is_culprits(finding, fault))
            return true;
    return false;
}

/* Whether another finding ended the trial, or the step, before it came to where the stored one showed. */
static bool got_in_the_way(const struct finding_record *record, const struct sighting *sighting)
{
    const struct finding *stored = record->finding, *other = sighting->finding;
    int64_t step = record->trial->step;
    if ((other->kind->survivable && !other->signal) ||
        (stored->test && other->test && !text_equals(stored->test, other->test)))
        return false;
    if (step >= 0 && sighting->when.step != step)
        return sighting->when.step < step && !finding_is(other, KIND_EXCEPTION);
    return !stored->python || !other->python || other->python->line <= stored->python->line ||
           !text_equals(other->python->function, stored->python->function);
}

char *absence_unfair(const struct finding_record *record, const struct observation *seen)
{
    const struct finding *stored = record->finding;
    if (stored->fault && stored->fault->injected) {
        g_autofree char *culprit = frame_label(stored->culprit);
        return was_struck(stored, seen) ? NULL
                                        : g_strdup_printf("No allocation in %s was made to fail.", culprit);
    }
    list_foreach (other, seen->sightings)
        if (got_in_the_way(record, other))
            return g_strdup_printf("Another finding came first: %s", other->finding->title);
    return g_strdup(seen->untested);
}

const char *absence_unchecked(const struct finding *finding, const struct unchecked_list *unchecked)
{
    const char *what = finding->mismatch                                 ? "outputs"
                       : finding->leak || finding_is(finding, KIND_LEAK) ? "leaks"
                                                                         : "";
    bool was_held = finding->race;
    const char *output = finding->mismatch ? finding->mismatch->output : NULL;
    list_foreach (entry, *unchecked)
        if ((text_equals(entry->what, what) && (!entry->output || text_equals(entry->output, output))) ||
            (was_held && text_equals(entry->what, "races")))
            return entry->why;
    return NULL;
}

int64_t absence_tries_needed(const struct finding_record *record, const struct trial *trial)
{
    const struct finding *finding = record->finding;
    /* The second try is the first that is forked. */
    int64_t least = finding->confirmed ? 1 : 2;
    /* A run has one trial of each of these sorts, so its rate says nothing of them. */
    if (!trial_is_concurrent(trial) && (trial->mix.oom.site || trial->audit.task || trial->fill.on ||
                                        finding_is(finding, KIND_LEAK) || trial->finalize))
        return least;
    /* A hold that was proved goes the same way each time. */
    if (trial->mix.schedule == SCHEDULE_RACES && (finding->race || !trial->mix.hold.function))
        return least;
    /* A race gets one more trial than there was, since to have shown every time is not to be certain. */
    int64_t hits = MAX(finding->hits, 1);
    int64_t trials = MAX(MAX(record->trials, finding->first_trial + 1), hits) + trial_is_concurrent(trial);
    int64_t needed = rate_trials_to_rule_out((double)hits / (double)trials);
    /* One that was not may have shown by luck, at a rate of which the other holds say nothing. */
    return MAX(needed, trial->mix.schedule == SCHEDULE_RACES ? rate_trials_to_rule_out(LUCKY_HOLD) : least);
}

bool absence_is_repeatable(const struct finding *finding, const struct trial *trial)
{
    return finding->confirmed && !trial_is_concurrent(trial);
}
