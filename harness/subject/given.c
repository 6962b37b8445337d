#include "subject/given.h"

#include "compare/case.h"
#include "subject/references.h"

struct given given_of(struct subject *subject, struct observation *seen, size_t case_number, const char *name,
                      const char *whole)
{
    struct given given = {subject, seen, .is = {.case_number = case_number, .name = name, .whole = whole}};
    given.is.params = knowledge_case(&subject->knowledge, case_number);
    given.is.tolerance = scenario_tolerance(subject->scenario, name, whole);
    return given;
}

struct difference *given_add_difference(const struct given *given, enum reference reference,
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

bool given_is_repeatable(const struct given *given)
{
    return references_are_repeatable(given->subject, given->is.case_number, given->is.name,
                                     given->differed ? given->differed->steadiness : 0);
}

void given_note_margin(const struct given *given, enum reference reference,
                       const struct comparison *comparison)
{
    /* An outline that is the same has no limit to come near. */
    if (comparison->equal && text_equals(event_text(given->is.event, 1), OUTLINE_FORMAT))
        return;
    g_autofree char *label = case_is_empty(given->is.params) ? NULL : case_label(given->is.params);
    AUTO_OBJECT struct margin *margin =
        margin_new(given->is.name, label, reference, comparison->nearness, !comparison->equal);
    margins_add(&given->subject->knowledge.margins, margin);
}

bool given_settle(const struct given *given, enum reference reference, const struct comparison *comparison)
{
    bool counts = comparison->equal || given_is_repeatable(given);
    if (counts)
        given_note_margin(given, reference, comparison);
    else
        margins_forget(&given->subject->knowledge.margins, given->is.name, reference);
    return counts && !comparison->equal;
}

bool given_read_tensor(const struct given *given, const struct event *event, struct tensor *tensor)
{
    if (event && evidence_read_tensor(&given->seen->evidence, event, tensor))
        return true;
    unchecked_add_output(&given->subject->knowledge.unchecked, given->is.name,
                         "A value of \"%s\" could not be read back from its trial.", given->is.name);
    return false;
}
