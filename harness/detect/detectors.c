#include "detect/detectors.h"

#include "detect/detector.h"

extern const struct detector violation_detector, exception_detector, crash_detector, stall_detector,
    freed_state_detector, ending_detector, growth_detector, leak_detector, mismatch_detector, server_detector,
    provoked_detector, oom_detector;

/* The last three judge what the others found. */
static const struct detector *const detectors[] = {
    &violation_detector,   &exception_detector, &crash_detector,    &stall_detector,
    &freed_state_detector, &ending_detector,    &growth_detector,   &mismatch_detector,
    &server_detector,      &oom_detector,       &provoked_detector,
};

static struct sightings run_detectors(const struct trial_evidence *evidence)
{
    struct sightings found = {0};
    /* These trials change the process so much that nothing else of theirs is believed. */
    bool is_audit = evidence->facts.audit.task == AUDIT_SUSPECT || evidence->facts.audit.task == AUDIT_LEAKS;
    if (evidence->facts.is_survey || is_audit) {
        (is_audit ? &leak_detector : &violation_detector)->detect(evidence, evidence_root(evidence), &found);
        return found;
    }
    list_foreach (log, evidence->processes) {
        size_t first = found.count;
        for (size_t i = 0; i < COUNT_OF(detectors); i++)
            if (detectors[i]->children)
                detectors[i]->detect(evidence, log, &found);
        for (size_t i = first; log != evidence_root(evidence) && !log->is_root && i < found.count; i++) {
            if (log->header.is_provoked)
                found.items[i]->child = log->pid;
            else
                draft_detail(found.items[i]->finding, "process", "a child of the %s",
                             evidence->facts.is_program ? "program" : "trial");
        }
    }
    for (size_t i = 0; i < COUNT_OF(detectors); i++)
        if (!detectors[i]->children)
            detectors[i]->detect(evidence, evidence_root(evidence), &found);
    return found;
}

struct sightings detect_findings(const struct trial_evidence *evidence)
{
    struct sightings found = run_detectors(evidence);
    list_foreach (sighting, found)
        sighting->finding->minor &=
            !(evidence->facts.fail_on >> (sighting->finding->kind - finding_kinds) & 1);
    return found;
}
