#include "subject/fills.h"

#include "subject/given.h"
#include "util/turn.h"

/* An output with only a few possible values can agree by chance. */
enum { REPEATS = 12 };

struct zeroed {
    GMutex turn;
    uint64_t seed;
    const struct job *maker; /* whose trial it came just before, or NULL */
    bool made, repeated;
    struct case_outputs outputs; /* each under its step's number and its name */
    struct strings unrepeatable;
};

void fills_free(struct subject *subject)
{
    if (!subject->zeroed)
        return;
    case_outputs_free(&subject->zeroed->outputs);
    strings_free(&subject->zeroed->unrepeatable);
    g_free(subject->zeroed);
}

/* NULL for one that is only a reference. */
static char *key_of(const struct event *event)
{
    uint64_t role = event->record.as.given.output_role;
    return role == OUTPUT_EXPECTED || role == OUTPUT_UNSPLIT
               ? NULL
               : g_strdup_printf("%" PRId64 " %s", event->record.step, event_text(event, 0));
}

static void run_with_zeros(struct job *job, const struct trial *filled, bool fresh)
{
    struct subject *subject = job->subject;
    struct zeroed *zeroed = subject->zeroed;
    struct trial trial = trial_with_fills(filled, 0);
    trial.survey = true;
    trial.fresh = fresh;
    AUTO(observation) seen = rerun(&job->rerunner, &trial);
    if (!seen.reached_shutdown && !seen.interrupted)
        unchecked_add(&subject->knowledge.unchecked, "unwritten memory",
                      "The steps did not get through with memory filled with zeros.");
    log_foreach (evidence_root(&seen.evidence), event, RECORD_OUTPUT) {
        g_autofree char *key = key_of(event);
        struct tolerance tolerance =
            scenario_tolerance(subject->scenario, event_text(event, 0), event_whole(event));
        AUTO(tensor) tensor = {0};
        if (!key || !evidence_read_tensor(&seen.evidence, event, &tensor))
            continue;
        const struct tensor *first = case_outputs_find(&zeroed->outputs, key);
        if (!first)
            case_outputs_add(&zeroed->outputs, key, tensor_copy(&tensor), tolerance);
        else if (!compare_tensors(first, &tensor, tolerance).equal)
            strings_add_once(&zeroed->unrepeatable, "%s", event_text(event, 0));
    }
}

/* On a job of its own, since the asking job's outputs are still on disk. What is drawn once at the import is
 * the same in two trials with one parent, so only others need new processes. */
static bool is_repeatable(struct subject *subject, bool one_parent, const struct trial *trial,
                          const char *name)
{
    AUTO(job) job = {0};
    job_start(&job, subject);
    struct zeroed *zeroed = subject->zeroed;
    int tries = zeroed->repeated ? 0 : pace_tries(&subject->knowledge.pace, REPEATS), repeat = 0;
    for (; repeat < tries && !strings_contain(&zeroed->unrepeatable, name); repeat++)
        run_with_zeros(&job, trial, !one_parent);
    zeroed->repeated |= repeat == tries;
    return !strings_contain(&zeroed->unrepeatable, name);
}

static void compare_output(struct job *job, const struct trial *trial, struct observation *seen,
                           const struct event *event)
{
    struct subject *subject = job->subject;
    g_autofree char *key = key_of(event);
    struct given given =
        given_of(subject, seen, event->record.as.given.case_number, event_text(event, 0), event_whole(event));
    const struct tensor *reference = key ? case_outputs_find(&subject->zeroed->outputs, key) : NULL;
    AUTO(tensor) actual = {0}, expected = {0};
    if (!reference || given.is.case_number >= knowledge_case_count(&subject->knowledge) ||
        !given_read_tensor(&given, event, &actual))
        return;
    struct comparison comparison = compare_tensors(reference, &actual, given.is.tolerance);
    if (comparison.equal)
        return;
    expected = tensor_copy(reference);
    given.is.event = event;
    if (is_repeatable(subject, subject->zeroed->maker == job && seen->forked, trial, given.is.name))
        given_add_difference(&given, REFERENCE_FRESH, comparison.summary)->expected = tensor_copy(&expected);
    else
        unchecked_add_output(
            &subject->knowledge.unchecked, given.is.name,
            "\"%s\" differs between runs with the same fill, so a read of unwritten memory may be missed.",
            given.is.name);
}

/* Needs the turn. Returns whether it had to. */
static bool make_zeroed(struct job *job, const struct trial *trial)
{
    struct zeroed *zeroed = job->subject->zeroed;
    if (zeroed->made && zeroed->seed == trial->seed)
        return false;
    case_outputs_free(&zeroed->outputs);
    zeroed->outputs = (struct case_outputs){0};
    zeroed->made = true;
    zeroed->seed = trial->seed;
    run_with_zeros(job, trial, false);
    return true;
}

void fills_prepare(struct job *job, const struct trial *trial)
{
    struct subject *subject = job->subject;
    if (!subject->zeroed)
        subject->zeroed = g_new0(struct zeroed, 1);
    turn_take(&subject->zeroed->turn, &subject->lock);
    subject->zeroed->maker = make_zeroed(job, trial) ? job : NULL;
    g_mutex_unlock(&subject->zeroed->turn);
}

void fills_compare(struct job *job, const struct trial *trial, struct observation *seen)
{
    struct subject *subject = job->subject;
    struct zeroed *zeroed = subject->zeroed;
    if (!log_first(evidence_root(&seen->evidence), RECORD_OUTPUT))
        return;
    turn_take(&zeroed->turn, &subject->lock);
    AUTO(job) spare = {0};
    job_start(&spare, subject);
    /* Another job may have had the turn meanwhile. */
    if (make_zeroed(&spare, trial))
        zeroed->maker = NULL;
    log_foreach (evidence_root(&seen->evidence), event, RECORD_OUTPUT)
        if (seen->evidence.differences.count < MAX_DIFFERENCES)
            compare_output(job, trial, seen, event);
    g_mutex_unlock(&zeroed->turn);
}
