#include "subject/outputs.h"

#include "compare/case.h"
#include "compare/compare.h"
#include "compare/golden.h"
#include "subject/references.h"

/* How many values of one output have differed, in one case and at one stage of recovery. */
struct differed {
    int from_expected, from_reference;
};

/* One output or operator that a step gave, or should have. */
struct given {
    struct subject *subject;
    struct observation *seen;
    struct difference is; /* as far as that is known before comparing */
    struct differed *differed;
};

static struct given given_of(struct subject *subject, struct observation *seen, size_t case_number,
                             const char *name)
{
    struct given given = {subject, seen, .is = {.case_number = case_number, .name = name}};
    given.is.params = knowledge_case(&subject->knowledge, case_number);
    given.is.tolerance = scenario_tolerance(subject->scenario, name);
    return given;
}

static struct difference *add_difference(const struct given *given, enum reference reference,
                                         const char *summary)
{
    struct difference *difference = g_new(struct difference, 1);
    *difference = given->is;
    difference->reference = reference;
    difference->summary = g_strdup(summary);
    if (given->differed)
        ++*(reference == REFERENCE_EXPECT ? &given->differed->from_expected
                                          : &given->differed->from_reference);
    return list_add(&given->seen->evidence.differences, difference);
}

static struct difference *add_golden_difference(const struct given *given, const char *summary,
                                                size_t variant)
{
    const struct subject *subject = given->subject;
    struct difference *difference = add_difference(given, REFERENCE_GOLDEN, summary);
    AUTO_OBJECT struct environment *then =
        golden_environment(subject->scenario->golden, given->is.params, variant);
    if (!then || !*then->version)
        return difference;
    difference->since_golden = environment_compare(then, subject->settings.interpreter.environment);
    if (!difference->since_golden.items)
        difference->since_golden.items = g_malloc0(sizeof(void *));
    return difference;
}

static void check_golden_is_there(const struct given *given, enum golden_status status,
                                  const struct error *err)
{
    const struct scenario *scenario = given->subject->scenario;
    if (status == GOLDEN_MATCHES || status == GOLDEN_DIFFERS || given->seen->broken)
        return;
    g_autofree char *target = text_shell_quote(scenario->file ? scenario->file : scenario->workload);
    given->seen->broken = g_strdup_printf(
        status == GOLDEN_MISSING ? "%s\nTo record it: gilroy golden update %s" : "%s", err->message, target);
    given->seen->bad_input = true;
}

static bool is_repeatable(const struct given *given)
{
    return references_are_repeatable(given->subject, given->is.case_number, given->is.name);
}

static void note_margin(const struct given *given, enum reference reference,
                        const struct comparison *comparison)
{
    g_autofree char *label = case_is_empty(given->is.params) ? NULL : case_label(given->is.params);
    AUTO_OBJECT struct margin *margin =
        margin_new(given->is.name, label, reference, comparison->nearness, !comparison->equal);
    margins_add(&given->subject->knowledge.margins, margin);
}

/* Whether the output is wrong. One that differs between fresh processes is not, and has no margin either. */
static bool settle(const struct given *given, enum reference reference, const struct comparison *comparison)
{
    bool counts = comparison->equal || is_repeatable(given);
    if (counts)
        note_margin(given, reference, comparison);
    else
        margins_forget(&given->subject->knowledge.margins, given->is.name, reference);
    return counts && !comparison->equal;
}

static bool read_tensor(const struct given *given, const struct event *event, struct tensor *tensor)
{
    if (event && evidence_read_tensor(&given->seen->evidence, event, tensor))
        return true;
    unchecked_add_output(&given->subject->knowledge.unchecked, given->is.name,
                         "A value of \"%s\" could not be read back from its trial.", given->is.name);
    return false;
}

static bool meets_expected(const struct given *given, const struct tensor *actual)
{
    const struct trial_evidence *evidence = &given->seen->evidence;
    const struct event *claim = log_preceding(evidence_root(evidence), given->is.event, RECORD_OUTPUT);
    AUTO(tensor) expected = {0};
    if (!read_tensor(given, claim, &expected))
        return true;
    struct comparison comparison = compare_values(&expected, actual, given->is.tolerance);
    note_margin(given, REFERENCE_EXPECT, &comparison);
    if (!comparison.equal)
        add_difference(given, REFERENCE_EXPECT, comparison.summary)->expected = tensor_copy(&expected);
    return comparison.equal;
}

static void compare_with_golden(const struct given *given, const struct tensor *actual)
{
    struct stored_check check = golden_check_output(given->subject->scenario->golden, given->is.params,
                                                    given->is.name, actual, given->is.tolerance);
    check_golden_is_there(given, check.status, &check.cause);
    bool compared = check.status == GOLDEN_MATCHES || check.status == GOLDEN_DIFFERS;
    if (compared && settle(given, REFERENCE_GOLDEN, &check.comparison))
        add_golden_difference(given, check.comparison.summary, check.variant)->expected = check.expected;
    else
        tensor_free(&check.expected);
}

