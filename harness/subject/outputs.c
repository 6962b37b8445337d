#include "subject/outputs.h"

#include <stdlib.h>
#include <string.h>

#include "compare/case.h"
#include "subject/references.h"
#include "util/object_json.h"

struct check {
    struct subject *subject;
    const struct outcome *outcome;
    struct observation *seen;
};

void wrong_output_free(struct wrong_output *wrong)
{
    if (!wrong)
        return;
    case_outputs_free(&wrong->actual);
    tensor_free(&wrong->expected);
    free(wrong);
}

static void lack_golden(const struct check *check, enum golden_status status, const struct error *err)
{
    const struct scenario *scenario = check->subject->scenario;
    if (check->seen->broken)
        return;
    char *target = text_shell_quote(scenario->file ? scenario->file : scenario->workload);
    check->seen->broken =
        status == GOLDEN_MISSING
            ? g_strdup_printf("%s\nTo record it: gilroy golden update %s", err->message, target)
            : g_strdup(err->message);
    check->seen->bad_input = true;
    free(target);
}

/* Outputs that go wrong in one step have one cause, and so do attributes and the outputs of their case. */
static struct sighting *find_related(const struct check *check, const struct event *event,
                                     const char *reference)
{
    /* But each `expect=` is a claim of its own. */
    for (size_t i = 0; strcmp(reference, "expect") != 0 && i < check->seen->sightings.count; i++) {
        struct sighting *other = &check->seen->sightings.items[i];
        if (other->wrong && other->wrong->case_number == event->record.values[0] &&
            strcmp(other->wrong->reference, reference) == 0 &&
            (event->record.type == RECORD_ATTRIBUTES ||
             (other->when.tid == event->record.tid && other->when.step == event->record.step)))
            return other;
    }
    return NULL;
}

static const char *reference_phrase(const char *reference)
{
    return reference[0] == 'g'   ? "its golden"
           : reference[0] == 'e' ? "the workload's own reference"
                                 : "a fresh process's";
}

/* Returns the sighting that now holds this mismatch, or NULL where the trial has shown it already. */
static struct sighting *add_mismatch(const struct check *check, const struct event *event, const char *name,
                                     const char *reference, const char *summary)
{
    bool is_attributes = event->record.type == RECORD_ATTRIBUTES;
    g_autofree char *params = subject_params(check->subject, event->record.values[0]);
    struct trace trace = trace_make(event);
    json_t *finding = draft_new("mismatch", &trace, -1);
    char *key = g_strdup_printf("%s:%s", is_attributes ? "" : name, reference[0] == 'e' ? "expect" : ""),
         *label = case_label(params);
    draft_identify(finding, check->subject->name, key);
    struct sighting *sighting = find_related(check, event, reference);
    if (sighting) {
        draft_absorb_ids(sighting->finding, finding);
        if (!is_attributes && !case_outputs_find(&sighting->wrong->actual, name))
            draft_detail(sighting->finding, "also", "\"%s\": %s", name, summary);
        json_decref(finding);
    } else {
        draft_title(finding, "%s \"%s\" differ%s from %s%s%s", is_attributes ? "the attributes of" : "output",
                    name, is_attributes ? "" : "s", reference_phrase(reference),
                    !case_is_empty(params) ? " at " : "", !case_is_empty(params) ? label : "");
        json_object_set_new(finding, "mismatch",
                            json_pack("{sososssos[]s[]s{}}", "output", json_text(name), "case",
                                      json_text(label), "reference", reference, "summary", json_text(summary),
                                      "order", "attributes", "images"));
        uint64_t recovery = event->record.values[1];
        sighting = sightings_add(&check->seen->sightings, finding, &event->record,
                                 recovery == RECOVERY_FINAL ? "lasting-damage" : "wrong-answer");
    }
    if (sighting && !sighting->wrong) {
        sighting->wrong = xcalloc(1, sizeof *sighting->wrong);
        *sighting->wrong = (struct wrong_output){.case_number = event->record.values[0],
                                                 .reference = reference,
                                                 .actual = {.params = g_strdup(params)}};
    }
    free(label);
    free(key);
    trace_free(&trace);
    return sighting;
}

static void add_wrong_tensor(const struct check *check, const struct event *event, const char *reference,
                             const struct tensor *expected, const struct tensor *actual, const char *summary)
{
    const char *name = event_text(event, 0);
    struct sighting *sighting = add_mismatch(check, event, name, reference, summary);
    if (!sighting || case_outputs_find(&sighting->wrong->actual, name))
        return;
    if (sighting->wrong->actual.tensors.count == 0)
        sighting->wrong->expected = tensor_copy(expected);
    case_outputs_add(&sighting->wrong->actual, name, tensor_copy(actual),
                     scenario_tolerance(check->subject->scenario, name));
}

static bool check_expected(const struct check *check, const struct event *event, const struct tensor *actual,
                           struct tolerance tolerance)
{
    const struct event *given = log_preceding(&check->outcome->root, event, RECORD_OUTPUT);
    struct tensor expected;
    if (event->record.values[4] != OUTPUT_CHECKED || !given ||
        !output_read_tensor(check->outcome, given, &expected))
        return true;
    struct comparison comparison = compare_values(&expected, actual, tolerance);
    if (!comparison.equal)
        add_wrong_tensor(check, event, "expect", &expected, actual, comparison.summary);
    tensor_free(&expected);
    return comparison.equal;
}

