#include "subject/old_outputs.h"

#include "compare/golden.h"
#include "subject/references.h"
#include "util/files.h"
#include "util/interrupt.h"

static bool save_case(struct subject *subject, size_t number, const char *folder, struct error *err)
{
    const struct case_outputs *given = references_get(subject, number);
    AUTO(case_outputs) kept = {.params = g_strdup(given->params)};
    list_foreach (output, given->tensors)
        if (!references_known_unrepeatable(subject, output->name))
            case_outputs_add(&kept, output->name, tensor_copy(&output->tensor), TOLERANCE_EXACT);
    list_foreach (each, given->operators)
        if (!references_known_unrepeatable(subject, each->name))
            list_add(&kept.operators, object_copy(each));
    return (!kept.tensors.count && !kept.operators.count) ||
           golden_update(folder, NULL, &kept, NULL, NULL, err);
}

bool old_outputs_save(struct subject *subject, bool all_cases, const char *folder, struct error *err)
{
    bool ok = folder_make(folder, err);
    for (size_t number = 0; ok && !interrupt_received() && number < knowledge_case_count(&subject->knowledge);
         number++)
        ok = (!all_cases && !references_has(subject, number)) || save_case(subject, number, folder, err);
    return ok;
}

static char *key_of(size_t case_number, const char *name)
{
    return g_strdup_printf("%zu %s", case_number, name);
}

static void note_compared(struct subject *subject, size_t case_number, const char *name)
{
    GHashTable **compared = &subject->knowledge.held_against_old;
    if (!*compared)
        *compared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(*compared, key_of(case_number, name));
}

/* After a failed allocation, a change between environments would be blamed on that. */
bool old_outputs_are_due(const struct given *given)
{
    return given->subject->scenario->old_outputs &&
           given->is.event->record.as.given.recovery == RECOVERY_UNNEEDED;
}

/* Returns whether the old environment had a value to compare with. */
static bool old_one_is_there(const struct given *given, enum golden_status status, const struct error *cause)
{
    struct unchecked_list *unchecked = &given->subject->knowledge.unchecked;
    const char *name = given->is.name;
    if (status == GOLDEN_MATCHES || status == GOLDEN_DIFFERS)
        return true;
    if (status == GOLDEN_MISSING)
        unchecked_add_output(unchecked, name,
                             "The old environment gave no repeatable \"%s\" to compare with.", name);
    else
        unchecked_add_output(unchecked, name, "%s", cause->message);
    return false;
}

/* It is the fresh processes of the two environments that are compared, so that a race is not taken for a
 * change. A step that gave the same as its fresh process then shows the difference. */
void old_outputs_compare(const struct given *given, const struct tensor *actual)
{
    const struct tensor *fresh =
        case_outputs_find(references_get(given->subject, given->is.case_number), given->is.name);
    if (!fresh || references_known_unrepeatable(given->subject, given->is.name))
        return;
    struct stored_check check = golden_check_output(given->subject->scenario->old_outputs, given->is.params,
                                                    given->is.name, fresh, given->is.tolerance);
    AUTO(tensor) old = check.expected;
    if (!old_one_is_there(given, check.status, &check.cause))
        return;
    bool differs = check.status == GOLDEN_DIFFERS;
    if (differs && !(compare_tensors(fresh, actual, given->is.tolerance).equal && given_is_repeatable(given)))
        return;
    note_compared(given->subject, given->is.case_number, given->is.name);
    given_note_margin(given, REFERENCE_AGAINST, &check.comparison);
    if (differs)
        given_add_difference(given, REFERENCE_AGAINST, check.comparison.summary)->expected =
            tensor_copy(&old);
}

void old_outputs_compare_operator(const struct given *given, const struct operator_attributes *fresh)
{
    struct attribute_changes changes;
    struct error err;
    enum golden_status status = golden_check_attributes(given->subject->scenario->old_outputs,
                                                        given->is.params, fresh, &changes, &err);
    bool counts = old_one_is_there(given, status, &err) && (!changes.count || given_is_repeatable(given));
    if (counts)
        note_compared(given->subject, given->is.case_number, given->is.name);
    if (counts && changes.count)
        given_add_difference(given, REFERENCE_AGAINST, "")->changes = changes;
    else
        objects_free(&changes);
}

int64_t old_outputs_take_stock(struct subject *subject)
{
    struct knowledge *knowledge = &subject->knowledge;
    GHashTable *compared = knowledge->held_against_old;
    for (size_t number = 0; number < knowledge_case_count(knowledge) && !interrupt_received(); number++) {
        AUTO(strings) names =
            golden_output_names(subject->scenario->old_outputs, knowledge_case(knowledge, number));
        list_foreach (name, names) {
            g_autofree char *key = key_of(number, name);
            if (!compared || !g_hash_table_contains(compared, key))
                unchecked_add_output(&knowledge->unchecked, name,
                                     "The old environment gave \"%s\", and the new one no repeatable value "
                                     "to compare with it.",
                                     name);
        }
    }
    return compared ? g_hash_table_size(compared) : 0;
}