static void compare_with_fresh(const struct given *given, const struct tensor *actual)
{
    const struct case_outputs *reference = references_get(given->subject, given->is.case_number);
    const struct tensor *expected = case_outputs_find(reference, given->is.name);
    /* One that came with `expect=` has been held against that. */
    if (!expected && given->is.event->record.as.given.output_role == OUTPUT_PLAIN)
        references_note_lack(given->subject, given->is.case_number, given->is.name);
    if (!expected)
        return;
    struct comparison comparison = compare_tensors(expected, actual, given->is.tolerance);
    if (settle(given, REFERENCE_FRESH, &comparison))
        add_difference(given, REFERENCE_FRESH, comparison.summary)->expected = tensor_copy(expected);
}

static void compare_output(const struct given *given)
{
    uint64_t role = given->is.event->record.as.given.output_role;
    /* Each difference keeps a copy of its reference, and those after the first few only repeat a finding. */
    bool settled = references_known_unrepeatable(given->subject, given->is.name) ||
                   given->differed->from_reference >= MAX_DIFFERENCES;
    bool is_due = role == OUTPUT_CHECKED ? given->differed->from_expected < MAX_DIFFERENCES
                                         : role != OUTPUT_EXPECTED && !settled;
    AUTO(tensor) actual = {0};
    if (!is_due || !read_tensor(given, given->is.event, &actual))
        return;
    /* The probe has found it the same as its `expect=`, bit for bit. */
    if (role == OUTPUT_MET) {
        struct comparison same = compare_tensors(&actual, &actual, given->is.tolerance);
        note_margin(given, REFERENCE_EXPECT, &same);
    }
    if ((role != OUTPUT_CHECKED || meets_expected(given, &actual)) && !settled)
        (given->subject->scenario->golden ? compare_with_golden : compare_with_fresh)(given, &actual);
}

static void compare_operator(const struct given *given)
{
    if (given->differed->from_reference >= MAX_DIFFERENCES)
        return;
    const char *golden = given->subject->scenario->golden;
    AUTO_OBJECT struct operator_attributes *actual = event_attributes(given->is.event);
    const struct operator_attributes *fresh =
        golden ? NULL
               : objects_find(references_get(given->subject, given->is.case_number)->operators, actual->name);
    if (!golden && !fresh)
        references_note_lack(given->subject, given->is.case_number, actual->name);
    struct attribute_changes changes = compare_attributes(fresh ? fresh : actual, actual);
    struct error err;
    if (golden)
        check_golden_is_there(
            given, golden_check_attributes(golden, given->is.params, actual, &changes, &err), &err);
    if (changes.count && is_repeatable(given))
        (golden ? add_golden_difference(given, "", 0) : add_difference(given, REFERENCE_FRESH, ""))->changes =
            changes;
    else
        objects_free(&changes);
}

/* A step that stops giving an output would otherwise pass for ever. */
static void check_none_is_missing(struct subject *subject, struct observation *seen, size_t case_number)
{
    AUTO(strings) names =
        golden_output_names(subject->scenario->golden, knowledge_case(&subject->knowledge, case_number));
    list_foreach (name, names) {
        bool was_given = false;
        log_foreach (evidence_root(&seen->evidence), event, RECORD_OUTPUT)
            was_given |=
                event->record.as.given.case_number == case_number && text_equals(event_text(event, 0), name);
        struct given absent = given_of(subject, seen, case_number, g_intern_string(name));
        if (!was_given)
            add_difference(&absent, REFERENCE_GOLDEN, "the step did not give it");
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

static void compare_each(struct subject *subject, struct observation *seen, enum record_type type,
                         void (*compare)(const struct given *))
{
    g_autoptr(GHashTable) differed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    log_foreach (evidence_root(&seen->evidence), event, type) {
        struct given given =
            given_of(subject, seen, event->record.as.given.case_number, event_text(event, 0));
        given.is.event = event;
        given.differed = differed_of(differed, event);
        if (given.is.case_number < knowledge_case_count(&subject->knowledge))
            compare(&given);
    }
}

void outputs_compare(struct subject *subject, const struct trial *trial, struct observation *seen)
{
    const struct trial_evidence *evidence = &seen->evidence;
    if (trial_starts_pristine(trial))
        references_adopt(subject, evidence);
    compare_each(subject, seen, RECORD_OUTPUT, compare_output);
    compare_each(subject, seen, RECORD_ATTRIBUTES, compare_operator);
    bool whole = evidence_root(evidence)->header.warmed && !evidence->differences.count &&
                 !trial_has_faults(trial) && !trial->order_length &&
                 !(evidence->limits & (LIMIT_BIT(LIMIT_OUTPUTS_DROPPED) | LIMIT_BIT(LIMIT_VALUE_HASHES) |
                                       LIMIT_BIT(LIMIT_LOG_FULL)));
    for (size_t number = 0; whole && trial->finalize && subject->scenario->golden &&
                            number < knowledge_case_count(&subject->knowledge);
         number++)
        check_none_is_missing(subject, seen, number);
}
