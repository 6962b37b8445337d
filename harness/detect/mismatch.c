/* mismatch.c: findings for outputs and attributes that differ from their references, one for each cause. */
#include "compare/case.h"
#include "detect/detector.h"

/* Outputs that go wrong in one step have one cause, and so do attributes and the outputs of their case. But
 * each `expect=` is a claim of its own, with all its leaves. */
static struct sighting *find_related(const struct sightings *found, const struct difference *difference,
                                     const struct finding *finding, const struct record *when)
{
    list_foreach (other, *found)
        if (other->wrong && other->wrong->case_number == difference->case_number &&
            other->wrong->reference == difference->reference &&
            (difference->reference != REFERENCE_EXPECT || text_equals(other->finding->id, finding->id)) &&
            (difference->changes.count || difference->is_attribute ||
             (other->when.tid == when->tid && other->when.step == when->step)))
            return other;
    return NULL;
}

static void describe_changes(struct finding *finding, const struct environment_changes *changes)
{
    g_autoptr(GString) went = g_string_new(""), came = g_string_new("");
    list_foreach (change, *changes) {
        GString *names = *change->after ? came : went;
        g_autofree char *sentence = environment_change_describe(change);
        if (!*change->after || !*change->before)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", change->name);
        else
            draft_detail(finding, "since golden", "%s", sentence);
    }
    if (went->len)
        draft_detail(finding, "since golden", "no longer installed: %s", went->str);
    if (came->len)
        draft_detail(finding, "since golden", "newly installed: %s", came->str);
    if (changes->items && !changes->count)
        draft_detail(finding, "since golden", "no change in Python, the packages or the machine");
}

static void describe(struct finding *finding, const struct difference *difference)
{
    g_autofree char *label = case_label(difference->params);
    g_autofree char *at = case_is_empty(difference->params) ? g_strdup("") : g_strdup_printf(" at %s", label);
    draft_title(finding,
                difference->changes.count ? "the attributes of \"%s\" differ from %s%s"
                                          : "output \"%s\" differs from %s%s",
                difference->name, reference_phrases[difference->reference], at);
    finding->mismatch = NEW(mismatch, .output = difference->name, .case_label = label,
                            .reference = difference->reference, .summary = difference->summary);
    finding->mismatch->images = NEW(images, 0);
    describe_changes(finding, &difference->since_golden);
}

/* Returns the sighting that now holds this difference, or NULL where the trial has shown it already. */
static struct sighting *add_difference(const struct trial_evidence *evidence,
                                       const struct difference *difference, struct sightings *found)
{
    struct record when =
        difference->event ? difference->event->record : (struct record){.time = evidence->ended_at};
    AUTO(trace) trace = trace_of_event(difference->event);
    AUTO_OBJECT struct finding *finding = draft_new(KIND_MISMATCH, &trace, -1);
    identify_by_output(finding, evidence->facts.subject,
                       difference->changes.count || difference->is_attribute ? "" : difference->whole,
                       difference->reference);
    struct sighting *related = find_related(found, difference, finding, &when);
    if (related) {
        identity_absorb(related->finding, finding, MAX_ALIASES);
        if (difference->changes.count || case_outputs_find(&related->wrong->actual, difference->name))
            return related;
        if (related->wrong->actual.tensors.count <= MAX_LISTED_OUTPUTS)
            draft_detail(related->finding, "also", "\"%s\": %s", difference->name, difference->summary);
        else
            draft_detail(related->finding, "also", "more, which are in the finding's outputs folder");
        return related;
    }
    describe(finding, difference);
    if (evidence->facts.filled)
        finding->unwritten = NEW(unwritten, .size = 0);
    struct wrong_output *wrong = g_new0(struct wrong_output, 1);
    *wrong = (struct wrong_output){difference->case_number, difference->reference,
                                   .actual.params = g_strdup(difference->params)};
    enum harm harm = when.as.given.recovery == RECOVERY_FINAL ? HARM_LASTING_DAMAGE : HARM_WRONG_ANSWER;
    const struct process_log *log = evidence_log_of(evidence, difference->event);
    return sightings_add(found, (struct sighting){g_steal_pointer(&finding), when, harm, .wrong = wrong,
                                                  .child = log->header.is_provoked ? log->pid : 0});
}

static void keep_attributes(struct sighting *sighting, const struct difference *difference)
{
    if (objects_find(sighting->wrong->actual.operators, difference->name))
        return;
    list_add(&sighting->wrong->actual.operators, event_attributes(difference->event));
    list_foreach (change, difference->changes)
        list_add(&sighting->finding->mismatch->attributes,
                 NEW(changed_attribute, difference->name, change->name, change->type, change->expected,
                     change->actual));
}

static void keep_tensor(struct wrong_output *wrong, const struct trial_evidence *evidence,
                        const struct difference *difference)
{
    AUTO(tensor) actual = {0};
    if (case_outputs_find(&wrong->actual, difference->name) ||
        !evidence_read_tensor(evidence, difference->event, &actual))
        return;
    if (wrong->actual.tensors.count == 0)
        wrong->expected = tensor_copy(&difference->expected);
    case_outputs_add(&wrong->actual, difference->name, tensor_copy(&actual), difference->tolerance);
}

static void detect(const struct trial_evidence *evidence, const struct process_log *log G_GNUC_UNUSED,
                   struct sightings *found)
{
    /* A step that went wrong in another way may rightly have left an output out. */
    bool all_else_well = !found->count;
    list_foreach (difference, evidence->differences) {
        struct sighting *sighting =
            difference->event || all_else_well ? add_difference(evidence, difference, found) : NULL;
        if (!sighting)
            continue;
        if (!difference->event)
            draft_title(sighting->finding, "output \"%s\" %s, but the step no longer gives it",
                        difference->name,
                        difference->reference == REFERENCE_AGAINST ? "was there in the old environment"
                                                                   : "has a golden");
        else if (difference->changes.count)
            keep_attributes(sighting, difference);
        else
            keep_tensor(sighting->wrong, evidence, difference);
    }
}

const struct detector mismatch_detector = {.detect = detect};
