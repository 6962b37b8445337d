#include "subject/steadiness.h"

#include <math.h>

#include "compare/compare.h"
#include "subject/references.h"

/* Every value of these steps is stored. */
enum { MOST_VALUES = 1024, MOST_BYTES = 16 << 20, FEWEST_STEPS = REFERENCE_REPEATS + 1 };

/* One output, step by step. */
struct course {
    uint64_t right, wrong;
    bool has_come_back; /* to the right value, after a wrong one */
};

void steadiness_free(struct subject *subject)
{
    g_clear_pointer(&subject->steadiness, g_hash_table_unref);
}

/* However a random output's values are distributed, the chance that N steps begin with the reference's and
 * then leave it for good is under 1 in N. */
static int worth(const struct course *course, uint64_t steps)
{
    if (!course->right || course->has_come_back || course->right + course->wrong != steps)
        return 0;
    return course->wrong ? (int)log2((double)steps) : (int)MIN(steps - 1, REFERENCE_REPEATS);
}

static char *key_of(size_t case_number, const char *name)
{
    return g_strdup_printf("%zu %s", case_number, name);
}

/* Returns whether more steps would be worth more. */
static bool weigh(struct subject *subject, const struct observation *seen, size_t case_number)
{
    const struct case_outputs *reference = references_get(subject, case_number);
    g_autoptr(GHashTable) courses = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    bool any_has_left = false;
    log_foreach (evidence_root(&seen->evidence), event, RECORD_OUTPUT) {
        const char *name = event_text(event, 0);
        const struct tensor *right = case_outputs_find(reference, name);
        AUTO(tensor) value = {0};
        if (!right || event->record.as.given.output_role == OUTPUT_EXPECTED ||
            !evidence_read_tensor(&seen->evidence, event, &value))
            continue;
        struct course *course = g_hash_table_lookup(courses, name);
        if (!course)
            g_hash_table_insert(courses, (char *)name, course = g_new0(struct course, 1));
        bool is_right =
            compare_tensors(right, &value, scenario_tolerance(subject->scenario, name, event_whole(event)))
                .equal;
        course->has_come_back |= is_right && course->wrong;
        ++*(is_right ? &course->right : &course->wrong);
        int credit = worth(course, seen->steps);
        any_has_left |= credit && course->wrong;
        g_hash_table_insert(subject->steadiness, key_of(case_number, name), GINT_TO_POINTER(credit));
    }
    return any_has_left;
}

static int64_t most_steps(const struct case_outputs *reference)
{
    size_t bytes = 1;
    list_foreach (output, reference->tensors)
        bytes += output->tensor.size;
    return (int64_t)MIN(MOST_VALUES / MAX(reference->tensors.count, 1), MOST_BYTES / bytes);
}

static bool take_steps(struct job *job, const struct trial *trial, size_t case_number)
{
    AUTO(observation) seen = rerun(&job->rerunner, trial);
    return seen.reached_shutdown && !seen.sightings.count && weigh(job->subject, &seen, case_number);
}

int steadiness_of(struct job *job, struct observation *seen, size_t case_number, const char *name)
{
    struct subject *subject = job->subject;
    const struct pace *pace = &subject->knowledge.pace;
    if (!subject->steadiness)
        subject->steadiness = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct trial base =
        trial_of_scenario(subject->scenario, subject->kind->traits, subject->options.seed, -1);
    struct trial trial = trial_of_cases(&base, &(uint16_t){(uint16_t)case_number}, 1);
    trial.survey = trial.keeps_every_value = true;
    trial.fresh = trial.own_caches = false;
    trial.mix.steps = trial.passes = FEWEST_STEPS;
    int64_t most = most_steps(references_get(subject, case_number));
    bool is_cheap = most >= FEWEST_STEPS && pace->step_seconds * FEWEST_STEPS <
                                                pace->cold_start * pace_tries(pace, REFERENCE_REPEATS);
    if (is_cheap && runner_would_fork(&job->runner, &trial) &&
        g_hash_table_add(subject->steadiness, key_of(case_number, "")) &&
        runner_set_aside(&job->runner, &seen->evidence) && take_steps(job, &trial, case_number)) {
        /* It takes about as long as the imports of the repeats that will still be needed. */
        base.fresh = true;
        foresee(&job->rerunner, &base, 2);
        trial.mix.steps = most;
        trial.seconds = pace->cold_start * 0.75;
        take_steps(job, &trial, case_number);
    }
    g_autofree char *key = key_of(case_number, name);
    return GPOINTER_TO_INT(g_hash_table_lookup(subject->steadiness, key));
}
