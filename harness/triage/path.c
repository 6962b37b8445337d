#include "triage/path.h"

#include "detect/draft.h"

enum { NEAREST = 2, MOST_NAMES = 5 };

static int place_in(const struct frames *stack, const struct frame *culprit)
{
    list_foreach (frame, *stack)
        if (frames_share_address(frame, culprit))
            return (int)frame_at;
    return -1;
}

/* A race's culprit is in its first access, and that of a mismatch in the stack that explains it. */
static struct trace find_stack(const struct finding *finding)
{
    if (finding->race && finding->race->accesses.count)
        return (struct trace){.frames = finding->race->accesses.items[0]->stack};
    list_foreach (other, finding->stacks)
        if (!finding->stack.count && place_in(&other->stack, finding->culprit) >= 0)
            return (struct trace){.frames = other->stack};
    return (struct trace){.frames = finding->stack};
}

static bool is_telling(const struct trace *trace, int at)
{
    const char *name = frame_name(trace_frame(trace, at));
    return *name && trace_is_library_code(trace, at) && !trace_is_foreign_call(trace, at) &&
           !text_starts_with_any(name, WORDS("std::", "__Pyx_", "__pyx_", "c10::", "core::")) &&
           !text_has_any(name, WORDS("pybind11::", "nanobind::", "pyo3::", "{lambda"));
}

static bool is_shown(const struct finding *finding, const char *name)
{
    return text_equals(name, frame_name(finding->culprit)) ||
           (!finding->race && text_equals(name, frame_name(finding->caller)));
}

void path_describe(struct finding *finding)
{
    if (!finding->culprit)
        return;
    const struct trace trace = find_stack(finding);
    int first = place_in(&trace.frames, finding->culprit);
    AUTO(strings) names = {0};
    const char *module = finding->culprit->module, *outermost = NULL;
    /* Cython's functions call each other through the interpreter. */
    for (int at = first + 1; first >= 0 && trace_frame(&trace, at) && !trace_runs_python(&trace, at, at + 1);
         at++) {
        const struct frame *frame = trace_frame(&trace, at);
        /* No fix for a library is in the standard library's extension that called it. */
        if (!is_telling(&trace, at) ||
            (frame->maker == MAKER_PYTHON && finding->culprit->maker != MAKER_PYTHON))
            continue;
        bool is_wanted =
            names.count < NEAREST || (names.count < MOST_NAMES - 1 && !text_equals(frame->module, module));
        module = frame->module;
        outermost = frame_name(frame);
        if (is_wanted && !is_shown(finding, outermost))
            strings_add_once(&names, "%s", outermost);
    }
    if (outermost && !is_shown(finding, outermost))
        strings_add_once(&names, "%s", outermost);
    g_autofree char *text = names.count ? g_strjoinv(", ", names.items) : NULL;
    if (text)
        draft_detail(finding, BENEATH_LABEL, "%s", text);
}
