#include "subject/outputs.h"

#include "compare/golden.h"
#include "subject/goldens.h"
#include "subject/old_outputs.h"
#include "subject/references.h"
#include "subject/steadiness.h"

static bool meets_expected(const struct given *given, const struct tensor *actual)
{
    const struct trial_evidence *evidence = &given->seen->evidence;
    const struct event *claim =
        log_preceding(evidence_log_of(evidence, given->is.event), given->is.event, RECORD_OUTPUT);
    AUTO(tensor) expected = {0};
    if (!given_read_tensor(given, claim, &expected))
        return true;
    struct comparison comparison = compare_values(&expected, actual, given->is.tolerance);
    given_note_margin(given, REFERENCE_EXPECT, &comparison);
    if (!comparison.equal)
        given_add_difference(given, REFERENCE_EXPECT, comparison.summary)->expected = tensor_copy(&expected);
    return comparison.equal;
}

/* It would only repeat the finding that this output has in another case. */
static bool is_not_worth_compiling(const struct given *given)
{
    bool has_one = false;
    list_foreach (difference, given->seen->evidence.differences)
        has_one |= difference->reference == REFERENCE_FRESH &&
                   text_equals(difference->name, given->is.name) &&
                   difference->case_number != given->is.case_number;
    return has_one && given->subject->options.fail_fast &&
           !pace_allows_extras(&given->subject->knowledge.pace);
}

/* Other threads' steps may have come in between. */
static uint64_t steps_until(const struct given *given)
{
    uint64_t steps = given->is_alone ? (uint64_t)given->is.event->record.step : given->seen->steps;
    return MAX(steps, 1);
}

static void compare_with_fresh(const struct given *given, const struct tensor *actual)
{
    const struct case_outputs *reference = references_get(given->subject, given->is.case_number);
    const struct tensor *expected = case_outputs_find(reference, given->is.name);
    /* One that came with `expect=` has been held against that, and a new leaf shows in its outline. */
    if (!expected && given->is.event->record.as.given.output_role == OUTPUT_PLAIN &&
        !case_outputs_find(reference, given->is.whole))
        references_note_lack(given->subject, given->is.case_number, given->is.name);
    if (!expected)
        return;
    struct comparison comparison = compare_tensors(expected, actual, given->is.tolerance);
    if (!comparison.equal && is_not_worth_compiling(given)) {
        unchecked_add_output(&given->subject->knowledge.unchecked, given->is.name,
                             "\"%s\" also differs in a further case, which --fail-fast did not look into.",
                             given->is.name);
        return;
    }
    if (!comparison.equal && given->differed->was_right && !given->differed->from_reference)
        given->differed->steadiness =
            steadiness_of(given->job, given->seen, given->is.case_number, given->is.name, steps_until(given));
    given->differed->was_right |= comparison.equal;
    if (given_settle(given, REFERENCE_FRESH, &comparison))
        given_add_difference(given, REFERENCE_FRESH, comparison.summary)->expected = tensor_copy(expected);
}

static void compare_output(const struct given *given)
{
    uint64_t role = given->is.event->record.as.given.output_role;
    /* Each difference keeps a copy of its reference, and those after the first few only repeat a finding. */
    bool settled = references_known_unrepeatable(given->subject, given->is.name) ||
                   given->differed->from_reference >= MAX_DIFFERENCES;
    bool is_due = role == OUTPUT_CHECKED ? given->differed->from_expected < MAX_DIFFERENCES
                                         : role != OUTPUT_EXPECTED && role != OUTPUT_UNSPLIT && !settled;
    bool has_golden = given->subject->scenario->golden && !goldens_are_outdated(given);
    AUTO(tensor) actual = {0};
    if (!is_due || !given_read_tensor(given, given->is.event, &actual))
        return;
    /* The probe has found it the same as its `expect=`, bit for bit. */
    if (role == OUTPUT_MET) {
        struct comparison same = compare_tensors(&actual, &actual, given->is.tolerance);
        given_note_margin(given, REFERENCE_EXPECT, &same);
    }
    if ((role != OUTPUT_CHECKED || meets_expected(given, &actual)) && !settled)
        (has_golden ? goldens_compare : compare_with_fresh)(given, &actual);
    if (!settled && old_outputs_are_due(given))
        old_outputs_compare(given, &actual);
}

