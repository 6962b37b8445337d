#include "triage/tally.h"

#include <string.h>

#include "campaign/store.h"
#include "results/finding.h"

static bool same_member(const json_t *left, const json_t *right, const char *object, const char *key)
{
    return strcmp(json_get_text(json_object_get(left, object), key),
                  json_get_text(json_object_get(right, object), key)) == 0;
}

static json_t *find(const struct finding_table *table, const json_t *wanted)
{
    for (size_t i = 0; wanted && i < json_array_size(table->findings); i++) {
        json_t *finding = json_array_get(table->findings, i);
        /* A loop is sampled in a different function each time. */
        if (json_finding_is_same(finding, wanted) || (draft_is(finding, "hang") && draft_is(wanted, "hang") &&
                                                      same_member(finding, wanted, "culprit", "module") &&
                                                      same_member(finding, wanted, "python", "function")))
            return finding;
    }
    return NULL;
}

static void count_place(json_t *finding, const json_t *sighted)
{
    json_t *places = json_object_get(finding, "places"), *frame = json_object_get(sighted, "culprit"),
           *place = NULL;
    if (!json_is_object(frame))
        frame = json_array_get(json_object_get(sighted, "stack"), 0);
    if (!places || !frame)
        return;
    for (size_t i = 0; i < json_array_size(places) && !place; i++)
        if (json_equal(json_object_get(json_array_get(places, i), "function"),
                       json_object_get(frame, "function")) &&
            json_equal(json_object_get(json_array_get(places, i), "module"),
                       json_object_get(frame, "module")))
            place = json_array_get(places, i);
    if (!place && json_array_size(places) < MAX_PLACES)
        json_array_append_new(places,
                              place = json_pack("{sOsO}", "function", json_object_get(frame, "function"),
                                                "module", json_object_get(frame, "module")));
    if (place)
        json_add_integer(place, "hits", 1);
}

/* Whether a sighting says more than the finding that it belongs to. */
static bool is_worse(const struct sighting *sighting, const json_t *finding)
{
    const json_t *sighted = sighting->finding;
    if (draft_is(finding, "oom") && draft_is(sighted, "oom")) {
        int lead = diagnose_harm_rank(sighting->harm) -
                   diagnose_harm_rank(json_get_text(json_object_get(finding, "fault"), "outcome"));
        return json_get_flag(finding, "minor") != json_get_flag(sighted, "minor")
                   ? json_get_flag(finding, "minor")
                   : lead > 0;
    }
    return json_get_flag(finding, "wanders") && !json_is_object(json_object_get(finding, "culprit")) &&
           json_is_object(json_object_get(sighted, "culprit")) && !sighting->in_allocator &&
           draft_is(sighted, "crash");
}

static void replace(const struct subject *subject, json_t *finding, json_t *better)
{
    static const char *const carried[] = {"id", "hits", "first_trial", "first_after", "wanders"};
    json_t *old = json_copy(finding), *own = json_copy(better);
    for (size_t i = 0; i < COUNT_OF(carried); i++)
        if (json_object_get(old, carried[i]))
            json_object_set(better, carried[i], json_object_get(old, carried[i]));
    if (json_object_get(old, "places"))
        json_object_set(better, "places", json_object_get(old, "places"));
    draft_absorb_ids(better, own);
    draft_absorb_ids(better, old);
    if (subject->options->run_folder)
        store_remove(subject->options->run_folder, old);
    json_object_clear(finding);
    json_object_update(finding, better);
    json_decref(own);
    json_decref(old);
}

