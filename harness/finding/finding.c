#include "finding/finding.h"

static const struct member detail_members[] = {MEMBER(detail, label, ALWAYS), MEMBER(detail, text, ALWAYS)};
DEFINE_SHAPE(detail);

static const struct member titled_stack_members[] = {
    MEMBER(titled_stack, title, ALWAYS),
    OBJECTS(titled_stack, stack, frame, ALWAYS),
    OBJECTS(titled_stack, python_stack, python_frame, ALWAYS),
};
DEFINE_SHAPE(titled_stack);

static const struct member wait_members[] = {
    MEMBER(wait, thread, ALWAYS),
    MEMBER(wait, waits_for, ALWAYS),
    MEMBER(wait, held_by, NULLABLE),
    MEMBER(wait, in, ALWAYS),
};
DEFINE_SHAPE(wait);

static const struct member fault_members[] = {
    MEMBER(fault, allocator, ALWAYS),
    MEMBER(fault, size, ALWAYS),
    MEMBER(fault, thread, ALWAYS),
    MEMBER(fault, injected, ALWAYS),
    CHOICE(fault, outcome, harm_names, ALWAYS),
};
DEFINE_SHAPE(fault);

static const struct member changed_attribute_members[] = {
    MEMBER(changed_attribute, operator_name, ALWAYS, .key = "operator"),
    MEMBER(changed_attribute, name, ALWAYS),
    MEMBER(changed_attribute, type, ALWAYS),
    MEMBER(changed_attribute, expected, NULLABLE),
    MEMBER(changed_attribute, actual, NULLABLE),
};
DEFINE_SHAPE(changed_attribute);

static const struct member images_members[] = {
    MEMBER(images, expected, OPTIONAL),
    MEMBER(images, actual, OPTIONAL),
    MEMBER(images, difference, OPTIONAL),
};
DEFINE_SHAPE(images);

const char *const reference_names[] = {"fresh", "golden", "expect", "against", NULL};
const char *const reference_phrases[] = {
    [REFERENCE_FRESH] = "a fresh process's",
    [REFERENCE_GOLDEN] = "its golden",
    [REFERENCE_EXPECT] = "the workload's own reference",
    [REFERENCE_AGAINST] = "the old environment's",
};

static const struct member mismatch_members[] = {
    MEMBER(mismatch, output, ALWAYS),
    MEMBER(mismatch, case_label, ALWAYS, .key = "case"),
    CHOICE(mismatch, reference, reference_names, ALWAYS),
    MEMBER(mismatch, summary, ALWAYS),
    MEMBER(mismatch, order, ALWAYS),
    OBJECTS(mismatch, attributes, changed_attribute, ALWAYS),
    OBJECT(mismatch, images, images, OPTIONAL),
};
DEFINE_SHAPE(mismatch);

static const struct member place_members[] = {
    MEMBER(place, function, NULLABLE),
    MEMBER(place, module, NULLABLE),
    MEMBER(place, hits, ALWAYS),
};
DEFINE_SHAPE(place);

static const struct member past_run_members[] = {
    MEMBER(past_run, started, ALWAYS), MEMBER(past_run, commit, NULLABLE), MEMBER(past_run, hits, ALWAYS),
    MEMBER(past_run, trials, ALWAYS),  MEMBER(past_run, low, ALWAYS),      MEMBER(past_run, high, ALWAYS),
};
DEFINE_SHAPE(past_run);

static const struct member finding_history_members[] = {
    MEMBER(finding_history, status, ALWAYS),
    OBJECTS(finding_history, runs, past_run, ALWAYS),
};
DEFINE_SHAPE(finding_history);

static const struct member finding_presence_members[] = {
    CHOICE(finding_presence, status, WORDS("undecided", "both", "gone", "new"), ALWAYS),
    MEMBER(finding_presence, evidence, OPTIONAL),
};
DEFINE_SHAPE(finding_presence);

static const struct member finding_members[] = {
    MEMBER(finding, id, ALWAYS),
    ROW_OF(finding, kind, finding_kind_named),
    MEMBER(finding, id_scheme, ALWAYS),
    MEMBER(finding, aliases, ALWAYS),
    MEMBER(finding, title, ALWAYS),
    MEMBER(finding, expected, ALWAYS),
    MEMBER(finding, minor, ALWAYS),
    MEMBER(finding, known, OPTIONAL),
    MEMBER(finding, hits, ALWAYS),
    MEMBER(finding, first_trial, UNLESS_NEGATIVE),
    MEMBER(finding, first_after, UNLESS_NEGATIVE),
    MEMBER(finding, confirmed, ALWAYS),
    MEMBER(finding, folder, OPTIONAL),
    MEMBER(finding, inspected, OPTIONAL),
    OBJECT(finding, culprit, frame, ALWAYS),
    OBJECT(finding, caller, frame, ALWAYS),
    OBJECT(finding, python, python_frame, ALWAYS),
    OBJECTS(finding, stack, frame, ALWAYS),
    OBJECTS(finding, python_stack, python_frame, ALWAYS),
    OBJECTS(finding, details, detail, ALWAYS),
    MEMBER(finding, notes, ALWAYS),
    OBJECTS(finding, stacks, titled_stack, OPTIONAL),
    MEMBER(finding, output, OPTIONAL),
    MEMBER(finding, test, OPTIONAL),
    MEMBER(finding, signal, OPTIONAL),
    MEMBER(finding, address, OPTIONAL),
    MEMBER(finding, thread, OPTIONAL),
    MEMBER(finding, provocation, OPTIONAL),
    OBJECT(finding, released_by, frame, OPTIONAL),
    OBJECT(finding, mishandled_by, frame, OPTIONAL),
    OBJECTS(finding, cycle, wait, OPTIONAL),
    OBJECT(finding, fault, fault, OPTIONAL),
    OBJECT(finding, mismatch, mismatch, OPTIONAL),
    OBJECT(finding, race, race, OPTIONAL),
    OBJECT(finding, leak, leak, OPTIONAL),
    OBJECT(finding, unwritten, unwritten, OPTIONAL),
    MEMBER(finding, former_title, OPTIONAL, .key = "symptom"),
    MEMBER(finding, is_split, OPTIONAL, .key = "split"),
    MEMBER(finding, wanders, OPTIONAL),
    OBJECTS(finding, places, place, OPTIONAL),
    OBJECT(finding, history, finding_history, OPTIONAL),
    OBJECT(finding, against, finding_presence, OPTIONAL),
};
DEFINE_SHAPE(finding);

void finding_keep_places(struct finding *finding)
{
    if (!finding->places.items)
        finding->places.items = g_new0(struct place *, 1);
}

void finding_count_place(struct finding *finding, const struct place *seen, size_t most)
{
    list_foreach (place, finding->places) {
        if (text_equals(place->function, seen->function) && text_equals(place->module, seen->module)) {
            place->hits = (int64_t)((uint64_t)place->hits + (uint64_t)seen->hits);
            return;
        }
    }
    if (finding->places.count < most)
        list_add(&finding->places, object_copy(seen));
}

void finding_count_hit_at(struct finding *finding, const struct frame *frame)
{
    AUTO_OBJECT struct place *once = NEW(place, frame->function, frame->module, .hits = 1);
    finding_count_place(finding, once, MAX_PLACES);
}