static void compare_operator(const struct given *given)
{
    if (given->differed->from_reference >= MAX_DIFFERENCES)
        return;
    AUTO_OBJECT struct operator_attributes *actual = event_attributes(given->is.event);
    if (given->subject->scenario->golden) {
        goldens_compare_operator(given, actual);
        return;
    }
    const struct operator_attributes *fresh =
        objects_find(references_get(given->subject, given->is.case_number)->operators, actual->name);
    if (!fresh)
        references_note_lack(given->subject, given->is.case_number, actual->name);
    struct attribute_changes changes = compare_attributes(fresh ? fresh : actual, actual);
    if (changes.count && given_is_repeatable(given))
        given_add_difference(given, REFERENCE_FRESH, "")->changes = changes;
    else
        objects_free(&changes);
    if (fresh && old_outputs_are_due(given))
        old_outputs_compare_operator(given, fresh);
}

/* An outline answers for all the leaves under its name. */
static bool answers_for(const struct event *event, const char *name)
{
    const char *own = event_text(event, 0);
    return text_equals(own, name) || (text_equals(event_text(event, 1), OUTLINE_FORMAT) &&
                                      g_str_has_prefix(name, own) && strchr(".[", name[strlen(own)]));
}

/* A step that stops giving an output would otherwise pass for ever. */
static void check_none_is_missing(struct subject *subject, struct observation *seen, size_t case_number)
{
    const char *old = subject->scenario->old_outputs;
    AUTO(strings) names = golden_output_names(old ? old : subject->scenario->golden,
                                              knowledge_case(&subject->knowledge, case_number));
    list_foreach (name, names) {
        bool was_given = false;
        log_foreach (evidence_root(&seen->evidence), event, RECORD_OUTPUT)
            was_given |= event->record.as.given.case_number == case_number && answers_for(event, name);
        struct given absent =
            given_of(subject, seen, case_number, g_intern_string(name), g_intern_string(name));
        /* An output that only a first step gives is in the fresh process of each case, and in no later step.
         */
        if (!was_given && !(old && case_outputs_find(references_get(subject, case_number), name)))
            given_add_difference(&absent, old ? REFERENCE_AGAINST : REFERENCE_GOLDEN,
                                 "the step did not give it");
    }
}

static struct differed *differed_of(GHashTable *all, const struct event *event)
{
    const struct given_payload *given = &event->record.as.given;
    g_autofree char *key = g_strdup_printf("%" PRIu64 " %" PRIu64 " %s", given->case_number, given->recovery,
                                           event_text(event, 0));
    struct differed *differed = g_hash_table_lookup(all, key);
    if (!differed)
        g_hash_table_insert(all, g_steal_pointer(&key), differed = g_new0(struct differed, 1));
    return differed;
}

static void compare_each(struct job *job, const struct trial *trial, struct observation *seen,
                         enum record_type type, void (*compare)(const struct given *))
{
    struct subject *subject = job->subject;
    g_autoptr(GHashTable) differed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    list_foreach (log, seen->evidence.processes) {
        if (log != evidence_root(&seen->evidence) && !log->header.is_provoked)
            continue;
        log_foreach (log, event, type) {
            struct given given = given_of(subject, seen, event->record.as.given.case_number,
                                          event_text(event, 0), event_whole(event));
            given.job = job;
            given.is_alone = trial->mix.inference_threads == 1;
            given.is.event = event;
            given.is.is_attribute = type == RECORD_OUTPUT && *event_text(event, 4);
            given.differed = differed_of(differed, event);
            if (given.is.case_number < knowledge_case_count(&subject->knowledge))
                compare(&given);
        }
    }
}

void outputs_compare(struct job *job, const struct trial *trial, struct observation *seen)
{
    struct subject *subject = job->subject;
    const struct trial_evidence *evidence = &seen->evidence;
    if (trial_starts_pristine(trial))
        references_adopt(subject, evidence);
    if (subject->scenario->golden) {
        compare_each(job, trial, seen, RECORD_OUTPUT, goldens_check_unsplit);
        compare_each(job, trial, seen, RECORD_ATTRIBUTES, goldens_check_attribute_texts);
    }
    compare_each(job, trial, seen, RECORD_OUTPUT, compare_output);
    compare_each(job, trial, seen, RECORD_ATTRIBUTES, compare_operator);
    bool whole = evidence_root(evidence)->header.warmed && !evidence->differences.count &&
                 !trial_has_faults(trial) && !trial->order_length &&
                 !(evidence->limits & (LIMIT_BIT(LIMIT_OUTPUTS_DROPPED) | LIMIT_BIT(LIMIT_VALUE_HASHES) |
                                       LIMIT_BIT(LIMIT_LOG_FULL)));
    for (size_t number = 0;
         whole && trial->finalize && (subject->scenario->golden || subject->scenario->old_outputs) &&
         number < knowledge_case_count(&subject->knowledge);
         number++)
        check_none_is_missing(subject, seen, number);
}
