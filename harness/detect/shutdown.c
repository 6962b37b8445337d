/* shutdown.c: names the thread that aborts or holds up the end of the process. */
#include "detect/provoked.h"
#include "detect/threads.h"

/* The thread may be in any of the library's calls by then, and the cause is the same for all. */
static void explain_unwinding(struct finding *finding)
{
    if (!finding->culprit || !strstr(finding->title, "std::terminate without an active exception"))
        return;
    regroup_by_function(finding, finding->culprit->module, "pthread_exit");
    draft_note(finding,
               "Python ends a daemon thread that asks for the GIL by unwinding its stack, which a C++ "
               "destructor does not allow.");
}

static enum ruling judge(const struct provoked *provoked)
{
    const struct process_header *header = &evidence_root(provoked->evidence)->header;
    const struct finding *finding = provoked->finding;
    const struct thread_snapshot *waiter =
        snapshot_thread(&provoked->evidence->stall.snapshot, provoked->sighting->when.tid);
    bool has_daemons = provoked->evidence->facts.way == WAY_SHUTDOWN_DURING;
    if (header->stage != STAGE_SHUTDOWN || provoked->sighting->when.time < header->steps_ended)
        return RULING_UNRELATED;
    provoked_describe(provoked, "the interpreter ended %s",
                      has_daemons ? "while a daemon thread was in a step" : "straight after a step");
    g_autofree char *label =
        waiter ? thread_label(waiter->slot.role, waiter->slot.index, waiter->name) : NULL;
    if (label)
        draft_detail(provoked->finding, "thread", "%s keeps the process from ending", label);
    if (has_daemons)
        explain_unwinding(provoked->finding);
    bool is_stall = finding_is(finding, KIND_DEADLOCK) || finding_is(finding, KIND_HANG);
    return (has_daemons || is_stall) && !provoked_blames_library(provoked) ? RULING_BLAMELESS
                                                                           : RULING_PROVOKED;
}

const struct provocation_reader shutdown_reader = {.judge = judge};
