#include "subject/references.h"

#include "compare/compare.h"
#include "process/scratch.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/turn.h"

/* Repeats that are started ahead of their turn. */
enum { REPEATS_AT_ONCE = 2 };

struct references {
    struct case_reference {
        struct case_outputs outputs;
        bool made;
        bool late;             /* there was no time left to make it */
        int repeats, agreeing; /* that were started, and that ran */
        char *caches;          /* which have seen no other case, or NULL */
    } cases[MAX_CASES];
    size_t made, tried_ahead;
    GMutex turn;
    struct strings unrepeatable;
    char *failure;
};

static struct references *references_of(struct subject *subject)
{
    if (!subject->references)
        subject->references = g_new0(struct references, 1);
    return subject->references;
}

void references_free(struct subject *subject)
{
    struct references *references = references_of(subject);
    for (size_t i = 0; i < MAX_CASES; i++) {
        case_outputs_free(&references->cases[i].outputs);
        if (references->cases[i].caches)
            folder_remove(references->cases[i].caches);
        g_free(references->cases[i].caches);
    }
    strings_free(&references->unrepeatable);
    g_free(references->failure);
    g_free(references);
}

bool references_known_unrepeatable(struct subject *subject, const char *name)
{
    return strings_contain(&references_of(subject)->unrepeatable, name);
}

const char *references_failure(struct subject *subject)
{
    return references_of(subject)->failure;
}

static void give_up_on(struct subject *subject, const char *name)
{
    strings_add_once(&subject->references->unrepeatable, "%s", name);
    g_autofree char *why = g_strdup_printf(
        "\"%s\" differs between fresh single-threaded runs, so it is not repeatable and is not compared.",
        name);
    if (subject->references->unrepeatable.count <= MAX_UNCHECKED_ALIKE)
        knowledge_note(&subject->knowledge, "%s", why);
    unchecked_add_output(&subject->knowledge.unchecked, name, "%s", why);
}

/* Keeps the first value of each name, and gives up on a name that has had another. */
static void absorb(struct subject *subject, size_t case_number, const struct trial_evidence *evidence)
{
    struct case_outputs *outputs = &subject->references->cases[case_number].outputs;
    if (!outputs->params)
        outputs->params = g_strdup(knowledge_case(&subject->knowledge, case_number));
    log_foreach (evidence_root(evidence), event, RECORD_OUTPUT) {
        const char *name = event_text(event, 0);
        const struct tensor *first = case_outputs_find(outputs, name);
        struct tolerance tolerance = scenario_tolerance(subject->scenario, name, event_whole(event));
        uint64_t role = event->record.as.given.output_role;
        AUTO(tensor) tensor = {0};
        if (event->record.step != 0 || role == OUTPUT_EXPECTED || role == OUTPUT_UNSPLIT ||
            !evidence_read_tensor(evidence, event, &tensor))
            continue;
        if (!first)
            case_outputs_add(outputs, name, tensor_copy(&tensor), tolerance);
        else if (!compare_tensors(first, &tensor, tolerance).equal)
            give_up_on(subject, name);
    }
    log_foreach (evidence_root(evidence), event, RECORD_ATTRIBUTES) {
        if (event->record.step != 0)
            continue;
        AUTO_OBJECT struct operator_attributes *given = event_attributes(event);
        const struct operator_attributes *first = objects_find(outputs->operators, given->name);
        AUTO(attribute_changes) changes = compare_attributes(first ? first : given, given);
        if (changes.count)
            give_up_on(subject, given->name);
        if (!first)
            list_add(&outputs->operators, g_steal_pointer(&given));
    }
}

/* Its repeats then need not compile again. Anything else that it stored may hold a random value. */
static const char *caches_of(struct subject *subject, size_t case_number)
{
    struct references *references = subject->references;
    char **caches = &references->cases[case_number].caches;
    if (!*caches && references->made <= MAX_LATE_REFERENCES && settings_has_cached(&subject->settings))
        *caches = scratch_make(SCRATCH_CACHES, IGNORED);
    if (*caches)
        settings_keep_only_compiled(*caches);
    return *caches;
}

