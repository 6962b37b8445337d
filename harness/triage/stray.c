#include "triage/stray.h"

#include "detect/draft.h"
#include "evidence/stacks.h"

enum { TRIED_BUFFERS = 8 };

static void describe(struct finding *finding, const char *path, const struct event *write)
{
    AUTO(trace) trace = trace_of_event(write);
    int culprit = trace_called_library(&trace), writer = trace_direct_culprit(&trace);
    g_autofree char *name = frame_label(trace_frame(&trace, culprit)),
                    *inner = frame_label(trace_frame(&trace, writer));
    draft_detail(finding, "changed", "%s, by an earlier step", path);
    draft_note(finding, "With %s put back after each step, the output is right.", path);
    if (!write)
        return;
    draft_add_stack(finding, &trace, "The write");
    draft_detail_at(finding, "written by", inner, trace.python);
    draft_name_library_line(finding, &trace);
    if (culprit < 0)
        return;
    object_set(&finding->culprit, trace_frame(&trace, culprit));
    draft_title(finding, "%s, since %s writes to %s", finding->title, name, path);
}

void stray_explain(struct inquiry *inquiry)
{
    if (!inquiry->rerunner->hunt || !pace_allows_extras(&inquiry->rerunner->knowledge->pace))
        return;
    struct trial trial = inquiry->trial;
    trial.audit.task = AUDIT_STRAY;
    trial.fresh = trial.own_caches = false;
    AUTO(observation) listing = inquiry_rerun(inquiry, &trial);
    int left = observation_find(&listing, inquiry->sighting->finding) ? TRIED_BUFFERS : 0;
    /* Steps change some buffers rightly, so each is put back in turn. */
    log_foreach (evidence_root(&listing.evidence), event, RECORD_STRAY) {
        if (left-- <= 0)
            return;
        trial.audit.buffer = event->record.as.stray.buffer;
        trial.audit.offset = event->record.as.stray.offset;
        AUTO(observation) seen = inquiry_rerun(inquiry, &trial);
        if (seen.reached_shutdown && !observation_find(&seen, inquiry->sighting->finding) &&
            !observation_find_kind(&seen, KIND_EXCEPTION)) {
            describe(inquiry->sighting->finding, event_text(event, 0),
                     log_first(evidence_root(&seen.evidence), RECORD_ACCESS));
            return;
        }
    }
}
