#include "detect/oom_in_test.h"

#include "evidence/stacks.h"

/* An exception there never reaches the test's own thread, which sees only that a result is missing. */
static bool struck_tests_worker(const struct sighting *sighting, const struct event *fault)
{
    if (fault->record.tid == sighting->when.tid)
        return false;
    AUTO(trace) trace = trace_of_event(fault);
    return trace_runs_python(&trace, 0, (int)trace.frames.count) && !python_frame_is_installed(trace.python);
}

/* A test that fails later may only have been left with its fixtures half changed. One whose assertion fails
 * at once, with no other exception behind it, has been given a wrong answer. */
static bool got_wrong_answer(const struct sighting *sighting, const struct event *fault)
{
    return sighting->when.type == RECORD_EXCEPTION && sighting->when.as.given.recovery == RECOVERY_STRUCK &&
           !sighting->when.as.given.follows_error &&
           g_str_has_prefix(sighting->finding->title, "AssertionError") &&
           !struck_tests_worker(sighting, fault);
}

/* As for a callback that the failed work never made. Its limit may be longer than gilroy's. */
static bool waits_in_own_code(const struct finding *finding)
{
    list_foreach (frame, finding->python_stack)
        if (python_frame_is_installed(frame))
            return false;
    return finding_is(finding, KIND_HANG) && finding->python_stack.count && !finding_blames_library(finding);
}

void oom_judge_as_test(struct sighting *sighting, const struct event *fault)
{
    if (finding_is(sighting->finding, KIND_EXCEPTION) && sighting->harm != HARM_SYSTEM_ERROR)
        sighting->harm = got_wrong_answer(sighting, fault) ? HARM_WRONG_ANSWER : HARM_EXCEPTION;
    else if (waits_in_own_code(sighting->finding))
        sighting->harm = HARM_EXCEPTION;
}
