#include "subject/goldens.h"

#include "compare/golden.h"
#include "subject/references.h"

static char *target_of(const struct given *given)
{
    const struct scenario *scenario = given->subject->scenario;
    return text_shell_quote(scenario->file ? scenario->file : scenario->workload);
}

static struct difference *add_golden_difference(const struct given *given, const char *summary,
                                                size_t variant)
{
    const struct subject *subject = given->subject;
    struct difference *difference = given_add_difference(given, REFERENCE_GOLDEN, summary);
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
    if (status == GOLDEN_MATCHES || status == GOLDEN_DIFFERS || given->seen->broken)
        return;
    g_autofree char *target = target_of(given);
    given->seen->broken = g_strdup_printf(
        status == GOLDEN_MISSING ? "%s\nTo record it: gilroy golden update %s" : "%s", err->message, target);
    given->seen->bad_input = true;
}

static void note_outdated(const struct given *given, const char *whole, const char *how)
{
    struct knowledge *knowledge = &given->subject->knowledge;
    g_autofree char *target = target_of(given);
    strings_add_once(&knowledge->outdated_goldens, "%zu %s", given->is.case_number, whole);
    unchecked_add_output(&knowledge->unchecked, whole,
                         "The golden of \"%s\" was stored %s, which may leave values out. Record it again: "
                         "gilroy golden update %s",
                         whole, how, target);
}

bool goldens_are_outdated(const struct given *given)
{
    g_autofree char *key = g_strdup_printf("%zu %s", given->is.case_number, given->is.whole);
    return strings_contain(&given->subject->knowledge.outdated_goldens, key);
}

void goldens_check_unsplit(const struct given *given)
{
    AUTO(tensor) unsplit = {0};
    if (given->is.event->record.as.given.output_role != OUTPUT_UNSPLIT ||
        !given_read_tensor(given, given->is.event, &unsplit))
        return;
    struct stored_check check = golden_check_output(given->subject->scenario->golden, given->is.params,
                                                    given->is.name, &unsplit, given->is.tolerance);
    AUTO(tensor) stored = check.expected;
    bool differs = check.status == GOLDEN_DIFFERS && stored.dimensions == unsplit.dimensions &&
                   text_equals(stored.format, unsplit.format);
    if (differs || check.status == GOLDEN_MATCHES)
        note_outdated(given, given->is.name,
                      unsplit.dimensions == 1 && text_equals(unsplit.format, "B") ? "as text"
                                                                                  : "as one array");
    if (differs && given_is_repeatable(given))
        add_golden_difference(given, check.comparison.summary, check.variant)->expected =
            tensor_copy(&stored);
}

static bool is_outdated_text(const struct attribute_change *change)
{
    return change->expected && change->actual && g_str_has_prefix(change->actual, ATTRIBUTE_AS_OUTPUT) &&
           !g_str_has_prefix(change->expected, ATTRIBUTE_AS_OUTPUT) && !strstr(change->type, ", now ");
}

void goldens_check_attribute_texts(const struct given *given)
{
    AUTO_OBJECT struct operator_attributes *actual = event_attributes(given->is.event);
    AUTO(attribute_changes) changes;
    golden_check_attributes(given->subject->scenario->golden, given->is.params, actual, &changes, IGNORED);
    list_foreach (change, changes) {
        if (!is_outdated_text(change))
            continue;
        const char *name = change->actual + strlen(ATTRIBUTE_AS_OUTPUT);
        g_autofree char *whole = g_strndup(name, MAX(strlen(name), 1) - 1);
        note_outdated(given, whole, "as text");
    }
}

/* Such a leaf is part of that difference, and approving it must store the leaf too. */
static bool whole_has_differed(const struct given *given)
{
    list_foreach (difference, given->seen->evidence.differences)
        if (difference->case_number == given->is.case_number &&
            text_equals(difference->name, given->is.whole))
            return true;
    return false;
}

void goldens_compare(const struct given *given, const struct tensor *actual)
{
    struct stored_check check = golden_check_output(given->subject->scenario->golden, given->is.params,
                                                    given->is.name, actual, given->is.tolerance);
    if (check.status == GOLDEN_MISSING && given_is_leaf(given) && whole_has_differed(given)) {
        given_add_difference(given, REFERENCE_GOLDEN, "its golden has no such leaf");
        return;
    }
    /* Where the leaves themselves come and go by chance, that has been said. */
    if (check.status != GOLDEN_MISSING || !references_known_unrepeatable(given->subject, given->is.whole))
        check_golden_is_there(given, check.status, &check.cause);
    bool compared = check.status == GOLDEN_MATCHES || check.status == GOLDEN_DIFFERS;
    if (compared && given_settle(given, REFERENCE_GOLDEN, &check.comparison))
        add_golden_difference(given, check.comparison.summary, check.variant)->expected = check.expected;
    else
        tensor_free(&check.expected);
}

void goldens_compare_operator(const struct given *given, const struct operator_attributes *actual)
{
    struct attribute_changes changes;
    struct error err;
    const char *folder = given->subject->scenario->golden;
    check_golden_is_there(given, golden_check_attributes(folder, given->is.params, actual, &changes, &err),
                          &err);
    for (size_t at = changes.count; at-- > 0;) {
        if (is_outdated_text(changes.items[at])) {
            object_free(changes.items[at]);
            list_remove(&changes, at);
        }
    }
    if (changes.count && given_is_repeatable(given))
        add_golden_difference(given, "", 0)->changes = changes;
    else
        objects_free(&changes);
}
