#include "detect/oom_cause.h"

#include "detect/oom_habit.h"
#include "finding/mishandling.h"

/* When a wrapper hands out NULL and none of its callers checks, they all crash, and that is one mistake. */
static void group_under_wrapper(struct finding *finding, const struct trace *trace, int culprit)
{
    const struct frame *wrapper = trace_frame(trace, trace_culprit(trace));
    if (culprit < 0 || wrapper == trace_frame(trace, culprit) || strstr(frame_function(wrapper), "std::"))
        return;
    regroup_by_function(finding, frame_module(wrapper), frame_function(wrapper));
    /* One that only says so, and hands out NULL, leaves the crash to its callers. */
    bool gives_up = oom_gives_up_aloud(finding) && !text_equals(finding->signal, "SIGSEGV");
    draft_title(finding,
                gives_up ? "%s ends the process when a small allocation fails"
                         : "callers of %s crash when a small allocation fails",
                frame_name(wrapper));
}

/* Within one library, the title already sends the reader to the right people. */
static void name_mishandler(struct finding *finding, const struct trace *trace,
                            const struct sighting *sighting)
{
    const struct frame *frame = mishandling_find(trace, sighting->symptom, sighting->harm);
    object_set(&finding->mishandled_by, frame);
    g_autofree char *name = frame_label(frame);
    if (!finding_is_anothers_doing(finding))
        return;
    draft_title(finding, "%s, since %s mishandles it", finding->title, name);
    /* An offset would change with each build. */
    if (*frame_name(frame))
        regroup_apart(finding, frame->module, frame->function ? frame->function : frame->name);
}

/* With RUST_BACKTRACE, its last words are too far back to have been kept. */
static bool is_rusts_abort(const struct finding *symptom)
{
    bool is_handled = symptom->output && g_regex_match_simple("^memory allocation of \\d+ bytes failed$",
                                                              symptom->output, G_REGEX_MULTILINE, 0);
    list_foreach (frame, symptom->stack)
        is_handled |= text_has_any(frame_name(frame), WORDS("alloc::handle_alloc_error", "alloc::rust_oom"));
    return is_handled && finding_is(symptom, KIND_CRASH);
}

/* It is the language's choice, so one finding stands for all of a library's allocations. */
static void group_as_rusts(struct finding *finding, const char *title)
{
    regroup_by_function(finding, frame_module(finding->culprit), "handle_alloc_error");
    draft_title(finding, "%s, as Rust means it to", title);
    draft_note(finding,
               "Rust aborts when any allocation fails, unless it is made with try_reserve or its like.");
}

static bool is_for_thread_state(const struct trace *trace)
{
    for (int at = 0; at < trace_culprit(trace); at++)
        if (text_equals(trace_function(trace, at), "PyGILState_Ensure"))
            return true;
    return false;
}

/* That call has no way to fail, so whichever library makes it is innocent. */
static void group_as_thread_state(struct finding *finding)
{
    regroup_by_function(finding, "interpreter", "PyGILState_Ensure");
    draft_title(finding, "PyGILState_Ensure can't report a failure: %s", finding->title);
}

/* Any container may make a small request, so each of a module's functions shows that it never catches one. */
static void group_as_uncaught(struct finding *finding)
{
    g_autofree char *module = module_stem(finding->mishandled_by->module);
    regroup_by_function(finding, module, "bad_alloc");
    draft_title(finding, "%s lets std::bad_alloc escape: %s", module, finding->title);
}

void oom_find_cause(struct finding *finding, const struct trace *trace, int culprit,
                    const struct sighting *sighting)
{
    const struct finding *symptom = sighting->symptom;
    bool is_small_crash = finding->minor && finding_is(symptom, KIND_CRASH);
    g_autofree char *own_title = g_strdup(finding->title);
    if (is_small_crash)
        group_under_wrapper(finding, trace, culprit);
    if (is_rusts_abort(symptom)) {
        group_as_rusts(finding, own_title);
        return;
    }
    if (finding_is(symptom, KIND_CRASH) && is_for_thread_state(trace)) {
        group_as_thread_state(finding);
        return;
    }
    name_mishandler(finding, trace, sighting);
    if (is_small_crash && finding->mishandled_by &&
        strstr(symptom->title, "nothing catches: 'std::bad_alloc'"))
        group_as_uncaught(finding);
}