static void check_golden(const struct check *check, const struct event *event, const struct tensor *actual,
                         struct tolerance tolerance)
{
    struct subject *subject = check->subject;
    const char *name = event_text(event, 0);
    struct tensor closest = {0};
    struct comparison comparison;
    struct error err;
    g_autofree char *params = subject_params(subject, event->record.values[0]);
    enum golden_status status = golden_check_output(subject->scenario->golden, params, name, actual,
                                                    tolerance, &closest, &comparison, &err);
    if (status != GOLDEN_MATCHES && status != GOLDEN_DIFFERS)
        lack_golden(check, status, &err);
    if (status == GOLDEN_DIFFERS && references_are_repeatable(subject, event->record.values[0], name))
        add_wrong_tensor(check, event, "golden", &closest, actual, comparison.summary);
    tensor_free(&closest);
}

static void check_fresh(const struct check *check, const struct event *event, const struct tensor *actual,
                        struct tolerance tolerance)
{
    const char *name = event_text(event, 0);
    size_t case_number = event->record.values[0];
    const struct tensor *expected = case_outputs_find(references_get(check->subject, case_number), name);
    struct comparison comparison =
        expected ? compare_tensors(expected, actual, tolerance) : (struct comparison){.equal = true};
    if (!comparison.equal && references_are_repeatable(check->subject, case_number, name))
        add_wrong_tensor(check, event, "fresh",
                         case_outputs_find(references_get(check->subject, case_number), name), actual,
                         comparison.summary);
}

static void check_tensor(const struct check *check, const struct event *event)
{
    const char *name = event_text(event, 0);
    struct tolerance tolerance = scenario_tolerance(check->subject->scenario, name);
    bool unrepeatable = references_known_unrepeatable(check->subject, name);
    struct tensor actual;
    if ((unrepeatable && event->record.values[4] != OUTPUT_CHECKED) ||
        !output_read_tensor(check->outcome, event, &actual))
        return;
    if (check_expected(check, event, &actual, tolerance) && !unrepeatable)
        (check->subject->scenario->golden ? check_golden : check_fresh)(check, event, &actual, tolerance);
    tensor_free(&actual);
}

static void check_attributes(const struct check *check, const struct event *event)
{
    struct subject *subject = check->subject;
    const char *name = event_text(event, 0), *golden = subject->scenario->golden;
    size_t case_number = event->record.values[0];
    AUTO_OBJECT struct operator_attributes *actual = output_read_attributes(event);
    AUTO(attribute_changes) changes = {0};
    g_autofree char *params = subject_params(subject, case_number);
    struct error err;
    if (golden) {
        enum golden_status status = golden_check_attributes(golden, params, actual, &changes, &err);
        if (status != GOLDEN_MATCHES && status != GOLDEN_DIFFERS)
            lack_golden(check, status, &err);
    } else {
        const struct operator_attributes *expected =
            operators_find(&references_get(subject, case_number)->operators, name);
        if (expected)
            changes = compare_attributes(expected, actual);
    }
    struct sighting *sighting = changes.count && references_are_repeatable(subject, case_number, name)
                                    ? add_mismatch(check, event, name, golden ? "golden" : "fresh", "")
                                    : NULL;
    if (sighting && !operators_find(&sighting->wrong->actual.operators, name)) {
        list_add(&sighting->wrong->actual.operators, object_copy(actual));
        list_foreach (change, changes) {
            json_auto_t *rest = object_to_json(change);
            json_t *row = json_pack("{ss}", "operator", actual->name);
            json_object_update(row, rest);
            json_array_append_new(json_list(json_object_get(sighting->finding, "mismatch"), "attributes"),
                                  row);
        }
    }
}

/* A step that stops giving an output would otherwise pass for ever. */
static void check_none_is_missing(const struct check *check, size_t case_number)
{
    g_autofree char *params = subject_params(check->subject, case_number);
    struct strings names = golden_output_names(check->subject->scenario->golden, params);
    for (size_t i = 0; i < names.count; i++) {
        bool given = false;
        log_foreach (&check->outcome->root, event, RECORD_OUTPUT)
            given |=
                event->record.values[0] == case_number && strcmp(event_text(event, 0), names.items[i]) == 0;
        struct event absent = {
            .record = {.type = RECORD_OUTPUT, .values = {case_number}, .time = check->outcome->ended_at},
            .python_stack = ""};
        struct sighting *sighting =
            given ? NULL : add_mismatch(check, &absent, names.items[i], "golden", "the step did not give it");
        if (sighting)
            draft_title(sighting->finding, "output \"%s\" has a golden, but the step no longer gives it",
                        names.items[i]);
    }
    strings_free(&names);
}

void outputs_check(struct subject *subject, const struct trial *trial, const struct outcome *outcome,
                   struct observation *seen)
{
    const struct check check = {subject, outcome, seen};
    const struct process_log *log = &outcome->root;
    if (trial_starts_pristine(trial))
        references_adopt(subject, outcome);
    log_foreach (log, event, RECORD_OUTPUT)
        if (event->record.values[4] != OUTPUT_EXPECTED &&
            event->record.values[0] < subject_case_count(subject))
            check_tensor(&check, event);
    log_foreach (log, event, RECORD_ATTRIBUTES)
        if (event->record.values[0] < subject_case_count(subject))
            check_attributes(&check, event);
    bool whole = log->header.warmed && !(log->header.limits & (LIMIT_BIT(LIMIT_LOG_FULL + 1) - 1)) &&
                 !seen->sightings.count && !trial_has_faults(trial) && !trial->order_length;
    for (size_t number = 0;
         whole && trial->finalize && subject->scenario->golden && number < subject_case_count(subject);
         number++)
        check_none_is_missing(&check, number);
}
