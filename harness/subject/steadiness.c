#include "subject/steadiness.h"

#include <math.h>

#include "compare/compare.h"
#include "subject/references.h"

/* Every value of these steps is stored. */
enum { MOST_VALUES = 1024, MOST_BYTES = 16 << 20 };

/* One output, step by step. */
struct course {
    uint64_t right, wrong, steps;
    bool has_come_back; /* to the right value, after a wrong one */
    bool one_thread;    /* so a value that it drew once would seem steady */
};

void steadiness_free(struct subject *subject)
{
    g_clear_pointer(&subject->steadiness, g_hash_table_unref);
}

/* However a random output's values are distributed, the chance that N draws begin with the reference's and
 * then leave it for good is under 1 in N. */
static int worth(const struct course *course, uint64_t span)
{
    uint64_t draws = course ? course->steps / span : 0;
    if (!draws || !course->right || course->has_come_back || course->right + course->wrong != course->steps)
        return 0;
    return course->wrong        ? (int)log2((double)draws)
           : course->one_thread ? 0
                                : (int)MIN(draws, REFERENCE_REPEATS);
}

static char *key_of(size_t case_number, const char *name)
{
    return g_strdup_printf("%zu %s", case_number, name);
}

static void follow(struct subject *subject, const struct observation *seen, size_t case_number,
                   bool one_thread)
{
    const struct case_outputs *reference = references_get(subject, case_number);
    g_autoptr(GHashTable) begun = g_hash_table_new(g_str_hash, g_str_equal);
    log_foreach (evidence_root(&seen->evidence), event, RECORD_OUTPUT) {
        const char *name = event_text(event, 0);
        const struct tensor *right = case_outputs_find(reference, name);
        AUTO(tensor) value = {0};
        if (!right || event->record.as.given.output_role == OUTPUT_EXPECTED ||
            !evidence_read_tensor(&seen->evidence, event, &value))
            continue;
        g_autofree char *key = key_of(case_number, name);
        if (g_hash_table_add(begun, (char *)name))
            g_hash_table_insert(subject->steadiness, g_strdup(key), g_new0(struct course, 1));
        struct course *course = g_hash_table_lookup(subject->steadiness, key);
        struct tolerance tolerance = scenario_tolerance(subject->scenario, name, event_whole(event));
        bool is_right = compare_tensors(right, &value, tolerance).equal;
        course->has_come_back |= is_right && course->wrong;
        course->steps = seen->steps;
        course->one_thread = one_thread;
        ++*(is_right ? &course->right : &course->wrong);
    }
}

static int64_t most_steps(const struct case_outputs *reference)
{
    size_t bytes = 1;
    list_foreach (output, reference->tensors)
        bytes += output->tensor.size;
    return (int64_t)MIN(MOST_VALUES / MAX(reference->tensors.count, 1), MOST_BYTES / bytes);
}

static void take_steps(struct job *job, const struct trial *trial, size_t case_number)
{
    AUTO(observation) seen = rerun(&job->rerunner, trial);
    if (seen.reached_shutdown && !seen.sightings.count)
        follow(job->subject, &seen, case_number, !trial->audit.new_threads);
}

int steadiness_of(struct job *job, struct observation *seen, size_t case_number, const char *name,
                  uint64_t span)
{
    struct subject *subject = job->subject;
    const struct pace *pace = &subject->knowledge.pace;
    if (!subject->steadiness)
        subject->steadiness = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *key = key_of(case_number, name), *of_case = key_of(case_number, "");
    struct trial base =
        trial_of_scenario(subject->scenario, subject->kind->traits, subject->options.seed, -1);
    struct trial trial = trial_of_cases(&base, &(uint16_t){(uint16_t)case_number}, 1);
    int repeats = pace_tries(pace, REFERENCE_REPEATS);
    int64_t most = most_steps(references_get(subject, case_number));
    trial.survey = trial.keeps_every_value = trial.audit.new_threads = true;
    trial.fresh = trial.own_caches = false;
    trial.mix.steps = trial.passes = (int)MIN(span, MOST_VALUES) * repeats + 1;
    bool is_cheap = trial.passes <= most && pace->step_seconds * (double)span < pace->cold_start;
    if (!is_cheap || !runner_would_fork(&job->runner, &trial) ||
        g_hash_table_contains(subject->steadiness, of_case) ||
        !runner_set_aside(&job->runner, &seen->evidence))
        return worth(g_hash_table_lookup(subject->steadiness, key), span);
    g_hash_table_insert(subject->steadiness, g_steal_pointer(&of_case), NULL);
    take_steps(job, &trial, case_number);
    const struct course *course = g_hash_table_lookup(subject->steadiness, key);
    if (worth(course, span) && course->wrong) {
        /* More steps are worth more, and take about as long as the imports of the repeats that are left. */
        base.fresh = true;
        foresee(&job->rerunner, &base, 2);
        trial.audit.new_threads = false;
        trial.mix.steps = most;
        trial.seconds = pace->cold_start * 0.75;
        take_steps(job, &trial, case_number);
    }
    return worth(g_hash_table_lookup(subject->steadiness, key), span);
}