/* On a job of its own, since the asking job's outputs are still on disk. Returns whether it ran. */
static bool run_fresh(struct subject *subject, size_t case_number, int repeat, int to_come)
{
    struct trial base =
        trial_of_scenario(subject->scenario, subject->kind->traits, subject->options.seed, -1 - repeat);
    struct trial trial = trial_of_cases(&base, &(uint16_t){(uint16_t)case_number}, 1);
    trial.survey = true;
    /* One that is forked after a slow setup has taken no step either. Any doubt is settled by the repeats. */
    trial.fresh = repeat > 0;
    trial.caches = caches_of(subject, case_number);
    AUTO(job) job = {0};
    job_start(&job, subject);
    if (to_come)
        foresee(&job.rerunner, &trial, (size_t)MIN(1 + to_come, REPEATS_AT_ONCE));
    AUTO(observation) seen = rerun(&job.rerunner, &trial);
    absorb(subject, case_number, &seen.evidence);
    g_free(subject->references->failure);
    subject->references->failure =
        g_strdup(seen.sightings.count ? seen.sightings.items[0]->finding->title : seen.broken);
    return !seen.broken && !seen.interrupted;
}

const struct case_outputs *references_get(struct subject *subject, size_t case_number)
{
    struct references *references = references_of(subject);
    struct case_reference *reference = &references->cases[case_number %= MAX_CASES];
    turn_take(&references->turn, &subject->lock);
    if (!reference->made) {
        reference->made = true;
        const struct pace *pace = &subject->knowledge.pace;
        reference->late =
            (references->made++ >= MAX_LATE_REFERENCES || pace->firm) && pace_is_past_deadline(pace);
        if (reference->late)
            knowledge_reach(&subject->knowledge, LIMIT_LATE_REFERENCES);
        else
            run_fresh(subject, case_number, 0, 0);
    }
    g_mutex_unlock(&references->turn);
    return &reference->outputs;
}

void references_make_ahead(struct subject *subject, size_t case_count)
{
    struct references *references = references_of(subject);
    size_t number = ++references->tried_ahead;
    if (number >= MIN(case_count, MAX_LATE_REFERENCES) || references->cases[number].made)
        return;
    references_get(subject, number);
    if (references->failure) {
        case_outputs_free(&references->cases[number].outputs);
        references->cases[number].outputs = (struct case_outputs){0};
        references->cases[number].made = false;
        references->made--;
    }
}

bool references_has(struct subject *subject, size_t case_number)
{
    return references_of(subject)->cases[case_number % MAX_CASES].made;
}

void references_adopt(struct subject *subject, const struct trial_evidence *evidence)
{
    struct references *references = references_of(subject);
    const struct event *first = log_first(evidence_root(evidence), RECORD_OUTPUT);
    size_t case_number = first ? first->record.as.given.case_number % MAX_CASES : 0;
    if (!first || first->record.step != 0 || !evidence_root(evidence)->header.steps ||
        references->cases[case_number].made)
        return;
    references->made++;
    references->cases[case_number].made = true;
    absorb(subject, case_number, evidence);
}

bool references_are_repeatable(struct subject *subject, size_t case_number, const char *name, int credit)
{
    references_get(subject, case_number %= MAX_CASES);
    struct case_reference *reference = &subject->references->cases[case_number];
    turn_take(&subject->references->turn, &subject->lock);
    int tries = pace_tries(&subject->knowledge.pace, REFERENCE_REPEATS) - credit;
    while (reference->repeats < tries && !references_known_unrepeatable(subject, name)) {
        reference->repeats++;
        reference->agreeing +=
            run_fresh(subject, case_number, reference->repeats, tries - reference->repeats);
    }
    g_mutex_unlock(&subject->references->turn);
    bool has_evidence = reference->agreeing || credit;
    if (!has_evidence && !references_known_unrepeatable(subject, name) && !interrupt_received())
        unchecked_add_output(
            &subject->knowledge.unchecked, name,
            "\"%s\" differs, but no fresh process would run to show whether it is repeatable.", name);
    return has_evidence && !references_known_unrepeatable(subject, name);
}

void references_note_lack(struct subject *subject, size_t case_number, const char *name)
{
    if (!references_of(subject)->cases[case_number % MAX_CASES].late && !interrupt_received())
        unchecked_add_output(
            &subject->knowledge.unchecked, name,
            "\"%s\" has no reference, since the first step of a fresh process did not give it.", name);
}
