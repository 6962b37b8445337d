#include "triage/path.h"

#include "detect/draft.h"
#include "finding/allocation.h"

enum { NEAREST = 2, MOST_INNER = 4 };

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

/* No fix for a library is in the standard library's extension that called it. */
static bool is_telling(const struct trace *trace, int at, const struct frame *inner)
{
    const char *name = frame_name(trace_frame(trace, at));
    return *name && trace_is_library_code(trace, at) && !trace_is_foreign_call(trace, at) &&
           (trace_frame(trace, at)->maker != MAKER_PYTHON || inner->maker == MAKER_PYTHON) &&
           !text_starts_with_any(name, WORDS("std::", "__Pyx_", "__pyx_", "c10::", "core::")) &&
           !text_has_any(name, WORDS("pybind11::", "nanobind::", "pyo3::", "{lambda"));
}

static bool is_shown(const struct finding *finding, const char *name)
{
    return text_equals(name, frame_name(finding->culprit)) ||
           (!finding->race && text_equals(name, frame_name(finding->caller)));
}

static void list_callers(struct finding *finding, const char *label, const struct trace *trace, int first)
{
    AUTO(strings) names = {0};
    const struct frame *inner = trace_frame(trace, first);
    const char *module = frame_module(inner), *outermost = NULL;
    /* What the interpreter called. Any caller of that may only pass the call on, as a decorator does. */
    int entry = first;
    for (int at = first; (at = trace_next_library_frame(trace, at)) >= 0;)
        entry = is_telling(trace, at, inner) ? at : entry;
    for (int at = first; (at = trace_next_through_api(trace, at)) >= 0;) {
        const struct frame *frame = trace_frame(trace, at);
        if (!is_telling(trace, at, inner))
            continue;
        bool is_wanted = names.count < NEAREST || at == entry ||
                         (names.count < MOST_INNER && !text_equals(frame->module, module));
        module = frame->module;
        outermost = frame_name(frame);
        if (is_wanted && !is_shown(finding, outermost))
            strings_add_once(&names, "%s", outermost);
    }
    if (outermost && !is_shown(finding, outermost))
        strings_add_once(&names, "%s", outermost);
    g_autofree char *text = names.count ? g_strjoinv(", ", names.items) : NULL;
    if (text)
        draft_detail(finding, label, "%s", text);
}

void path_describe(struct finding *finding)
{
    if (!finding->culprit)
        return;
    const struct trace trace = find_stack(finding);
    list_callers(finding, BENEATH_LABEL, &trace, place_in(&trace.frames, finding->culprit));
    /* Only the call from Python is known to have lost the object, and the way to its maker may say where. */
    list_foreach (other, finding->stacks) {
        const struct trace made = {.frames = other->stack};
        if (finding->leak && finding->stack.count == 1 && text_equals(other->title, ALLOCATION_TITLE))
            list_callers(finding, "made beneath", &made, allocation_asker(&made));
    }
}