/* Returns the finding that the sighting counts towards, or NULL where it turned out to be none. */
static json_t *investigate(struct finding_table *table, struct inquiry *inquiry,
                           const struct observation *seen, struct entry *entry, struct error *err)
{
    struct subject *subject = inquiry->runner->subject;
    struct sighting *sighting = inquiry->sighting;
    int64_t number = inquiry->trial.number;
    double after = sighting->when.time - seen->steps_began;
    if (!explain_identify(inquiry)) {
        strings_add(&table->dismissed, json_get_text(sighting->finding, "id"));
        return NULL;
    }
    json_t *finding = find(table, sighting->finding);
    if (finding && !is_worse(sighting, finding)) {
        draft_absorb_ids(finding, sighting->finding);
        return finding;
    }
    if (!subject->options->count_only && !explain_cause(inquiry)) {
        subject_note(subject, "Trials start new processes, since forking alone caused this: %s.",
                     json_get_text(sighting->finding, "title"));
        subject->never_fork = entry->void_trial = true;
        return NULL;
    }
    json_object_set_new(sighting->finding, "first_trial", json_integer(number));
    json_object_set_new(sighting->finding, "first_after", json_real(after > 0 && after < 1e9 ? after : 0));
    if (finding) {
        replace(subject, finding, sighting->finding);
        json_decref(sighting->finding);
        sighting->finding = json_incref(finding);
    } else {
        json_array_append(table->findings, finding = sighting->finding);
    }
    if (subject->options->run_folder && !store_finding(subject->options->run_folder, inquiry, err))
        entry->stored = false;
    entry->news = true;
    return finding;
}

static json_t *settle(struct finding_table *table, struct inquiry *inquiry, const struct observation *seen,
                      struct entry *entry, struct error *err)
{
    struct subject *subject = inquiry->runner->subject;
    const struct sighting *sighting = inquiry->sighting;
    for (;;) {
        /* What also happens with no failed allocation is not that allocation's doing. */
        json_t *finding = find(table, sighting->symptom);
        if (finding || ((finding = find(table, sighting->finding)) && !is_worse(sighting, finding)))
            return finding;
        if (strings_contain(&table->dismissed, json_get_text(sighting->finding, "id")))
            return NULL;
        if (json_array_size(table->findings) >= MAX_FINDINGS && json_get_flag(sighting->finding, "minor")) {
            subject_note(subject, "After %d findings, further minor ones were not kept.", MAX_FINDINGS);
            return NULL;
        }
        if (!table->busy)
            break;
        /* Another job may be explaining this very finding. */
        pthread_cond_wait(&subject->changed, &subject->lock);
    }
    table->busy = true;
    json_t *finding = investigate(table, inquiry, seen, entry, err);
    table->busy = false;
    pthread_cond_broadcast(&subject->changed);
    return finding;
}

struct entry finding_table_enter(struct finding_table *table, struct runner *runner,
                                 const struct trial *trial, struct observation *seen, struct error *err)
{
    struct entry entry = {.clean = true, .stored = true};
    json_t **findings = xcalloc(seen->sightings.count, sizeof(json_t *));
    for (size_t i = 0; i < seen->sightings.count && !entry.void_trial; i++) {
        struct inquiry inquiry = {runner,       *trial,      &seen->sightings.items[i],
                                  seen->forked, seen->steps, seen->seconds};
        inquiry.trial.echo = false;
        /* Shutting down needs a new process each time, so reruns do it only where it may matter. */
        inquiry.trial.finalize &= seen->reached_shutdown && inquiry.sighting->when.role != ROLE_INFERENCE;
        findings[i] = settle(table, &inquiry, seen, &entry, err);
    }
    for (size_t i = 0; i < seen->sightings.count && !entry.void_trial; i++) {
        bool counted = !findings[i];
        for (size_t k = 0; k < i; k++)
            counted |= findings[k] == findings[i];
        if (counted)
            continue;
        /* What also happens with no failure kept this one from being judged. */
        if (seen->after_fault == seen->sightings.items[i].harm && !draft_is(findings[i], "oom"))
            seen->after_fault = "not-reached";
        const json_t *fault = json_object_get(seen->sightings.items[i].finding, "fault");
        if (fault && json_object_get(findings[i], "fault") &&
            !same_member(findings[i], seen->sightings.items[i].finding, "fault", "outcome"))
            draft_detail(findings[i], "in other trials", "%s", json_get_text(fault, "outcome"));
        json_add_integer(findings[i], "hits", 1);
        count_place(findings[i], seen->sightings.items[i].finding);
        if (!seen->forked)
            json_object_set_new(findings[i], "confirmed", json_true());
        entry.clean &= json_get_flag(seen->sightings.items[i].finding, "minor");
    }
    free(findings);
    return entry;
}

void finding_table_free(struct finding_table *table)
{
    strings_free(&table->dismissed);
}
