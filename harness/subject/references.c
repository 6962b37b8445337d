#include "subject/references.h"

#include <stdlib.h>
#include <string.h>

#include "subject/observe.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/seeds.h"

/* An output with only a few possible values can agree by chance, so several processes are asked. */
enum { REPEATS = 12, MADE_PAST_DEADLINE = 8 };

struct references {
    struct case_reference {
        struct case_outputs outputs;
        bool made, repeated;
    } cases[MAX_CASES];
    size_t made;
    bool busy;
    struct strings unrepeatable;
    char *failure;
};

struct references *references_new(void)
{
    return xcalloc(1, sizeof(struct references));
}

void references_free(struct references *references)
{
    for (size_t i = 0; i < MAX_CASES; i++)
        if (references->cases[i].made)
            case_outputs_free(&references->cases[i].outputs);
    strings_free(&references->unrepeatable);
    free(references->failure);
    free(references);
}

bool output_read_tensor(const struct outcome *outcome, const struct event *event, struct tensor *tensor)
{
    *tensor = (struct tensor){.format = g_strdup(event_text(event, 1)), .item_size = event->record.values[2]};
    char *end;
    for (const char *at = event_text(event, 2); tensor->dimensions < TENSOR_MAX_DIMENSIONS; at = end) {
        long long extent = strtoll(at, &end, 10);
        if (end == at)
            break;
        tensor->shape[tensor->dimensions++] = extent;
    }
    char *path = g_strdup_printf("%s/%s%d-%llu", outcome->folder, DATA_PREFIX, outcome->root.pid,
                                 (unsigned long long)event->record.values[3]);
    struct error ignored;
    tensor->data = file_read(path, MAX_OUTPUT_BYTES, &tensor->size, &ignored);
    free(path);
    if (tensor->data && tensor_is_consistent(tensor))
        return true;
    tensor_free(tensor);
    return false;
}

struct operator_attributes *output_read_attributes(const struct event *event)
{
    struct operator_attributes *read = NEW(operator_attributes, .name = event_text(event, 0));
    for (size_t i = 1; i + 2 < event->text_count; i += 3)
        list_add(&read->attributes,
                 NEW(attribute, event->texts[i], event->texts[i + 1], event->texts[i + 2]));
    return read;
}

char *subject_params(const struct subject *subject, size_t number)
{
    return json_dumps(subject_case(subject, number), JSON_REAL_PRECISION(17));
}

bool references_known_unrepeatable(const struct subject *subject, const char *name)
{
    return strings_contain(&subject->references->unrepeatable, name);
}

static void give_up_on(struct subject *subject, const char *name)
{
    if (references_known_unrepeatable(subject, name))
        return;
    strings_add(&subject->references->unrepeatable, name);
    subject_note(
        subject,
        "\"%s\" differs between fresh single-threaded runs, so it is not repeatable and is not compared.",
        name);
}

/* Keeps the first value of each name, and gives up on a name that has had another. */
static void absorb(struct subject *subject, struct case_outputs *outputs, const struct outcome *outcome)
{
    log_foreach (&outcome->root, event, RECORD_OUTPUT) {
        const char *name = event_text(event, 0);
        const struct tensor *first = case_outputs_find(outputs, name);
        struct tolerance tolerance = scenario_tolerance(subject->scenario, name);
        struct tensor tensor;
        if (event->record.step != 0 || event->record.values[4] == OUTPUT_EXPECTED ||
            !output_read_tensor(outcome, event, &tensor))
            continue;
        if (first && !compare_tensors(first, &tensor, tolerance).equal)
            give_up_on(subject, name);
        if (first)
            tensor_free(&tensor);
        else
            case_outputs_add(outputs, name, tensor, tolerance);
    }
    log_foreach (&outcome->root, event, RECORD_ATTRIBUTES) {
        if (event->record.step != 0)
            continue;
        const char *name = event_text(event, 0);
        AUTO_OBJECT struct operator_attributes *attributes = output_read_attributes(event);
        const struct operator_attributes *first = operators_find(&outputs->operators, name);
        AUTO(attribute_changes) changes = compare_attributes(first ? first : attributes, attributes);
        if (!first)
            list_add(&outputs->operators, object_copy(attributes));
        else if (changes.count)
            give_up_on(subject, name);
    }
}

static void run_fresh(struct subject *subject, size_t case_number, int repeat)
{
    struct references *references = subject->references;
    struct trial base = trial_of_scenario(subject->scenario, subject->options->seed, -1 - repeat);
    struct trial trial = trial_of_cases(&base, &(uint16_t){(uint16_t)case_number}, 1);
    struct runner runner = {.subject = subject};
    struct outcome outcome;
    struct observation seen = observe_without_outputs(&runner, &trial, &outcome);
    absorb(subject, &references->cases[case_number].outputs, &outcome);
    free(references->failure);
    references->failure = g_strdup(seen.broken);
    for (size_t i = 0; i < seen.sightings.count && !references->failure; i++)
        references->failure = g_strdup(json_get_text(seen.sightings.items[i].finding, "title"));
    observation_free(&seen);
    outcome_free(&outcome);
    runner_stop(&runner);
}

static void take_turn(struct subject *subject)
{
    while (subject->references->busy)
        pthread_cond_wait(&subject->changed, &subject->lock);
    subject->references->busy = true;
}

static void end_turn(struct subject *subject)
{
    subject->references->busy = false;
    pthread_cond_broadcast(&subject->changed);
}

const struct case_outputs *references_get(struct subject *subject, size_t case_number)
{
    struct references *references = subject->references;
    struct case_reference *reference = &references->cases[case_number % MAX_CASES];
    take_turn(subject);
    if (!reference->made) {
        reference->made = true;
        if (references->made++ < MADE_PAST_DEADLINE || subject->deadline <= 0 ||
            clock_seconds() < subject->deadline)
            run_fresh(subject, case_number % MAX_CASES, 0);
        else
            subject_note(subject, "The time ran out before every case had been run in a fresh process.");
        reference->outputs.params = subject_params(subject, case_number);
    }
    end_turn(subject);
    return &reference->outputs;
}

void references_adopt(struct subject *subject, const struct outcome *outcome)
{
    const struct event *first = log_first(&outcome->root, RECORD_OUTPUT);
    struct case_reference *reference =
        first ? &subject->references->cases[first->record.values[0] % MAX_CASES] : NULL;
    if (!first || first->record.step != 0 || !outcome->root.header.steps || subject->references->made)
        return;
    subject->references->made++;
    reference->made = true;
    reference->outputs.params = subject_params(subject, first->record.values[0]);
    absorb(subject, &reference->outputs, outcome);
}

bool references_are_repeatable(struct subject *subject, size_t case_number, const char *name)
{
    struct case_reference *reference = &subject->references->cases[case_number % MAX_CASES];
    references_get(subject, case_number);
    take_turn(subject);
    int tries = reference->repeated ? 0 : subject_tries(subject, REPEATS), repeat = 1;
    for (; repeat <= tries && !references_known_unrepeatable(subject, name); repeat++)
        run_fresh(subject, case_number % MAX_CASES, repeat);
    reference->repeated |= repeat > tries;
    end_turn(subject);
    return !references_known_unrepeatable(subject, name);
}

const char *references_failure(const struct subject *subject)
{
    return subject->references->failure;
}
